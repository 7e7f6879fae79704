package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

const (
	lossesKey = "losses"
	maxLosses = 100
	// revisionSkip is left out after results were lost, whose revisions subscribers may have seen.
	revisionSkip = 1000
)

// Loss is an occasion on which the ledger was found to lack what it had held, or was restored.
type Loss struct {
	At time.Time `json:"at"`
	// Streams are those that lost messages.
	Streams []string `json:"streams"`
	// What says how that showed.
	What string `json:"what"`
	// RecordsSince, if set, is from when the feeds must be read again.
	RecordsSince time.Time `json:"records_since,omitzero"`
	// Restarted is true once the queues start over, and Mended once all else is done.
	Restarted bool `json:"restarted,omitempty"`
	Mended    bool `json:"mended,omitempty"`
}

func (loss Loss) hit(streams ...string) bool {
	return slices.ContainsFunc(streams, func(name string) bool { return slices.Contains(loss.Streams, name) })
}

// Losses are all that are known, oldest first.
type Losses []Loss

// Unmended returns the latest loss, if the ledger is still being mended.
// Meanwhile it may be inconsistent, and no result must be made from it.
func (all Losses) Unmended() (Loss, bool) {
	if len(all) == 0 {
		return Loss{}, false
	}
	latest := all[len(all)-1]
	return latest, !latest.Mended
}

// RecordsSince returns from when a feed must be read again, for the losses after a time. It may be zero.
func (all Losses) RecordsSince(after time.Time) (since time.Time) {
	for _, loss := range all {
		if loss.At.After(after) && !loss.RecordsSince.IsZero() && (since.IsZero() || loss.RecordsSince.Before(since)) {
			since = loss.RecordsSince
		}
	}
	return since
}

// skippedSince counts the revisions that an advisory may have been given, and lost, after a time.
func (all Losses) skippedSince(known time.Time) (skipped int) {
	for _, loss := range all {
		if loss.hit(result.ResultsStream) && loss.At.After(known) {
			skipped += revisionSkip
		}
	}
	return skipped
}

// Losses returns what ReadLosses last found, or this process has since stored.
func (l *Ledger) Losses() Losses {
	if known := l.losses.Load(); known != nil {
		return *known
	}
	return nil
}

// ReadLosses learns of those that other processes have stored.
func (l *Ledger) ReadLosses(ctx context.Context) error {
	return l.editLosses(ctx, func(*Losses) bool { return false })
}

// editLosses stores the losses again if edit reports a change.
func (l *Ledger) editLosses(ctx context.Context, edit func(*Losses) bool) error {
	l.editingLosses.Lock()
	defer l.editingLosses.Unlock()
	for {
		var all Losses
		sequence, err := l.state.Get(ctx, statePrefix+lossesKey, &all)
		if err != nil && !errors.Is(err, bus.ErrMalformed) {
			return err
		}
		err = nil
		if edit(&all) {
			err = l.swap(ctx, lossesKey, &sequence, all)
		}
		if err == nil {
			l.losses.Store(&all)
		}
		if !errors.Is(err, bus.ErrConflict) {
			return err
		}
	}
}

// ReportLoss has the ledger mended. It does nothing if another process has
// reported the loss of the same streams since a time when they were whole.
func (l *Ledger) ReportLoss(ctx context.Context, loss Loss, wholeAt time.Time) error {
	loss.At = time.Now().UTC()
	isSame := func(known Loss) bool { return known.At.After(wholeAt) && slices.Equal(known.Streams, loss.Streams) }
	return l.editLosses(ctx, func(all *Losses) bool {
		if slices.ContainsFunc(*all, isSame) {
			return false
		}
		*all = append(*all, loss)
		*all = (*all)[max(0, len(*all)-maxLosses):]
		return true
	})
}

// ReportLostState is ReportLoss for dossiers that lack what results show.
func (l *Ledger) ReportLostState(ctx context.Context, what string) error {
	return l.ReportLoss(ctx, Loss{Streams: []string{l.state.Name()}, What: what}, time.Now())
}

// RestartQueues has the records merged again and the jobs delivered again, as
// far as the losses call for it. A queue that had passed its stream's new end would
// otherwise pass over new messages too.
func (l *Ledger) RestartQueues(ctx context.Context) error {
	for _, loss := range l.Losses() {
		if loss.Restarted {
			continue
		}
		if err := l.restartQueuesFor(ctx, loss); err != nil {
			return err
		}
		if err := l.markLosses(ctx, loss.At, func(loss *Loss) { loss.Restarted = true }); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) restartQueuesFor(ctx context.Context, loss Loss) error {
	for _, stream := range l.lasting() {
		all, overrun, err := ownConsumers(ctx, stream)
		if err != nil {
			return err
		}
		// A sink's new queue would not have the results that wait in its old one.
		due := overrun
		lostJobs := stream == l.work && loss.hit(l.work.Name())
		lostRecords := stream == l.advisories && loss.hit(l.advisories.Name(), l.state.Name())
		if lostJobs || lostRecords {
			due = all
		}
		for _, consumer := range due {
			if err := stream.Restart(ctx, consumer); err != nil {
				return err
			}
		}
	}
	return nil
}

// MarkMended ends the losses up to a time.
func (l *Ledger) MarkMended(ctx context.Context, through time.Time) error {
	// What an interrupted submission had stored may be gone.
	if err := l.state.Purge(ctx, bookmarkPrefix+">", 0); err != nil {
		return err
	}
	return l.markLosses(ctx, through, func(loss *Loss) { loss.Mended = true })
}

func (l *Ledger) markLosses(ctx context.Context, through time.Time, mark func(*Loss)) error {
	return l.editLosses(ctx, func(all *Losses) bool {
		for i := range *all {
			if loss := &(*all)[i]; !loss.At.After(through) {
				mark(loss)
			}
		}
		return true
	})
}
