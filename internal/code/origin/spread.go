package origin

import (
	"regexp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/code/doubt"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
)

// maxBranches bounds the branches on which a flaw is looked for. Any further are taken to have it.
const maxBranches = 32

// Spread is where a flaw began on every branch.
type Spread struct {
	// First is the oldest origin on any branch that was fixed.
	First Origin
	// own is the origin on the fix's own branch.
	own Origin
	// Starts are the commits that brought the flaw to any branch. There are none if it was always there.
	Starts []int32
}

// TraceAll traces every step of a fix, on every branch. It reports false if
// the default branch, or one that has the fix, gives no origin: no release may then be cleared.
func TraceAll(h *tracking.History, statement affected.Statement, steps []affected.Step) (Spread, bool) {
	q := Question{Releases: statement.Releases}
	steps, q.Hints = separateCauses(h, steps)
	for _, span := range statement.Spans {
		if span.Previous != nil && span.First != nil {
			q.Hints = append(q.Hints, forkOf(h, span.First.Commit, steps[0][0]))
		}
	}
	var origins []Origin
	for _, step := range steps {
		q.Fix = step[0]
		q.From = step[0]
		q.Hints = append(q.Hints, blamed(h, step[0])...)
		if o, ok := Trace(h, q); ok {
			origins = append(origins, o)
		}
	}
	if len(origins) == 0 {
		return Spread{}, false
	}
	s := Spread{First: origins[0]}
	for _, o := range origins {
		s.add(h, o)
	}
	s.own = s.First
	ok := s.addFixedBranches(h, q, steps)
	s.addOtherBranches(h, statement, slices.Concat(steps...))
	if slices.ContainsFunc(s.Starts, func(c int32) bool { return h.Parent(c) < 0 }) {
		s.Starts = nil
	}
	return s, ok && s.reachesDefaultBranch(h)
}

// reachesDefaultBranch is false if the flaw seems to be on maintenance branches alone.
// Their code nearly always comes from the default branch, in a form that was not recognised.
func (s *Spread) reachesDefaultBranch(h *tracking.History) bool {
	return len(s.Starts) == 0 || h.Log.Head < 0 || h.HoldsAny(h.Log.Head, s.Starts)
}

func (s *Spread) add(h *tracking.History, o Origin) {
	s.Starts = append(s.Starts, o.Commit)
	if h.ByAge(o.Commit, s.First.Commit) < 0 {
		s.First = o
	}
}

// forkOf returns the newest commit on a fix's line that a revision holds.
func forkOf(h *tracking.History, revision, fix int32) int32 {
	chain := h.Chain(fix)
	return chain[max(0, slices.IndexFunc(chain, h.Ancestors(revision).Has))]
}

// addFixedBranches traces the branches that were given the fix and hold no start. They had the flaw.
func (s *Spread) addFixedBranches(h *tracking.History, q Question, steps []affected.Step) bool {
	for _, step := range steps {
		for _, commit := range step[1:] {
			if h.HoldsAny(commit, s.Starts) {
				continue
			}
			q.From = commit
			q.Fix = commit
			if h.Parent(commit) >= 0 && s.own.Has(h.Parent(commit)) {
				q.Fix = s.own.tracker.Commit
			}
			o, ok := Trace(h, q)
			if !ok {
				return false
			}
			s.add(h, o)
		}
	}
	return true
}

// addOtherBranches looks for the flawed code at the end of each other line of releases.
func (s *Spread) addOtherBranches(h *tracking.History, statement affected.Statement, fixes []int32) {
	const lead = 180 * 24 * 60 * 60 // a flaw may reach an old branch first
	since := h.Log.Commits[s.own.Commit].CommitTime - lead
	past := h.Ancestors(s.own.Commit)
	var others []int32
	for _, r := range statement.Releases {
		if r.Time >= since && !past.Has(r.Commit) && !slices.ContainsFunc(s.Starts, r.Holds) && !slices.ContainsFunc(fixes, r.Holds) {
			others = append(others, r.Commit)
		}
	}
	for i, tip := range h.Tips(others) {
		switch {
		case h.HoldsAny(tip, s.Starts):
		case i >= maxBranches:
			s.Starts = append(s.Starts, tip)
		case s.own.Has(tip):
			s.Starts = append(s.Starts, h.Since(tip, func(c int32) bool { return !past.Has(c) && s.own.Has(c) }))
		}
	}
}

var blames = regexp.MustCompile(`(?i)(?:\bfixes:|\b(?:introduced|regress\w*|broken|caused)\s+(?:\w+\s+){0,3}?(?:in|by|from|since|with))` +
	`\s+(?:commit:?\s+)?([0-9a-f]{7,40})\b`)

// blamed returns the commits that a fix's message says it mends.
func blamed(h *tracking.History, fix int32) []int32 {
	const most = 4
	var commits []int32
	for _, match := range blames.FindAllStringSubmatch(h.Log.Commits[fix].Message, most) {
		if c, ok := h.Log.Find(match[1]); ok {
			commits = append(commits, c)
		}
	}
	return commits
}

// separateCauses takes out the steps that wrote the very lines that a later one
// mends, long before and not as a guard. Advisories link the cause beside the fix.
func separateCauses(h *tracking.History, steps []affected.Step) (fixes []affected.Step, causes []int32) {
	const wrote, longBefore = 0.1, 14 * 24 * 60 * 60
	for _, step := range steps {
		c := &h.Log.Commits[step[0]]
		isCause := !doubt.Guards(c.Message) && slices.ContainsFunc(steps, func(later affected.Step) bool {
			if h.Log.Commits[later[0]].CommitTime-c.CommitTime < longBefore || !h.Descendants(step[0]).Has(later[0]) {
				return false
			}
			t := h.Track(later[0])
			return t.At(step[0]).Profile.Distance(t.Before(step[0]).Profile) >= noticeable &&
				t.At(step[0]).Profile.Flawed-t.Before(step[0]).Profile.Flawed >= wrote
		})
		if isCause {
			causes = append(causes, step[0])
		} else {
			fixes = append(fixes, step)
		}
	}
	return fixes, causes
}
