package consumers

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

const (
	// heldDelay is the wait for a repository that another worker is writing.
	heldDelay = 500 * time.Millisecond
	// bulkGap is the least time between two fetches for a backfill, whose
	// advisories then share them.
	bulkGap = time.Second
	// permanentFailureDelay is the wait before a refused repository is polled
	// again, and the longest for a missing one.
	permanentFailureDelay = 24 * time.Hour
	// staleAfter is how many polls in a row must fail, for passing reasons, before answers say so.
	staleAfter = 2
)

// Index fetches and indexes repositories, that many at once in each lane, until ctx ends.
func (w *Workers) Index(ctx context.Context, workers int) {
	group := workerGroup{Workers: w}
	for lane, q := range w.o.Queues.Index {
		group.start(ctx, ledger.Index, q, workers, func(ctx context.Context, m bus.Message) error { return w.indexMessage(ctx, m, lane) })
	}
	for _, q := range w.o.Queues.Choose {
		group.start(ctx, ledger.Index, q, workers, w.chooseMessage)
	}
	group.Go(func() { w.followCatalog(ctx) })
	group.Wait()
}

func (w *Workers) indexMessage(ctx context.Context, m bus.Message, lane ledger.Lane) error {
	var job ledger.IndexJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	if job.URL == "" {
		return bus.Malformed(m, "no repository")
	}
	// What needs no lease is decided first, since taking one costs two writes.
	repo, err := w.o.Ledger.Repository(ctx, ledger.RepositoryKey(job.URL))
	if err != nil {
		return err
	}
	if wait := time.Until(repo.RetryAt); wait > 0 && repo.Tries > 0 {
		return bus.Later(wait)
	}
	if age := time.Since(repo.Fetched); lane == ledger.Bulk && age >= 0 && age < bulkGap {
		return bus.Later(bulkGap - age)
	}
	return w.hold(ctx, job.URL, func(ctx context.Context, repo *ledger.Repository) error {
		waiting, err := w.o.Ledger.NewFollowers(ctx, repo)
		if err != nil {
			return err
		}
		w.welcome(repo, waiting)
		// A fix is often pushed minutes before its advisory, so only a later fetch will do.
		awaited := repo.Newest.After(repo.Fetched)
		if job.Poll && !awaited {
			if err := w.closeIfUnfollowed(ctx, repo); err != nil {
				return err
			}
		}
		if awaited || job.Poll && !repo.Idle && w.isWanted(repo) {
			if err := w.update(ctx, repo, lane, awaited); err != nil {
				return err
			}
		}
		return w.sendFollowers(ctx, repo, waiting)
	})
}

// closeIfUnfollowed makes a repository idle if its advisories have all gone elsewhere.
func (w *Workers) closeIfUnfollowed(ctx context.Context, repo *ledger.Repository) error {
	followed, err := w.o.Ledger.Followed(ctx, repo.Key)
	if err == nil && !followed {
		repo.Idle = true
	}
	return err
}

// hold runs fn as the repository's only writer, or asks for the message again later.
func (w *Workers) hold(ctx context.Context, url string, fn func(context.Context, *ledger.Repository) error) error {
	key := ledger.RepositoryKey(url)
	progress := func() ledger.Progress { return w.o.Board.read(key, url) }
	err := w.o.Ledger.HoldRepository(ctx, key, progress, func(ctx context.Context) error {
		defer w.o.Board.begin(key, url)()
		repo, err := w.o.Ledger.Repository(ctx, key)
		if err != nil {
			return err
		}
		repo.URL = url
		return fn(ctx, repo)
	})
	if errors.Is(err, bus.ErrHeld) {
		return bus.Later(heldDelay)
	}
	return err
}

// fetch brings this process's clone and index up to date with the remote, and notes the State in repo.
func (w *Workers) fetch(ctx context.Context, repo *ledger.Repository) error {
	began := time.Now()
	var u tracer.Update
	err := bus.Guard(func() (err error) {
		u, err = w.o.Tracer.Update(ctx, tracer.Source{URL: repo.URL})
		return err
	})
	if err != nil {
		return err
	}
	w.o.Metrics.Updates.Inc()
	w.o.Metrics.Commits.Add(float64(u.New))
	if u.New > 0 {
		w.o.Logger.Info("indexed", "repository", repo.URL, "new", u.New, "commits", u.Commits, "took", time.Since(began).Round(time.Millisecond))
	}
	w.indexedState.Store(repo.Key, u.State)
	if repo.State == u.State && repo.Substance != "" {
		return nil
	}
	return w.o.Tracer.With(ctx, tracer.Source{URL: repo.URL}, func(v *tracer.View) error {
		substance := v.Substance()
		if repo.State != u.State {
			repo.Stirred = true
			repo.Changed = repo.Changed || repo.Substance != substance
		}
		repo.State = u.State
		repo.Substance = substance
		return nil
	})
}

