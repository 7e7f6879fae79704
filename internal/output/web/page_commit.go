package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// A diff may have to wait for a clone. The rest of the page should not.
const diffTimeout = 20 * time.Second

// commitView is the selected commit, which need not be a candidate.
type commitView struct {
	subject
	URL string
	// Instead is the commit that was asked for, if that was merged as this one.
	Instead string
	// Rank is the candidate's index, or -1.
	Rank      int
	Candidate result.Candidate
	// PartOf is the candidate of which a commit that is none itself is a step.
	PartOf *result.Candidate
	// Verdict is the one that stands on the commit or an equivalent.
	Verdict result.Verdict
	Diff    *diffView
	// NoDiff says why there is none.
	NoDiff string
}

// selectCommit returns the commit that was asked for, else the first candidate, else nil.
// It never puts another in place of one that cannot be found, as a verdict would fall on that.
func (s *server) selectCommit(r *http.Request, record Record, asked string, marks marker) (*commitView, error) {
	ctx, cancel := context.WithTimeout(r.Context(), diffTimeout)
	defer cancel()
	res := record.Result
	if res.Repository == "" || record.Moving() || asked == "" && len(res.Candidates) == 0 {
		return nil, nil
	}
	if asked == "" {
		asked = res.Candidates[0].Commit
	}
	found, err := s.resolve(ctx, record, asked)
	if err != nil {
		return nil, err
	}
	c := &commitView{subject: found}
	if found.MergedAs != "" && holder(res, found.Hash) < 0 {
		link, _ := parseCommit(asked) // it was resolved
		c.Instead = link.Hash
		c.subject, err = s.resolve(ctx, record, found.MergedAs)
		if err != nil {
			return nil, err
		}
	}
	c.URL = advisory.CommitURL(res.Repository, c.Hash)
	c.Verdict = record.Book.On(c.Hash, c.Group)
	c.Rank = holder(res, c.Hash)
	if c.Rank >= 0 {
		c.Candidate = res.Candidates[c.Rank]
	} else {
		c.PartOf = wholeOf(res, c.Hash)
	}
	patch, err := s.backend.Diff(ctx, res.Repository, c.Hash)
	switch {
	case err == nil:
		c.Diff = newDiffView(patch, marks)
	case errors.Is(err, ErrNotFound):
		c.NoDiff = "there is no clone that holds this commit"
	default:
		_, c.NoDiff = s.explain(r, err)
	}
	return c, nil
}

func wholeOf(r result.Result, commit string) *result.Candidate {
	for i, c := range r.Candidates {
		if slices.ContainsFunc(c.Parts, func(p result.Part) bool { return p.Commit == commit }) {
			return &r.Candidates[i]
		}
	}
	return nil
}
