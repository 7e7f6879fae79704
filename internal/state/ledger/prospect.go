package ledger

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// Bounds that keep [Ledger.Prospects] quick during a backfill.
const (
	jobsListed      = 15 // of each queue
	followersListed = 3  // of each repository
	// newsListed is the same for the news lane, where curators' retries go.
	newsListed = 50
)

// Prospect says what is still to happen to an advisory.
type Prospect struct {
	ID         string `json:"id"`
	Repository string `json:"repository,omitempty"`
	// Waiting is true while the advisory waits for a fetch, or for a first try at ranking it.
	Waiting bool `json:"waiting"`
	// Error is why the last try failed, and NextTry the earliest next one.
	Error   string    `json:"error,omitempty"`
	NextTry time.Time `json:"next_try,omitzero"`
}

// Prospect reads what is queued for an advisory and for its repository, which may be "".
func (l *Ledger) Prospect(ctx context.Context, id, url string) (Prospect, error) {
	repo, err := l.Repository(ctx, RepositoryKey(url))
	if err != nil {
		return Prospect{}, err
	}
	following, err := l.state.Get(ctx, followerPrefix(repo.Key)+result.SubjectToken(id), &Follower{})
	if err != nil {
		return Prospect{}, err
	}
	p := fetchProspect(id, url, repo)
	p.Waiting = following > repo.Queued
	for _, lane := range []Lane{News, Bulk} {
		var job RankJob
		queued, err := l.work.Get(ctx, rankSubject(RankJob{ID: id, Lane: lane, Cause: AdvisoryChanged}), &job)
		if err != nil {
			return Prospect{}, err
		}
		if job.Failures > 0 {
			p.Error = job.Error
			p.NextTry = job.RetryAt
		} else if queued > 0 {
			p.Waiting = true
		}
	}
	return p, nil
}

func fetchProspect(id, url string, repo *Repository) Prospect {
	return Prospect{ID: id, Repository: url, Error: cmp.Or(repo.LastError, repo.GaveUp), NextTry: repo.RetryAt}
}

// Prospects lists the advisories at the head of each queue. Those that are being retried stand there.
func (l *Ledger) Prospects(ctx context.Context) ([]Prospect, error) {
	var all []Prospect
	listed := map[string]bool{}
	for _, lane := range []Lane{News, Bulk} {
		for _, read := range []func(context.Context, Lane) ([]Prospect, error){l.awaitingFetch, l.awaitingRank, l.awaitingChoice} {
			prospects, err := read(ctx, lane)
			if err != nil {
				return nil, err
			}
			for _, p := range prospects {
				if !listed[p.ID] {
					listed[p.ID] = true
					all = append(all, p)
				}
			}
		}
	}
	return all, nil
}

func (l *Ledger) awaitingFetch(ctx context.Context, lane Lane) ([]Prospect, error) {
	jobs, err := first[IndexJob](l.jobs(ctx, "index", lane), jobsListed)
	if err != nil {
		return nil, err
	}
	limit := followersListed
	if lane == News {
		limit = newsListed
	}
	var all []Prospect
	for _, job := range jobs {
		repo, err := l.Repository(ctx, RepositoryKey(job.URL))
		if err != nil {
			return nil, err
		}
		followers, err := first[Follower](l.state.Values(ctx, followerPrefix(repo.Key)+"*", repo.Queued), limit)
		if err != nil {
			return nil, err
		}
		for _, f := range followers {
			p := fetchProspect(f.ID, job.URL, repo)
			p.Waiting = true
			all = append(all, p)
		}
	}
	return all, nil
}

func (l *Ledger) awaitingRank(ctx context.Context, lane Lane) ([]Prospect, error) {
	jobs, err := first[RankJob](l.jobs(ctx, "rank", lane), jobsListed)
	var all []Prospect
	for _, job := range jobs {
		all = append(all, Prospect{ID: job.ID, Waiting: job.Failures == 0, Error: job.Error, NextTry: job.RetryAt})
	}
	return all, err
}

func (l *Ledger) awaitingChoice(ctx context.Context, lane Lane) ([]Prospect, error) {
	jobs, err := first[ChooseJob](l.jobs(ctx, "choose", lane), jobsListed)
	var all []Prospect
	for _, job := range jobs {
		p := Prospect{ID: job.ID, Waiting: true, NextTry: job.RetryAt}
		if job.Failures > 0 {
			p.Error = "a repository that it may belong to, or the package look-up, could not be reached"
		}
		all = append(all, p)
	}
	return all, err
}

func (l *Ledger) jobs(ctx context.Context, kind string, lane Lane) iter.Seq2[bus.Message, error] {
	return l.work.Scan(ctx, workPrefix+kind+"."+string(lane)+".>", 0)
}

// first decodes up to limit messages, and passes over malformed ones.
func first[T any](messages iter.Seq2[bus.Message, error], limit int) ([]T, error) {
	var values []T
	for m, err := range messages {
		if err != nil {
			return nil, err
		}
		var v T
		if m.Decode(&v) == nil {
			values = append(values, v)
		}
		if len(values) == limit {
			break
		}
	}
	return values, nil
}

// Retry has a repository fetched and an advisory ranked now, however long they were to wait.
func (l *Ledger) Retry(ctx context.Context, id, url string) error {
	repo, err := l.Repository(ctx, RepositoryKey(url))
	if err != nil {
		return err
	}
	if time.Now().Before(repo.RetryAt) {
		repo.RetryAt = time.Time{}
		// A conflict means that a worker has just tried.
		if err := l.SaveRepository(ctx, repo); err != nil && !errors.Is(err, bus.ErrConflict) {
			return err
		}
	}
	return l.refollow(ctx, id, url)
}

// refollow follows a repository as if the advisory had just come, and has it fetched.
func (l *Ledger) refollow(ctx context.Context, id, url string) error {
	if err := l.Follow(ctx, Follower{ID: id, URL: url, Received: time.Now().UTC(), Lane: News}); err != nil {
		return err
	}
	return l.QueueIndex(ctx, News, url)
}
