package consumers

import (
	"context"
	"reflect"
	"time"

	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// chooseMessage lets the look-up and the candidates' clones choose an advisory's
// repository. If one cannot be reached it chooses without, and tries again later.
func (w *Workers) chooseMessage(ctx context.Context, m bus.Message) error {
	var job ledger.ChooseJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	if wait := time.Until(job.RetryAt); wait > 0 {
		return bus.Later(min(wait, maxDelay))
	}
	var complete bool
	err := repeatOnConflict(func() (err error) {
		complete, err = w.choose(ctx, job)
		return err
	})
	job.Failures++
	if err != nil || complete || job.Failures > w.o.Attempts {
		return err
	}
	job.RetryAt = time.Now().Add(max(w.delay(job.Failures), locate.RetryAfter))
	return w.o.Ledger.QueueChoose(ctx, job)
}

func (w *Workers) choose(ctx context.Context, job ledger.ChooseJob) (complete bool, err error) {
	r, ok, err := w.readRouting(ctx, job.ID, job.Lane)
	if !ok || r.advisory.Rejected {
		return true, err
	}
	question := w.finder.Ask(r.advisory)
	known, err := w.known(ctx, question, r.dossier)
	if err != nil {
		return false, err
	}
	choice, complete := question.Decide(ctx, known, w.o.Tracer.Cloner())
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	return complete, w.settleChecked(ctx, r, question, known, choice)
}

// settleChecked settles a choice that took a while. A lesson learned meanwhile had
// the advisory reconsidered, but this choice may have overwritten what came of that.
func (w *Workers) settleChecked(ctx context.Context, r routing, q *locate.Question, then locate.Known, choice locate.Choice) error {
	if err := w.settle(ctx, r, choice); err != nil {
		return err
	}
	now, err := w.known(ctx, q, r.dossier)
	if err != nil || reflect.DeepEqual(then, now) {
		return err
	}
	return w.reconsider(ctx, []string{r.dossier.ID})
}

// learnFrom acts on what a ranking has shown of an advisory's repository.
func (w *Workers) learnFrom(ctx context.Context, in inputs, last result.Result, job ledger.RankJob) error {
	switch {
	case job.Cause != ledger.RepositoryChanged || !wasRanked(last):
		return w.teachAnswer(ctx, in, last)
	case in.choice.Guess(): // a new tag may settle it
		return w.o.Ledger.QueueChoose(ctx, ledger.ChooseJob{ID: in.dossier.ID, Lane: job.Lane})
	}
	return nil
}

// followCatalog has the open advisories reconsidered, if the catalog or the operator's file is new.
func (w *Workers) followCatalog(ctx context.Context) {
	for failures := 1; ; failures++ {
		err := w.reconsiderAll(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		w.o.Logger.Warn("could not reconsider advisories for a new catalog; trying again", "error", err)
		bus.Sleep(ctx, w.delay(failures))
	}
}

func (w *Workers) reconsiderAll(ctx context.Context) error {
	version, err := w.o.Ledger.CatalogVersion(ctx)
	if err != nil || version == w.finder.Version() {
		return err
	}
	var ids []string
	err = w.o.Ledger.Results(ctx, false, func(r result.Result) error {
		decided := r.Status == result.Linked || r.Status == result.Confirmed || r.Status == result.Retracted
		if !decided && time.Since(r.Updated) <= w.o.FollowFor {
			ids = append(ids, r.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := w.reconsider(ctx, ids); err != nil {
		return err
	}
	return w.o.Ledger.SaveCatalogVersion(ctx, w.finder.Version())
}

// repositoryChange says why a result has another repository, or another word on
// it, where that is not the advisory's doing. Otherwise it returns "".
func repositoryChange(last, next result.Result) string {
	moved := !sameRepository(last.Repository, next.Repository)
	switch {
	case next.RepositoryBasis == result.ByCurator && (moved || last.RepositoryReason != next.RepositoryReason):
		return "a curator named the repository"
	case next.RepositoryBasis == result.ByOperator && (moved || last.RepositoryBasis != next.RepositoryBasis):
		return "the operator's file names the repository"
	case moved && next.Repository != "" && next.RepositoryBasis != result.ByAdvisory:
		return "a repository was found for the product"
	case !moved && last.RepositoryGuess && !next.RepositoryGuess && next.Status != result.Confirmed:
		return "the repository is no longer a guess"
	}
	return ""
}
