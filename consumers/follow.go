package consumers

import (
	"context"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// A repository is polled at every tick while it has an advisory younger than
// eagerFor. From then on the gap is a share of that age: three hours after a
// week, half a day after a month, a week after a year.
const (
	eagerFor = 24 * time.Hour
	gapShare = 50
)

// PollRepositories queues a fetch of every repository that is due one.
func (w *Workers) PollRepositories(ctx context.Context) error {
	all, err := w.o.Ledger.Repositories(ctx)
	if err != nil {
		return err
	}
	for _, repo := range all {
		if !due(repo, time.Now(), w.o.FollowFor) {
			continue
		}
		followed, err := w.o.Ledger.Followed(ctx, repo.Key)
		if err == nil && followed {
			err = w.o.Ledger.QueuePoll(ctx, repo.URL)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func due(repo ledger.Repository, now time.Time, followFor time.Duration) bool {
	age := now.Sub(repo.Newest)
	if age > followFor || now.Before(repo.RetryAt) || repo.Tries > 0 {
		return false
	}
	return repo.Changed || age <= eagerFor || now.Sub(repo.Fetched) >= (age-eagerFor)/gapShare
}
