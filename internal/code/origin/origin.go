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
	if parent < 0 || t.Change.OnlyExtendsLists() || t.At(parent).Gone() || t.At(parent).Unread {
		return Origin{}, false
	}
	revisions := forks(h, q)
	epochs := t.Survey(revisions)
	last, released := lastBefore(q)
	for i := 1; i < len(epochs); i++ {
		newer, older := revisions[epochs[i-1].Oldest], revisions[epochs[i].Newest]
		o := Origin{tracker: t, with: t.At(newer).Profile, without: t.At(older).Profile}
		hinted := o.with.Distance(o.without) >= noticeable && slices.ContainsFunc(q.Hints, func(c int32) bool {
			return h.Ancestors(newer).Has(c) && !h.Ancestors(older).Has(c)
		})
		// Advisories are about released flaws, so code that the last release lacks is a rewrite.
		shipped := !released || last.Holds(newer) || o.Has(last.Commit)
		recurs := slices.ContainsFunc(epochs[i:], func(e tracking.Epoch) bool { return t.At(revisions[e.Newest]).Profile.Flawed >= o.with.Flawed })
		switch {
		case t.At(older).Unread:
		case t.At(older).Gone() && !shipped:
			return Origin{}, false
		case t.At(older).Gone(), shipped && (hinted || o.isClear() && !recurs):
			o.Commit = t.Turn(newer, older)
			o.Signs = o.signs(h, q.From, i)
			return o, true
		}
	}
	chain := h.Chain(revisions[len(revisions)-1])
	o := Origin{Commit: chain[len(chain)-1], tracker: t, with: t.At(chain[len(chain)-1]).Profile}
	o.Signs = o.signs(h, q.From, len(epochs))
	return o, true
}

// lastBefore returns the release just below the first that has the fix, or the highest if none has.
func lastBefore(q Question) (last release.Release, ok bool) {
	for _, r := range q.Releases {
		switch {
		case !r.Final || r.Family > 0:
		case r.Holds(q.From):
			return last, ok
		default:
			last = r
			ok = true
		}
	}
	return last, ok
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
	halved := o.without.Likeness <= o.with.Likeness/2
	if o.tracker.Change.OnlyAdds() {
		// Its flawed lines are just a seam, which any edit nearby would break.
		halved = o.without.Context <= o.with.Context/2
	}
	return missing && (halved || o.without.Fixed-o.with.Fixed > regressed)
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
