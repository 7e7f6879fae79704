package tracer

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/code/doubt"
	"github.com/patchtrace/patchtrace/internal/code/origin"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

const maxFunctions = 20

// settledFix is the fix as far as it is known.
type settledFix struct {
	affected.Fix
	// firm is true if the advisory or a curator vouches for all of it.
	firm bool
}

// fixesOf returns the candidates that a result puts forward as the fix.
func fixesOf(r result.Result, list []candidate) []candidate {
	return slices.DeleteFunc(slices.Clone(list), func(c candidate) bool {
		found := r.Status == result.Found && c.Commit == r.Candidates[0].Commit
		return !found && !c.isNamed()
	})
}

// settle joins the fixes with the reverted links that releases had for a time.
func (q *inquiry) settle(fixes []candidate) settledFix {
	s := settledFix{Fix: affected.Fix{LastParts: map[int32]int32{}}, firm: true}
	for _, c := range fixes {
		q.add(&s, c)
	}
	for _, d := range q.doubted {
		shipped := slices.DeleteFunc(slices.Clone(d.members), func(c int32) bool { return !q.shipped(c, d.reverts) })
		if len(d.reverts) > 0 && len(shipped) > 0 {
			s.absorb(shipped)
			unsure := slices.ContainsFunc(d.reverts, func(r doubt.Revert) bool { return r.Successor >= 0 })
			s.firm = s.firm && (len(fixes) > 0 || !unsure)
		}
	}
	all := slices.Concat(s.Steps...)
	for _, step := range s.Steps {
		s.Lapses = append(s.Lapses, q.lapsesOf(step, all)...)
	}
	return s
}

// absorb makes commits that were once the fix equivalents of its first step.
func (s *settledFix) absorb(former []int32) {
	if len(s.Steps) == 0 {
		s.Steps = []affected.Step{nil}
	}
	s.Steps[0] = slices.Concat(former, s.Steps[0])
}

func (q *inquiry) isRelanded(c candidate) bool {
	return slices.ContainsFunc(q.doubted, func(d doubtedLink) bool {
		return slices.ContainsFunc(d.reverts, func(r doubt.Revert) bool { return slices.Contains(c.members, r.Again) })
	})
}

// add takes a candidate's landed commits as a step.
func (q *inquiry) add(s *settledFix, c candidate) {
	landed := slices.DeleteFunc(slices.Clone(c.members), func(m int32) bool { return !q.history().Equivalents().Landed(m) })
	if len(landed) == 0 {
		q.warn("unmerged", "the fix "+q.short(c.members[0])+" is only on a topic branch")
		return
	}
	s.Steps = append(s.Steps, landed)
	s.firm = s.firm && (c.isNamed() || q.isRelanded(c))
	for _, commit := range landed {
		if !c.Confirmed {
			s.LastParts[commit] = q.lastPart(commit)
		}
	}
}

// lastPart returns the last commit with code among the parts that follow one, or else that one.
func (q *inquiry) lastPart(commit int32) int32 {
	for _, part := range slices.Backward(q.series().Parts(commit)) {
		if part != commit && q.code.Descendants(commit).Has(part) && doubt.NoCode(q.code, part, true) == "" {
			return part
		}
	}
	return commit
}

// assess says which releases have the flaw, or returns nil if no fix is known.
func (q *inquiry) assess(fixes []candidate) *result.Affected {
	fix := q.settle(fixes)
	if len(fix.Steps) == 0 {
		return nil
	}
	places := affected.New(q.code, q.statement(fix.Steps[0][0]), fix.Fix)
	start := q.statedStart()
	stated := places.Stated(start)
	traced := stated
	a := &result.Affected{Firm: fix.firm, Functions: q.functionsOf(fix.Steps)}
	if len(start.Commits) > 0 && !start.FromFirst {
		a.Introduced = q.describeStart(slices.MinFunc(start.Commits, q.code.ByAge), 1)
		a.Introduced.Stated = true
	} else if spread, ok := origin.TraceAll(q.code, places.Statement, fix.Steps); ok {
		a.Introduced = q.describeStart(spread.First.Commit, spread.First.Confidence())
		traced = places.From(spread.Starts)
		if q.observeStart != nil {
			q.observeStart(spread.First.Signs)
		}
	}
	a.Ranges = q.describeRanges(stated)
	a.InferredRanges = q.describeRanges(traced)
	a.Lines, a.Unfixed = places.Lines(traced)
	a.Disagreements = places.Disagreements(traced)
	q.warnOfCleared(places, stated)
	q.warnOfLapses(fix.Lapses)
	fitAffected(a)
	return a
}

func (q *inquiry) warnOfLapses(lapses []affected.Lapse) {
	for _, lapse := range lapses {
		told := slices.ContainsFunc(q.doubted, func(d doubtedLink) bool { return slices.Contains(revertCommits(d.reverts), lapse.Revert) })
		switch {
		case told:
		case len(lapse.Again) > 0:
			q.warn(result.DoubtReverted, "the fix was undone by "+q.short(lapse.Revert)+", until "+q.short(lapse.Again[0]))
		default:
			q.warn(result.DoubtReverted, "the fix was undone by "+q.short(lapse.Revert)+", and the flawed code is back")
		}
	}
}

// warnOfCleared names the releases that the advisory calls affected and the ranges do not.
func (q *inquiry) warnOfCleared(places *affected.Map, ranges []affected.Range) {
	cleared := places.Cleared(ranges)
	if len(cleared) == 0 {
		return
	}
	why := "the history has the fix there"
	if slices.ContainsFunc(cleared, func(r release.Release) bool { return !places.Mends(r) }) {
		why = "the range of commits does not reach there"
	}
	var names []string
	for _, r := range cleared {
		names = append(names, terse.Clip(r.String(), maxVersion))
	}
	q.warn("release", "the advisory calls "+terse.List(names, 4)+" affected, but "+why)
}

func (q *inquiry) functionsOf(steps []affected.Step) []result.Function {
	var functions []result.Function
	for _, step := range steps {
		for _, f := range q.code.Track(step[0]).Whole.Functions() {
			described := result.Function{Path: terse.Clip(f.Path, maxPath), Name: terse.Clip(f.Name, maxVersion)}
			if !slices.Contains(functions, described) {
				functions = append(functions, described)
			}
		}
	}
	return firstOf(functions, maxFunctions)
}

func (v *View) describeStart(commit int32, confidence float64) *result.Start {
	described := v.describeCommit(commit)
	return &result.Start{
		Commit:     described.Commit,
		URL:        described.URL,
		Subject:    v.subjectOf(commit),
		Date:       described.Date,
		Releases:   described.Releases,
		Confidence: confidence,
	}
}

func (v *View) describeRanges(ranges []affected.Range) []result.CommitRange {
	var list []result.CommitRange
	for _, r := range ranges {
		list = append(list, result.CommitRange{Introduced: v.hashesOf(r.Introduced), Fixed: v.hashesOf(r.Fixed)})
	}
	return list
}

func (v *View) hashesOf(commits []int32) []string {
	var hashes []string
	for _, c := range commits {
		hashes = append(hashes, v.log.Commits[c].Hash.String())
	}
	return hashes
}