// update fetches, and notes the outcome in repo. It returns nil once followers
// should wait no longer. While some are waiting, a failure is tried again.
func (w *Workers) update(ctx context.Context, repo *ledger.Repository, lane ledger.Lane, waiting bool) error {
	// Newest is by the NATS server's clock, which may be ahead of this one.
	began := latest(time.Now(), repo.Newest)
	err := w.fetch(ctx, repo)
	if err != nil && isLocalTrouble(ctx, err) {
		return err
	}
	if err != nil {
		return w.noteFailure(ctx, repo, began, waiting && w.worthWaiting(repo, lane, err), err)
	}
	if repo.GaveUp != "" {
		repo.Stirred = true
		w.o.Logger.Info("the repository can be read again", "repository", repo.URL)
	}
	repo.Fetched = began
	forgetFailures(repo)
	return nil
}

func forgetFailures(repo *ledger.Repository) {
	repo.Failures = 0
	repo.Tries = 0
	repo.RetryAt = time.Time{}
	repo.FailingSince = time.Time{}
	repo.LastError = ""
	repo.GaveUp = ""
	repo.Unwatched = false
}

// noteFailure has a failed fetch tried again, or else gives it up.
func (w *Workers) noteFailure(ctx context.Context, repo *ledger.Repository, began time.Time, again bool, cause error) error {
	repo.Failures++
	repo.Tries++
	repo.LastError = cause.Error()
	if repo.FailingSince.IsZero() {
		repo.FailingSince = began
	}
	repo.Unwatched = errors.Is(cause, clones.ErrNotWatched)
	if !repo.Unwatched {
		w.o.Metrics.Failures.WithLabelValues(ledger.Index).Inc()
	}
	attrs := append([]any{"repository", repo.URL}, errorAttrs(cause)...)

	if again {
		wait := w.delayAfter(cause, repo.Tries)
		repo.RetryAt = time.Now().Add(wait)
		w.o.Logger.Warn("could not update the repository; trying again", append(attrs, "in", wait)...)
		if err := w.o.Ledger.SaveRepository(ctx, repo); err != nil {
			return err
		}
		return bus.Later(wait)
	}

	if repo.GaveUp == "" && !repo.Unwatched {
		w.o.Logger.Warn("could not update the repository; its advisories are answered without", attrs...)
	}
	// Answers say that they may be stale. A curator would tire of that at every hiccup.
	if repo.State != "" && (isPermanent(cause) || repo.Failures >= staleAfter) {
		repo.Stirred = true
	}
	repo.Fetched = began
	repo.Tries = 0
	repo.RetryAt = time.Now().Add(w.pollDelay(repo, cause))
	repo.GaveUp = cause.Error()
	return nil
}

// pollDelay is the wait before a repository that was given up on is polled again.
func (w *Workers) pollDelay(repo *ledger.Repository, cause error) time.Duration {
	switch {
	case errors.Is(cause, clones.ErrNotFound):
		// As long as it has been missing: the next tick at first, and then twice as long each time.
		return min(time.Since(repo.FailingSince), permanentFailureDelay)
	case isPermanent(cause):
		return permanentFailureDelay
	}
	return w.delayAfter(cause, repo.Failures)
}

// catchUp brings this process's index to the state that the workers have agreed
// on, from an empty disk if need be. It fetches only if its own clone is behind.
func (w *Workers) catchUp(ctx context.Context, seen *ledger.Repository) error {
	upToDate := func(repo *ledger.Repository) bool {
		state, _ := w.indexedState.Load(repo.Key)
		return state == repo.State
	}
	if upToDate(seen) {
		return nil
	}
	return w.hold(ctx, seen.URL, func(ctx context.Context, repo *ledger.Repository) error {
		err := w.o.Tracer.With(ctx, tracer.Source{URL: repo.URL}, func(v *tracer.View) error {
			w.indexedState.Store(repo.Key, v.State())
			return nil
		})
		if err != nil || upToDate(repo) {
			return err
		}
		// If the remote has moved on since, the next poll sends the other followers.
		if err := w.fetch(ctx, repo); err != nil {
			return err
		}
		return w.o.Ledger.SaveRepository(ctx, repo)
	})
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
