package affected

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/release"
)

// Step is one logical commit of a fix: the commit, first, and its equivalents.
type Step []int32

// Lapse is a time without the fix.
type Lapse struct {
	Revert int32
	// Again are the commits that bring the fix back.
	Again []int32
}

// Fix is the commits that mend a flaw.
type Fix struct {
	Steps  []Step
	Lapses []Lapse
	// LastParts gives, for a commit that is one of a series, the last of that series.
	LastParts map[int32]int32
}

// ends are the commits from which on a branch is safe.
type ends struct {
	// whole have all of the fix that their branch needs.
	whole []int32
	// stated lack a later step, but the advisory calls their release fixed.
	stated []int32
}

func (e ends) all() []int32 { return slices.Concat(e.whole, e.stated) }

func (m *Map) findEnds() ends {
	var e ends
	for i, step := range m.fix.Steps {
		for _, commit := range step {
			switch {
			case m.lacksEarlierStep(commit, i) || m.hasLaterTwin(commit, i):
			case !m.lacksLaterStep(commit, i):
				e.whole = append(e.whole, m.lastPart(commit))
			case m.isStatedFixed(commit, i):
				e.stated = append(e.stated, commit)
			}
		}
	}
	e.whole = m.withoutEchoes(e.whole)
	e.stated = m.withoutEchoes(e.stated)
	return e
}

// lastPart returns the end of a commit's series, unless the advisory calls a release between the two fixed.
func (m *Map) lastPart(commit int32) int32 {
	last, ok := m.fix.LastParts[commit]
	if !ok || slices.ContainsFunc(m.Spans, func(span Span) bool { return span.Fixed != nil && span.Fixed.Holds(commit) && !span.Fixed.Holds(last) }) {
		return commit
	}
	return last
}

// BuildsOn tells whether any commit of one step descends from one of another. A
// merge descends from the commits that it carries, and is no later step of a fix.
func BuildsOn(h *tracking.History, later, earlier Step) bool {
	own := slices.DeleteFunc(slices.Clone(earlier), func(c int32) bool {
		return len(h.Log.Commits[c].Parents) > 1 && c != earlier[0]
	})
	return slices.ContainsFunc(later, func(c int32) bool { return h.HoldsAny(c, own) })
}

// missing returns the other steps that a revision lacks.
func (m *Map) missing(revision int32, own int) []Step {
	var steps []Step
	for i, step := range m.fix.Steps {
		if i != own && !m.history.HoldsAny(revision, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// lacksEarlierStep tells whether a commit's branch still has the code that an earlier step mends.
func (m *Map) lacksEarlierStep(commit int32, own int) bool {
	return slices.ContainsFunc(m.missing(commit, own), func(step Step) bool {
		tally := m.history.Track(step[0]).At(commit).Tally
		return BuildsOn(m.history, m.fix.Steps[own], step) && tally.State() == flaw.Vulnerable && tally.Mended == 0
	})
}

// lacksLaterStep tells whether a step that builds on a commit's own is still to come on its branch.
func (m *Map) lacksLaterStep(commit int32, own int) bool {
	return slices.ContainsFunc(m.missing(commit, own), func(step Step) bool {
		followsHere := slices.ContainsFunc(step, m.history.Descendants(commit).Has)
		hasAlready := m.history.Track(step[0]).At(commit).State() == flaw.Fixed
		return followsHere || BuildsOn(m.history, step, m.fix.Steps[own]) && !hasAlready
	})
}

// hasLaterTwin tells whether another step, made later on a topic branch of its
// own, is in every release that holds a commit. The branch is safe only with both.
func (m *Map) hasLaterTwin(commit int32, own int) bool {
	holders := slices.DeleteFunc(slices.Clone(m.Releases), func(r release.Release) bool { return !r.Holds(commit) })
	return len(holders) > 0 && slices.ContainsFunc(slices.Concat(m.missing(commit, own)...), func(other int32) bool {
		return m.history.ByAge(other, commit) > 0 && !slices.ContainsFunc(holders, func(r release.Release) bool { return !r.Holds(other) })
	})
}

// isStatedFixed tells whether the advisory calls a release fixed that holds a commit and no other step's end.
func (m *Map) isStatedFixed(commit int32, own int) bool {
	return slices.ContainsFunc(m.Spans, func(span Span) bool {
		return span.Fixed != nil && span.Fixed.Holds(commit) && span.Last != nil && !span.Last.Holds(commit) &&
			!slices.ContainsFunc(m.fix.Steps, func(step Step) bool {
				return BuildsOn(m.history, step, m.fix.Steps[own]) && step[0] != m.fix.Steps[own][0] && slices.ContainsFunc(step, span.Fixed.Holds)
			})
	})
}

// withoutEchoes drops a commit that another was built on, or that was built on
// another, if the same releases hold both. Of the two it keeps the one listed first.
func (m *Map) withoutEchoes(commits []int32) []int32 {
	var kept []int32
	for _, c := range commits {
		echoes := func(k int32) bool {
			return m.history.Descendants(k).Has(c) || m.history.Descendants(c).Has(k) &&
				!slices.ContainsFunc(m.Releases, func(r release.Release) bool { return r.Holds(c) && !r.Holds(k) })
		}
		if !slices.ContainsFunc(kept, echoes) {
			kept = append(kept, c)
		}
	}
	return kept
}

// Mends tells whether a release has the whole fix.
func (m *Map) Mends(r release.Release) bool {
	lapsed := slices.ContainsFunc(m.fix.Lapses, func(l Lapse) bool {
		return r.Holds(l.Revert) && !slices.ContainsFunc(l.Again, r.Holds)
	})
	held := slices.ContainsFunc(m.ends.whole, r.Holds) || slices.ContainsFunc(m.ends.stated, r.Holds) && !m.Affects(r)
	return held && !lapsed
}
