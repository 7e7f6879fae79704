package consumers

import (
	"context"
	"sync"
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

// watchList holds the repositories that are not idle. A tick reads only what has
// changed in the ledger since the last, so the others cost it nothing.
type watchList struct {
	mu           sync.Mutex
	position     ledger.Position
	repositories map[string]ledger.Repository
}

func (list *watchList) update(ctx context.Context, l *ledger.Ledger) error {
	now, err := l.Position(ctx)
	if err != nil {
		return err
	}
	if !now.Follows(list.position) {
		list.position = ledger.Position{}
		list.repositories = map[string]ledger.Repository{}
	}
	err = l.RepositoriesAfter(ctx, list.position, func(repo ledger.Repository) {
		if repo.Idle {
			delete(list.repositories, repo.Key)
		} else {
			list.repositories[repo.Key] = repo
		}
	})
	if err == nil {
		list.position = now
	}
	return err
}

// PollRepositories queues a fetch of every repository that is due one.
func (w *Workers) PollRepositories(ctx context.Context) error {
	w.watched.mu.Lock()
	defer w.watched.mu.Unlock()
	if err := w.watched.update(ctx, w.o.Ledger); err != nil {
		return err
	}
	for _, repo := range w.watched.repositories {
		if !w.isDue(&repo) {
			continue
		}
		// The polls for new advisories have a lane to themselves.
		lane := ledger.Bulk
		if time.Since(repo.CurrentInterest().Opened) <= ledger.NewsFor {
			lane = ledger.Poll
		}
		if err := w.o.Ledger.QueuePoll(ctx, lane, repo.URL); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workers) isDue(repo *ledger.Repository) bool {
	switch {
	case repo.Tries > 0:
		return false // Its job is still in the queue.
	case time.Now().Before(repo.RetryAt):
		return false
	case !w.isWanted(repo):
		return true // The job will not fetch, but remove its followers.
	case repo.GaveUp != "", repo.Changed, repo.Stirred:
		return true
	}
	interest := repo.CurrentInterest()
	gap := (time.Since(interest.Opened) - eagerFor) / gapShare
	return time.Since(interest.Touched) <= touchedFor || gap <= 0 || time.Since(repo.Fetched) >= gap
}
