// Package origin finds where a flaw began. It follows the code that a fix
// changes back through the releases, past moves and reformatting, to the commit
// that brought it in. That is a guess: a flaw can be older than its lines, or
// lie in other code, so each answer has a confidence.
package origin

import (
	"slices"
	"sort"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/release"
)

// Question is a fix whose flaw is to be traced.
type Question struct {
	// Fix is the commit whose code is followed.
	Fix int32
	// From is the commit to go back from: the fix, or one that carries it to another branch.
	From     int32
	Releases []release.Release
	// Hints are commits at which someone says the flaw was new. The code must change there.
	Hints []int32
}

// Origin is where a flaw began on one branch.
type Origin struct {
	Commit int32
	// Signs are what the confidence is computed from.
	Signs Signs

	tracker *tracking.Tracker
	// with and without are the code after and before the release in which the flaw began.
	with, without flaw.Profile
}

// Trace returns the origin of a flaw. It reports false if the fix shows nothing to know the flaw by.
func Trace(h *tracking.History, q Question) (Origin, bool) {
	t := h.Track(q.Fix)
	parent := h.Parent(q.From)
	if parent < 0 || len(t.Change.Probes) == 0 || t.At(parent).Gone() || t.At(parent).Unread {
		return Origin{}, false
	}
	revisions := forks(h, q)
	epochs := t.Survey(revisions)
	for i := 1; i < len(epochs); i++ {
		newer, older := revisions[epochs[i-1].Oldest], revisions[epochs[i].Newest]
		o := Origin{tracker: t, with: t.At(newer).Profile, without: t.At(older).Profile}
		hinted := slices.ContainsFunc(q.Hints, func(c int32) bool { return h.Ancestors(newer).Has(c) && !h.Ancestors(older).Has(c) })
		// Advisories are about released flaws, so code that no release has had is a rewrite.
		released := epochs[i-1].Oldest > 0 || slices.ContainsFunc(q.Releases, func(r release.Release) bool {
			return r.Holds(newer) && !r.Holds(q.From)
		})
		gone := t.At(older).Gone()
		if t.At(older).Unread || !gone && !(released && o.isClear()) && !(hinted && o.with.Distance(o.without) >= noticeable) {
			continue
		}
		if !released && len(q.Releases) > 0 && !hinted {
			return Origin{}, false
		}
		o.Commit = t.Turn(newer, older)
		o.Signs = o.signs(h, q.From, i)
		return o, true
	}
	chain := h.Chain(revisions[len(revisions)-1])
	o := Origin{Commit: chain[len(chain)-1], tracker: t, with: t.At(chain[len(chain)-1]).Profile}
	o.Signs = o.signs(h, q.From, len(epochs))
	return o, true
}

// noticeable is the least distance between profiles that bears out a hint.
const noticeable = 0.05

// isClear tells whether the flawed lines are new with a release, and not just
// reworded: most of them are missing before it, and either half of the code
// around them is too, or the code was as the fix makes it again.
func (o Origin) isClear() bool {
	const (
		few       = 0.4
		fall      = 0.2
		regressed = 0.2
	)
	missing := o.without.Flawed < few && o.with.Flawed-o.without.Flawed >= fall
	return missing && (o.without.Likeness <= o.with.Likeness/2 || o.without.Fixed-o.with.Fixed > regressed)
}

// forks returns the commit before the fix, the commits on its line from which
// releases were made, and the first commit, newest first.
func forks(h *tracking.History, q Question) []int32 {
	chain := h.Chain(h.Parent(q.From))
	places := []int{0, len(chain) - 1}
	for _, r := range q.Releases {
		if r.Final && !r.Holds(q.From) {
			places = append(places, sort.Search(len(chain)-1, func(i int) bool { return r.Holds(chain[i]) }))
		}
	}
	slices.Sort(places)
	var revisions []int32
	for _, place := range slices.Compact(places) {
		revisions = append(revisions, chain[place])
	}
	return revisions
}

// Has tells whether a revision's code is more as it was with the flaw than without.
func (o Origin) Has(revision int32) bool {
	sight := o.tracker.At(revision)
	return sight.Unread || !sight.Gone() && sight.Profile.Distance(o.with) < sight.Profile.Distance(o.without)
}
