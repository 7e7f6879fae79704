package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

const (
	previousHeader = "Patchtrace-Previous"
	// triggerHeader has the Trigger of the dossier that a result was made from.
	triggerHeader = "Patchtrace-Trigger"
)

// Answer is an advisory's newest result. Its Revision is 0 if there is none.
type Answer struct {
	result.Result
	stored   time.Time
	sequence uint64
	// madeFor is the trigger that the result was made from, and trigger the dossier's now.
	madeFor, trigger uint64
	// skipped counts the revisions after this one that may have been given and lost.
	skipped int
}

// NextRevision is the number of the revision that follows.
func (a Answer) NextRevision() int { return a.Revision + a.skipped + 1 }

// Previous is the gist of the revision before a result.
type Previous struct {
	Status   result.Status `json:"status"`
	Commit   string        `json:"commit,omitempty"`
	Backfill bool          `json:"backfill,omitempty"`
	Stored   time.Time     `json:"stored"`
}

// Answer returns a dossier's newest result. Until it has one under its own id,
// that is the furthest revision under a former id.
func (l *Ledger) Answer(ctx context.Context, d *Dossier) (Answer, error) {
	a, err := l.newestAnswer(ctx, d)
	a.trigger = d.Trigger
	// Results can have been lost since this one, or if there is none, since the first record.
	known := a.stored
	if a.Revision == 0 {
		known = time.Now()
		for _, r := range d.Records {
			if r.Received.Before(known) {
				known = r.Received
			}
		}
	}
	a.skipped = l.Losses().skippedSince(known)
	return a, err
}

func (l *Ledger) newestAnswer(ctx context.Context, d *Dossier) (Answer, error) {
	var best Answer
	for i, id := range append([]string{d.ID}, d.Former...) {
		m, err := l.results.Last(ctx, result.Subject(id))
		if errors.Is(err, bus.ErrNotFound) {
			continue
		} else if err != nil {
			return Answer{}, fmt.Errorf("read the result of %s: %w", id, err)
		}
		a := Answer{stored: m.Time, madeFor: triggerOf(m)}
		// Anyone may publish on the subject. Junk there counts as no result, and is replaced.
		if a.Result, err = DecodeResult(m); err != nil && !errors.Is(err, bus.ErrMalformed) {
			return Answer{}, err
		}
		if i == 0 {
			a.sequence = m.Sequence
			return a, nil
		}
		if a.Revision > best.Revision {
			best = a
		}
	}
	return best, nil
}

// DecodeResult reads a message from the results stream.
func DecodeResult(m bus.Message) (result.Result, error) {
	var r result.Result
	if err := m.Decode(&r); err != nil {
		return result.Result{}, err
	}
	if r.Schema > result.Schema {
		return result.Result{}, fmt.Errorf("%s: schema %d: %w", m.Subject, r.Schema, bus.ErrNewer)
	}
	if r.Revision < 1 || result.Subject(r.ID) != m.Subject {
		return result.Result{}, bus.Malformed(m, "not a result")
	}
	return r, nil
}

// PreviousOf returns the gist of the revision before a message's, if there was one.
func PreviousOf(m bus.Message) (Previous, bool) {
	var p Previous
	return p, json.Unmarshal([]byte(m.Header.Get(previousHeader)), &p) == nil
}

// ResultRoom is the size of the largest result that fits one plain message.
func (l *Ledger) ResultRoom() int {
	const headers = 1024
	return bus.Room(l.conn) - headers
}

// Revise publishes the revision after last, or returns [bus.ErrConflict] if
// another has been published since last was read.
func (l *Ledger) Revise(ctx context.Context, last Answer, r result.Result) error {
	headers := []bus.Header{{Name: triggerHeader, Value: strconv.FormatUint(last.trigger, 10)}}
	if last.Revision > 0 {
		p := Previous{Status: last.Status, Backfill: last.Backfill, Stored: last.stored}
		if len(last.Candidates) > 0 {
			p.Commit = last.Candidates[0].Commit
		}
		gist, err := json.Marshal(p)
		if err != nil {
			return err
		}
		headers = append(headers, bus.Header{Name: previousHeader, Value: string(gist)})
	}
	_, err := l.results.Swap(ctx, result.Subject(r.ID), last.sequence, r, headers...)
	return err
}

// DropFormer removes the results under a dossier's former ids, so that a replay
// shows the advisory once.
func (l *Ledger) DropFormer(ctx context.Context, d *Dossier) error {
	for _, id := range d.Former {
		if err := l.results.Purge(ctx, result.Subject(id), 0); err != nil {
			return err
		}
	}
	return nil
}

// Results passes every advisory's newest result to fn, and with follow every
// later revision too, until ctx ends.
func (l *Ledger) Results(ctx context.Context, follow bool, fn func(result.Result) error) error {
	return l.results.Replay(ctx, result.AllResults, follow, eachResult(fn))
}
