package tracer

import (
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// Retracted answers an advisory whose CVE was rejected.
func Retracted(a advisory.Advisory) result.Result {
	r := blank(a, result.Retracted)
	r.Reason = "the CVE was rejected"
	return r
}

// Nowhere answers an advisory for which no repository was chosen.
func Nowhere(a advisory.Advisory, c locate.Choice) result.Result {
	r := blank(a, result.NoRepository)
	r.Reason = c.Reason
	r.RepositoryRunnersUp = c.RunnersUp
	return r
}

// Unreachable answers an advisory whose repository could not be read: with the
// fixes that it links there, unverified, or else with the cause.
func Unreachable(a advisory.Advisory, src Source, cause error) result.Result {
	r := blank(a, result.Failed)
	r.Repository = withoutCredentials(src.URL)
	src.explain(&r)
	for _, l := range a.FixLinks() {
		listed := slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool { return c.Commit == l.Hash })
		if sameRepository(l.Repository, src.URL) && !listed && len(r.Candidates) < maxLinks {
			r.Candidates = append(r.Candidates, unverifiedCandidate(l.Repository, l.Hash))
		}
	}
	reason := terse.Clip(cause.Error(), maxReason)
	if len(r.Candidates) == 0 {
		r.Reason = reason
		return r
	}
	r.Status = result.Linked
	r.Warnings = []result.Note{{Kind: "unverified", Text: "the links were not checked against the repository: " + reason}}
	return r
}

func unverifiedCandidate(repository, hash string) result.Candidate {
	return result.Candidate{
		Commit:      hash,
		URL:         advisory.CommitURL(repository, hash),
		Confidence:  1,
		Linked:      true,
		Unverified:  true,
		Evidence:    []result.Note{{Kind: "link", Text: "the advisory links " + terse.Hash(hash)}},
		Releases:    []string{},
		Equivalents: []result.Equivalent{},
	}
}
