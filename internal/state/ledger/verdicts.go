package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// verdictGrace is how long the process that stores a verdict has to do so.
const verdictGrace = 30 * time.Second

// Judge enters a ruling in an advisory's dossier, and has the advisory ranked
// again. Of two curators who saw the same state, only the first gets through.
func (l *Ledger) Judge(ctx context.Context, id string, r verdicts.Ruling) error {
	for {
		err := l.tryToJudge(ctx, id, r)
		if !errors.Is(err, bus.ErrConflict) {
			return err
		}
	}
}

func (l *Ledger) tryToJudge(ctx context.Context, id string, r verdicts.Ruling) error {
	d, err := l.Dossier(ctx, id)
	if err != nil {
		return err
	}
	if d.Version == 0 {
		return fmt.Errorf("advisory %.40s: %w", id, bus.ErrNotFound)
	}
	current, err := l.Answer(ctx, d)
	if err != nil {
		return err
	}
	repo, err := l.Repository(ctx, RepositoryKey(current.Repository))
	if err != nil {
		return err
	}
	changed, err := d.Enter(r, current.Result, repo.State)
	if err != nil || !changed {
		return err
	}
	// A late job is queued first, so that a crash after the write cannot leave the verdict unpublished.
	job := RankJob{ID: d.ID, Lane: News, Cause: Judged}
	late := job
	late.RetryAt = time.Now().Add(verdictGrace)
	if err := l.QueueRank(ctx, late); err != nil {
		return err
	}
	if err := l.SaveDossier(ctx, d); err != nil {
		return err
	}
	if r.Decision == result.NoFix {
		// However old the advisory is, new commits must reach it.
		if err := l.refollow(ctx, d.ID, current.Repository); err != nil {
			return err
		}
	}
	return l.QueueRank(ctx, job)
}
