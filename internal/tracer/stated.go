package tracer

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// maxStated is the size of an advisory's own ranges in a result.
const maxStated = 12 << 10

// describeStated returns an advisory's own package URLs and ranges, or nil if it has none.
func describeStated(a advisory.Advisory) *result.Stated {
	var stated result.Stated
	for _, p := range firstOf(a.Packages, maxListed) {
		if purl := p.PURL(); purl != "" && len(purl) <= maxPath && !slices.Contains(stated.PURLs, purl) {
			stated.PURLs = append(stated.PURLs, purl)
		}
	}
	stated.Ranges = statedRanges(a)
	size := 0
	for i, r := range stated.Ranges {
		size += encodedSize(r)
		if size > maxStated {
			stated.Ranges = withoutPackagesOf(stated.Ranges[:i], stated.Ranges[i:])
			stated.Truncated = true
			break
		}
	}
	if len(stated.PURLs) == 0 && len(stated.Ranges) == 0 && !stated.Truncated {
		return nil
	}
	return &stated
}

// withoutPackagesOf drops all ranges of a package that has some cut, or the rest would clear its versions wrongly.
func withoutPackagesOf(kept, cut []result.Range) []result.Range {
	incomplete := map[result.Package]bool{}
	for _, r := range cut {
		incomplete[r.Package] = true
	}
	return slices.DeleteFunc(kept, func(r result.Range) bool { return incomplete[r.Package] })
}

func statedRanges(a advisory.Advisory) []result.Range {
	var ranges []result.Range
	for _, r := range a.Ranges {
		ranges = append(ranges, result.Range{
			Package:      describePackage(r.Package),
			Introduced:   terse.Clip(r.Introduced, maxVersion),
			Fixed:        terse.Clip(r.Fixed, maxVersion),
			LastAffected: terse.Clip(r.LastAffected, maxVersion),
		})
	}
	for _, r := range a.GitRanges {
		ranges = append(ranges, result.Range{Git: true, Introduced: terse.Clip(r.Introduced, maxVersion), Fixed: terse.Clip(r.Fixed, maxVersion)})
	}
	return ranges
}

func statesFix(a advisory.Advisory) bool {
	return slices.ContainsFunc(a.Ranges, func(r advisory.Range) bool { return r.Fixed != "" })
}

// statement reads the advisory's ranges as releases of the package that a commit changes.
func (q *inquiry) statement(commit int32) affected.Statement {
	return affected.NewStatement(q.history().Releases(), commit, ownRanges(q.advisory, q.url))
}

// ownRanges leaves out the ranges of other projects with the same flaw, whose versions may
// be tags here too. It knows them by packages that are named after the linked repositories.
func ownRanges(a advisory.Advisory, url string) []advisory.Range {
	own := lastName(advisory.RepositoryKey(url))
	isOwn := func(r advisory.Range) bool { return lastName(r.Package.Name) == own }
	if !slices.ContainsFunc(a.Ranges, isOwn) {
		return a.Ranges
	}
	linked := map[string]bool{}
	for _, lead := range a.Leads() {
		linked[lastName(advisory.RepositoryKey(lead.URL))] = true
	}
	return slices.DeleteFunc(slices.Clone(a.Ranges), func(r advisory.Range) bool {
		return !isOwn(r) && linked[lastName(r.Package.Name)]
	})
}

// lastName is a repository's or a package's name without its owner, scope or group.
func lastName(name string) string { return strings.ToLower(name[strings.LastIndexAny(name, "/:")+1:]) }

// statementOrProse falls back on the ends that the advisory's text gives.
func (q *inquiry) statementOrProse(commit int32) affected.Statement {
	if len(q.advisory.Ranges) > 0 {
		return q.statement(commit)
	}
	var ranges []advisory.Range
	for _, b := range ranking.Bounds(q.advisory) {
		switch b.Kind {
		case release.Fixed:
			ranges = append(ranges, advisory.Range{Fixed: b.Version})
		case release.LastAffected:
			ranges = append(ranges, advisory.Range{LastAffected: b.Version})
		}
	}
	return affected.NewStatement(q.history().Releases(), commit, ranges)
}

// statedStart returns the commits at which the advisory's ranges start in this repository.
func (q *inquiry) statedStart() affected.StatedStart {
	var start affected.StatedStart
	for _, r := range firstOf(q.advisory.GitRanges, maxLinks) {
		commit, known := q.Find(r.Introduced)
		_, endsHere := q.Find(r.Fixed)
		switch {
		case known && !slices.Contains(start.Commits, commit):
			start.Commits = append(start.Commits, commit)
		case !known && (endsHere || sameRepository(r.Repository, q.url)):
			start.FromFirst = true
		}
	}
	return start
}

// beforeStatedStart returns a test for the commits that cannot be the fix, as the
// flaw came with them or later. It is nil if the advisory names no such commit.
func (q *inquiry) beforeStatedStart() func(int32) bool {
	start := q.statedStart()
	if len(start.Commits) == 0 {
		return nil
	}
	return q.code.AncestorsOf(start.Commits).Has
}

// endsEarlierRange tells whether a commit ends one of the advisory's own ranges,
// after which the flaw came back.
func (q *inquiry) endsEarlierRange(commit int32) bool {
	return slices.ContainsFunc(q.advisory.GitRanges, func(r advisory.GitRange) bool {
		fixed, _ := q.Find(r.Fixed)
		introduced, known := q.Find(r.Introduced)
		return fixed == commit && (!known || !q.code.Descendants(commit).Has(introduced))
	})
}
