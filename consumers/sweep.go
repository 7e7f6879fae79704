package consumers

import (
	"context"
	"fmt"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

const (
	// sweepCheck is how often the sweeper looks whether it is due, or the ledger needs mending.
	sweepCheck = time.Second
	// A sweep reads every advisory, so the gap between two grows with their
	// number: four hours for 300,000.
	sweepGapEach = 50 * time.Millisecond
	minSweepGap  = 10 * time.Second
	// maxBacklogToSweep puts a sweep off during a backfill, when most advisories lack a result anyway.
	maxBacklogToSweep = 1000
)

// Sweep finds, from time to time, the advisories that were left without a current
// result, and has them answered. It also mends the ledger after a loss. With atOnce
// it starts with a sweep. One process at a time does this, until ctx ends.
func (w *Workers) Sweep(ctx context.Context, atOnce bool) {
	w.o.Ledger.Lead(ctx, "sweep", func(ctx context.Context) {
		s := sweeper{Workers: w, atOnce: atOnce}
		for failures := 0; bus.Sleep(ctx, sweepCheck); {
			err := bus.Guard(func() error { return s.step(ctx) })
			if err == nil || ctx.Err() != nil {
				failures = 0
				continue
			}
			failures++
			w.o.Logger.Warn("could not sweep for advisories without a current result; trying again", errorAttrs(err)...)
			bus.Sleep(ctx, min(w.delay(failures), time.Minute))
		}
	})
}

type sweeper struct {
	*Workers
	atOnce bool
	// last is nil until it is read.
	last *ledger.Sweep
}

func (s *sweeper) step(ctx context.Context) error {
	if s.last == nil {
		last, err := s.o.Ledger.Sweep(ctx)
		if err != nil {
			return err
		}
		if s.atOnce {
			last.Next = time.Time{}
		}
		s.last = &last
	}
	if loss, unmended := s.o.Ledger.Losses().Unmended(); unmended {
		return s.mend(ctx, loss)
	}
	if time.Now().Before(s.last.Next) {
		return nil
	}
	backlog, err := s.o.Ledger.Backlog(ctx)
	if err != nil {
		return err
	}
	if backlog[ledger.Merge] > 0 || backlog[ledger.Rank] > maxBacklogToSweep {
		s.last.Next = time.Now().Add(minSweepGap)
		return nil
	}
	return s.sweep(ctx, false)
}

// mend has the records merged again, and once that is done, sweeps.
func (s *sweeper) mend(ctx context.Context, loss ledger.Loss) error {
	if !loss.Restarted {
		return s.o.Ledger.RestartQueues(ctx)
	}
	unmerged, err := s.o.Ledger.Unmerged(ctx)
	if err != nil || unmerged > 0 {
		return err
	}
	if err := s.sweep(ctx, true); err != nil {
		return err
	}
	return s.o.Ledger.MarkMended(ctx, loss.At)
}

func (s *sweeper) sweep(ctx context.Context, mending bool) error {
	found, err := s.o.Ledger.Survey(ctx, mending)
	if err != nil {
		return err
	}
	if found.Orphans > s.last.Orphans && !mending {
		return s.o.Ledger.ReportLostState(ctx, fmt.Sprintf("%d results have lost their records", found.Orphans))
	}
	if found.Orphans > 0 && mending {
		s.o.Logger.Error("some results have lost their records, and stand as they are; restore a backup, or submit them again",
			"results", found.Orphans)
	}
	sent := 0
	for _, id := range found.Suspects {
		err := repeatOnConflict(func() error {
			again, err := s.examine(ctx, id, mending)
			if again {
				sent++
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if sent > 0 {
		s.o.Metrics.Swept.Add(float64(sent))
		s.o.Logger.Warn("a sweep has sent advisories to be answered again", "advisories", sent)
	}
	gap := max(minSweepGap, time.Duration(found.Advisories)*sweepGapEach)
	s.last = &ledger.Sweep{Next: time.Now().Add(gap), Orphans: found.Orphans}
	return s.o.Ledger.SaveSweep(ctx, *s.last)
}

// examine sends an advisory on if it lacks a current result, and reports whether it did.
func (s *sweeper) examine(ctx context.Context, id string, mending bool) (bool, error) {
	d, err := s.o.Ledger.Entry(ctx, id)
	if err != nil || len(d.Records) == 0 {
		return false, err
	}
	last, err := s.o.Ledger.Answer(ctx, d)
	if err != nil {
		return false, err
	}
	recovered, err := s.recoverCuration(ctx, d, last, mending)
	if err != nil {
		return false, err
	}
	current, err := s.o.Ledger.IsCurrent(ctx, d, last)
	if err != nil {
		return false, err
	}
	a := d.Advisory()
	lane := laneByAge(d, a)
	// After a loss, an advisory may lack its choice of repository, and an open one
	// its follower, or a ranking for new commits.
	follower := ledger.Follower{Received: d.Received, Lane: lane, Published: a.Published, Backfill: d.Backfill}
	open := last.Repository != "" && s.isOpen(s.interestOf(follower))
	inDoubt := mending && (open || !restsOn(last.Result, d.Location.ChoiceFor(a)))
	if current && !recovered && !inDoubt {
		return false, nil
	}
	return true, s.route(ctx, d, a, lane)
}

// recoverCuration puts back into a dossier the verdicts that only its result
// still shows. Ranking without them would publish the loss as a curator's act.
func (w *Workers) recoverCuration(ctx context.Context, d *ledger.Dossier, last ledger.Answer, mending bool) (bool, error) {
	if !d.RecoverFrom(last.Result, mending) {
		return false, nil
	}
	if err := w.o.Ledger.SaveDossier(ctx, d); err != nil {
		return false, err
	}
	w.o.Logger.Warn("recovered lost verdicts from an advisory's result", "id", d.ID)
	if mending {
		return true, nil
	}
	return true, w.o.Ledger.ReportLostState(ctx, "the result of "+d.ID+" shows verdicts that were lost")
}

// awaitMending returns once results may be made from the ledger.
func (w *Workers) awaitMending(ctx context.Context) error {
	for {
		if _, unmended := w.o.Ledger.Losses().Unmended(); !unmended {
			return nil
		}
		if !bus.Sleep(ctx, sweepCheck/4) {
			return ctx.Err()
		}
	}
}
