package ledger

import (
	"context"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

const sessionPrefix = statePrefix + "session."

// endedSession is a sign-in of the review page that was ended before it ran out.
type endedSession struct {
	Expiry time.Time `json:"expiry"`
}

// EndSession remembers that a session was signed out of, and forgets those that have run out anyway.
func (l *Ledger) EndSession(ctx context.Context, key string, expiry time.Time) error {
	if err := l.state.Put(ctx, sessionPrefix+key, endedSession{expiry}); err != nil {
		return err
	}
	var expired []string
	err := scan(ctx, l.state, sessionPrefix+"*", 0, func(s endedSession, m bus.Message) {
		if time.Now().After(s.Expiry) {
			expired = append(expired, m.Subject)
		}
	})
	if err != nil {
		return err
	}
	for _, subject := range expired {
		if err := l.state.Purge(ctx, subject, 0); err != nil {
			return err
		}
	}
	return nil
}

// SessionEnded reports whether a session was signed out of.
func (l *Ledger) SessionEnded(ctx context.Context, key string) (bool, error) {
	sequence, err := l.state.Get(ctx, sessionPrefix+key, &endedSession{})
	return sequence > 0, err
}
