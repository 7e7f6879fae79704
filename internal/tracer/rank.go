package tracer

import (
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Rank answers an advisory from a repository as it was last updated, and
// applies curators' verdicts. The result's Revision is 1.
func (t *Tracer) Rank(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (r result.Result, err error) {
	if settled, ok := Settled(a, true); ok {
		return settled, nil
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
func (v *View) Answer(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (_ result.Result, err error) {
	o := v.tracer.options
	req := ranking.Request{Advisory: a, Ranker: o.Ranker, Top: o.Top}
	if o.Entities.URL != "" && req.Ranker != ranking.Prerank && a.Description != "" {
		if req.Entities, err = entities.Ask(ctx, o.Entities, a.Description); err != nil {
			return result.Result{}, fmt.Errorf("find entities: %w", err)
		}
	}
	r := blank(req.Advisory, result.Uncertain)
	r.Repository, r.RepositoryReason = v.url, src.Reason
	r.Ranker, r.Verdicts = req.Ranker, verdicts
	if req.Ranker != ranking.Prerank {
		r.Embedder = v.tracer.embedder.Name()
	}
	links, warnings := v.resolveLinks(req.Advisory)
	confirmed := map[int32]bool{}
	for _, verdict := range verdicts {
		c, ok := v.Find(verdict.Commit)
		switch {
		case verdict.Decision == result.Confirm && ok:
			confirmed[c], req.Pinned = true, append(req.Pinned, c)
		case verdict.Decision == result.Confirm:
			warnings = append(warnings, result.Note{Kind: "unreachable", Text: "the confirmed commit " + terse.Hash(verdict.Commit) + " is on no branch or tag"})
		case verdict.Decision == result.Reject && ok:
			req.Excluded = append(req.Excluded, c)
		}
	}
	for _, link := range links {
		req.Pinned = append(req.Pinned, link.commit)
	}
	candidates, err := v.Candidates(ctx, req)
	if err != nil {
		return result.Result{}, err
	}
	var fixes [][]int32
	for _, candidate := range candidates {
		c := v.describe(candidate)
		var members []int32
		for _, m := range candidate.Members {
			members, c.Confirmed = append(members, m.Commit), c.Confirmed || confirmed[m.Commit]
		}
		if i := slices.IndexFunc(links, func(l link) bool { return slices.Contains(members, l.commit) }); i >= 0 {
			c.Linked, c.Evidence = true, slices.Insert(c.Evidence, 0, result.Note{Kind: "link", Text: links[i].how})
		}
		if c.Linked || c.Confirmed {
			fixes = append(fixes, members)
		}
		r.Candidates = append(r.Candidates, c)
	}
	for i := range fixes {
		r.Candidates[i].Partial = v.builtOn(fixes, i)
	}
	r.Warnings = append(warnings, v.checkReleases(req.Advisory, slices.Concat(fixes...))...)
	r.Warnings = r.Warnings[:min(len(r.Warnings), maxWarnings)]
	conclude(&r, req.Top)
	return r, nil
}

// conclude sets the status by the first candidate.
func conclude(r *result.Result, top int) {
	switch {
	case len(r.Candidates) == 0:
		r.Reason = "the repository has no commit to offer"
	case r.Candidates[0].Confirmed:
		r.Status = result.Confirmed
	case r.Candidates[0].Linked:
		r.Status = result.Linked
	case r.Candidates[0].Confidence >= result.FoundConfidence:
		r.Status = result.Found
	}
	shrink(r, top)
}
