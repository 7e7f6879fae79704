package consumers

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// rankAmongSiblings ranks an advisory against the claims of its repository's
// others, and has those ranked again that its own claims bear on. Claims never
// depend on siblings, so this ends, and in the same answers whatever came first.
func (w *Workers) rankAmongSiblings(ctx context.Context, in inputs) (result.Result, error) {
	source := tracer.Chosen(in.choice)
	url, claims, err := w.o.Tracer.Claims(ctx, in.advisory, source, in.dossier.Verdicts)
	if err != nil {
		return result.Result{}, err
	}
	key := ledger.RepositoryKey(url)
	siblings, err := w.stakes.read(ctx, w.o.Ledger, key)
	if err != nil {
		return result.Result{}, err
	}
	r, err := w.o.Tracer.RankAmong(ctx, in.advisory, source, in.dossier.Verdicts, siblings.claims())
	if err != nil {
		return result.Result{}, err
	}
	stake := ledger.Stake{ID: in.dossier.ID, Claims: claims, Considered: considered(r, claims)}
	stake.Rivals = siblings.rivalsOf(stake)
	return r, w.replaceStake(ctx, key, stake)
}

// considered lists the commits that an advisory claims or is offered.
func considered(r result.Result, claims []ranking.Claim) []string {
	var commits []string
	for _, claim := range claims {
		commits = append(commits, stakeHash(claim.Commit))
	}
	for _, c := range r.Candidates[:min(len(r.Candidates), maxConsidered)] {
		if c.Linked || c.Confirmed {
			continue
		}
		commits = append(commits, stakeHash(c.Commit))
		for _, e := range c.Equivalents {
			commits = append(commits, stakeHash(e.Commit))
		}
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// withdrawStake frees the commits of an answer that next has left behind: for
// another repository or id, or for none.
func (w *Workers) withdrawStake(ctx context.Context, last, next result.Result) error {
	key := ledger.RepositoryKey(last.Repository)
	stays := last.ID == next.ID && key == ledger.RepositoryKey(next.Repository)
	if stays || last.Repository == "" {
		return nil
	}
	return w.replaceStake(ctx, key, ledger.Stake{ID: last.ID})
}

// replaceStake stores a stake, and queues every answer that it leaves out of date.
func (w *Workers) replaceStake(ctx context.Context, key string, stake ledger.Stake) error {
	old, err := w.o.Ledger.Stake(ctx, key, stake.ID)
	if err != nil {
		return err
	}
	if !sameStake(old, stake) {
		stake.Sequence = old.Sequence
		if err := w.o.Ledger.SaveStake(ctx, key, &stake); err != nil {
			return err
		}
	}
	// Each worker writes before it looks, so of two that race, one sees the other.
	now, err := w.stakes.read(ctx, w.o.Ledger, key)
	if err != nil {
		return err
	}
	for _, id := range now.outdatedBy(stake.ID, slices.Concat(old.Claims, stake.Claims)) {
		job := ledger.RankJob{ID: id, Lane: ledger.Bulk, Cause: ledger.SiblingChanged}
		if err := w.o.Ledger.QueueRank(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

func sameStake(a, b ledger.Stake) bool {
	return slices.Equal(a.Claims, b.Claims) && slices.Equal(a.Considered, b.Considered) && a.Rivals == b.Rivals
}

// onlyYields reports whether a sibling has merely reordered candidates that were there before.
func onlyYields(last, next result.Result, cause ledger.Cause) bool {
	if cause != ledger.SiblingChanged || len(next.Candidates) == 0 {
		return false
	}
	return slices.ContainsFunc(last.Candidates, func(c result.Candidate) bool { return c.Holds(next.Candidates[0].Commit) })
}
