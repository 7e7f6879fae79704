package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"
)

// Errors of [Stream.Hold].
var (
	ErrHeld      = errors.New("another worker holds the lease")
	ErrLeaseLost = errors.New("the lease could not be renewed")
)

// Lease is the stored form of a lease. It is free if Holder is empty.
type Lease[Note any] struct {
	Holder string `json:"holder,omitempty"`
	Note   Note   `json:"note,omitzero"`
}

// TTL is the time after which the stream forgets a message, and so a lease.
func (s *Stream) TTL() time.Duration { return s.stream.CachedInfo().Config.MaxAge }

// Hold runs fn under the lease on a subject, or returns ErrHeld. The stream's
// age limit frees the lease of a holder that died. Each renewal stores what
// note returns, for others to read. If renewals fail, fn's context is cancelled
// before anyone else can take the lease.
func (s *Stream) Hold(ctx context.Context, subject string, note func() any, fn func(context.Context) error) error {
	var current Lease[any]
	sequence, err := s.Get(ctx, subject, &current)
	if err != nil {
		return err
	}
	if current.Holder != "" {
		return ErrHeld
	}
	holder := rand.Text()
	write := func(ctx context.Context, holder string) error {
		lease := Lease[any]{Holder: holder}
		if note != nil && holder != "" {
			lease.Note = note()
		}
		next, err := s.Swap(ctx, subject, sequence, lease)
		if err == nil {
			sequence = next
		}
		return err
	}
	// A write that is cancelled may still land, and would block the lease for a whole TTL.
	steady := context.WithoutCancel(ctx)
	renewed := time.Now()
	if err := write(steady, holder); errors.Is(err, ErrConflict) {
		return ErrHeld
	} else if err != nil {
		return err
	}

	ttl := s.TTL()
	work, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	expiry := time.AfterFunc(time.Until(renewed.Add(ttl*9/10)), func() { cancel(ErrLeaseLost) })
	defer expiry.Stop()
	stop := every(ttl/5, func() {
		if errors.Is(context.Cause(work), ErrLeaseLost) {
			return
		}
		attempt, done := context.WithTimeout(steady, ttl/3)
		defer done()
		began := time.Now()
		err := write(attempt, holder)
		if err == nil {
			expiry.Reset(time.Until(began.Add(ttl * 9 / 10)))
		} else if errors.Is(err, ErrConflict) {
			// An earlier renewal may have landed although its reply did not.
			var stored Lease[any]
			if last, err := s.Get(attempt, subject, &stored); err == nil && stored.Holder == holder {
				sequence = last
			} else if err == nil {
				cancel(ErrLeaseLost)
			}
		}
	})
	defer func() {
		stop()
		release, done := context.WithTimeout(steady, 2*time.Second)
		defer done()
		_ = write(release, "") // if this fails, the lease expires
	}()
	err = fn(work)
	if errors.Is(context.Cause(work), ErrLeaseLost) {
		return ErrLeaseLost
	}
	return err
}

// Lead runs fn whenever this process can hold the lease, until ctx ends.
func (s *Stream) Lead(ctx context.Context, subject string, fn func(context.Context)) {
	for {
		// Every failure means the same here: wait, then ask again.
		_ = s.Hold(ctx, subject, nil, func(ctx context.Context) error {
			fn(ctx)
			return nil
		})
		if !Sleep(ctx, s.TTL()/10) {
			return
		}
	}
}

// every calls fn at an interval until stop, which waits for a call under way.
func every(interval time.Duration, fn func()) (stop func()) {
	// Most work ends before the first call, so a timer serves better than a goroutine.
	var mu sync.Mutex
	var timer *time.Timer
	stopped := false
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(interval, func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			timer.Reset(interval)
			fn()
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
