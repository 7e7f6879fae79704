package osv

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// fixedCommits returns the commits at which a range may end, one per branch.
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

// editRanges leaves each affected entry with at most one GIT range of the
// repository, and adds an entry if none has one.
func editRanges(record *object, a advisory.Advisory, r result.Result, found bool) {
	commits := fixedCommits(r, found)
	// An event of the original goes if a curator rejected it, or if ours stand for it.
	stale := func(hash string) bool {
		return rejected(r, hash) || len(commits) > 0 && !slices.Contains(commits, hash) &&
			slices.ContainsFunc(fixes(r), func(c result.Candidate) bool { return !c.Unverified && c.Holds(hash) })
	}
	placed := false
	for _, affected := range record.objects("affected") {
		var ranges []*object
		var first *object
		for _, span := range affected.objects("ranges") {
			events := span.objects("events")
			// A limit confines its own range; folded with others it would hide their commits.
			limited := slices.ContainsFunc(events, func(e *object) bool { return e.text("limit") != "" })
			if span.text("type") != "GIT" || limited || !sameRepository(span.text("repo"), r.Repository) {
				ranges = append(ranges, span)
				continue
			}
			events = slices.DeleteFunc(events, func(e *object) bool {
				return stale(e.text("fixed")) || len(commits) > 0 && e.text("last_affected") != ""
			})
			if first == nil || len(commits) == 0 {
				first = span
				ranges = append(ranges, span)
				span.set("events", []*object{})
			}
			addEvents(first, events)
		}
		if first != nil {
			addEvents(first, eventsOf("fixed", commits))
			affected.set("ranges", ranges)
			placed = true
		}
	}
	if placed || len(commits) == 0 {
		return
	}
	span := newObject("type", "GIT", "repo", r.Repository)
	introduced := introducedCommits(a, r.Repository)
	addEvents(span, append(eventsOf("introduced", introduced), eventsOf("fixed", commits)...))
	if introduced[0] == "0" {
		span.set("database_specific", newObject("introduced_is_placeholder", true))
	}
	record.set("affected", append(record.objects("affected"), newObject("ranges", []*object{span})))
}

// introducedCommits returns where the advisory says the flaw began, or "0"
// unless it gives every start in full.
func introducedCommits(a advisory.Advisory, repository string) []string {
	var commits []string
	for _, g := range a.GitRanges {
		if !sameRepository(g.Repository, repository) {
			continue
		}
		if !isFullHash(g.Introduced) {
			return []string{"0"}
		}
		commits = append(commits, g.Introduced)
	}
	if len(commits) == 0 {
		return []string{"0"}
	}
	return commits
}

func eventsOf(kind string, commits []string) []*object {
	var events []*object
	for _, commit := range commits {
		events = append(events, newObject(kind, commit))
	}
	return events
}

func addEvents(span *object, more []*object) {
	events := span.objects("events")
	for _, e := range more {
		same := func(o *object) bool {
			return !slices.ContainsFunc(e.keys, func(key string) bool { return o.text(key) != e.text(key) })
		}
		if !slices.ContainsFunc(events, same) {
			events = append(events, e)
		}
	}
	span.set("events", events)
}

func sameRepository(a, b string) bool {
	return a != "" && b != "" && advisory.RepositoryKey(a) == advisory.RepositoryKey(b)
}

func isFullHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}
