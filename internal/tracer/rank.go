package tracer

import (
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Rank answers an advisory from a repository as it was last updated, and
// applies curators' verdicts. The result's Revision is 1.
func (t *Tracer) Rank(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (r result.Result, err error) {
	if a.Rejected {
		return Retracted(a), nil
	}
	err = t.With(ctx, src, func(v *View) (err error) {
		r, err = v.Answer(ctx, a, src, verdicts)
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
	links, linkWarnings := v.resolveLinks(a)
	judged := v.resolveVerdicts(verdicts)
	req.Excluded = judged.rejected
	req.Pinned = slices.Clone(judged.confirmed)
	for _, link := range links {
		req.Pinned = append(req.Pinned, link.commit)
	}
	ranked, err := v.Candidates(ctx, req)
	if err != nil {
		return result.Result{}, err
	}

	r := v.blankAnswer(a, src)
	r.Verdicts = verdicts
	var fixes [][]int32
	for _, candidate := range ranked {
		members := membersOf(candidate)
		c := v.describe(candidate)
		c.Confirmed = overlap(members, judged.confirmed)
		markLinked(&c, members, links)
		if c.Linked || c.Confirmed {
			fixes = append(fixes, members)
		}
		r.Candidates = append(r.Candidates, c)
	}
	for i := range fixes {
		r.Candidates[i].Partial = v.builtOn(fixes, i)
	}

	releaseWarnings := v.checkReleases(a, slices.Concat(fixes...))
	r.Warnings = firstOf(slices.Concat(linkWarnings, judged.warnings, releaseWarnings), maxWarnings)
	if err := v.consultJudge(ctx, a, &r); err != nil {
		return result.Result{}, err
	}
	discountGuess(&r)
	r.Status = StatusOf(r.Candidates)
	if len(r.Candidates) == 0 {
		r.Reason = "the repository has no commit to offer"
	}
	return Shrink(r, resultRoom(req.Top)), nil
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
