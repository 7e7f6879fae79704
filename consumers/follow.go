package consumers

import (
	"context"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// touchedFor is how long any edit of an advisory, however old, has its repository watched.
const touchedFor = time.Hour

// interestOf says from when a follower counts. News counts from its arrival,
// and the rest from its publication, so that old CVEs are not followed as new.
func (w *Workers) interestOf(f ledger.Follower) ledger.Interest {
	interest := ledger.Interest{Opened: f.Received, Touched: f.Received}
	if f.Lane != ledger.News && !f.Published.IsZero() && f.Published.Before(f.Received) {
		interest.Opened = f.Published
	}
	if f.Backfill && f.Received.Sub(interest.Opened) > w.o.FollowFor {
		interest.Touched = time.Time{}
	}
	return interest
}

// isOpen reports whether new commits are still looked for.
func (w *Workers) isOpen(interest ledger.Interest) bool {
	return time.Since(interest.Opened) <= w.o.FollowFor || time.Since(interest.Touched) <= min(touchedFor, w.o.FollowFor)
}

// isOwed reports whether a repository that cannot be read is still tried, for
// what came at that time. That holds for old advisories too, which have no answer yet.
func (w *Workers) isOwed(repo *ledger.Repository, received time.Time) bool {
	return repo.GaveUp != "" && time.Since(received) <= w.o.FollowFor
}

func (w *Workers) isWanted(repo *ledger.Repository) bool {
	return w.isOpen(repo.CurrentInterest()) || w.isOwed(repo, repo.Newest)
}

func (w *Workers) hasExpired(repo *ledger.Repository, f ledger.Follower) bool {
	return !w.isOpen(w.interestOf(f)) && !w.isOwed(repo, f.Received)
}

// welcome notes in repo what its new followers want.
func (w *Workers) welcome(repo *ledger.Repository, waiting []ledger.Follower) {
	repo.Interest = repo.CurrentInterest()
	for _, f := range waiting {
		interest := w.interestOf(f)
		repo.Opened = latest(repo.Opened, interest.Opened)
		repo.Touched = latest(repo.Touched, interest.Touched)
		repo.Newest = latest(repo.Newest, f.Received)
		repo.Idle = false
	}
}

// sendFollowers queues the waiting followers for ranking, and after a change
// those of the others that it concerns. It removes those that have expired.
func (w *Workers) sendFollowers(ctx context.Context, repo *ledger.Repository, waiting []ledger.Follower) error {
	// Rank workers read the state, so it is stored before their jobs are.
	if err := w.o.Ledger.SaveRepository(ctx, repo); err != nil {
		return err
	}
	closing := !repo.Idle && !w.isWanted(repo)
	if len(waiting) == 0 && !repo.Changed && !repo.Stirred && !closing {
		return nil
	}
	for _, f := range waiting {
		if err := w.o.Ledger.QueueRank(ctx, ledger.RankJob{ID: f.ID, Lane: f.Lane, Cause: ledger.AdvisoryChanged}); err != nil {
			return err
		}
	}
	var earlier []ledger.Follower
	if repo.Changed || repo.Stirred || closing {
		all, err := w.o.Ledger.Followers(ctx, repo.Key, 0)
		if err != nil {
			return err
		}
		earlier = slices.DeleteFunc(all, func(f ledger.Follower) bool { return f.Sequence > repo.Queued })
	}
	if err := w.sendAgain(ctx, repo, earlier); err != nil {
		return err
	}
	if err := w.dropExpired(ctx, repo, slices.Concat(earlier, waiting)); err != nil {
		return err
	}
	repo.Changed = false
	repo.Stirred = false
	repo.Idle = repo.Idle || closing
	if len(waiting) > 0 {
		repo.Queued = waiting[len(waiting)-1].Sequence
	}
	return w.o.Ledger.SaveRepository(ctx, repo)
}

func (w *Workers) sendAgain(ctx context.Context, repo *ledger.Repository, followers []ledger.Follower) error {
	if !repo.Changed && !repo.Stirred {
		return nil
	}
	// The newest advisories are the likeliest to be waiting for this change.
	for _, f := range slices.Backward(followers) {
		interest := w.interestOf(f)
		if !repo.Changed || !w.isOpen(interest) {
			outdated, err := w.isOutdated(ctx, repo, f)
			if err != nil {
				return err
			}
			if !outdated {
				continue
			}
		}
		// Neither lane has a backfill's first answers in it.
		job := ledger.RankJob{ID: f.ID, Lane: ledger.Poll, Cause: ledger.RepositoryChanged}
		if f.Lane == ledger.News && time.Since(interest.Opened) <= ledger.NewsFor {
			job.Lane = ledger.News
		}
		if err := w.o.Ledger.QueueRank(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// isOutdated reports whether a follower must be ranked again although no code has changed.
func (w *Workers) isOutdated(ctx context.Context, repo *ledger.Repository, f ledger.Follower) (bool, error) {
	last, err := w.o.Ledger.Answer(ctx, &ledger.Dossier{ID: f.ID})
	if err != nil {
		return false, err
	}
	if repo.GaveUp != "" {
		return wasRanked(last.Result) && !isStale(last.Result), nil
	}
	missesCommit := slices.ContainsFunc(last.Warnings, func(n result.Note) bool { return n.Kind == "unreachable" })
	if !wasRanked(last.Result) || isStale(last.Result) || missesCommit || last.Concluded() == result.NoFix {
		return true, nil
	}
	withdrawn := false
	err = w.o.Tracer.With(ctx, tracer.Source{URL: repo.URL}, func(v *tracer.View) error {
		withdrawn = slices.ContainsFunc(last.Candidates, func(c result.Candidate) bool {
			_, live := v.Find(c.Commit)
			return !live
		})
		return nil
	})
	// If the index cannot be read, ranking will find that out, and say so.
	return withdrawn || err != nil, nil
}

func (w *Workers) dropExpired(ctx context.Context, repo *ledger.Repository, followers []ledger.Follower) error {
	for _, f := range followers {
		if !w.hasExpired(repo, f) {
			continue
		}
		if err := w.o.Ledger.Expire(ctx, f); err != nil {
			return err
		}
	}
	return nil
}
