package consumers

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// companionWait holds back `no_repository`, since the record that names one often comes next.
const companionWait = time.Second

// answerUnlocated has an advisory answered that needs no repository. Most of the
// CVE list is such, and a rank job would cost more than the answer, so where it
// can, it makes the answer a sequel of the message that brought the record.
func (w *Workers) answerUnlocated(ctx context.Context, r routing, choice locate.Choice) error {
	job := ledger.RankJob{ID: r.dossier.ID, Lane: r.lane, Cause: ledger.AdvisoryChanged}
	wait := companionWait
	if r.advisory.Rejected {
		wait = 0
	}
	if !r.lastStep || !w.ranking.Load() {
		job.RetryAt = time.Now().Add(wait)
		return w.o.Ledger.QueueRank(ctx, job)
	}
	return bus.Sequel{Wait: wait, Run: func(ctx context.Context) error {
		// Mending waits for merging, so merging must not wait for it.
		if _, unmended := w.o.Ledger.Losses().Unmended(); unmended {
			return w.o.Ledger.QueueRank(ctx, job)
		}
		err := w.rankFrom(ctx, job, inputs{dossier: r.dossier, advisory: r.advisory, choice: choice})
		if errors.Is(err, bus.ErrConflict) {
			return w.o.Ledger.QueueRank(ctx, job)
		}
		return err
	}}
}
