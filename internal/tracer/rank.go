package tracer

import (
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Rank answers an advisory from a repository as it was last updated, and
// applies curators' verdicts. The result's Revision is 1.
func (t *Tracer) Rank(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (result.Result, error) {
	return t.RankAmong(ctx, a, src, verdicts, nil)
}

// partialKind is the kind of the warning on an answer from a clone that lacks its files' contents.
const partialKind = "partial"

// RankAmong is [Tracer.Rank] with the claims of the repository's advisories.
func (t *Tracer) RankAmong(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict, claims []ranking.Claim) (result.Result, error) {
	return t.rankAs(ctx, a, src, verdicts, func(v *View) *View { return v.Among(claims) })
}

// rankAs answers on the view that adapt makes of the repository's.
func (t *Tracer) rankAs(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict, adapt func(*View) *View) (r result.Result, err error) {
	if a.Rejected {
		return Retracted(a), nil
	}
	err = t.With(ctx, src, func(v *View) (err error) {
		r, err = adapt(v).Answer(ctx, a, src, verdicts)
		return err
	})
	if err != nil {
		return result.Result{}, fmt.Errorf("rank %s: %w", a.ID, err)
	}
	return r, nil
}

// Answer is [Tracer.Rank] on this view.
func (v *View) Answer(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (result.Result, error) {
	req, err := v.tracer.newRequest(ctx, a)
	if err != nil {
		return result.Result{}, err
	}
	r := v.blankAnswer(a, src)
	r.Verdicts = verdicts
	err = v.index.Read(func(reader *objects.Reader) error {
		return v.newInquiry(ctx, reader, a, verdicts).answer(ctx, req, &r)
	})
	if err != nil {
		return result.Result{}, err
	}
	return Shrink(r, resultRoom(req.Top)), nil
}

// answer fills in a blank answer.
func (q *inquiry) answer(ctx context.Context, req ranking.Request, r *result.Result) error {
	if q.index.Partial() {
		q.warn(partialKind, index.PartialAdvice)
	}
	list, err := q.candidates(ctx, req)
	if err != nil {
		return err
	}
	for _, c := range list {
		r.Candidates = append(r.Candidates, c.Candidate)
	}
	if err := q.consultJudge(ctx, q.advisory, r); err != nil {
		return err
	}
	discountGuess(r)
	r.Status = StatusOf(r.Candidates)
	if len(r.Candidates) == 0 {
		r.Reason = "the repository has no commit to offer"
	}

	fixes := fixesOf(*r, list)
	q.checkReleases(fixes)
	if !q.shallow && !q.fixOnly {
		r.Affected = q.assess(fixes)
	}
	if err := q.code.Err(); err != nil && ctx.Err() == nil {
		q.tracer.options.Logger.Warn("going on without the code", "id", r.ID, "error", err)
		q.warn("unread", "a part of the repository could not be read, so the code was not fully checked")
	}
	r.Warnings = firstOf(slices.Concat(q.warnings, r.Warnings), maxWarnings)
	return ctx.Err()
}

// newRequest returns what the ranker is asked, before anything is pinned or excluded.
func (t *Tracer) newRequest(ctx context.Context, a advisory.Advisory) (ranking.Request, error) {
	o := t.options
	req := ranking.Request{Advisory: a, Ranker: o.Ranker, Top: o.Top}
	if o.Entities.URL == "" || o.Ranker == ranking.Prerank || a.Description == "" {
		return req, nil
	}
	found, err := entities.Ask(ctx, o.Entities, a.Description)
	if err != nil {
		return req, fmt.Errorf("find entities: %w", err)
	}
	req.Entities = found
	return req, nil
}

// blankAnswer is a result that says where and how the fix was looked for.
func (v *View) blankAnswer(a advisory.Advisory, src Source) result.Result {
	r := blank(a, result.Uncertain)
	r.Repository = v.url
	src.explain(&r)
	r.Ranker = v.tracer.options.Ranker
	if r.Ranker != ranking.Prerank {
		r.Embedder = v.tracer.embedder.Name()
	}
	return r
}

func membersOf(c ranking.Candidate) []int32 {
	members := make([]int32, len(c.Members))
	for i, m := range c.Members {
		members[i] = m.Commit
	}
	return members
}

func overlap(a, b []int32) bool {
	return slices.ContainsFunc(a, func(commit int32) bool { return slices.Contains(b, commit) })
}
