package osv

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// fixedCommits returns the commits at which a range may end, one per branch, going
// by the candidates alone. It serves results whose code was not read.
func fixedCommits(r result.Result, found bool) []string {
	if r.Repository == "" || r.Status == result.Found && !found {
		return nil
	}
	seen := slices.DeleteFunc(fixes(r), func(c result.Candidate) bool { return c.Unverified })
	var commits []string
	for i, c := range seen {
		if c.Partial {
			continue
		}
		for _, commit := range perBranch(c) {
			// Parts of a fix that first shipped together are on one branch, which
			// is safe only from the last of them.
			followed := false
			for j, other := range seen {
				for _, later := range perBranch(other) {
					together := slices.ContainsFunc(later.Releases, func(v string) bool { return slices.Contains(commit.Releases, v) })
					followed = followed || i != j && !other.Partial && together && later.Date.After(commit.Date)
				}
			}
			if !followed && isFullHash(commit.Commit) && !slices.Contains(commits, commit.Commit) {
				commits = append(commits, commit.Commit)
			}
		}
	}
	return commits
}

// plannedRanges returns the ranges that an export adds. The first is the fix's own, and each other follows a revert.
func plannedRanges(a advisory.Advisory, r result.Result, found bool) []result.CommitRange {
	ranges := readRanges(r, found)
	if r.Affected == nil || slices.ContainsFunc(ranges, func(span result.CommitRange) bool { return endsAtRejected(r, span) }) {
		ranges = []result.CommitRange{{Introduced: introducedCommits(a, r.Repository), Fixed: fixedCommits(r, found)}}
	}
	if len(ranges) == 0 || len(ranges[0].Fixed) == 0 {
		return nil
	}
	return ranges
}

// readRanges returns the ranges that were read from the code, if the result is sure enough for them.
func readRanges(r result.Result, found bool) []result.CommitRange {
	a := r.Affected
	if a == nil || len(a.Ranges) == 0 || !a.Firm && (!found || r.Status != result.Found) {
		return nil
	}
	if usesInferredStart(r, found) {
		return a.InferredRanges
	}
	return a.Ranges
}

// usesInferredStart tells whether an export may start at the traced commit. Only
// a curator can put that in place of a start that the advisory states.
func usesInferredStart(r result.Result, found bool) bool {
	a := r.Affected
	if a == nil || a.Introduced == nil || a.Introduced.Stated || len(a.Ranges) == 0 {
		return false
	}
	return a.Introduced.Confirmed || found && len(a.Ranges[0].Introduced) == 0
}

func endsAtRejected(r result.Result, span result.CommitRange) bool {
	return slices.ContainsFunc(span.Fixed, func(hash string) bool { return rejected(r, hash) })
}

// introducedCommits returns where the advisory says the flaw began, or none
// unless it gives every start in full.
func introducedCommits(a advisory.Advisory, repository string) []string {
	var commits []string
	for _, g := range a.GitRanges {
		if !sameRepository(g.Repository, repository) {
			continue
		}
		if !isFullHash(g.Introduced) {
			return nil
		}
		commits = append(commits, g.Introduced)
	}
	return commits
}

func sameRepository(a, b string) bool {
	return a != "" && b != "" && advisory.RepositoryKey(a) == advisory.RepositoryKey(b)
}

func isFullHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}
