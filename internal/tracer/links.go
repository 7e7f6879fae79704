package tracer

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// maxLinks bounds the commits that one advisory can put first.
const maxLinks = 30

// link is a commit that the advisory names as its fix.
type link struct {
	commit int32
	how    string
}

// resolveLinks finds the advisory's commit links in the history. A link to a
// fork or mirror counts if this repository holds the commit.
func (v *View) resolveLinks(a advisory.Advisory) (links []link, warnings []result.Note) {
	for _, l := range a.FixLinks() {
		if len(links) == maxLinks || len(warnings) == maxLinks {
			break
		}
		if c, ok := v.Find(l.Hash); ok {
			links = append(links, link{c, "the advisory links " + terse.Hash(l.Hash)})
			continue
		}
		_, indexed := v.log.Find(l.Hash)
		if !indexed && !sameRepository(l.Repository, v.url) && !v.index.HasObject(l.Hash) {
			continue
		}
		if c, ok := v.history().MergeOf(l.PullRequest); ok {
			how := fmt.Sprintf("the advisory links a commit of pull request #%d, which was merged as this", l.PullRequest)
			links = append(links, link{c, how})
			continue
		}
		warnings = append(warnings, unreachableCommit("linked", l.Hash))
	}
	for _, hash := range query.StatedFixes(a.Description + "\n" + a.Details) {
		if c, ok := v.Find(hash); ok {
			links = append(links, link{c, "the advisory's text gives " + terse.Hash(hash) + " as the fix"})
		}
	}
	return links, warnings
}

// markLinked notes on a candidate the first link to any of its members.
func markLinked(c *result.Candidate, members []int32, links []link) {
	for _, l := range links {
		if slices.Contains(members, l.commit) {
			c.Linked = true
			c.Evidence = slices.Insert(c.Evidence, 0, result.Note{Kind: "link", Text: l.how})
			return
		}
	}
}

func sameRepository(a, b string) bool { return advisory.RepositoryKey(a) == advisory.RepositoryKey(b) }

// checkReleases warns of each stated fixed release that holds none of the fixes.
func (q *inquiry) checkReleases(fixes []candidate) {
	var commits []int32
	for _, c := range fixes {
		commits = append(commits, c.members...)
	}
	stated := q.advisory
	if statesFix(stated) {
		stated = advisory.Advisory{Ranges: stated.Ranges} // beside ranges, a version in prose is mostly noise
	}
	for _, b := range ranking.Bounds(stated) {
		mayHold := func(c int32) bool {
			holds, known := q.history().Releases().Holds(b, c)
			return holds || !known
		}
		if b.Kind == release.Fixed && len(commits) > 0 && !slices.ContainsFunc(commits, mayHold) {
			q.warn("release", "the fixed release "+terse.Clip(b.Version, maxVersion)+" holds neither the fix nor an equivalent")
		}
	}
}
