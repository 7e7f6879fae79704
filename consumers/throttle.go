package consumers

import (
	"time"

	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// Throttling says nothing about a repository, so the attempts do not limit it.
// Advisories wait this long for the host, and are then answered without it.
const (
	newsPatience = 15 * time.Minute
	// A backfill is what gets throttled, and nobody watches for each of its answers.
	bulkPatience = 7 * 24 * time.Hour
)

// worthWaiting reports whether advisories should wait for another try at a fetch that has just failed.
func (w *Workers) worthWaiting(repo *ledger.Repository, lane ledger.Lane, cause error) bool {
	tries := repo.Tries + 1
	if _, throttled := clones.Throttled(cause); !throttled {
		return !isPermanent(cause) && tries < w.o.Attempts
	}
	patience := newsPatience
	if lane == ledger.Bulk {
		patience = bulkPatience
	}
	return time.Since(repo.Newest)+w.delayAfter(cause, tries) < patience
}

// delayAfter is the usual delay after that many failures, or what a throttling host asked for if that is longer.
func (w *Workers) delayAfter(cause error, failures int) time.Duration {
	asked, _ := clones.Throttled(cause)
	return max(asked, w.delay(failures))
}
