// Package affected works out which releases have a flaw, from its fix, its start
// and what the advisory says, and writes that as ranges of commits.
//
// A wrong range hides a live flaw, so every doubt is settled towards marking more.
package affected

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/release"
)

const (
	// maxStarts bounds the starts of one range. One that needs more starts at the first commit.
	maxStarts = 32
	// maxInspected bounds the releases whose code is read in order to leave them out.
	maxInspected = 64
)

// Range is the commits at or after one of Introduced, or the first commit if
// there is none, and not at or after one of Fixed.
type Range struct{ Introduced, Fixed []int32 }

// Marks tells whether any of some ranges has a release.
func Marks(ranges []Range, r release.Release) bool {
	return slices.ContainsFunc(ranges, func(span Range) bool {
		begun := len(span.Introduced) == 0 || slices.ContainsFunc(span.Introduced, r.Holds)
		return begun && !slices.ContainsFunc(span.Fixed, r.Holds)
	})
}

// Map places one fix among the releases.
type Map struct {
	Statement
	history *tracking.History
	fix     Fix
	ends    ends
	// inspected counts the releases whose code has been read.
	inspected int
}

// New places a fix, which has at least one step.
func New(h *tracking.History, statement Statement, fix Fix) *Map {
	m := &Map{Statement: statement, history: h, fix: fix}
	m.ends = m.findEnds()
	return m
}

// Ends returns the commits from which on a branch is safe.
func (m *Map) Ends() []int32 { return m.ends.all() }

// From returns the ranges that start at some commits, or without any at the first.
func (m *Map) From(starts []int32) []Range {
	main := Range{Introduced: m.tidy(starts, m.ends.all()), Fixed: m.ends.all()}
	ranges := []Range{main}
	for _, lapse := range m.fix.Lapses {
		ranges = append(ranges, Range{Introduced: []int32{lapse.Revert}, Fixed: m.withoutEchoes(lapse.Again)})
	}
	// An old line's fix that is merged forward does not mend a newer line that needs more.
	unmended := slices.DeleteFunc(slices.Clone(m.Releases), func(r release.Release) bool {
		return m.Mends(r) || !slices.ContainsFunc(m.ends.stated, r.Holds) || Marks(ranges, r)
	})
	mendedOldLines := m.where(func(r release.Release) bool { return m.Mends(r) && !slices.ContainsFunc(m.ends.whole, r.Holds) })
	if further := m.cover(nil, commitsOf(unmended), mendedOldLines); len(further) > 0 {
		ranges = append(ranges, Range{Introduced: m.tidy(further, m.ends.whole), Fixed: m.ends.whole})
	}
	return ranges
}

// tidy drops the starts that add nothing. It returns none if the first commit would do better.
func (m *Map) tidy(starts, fixed []int32) []int32 {
	if len(starts) > maxStarts {
		return nil
	}
	starts = slices.Clone(starts)
	slices.Sort(starts)
	var kept []int32
	for _, c := range starts {
		if !m.history.HoldsAny(c, kept) && !m.history.HoldsAny(c, fixed) {
			kept = append(kept, c)
		}
	}
	slices.SortFunc(kept, m.history.ByAge)
	return kept
}

// StatedStart is what an advisory says of a flaw's start, besides its versions.
type StatedStart struct {
	Commits []int32
	// FromFirst is true if it also has a range of commits that starts at the first.
	FromFirst bool
}

// Stated returns the ranges that start where the advisory says. A tag is often
// off the main line, so they start again on each branch that later releases came from.
func (m *Map) Stated(start StatedStart) []Range {
	byVersion := m.StatesStart()
	if !byVersion && (len(start.Commits) == 0 || start.FromFirst) {
		return m.From(nil)
	}
	seeds := slices.Clone(start.Commits)
	for _, span := range m.Spans {
		if span.Introduced != nil && !slices.ContainsFunc(start.Commits, span.Introduced.Holds) {
			seeds = append(seeds, span.Introduced.Commit)
		}
	}
	var wanted, spared []int32
	for _, r := range m.Releases {
		switch {
		case slices.ContainsFunc(seeds, r.Holds) || slices.ContainsFunc(m.ends.all(), r.Holds):
		case m.isSpared(r, seeds, start):
			spared = append(spared, r.Commit)
		default:
			wanted = append(wanted, r.Commit)
		}
	}
	unreleased := slices.DeleteFunc(m.unreleased(), m.history.AncestorsOf(spared).Has)
	starts := m.cover(seeds, slices.Concat(wanted, unreleased), spared)
	if slices.ContainsFunc(starts, func(c int32) bool { return m.history.Parent(c) < 0 && !slices.Contains(seeds, c) }) && len(spared) == 0 {
		return m.From(nil)
	}
	return m.From(starts)
}

// isSpared tells whether a release that holds no stated start may be left out.
func (m *Map) isSpared(r release.Release, seeds []int32, start StatedStart) bool {
	if len(start.Commits) > 0 && !m.StatesStart() {
		return m.isOlder(r, seeds) || !m.mayHaveFlaw(r.Commit)
	}
	switch {
	case m.Affects(r):
		return false
	case start.FromFirst:
		return !m.mayHaveFlaw(r.Commit)
	case m.precedesStart(r), !m.Covers(r) && m.isOlder(r, seeds):
		return true
	case !r.Final || len(m.Spans) > 1:
		return !m.mayHaveFlaw(r.Commit) // between two ranges, or just before one
	}
	return false
}

func (m *Map) isOlder(r release.Release, commits []int32) bool {
	return !slices.ContainsFunc(commits, func(c int32) bool { return m.history.Log.Commits[c].CommitTime < r.Time })
}

// mayHaveFlaw is false only if nothing is left of the code that the fix changes.
func (m *Map) mayHaveFlaw(revision int32) bool {
	if m.inspected++; m.inspected > maxInspected {
		return true
	}
	return slices.ContainsFunc(m.fix.Steps, func(step Step) bool {
		tracker := m.history.Track(step[0])
		return len(tracker.Change.Probes) == 0 || tracker.At(revision).Tally.Blind || !tracker.At(revision).Gone()
	})
}

// unreleased returns the commits that need marking though no release may hold
// them: those that the fix was made on, and a default branch that lacks it.
func (m *Map) unreleased() []int32 {
	var list []int32
	for _, end := range m.ends.all() {
		if parent := m.history.Parent(end); parent >= 0 {
			list = append(list, parent)
		}
	}
	if head := m.history.Log.Head; head >= 0 && !m.history.HoldsAny(head, m.ends.all()) && m.mayHaveFlaw(head) {
		list = append(list, head)
	}
	return list
}

// cover adds starts to some seeds until every wanted commit is at or after one.
// Each is as early as it can be without marking a spared commit.
func (m *Map) cover(seeds, wanted, spared []int32) []int32 {
	if len(wanted) == 0 {
		return seeds
	}
	starts := slices.Clone(seeds)
	past := m.history.AncestorsOf(spared)
	for _, c := range wanted {
		if len(starts) > maxStarts {
			break
		}
		if m.history.HoldsAny(c, starts) {
			continue
		}
		for m.history.Parent(c) >= 0 && !past.Has(m.history.Parent(c)) {
			c = m.history.Parent(c)
		}
		starts = append(starts, c)
	}
	return starts
}

func (m *Map) where(wanted func(release.Release) bool) []int32 {
	return commitsOf(slices.DeleteFunc(slices.Clone(m.Releases), func(r release.Release) bool { return !wanted(r) }))
}

func commitsOf(releases []release.Release) []int32 {
	commits := make([]int32, len(releases))
	for i, r := range releases {
		commits[i] = r.Commit
	}
	return commits
}
