package doubt

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/release"
)

// Suspicion is that a link came too early: the last release that the advisory
// calls affected has it already. Either the link or the version is wrong.
type Suspicion struct {
	// Holder is that release.
	Holder release.Release
	// Opens is true if the link is new in the version at which the advisory starts the range.
	Opens bool

	history *tracking.History
	members []int32
	spans   []affected.Span
}

// Early tests a link, given first, and its equivalents against the advisory's
// versions. One range that ends just where they came clears them of suspicion.
func Early(h *tracking.History, members []int32, statement affected.Statement) (Suspicion, bool) {
	s := Suspicion{history: h, members: members}
	holds := func(r *release.Release) bool { return r != nil && slices.ContainsFunc(members, r.Holds) }
	for _, span := range statement.Spans {
		switch {
		case span.Last == nil || span.IsOpen():
		case holds(span.Last):
			s.spans = append(s.spans, span)
			s.Holder = *span.Last
			s.Opens = s.Opens || span.Previous != nil && !holds(span.Previous) && holds(span.First)
		case holds(span.Fixed):
			return Suspicion{}, false
		}
	}
	return s, len(s.spans) > 0
}

// InWindow tells whether a commit is where the advisory puts the fix, on top of
// the very commit that came early. A backport in an old line is early, but is not followed.
func (s Suspicion) InWindow(commit int32) bool {
	return !slices.Contains(s.members, commit) && slices.ContainsFunc(s.spans, func(span affected.Span) bool {
		early := slices.DeleteFunc(slices.Clone(s.members), func(c int32) bool { return !span.Last.Holds(c) })
		return s.history.HoldsAny(commit, early) && !span.Last.Holds(commit) && (span.Fixed == nil || span.Fixed.Holds(commit))
	})
}

// Rival is a commit that ranking offers in place of a link.
type Rival struct {
	Commit int32
	// Rank counts from 0.
	Rank       int
	Confidence float64
	// Cited is true if it names the advisory, or a ticket that the advisory links.
	Cited bool
}

// Completes tells whether a rival is good reason to take the link as the cause or a mere part.
func (s Suspicion) Completes(r Rival) bool {
	const (
		leading   = 3
		plausible = 0.3
		sure      = 0.9
		year      = 365 * 24 * 60 * 60
	)
	if !s.InWindow(r.Commit) || NoCode(s.history, r.Commit, false) != "" {
		return false
	}
	link := s.history.Track(s.members[0])
	sharesFile := slices.ContainsFunc(s.history.Log.Commits[r.Commit].Files, func(f commits.File) bool {
		return f.Kind.ShapesProduct() && link.Change.Touches(s.history.Log.Paths[f.Path])
	})
	reworks := sharesFile && link.Before(r.Commit).Profile.Distance(link.At(r.Commit).Profile) > 0
	sharesFunction := sharesFile && link.Change.SharesFunction(s.history.Change(r.Commit))
	switch {
	case r.Cited:
		return sharesFile || r.Rank == 0
	case reworks || sharesFunction:
		// Over years, something is bound to rework any code.
		soon := s.history.Log.Commits[r.Commit].CommitTime-s.history.Log.Commits[link.Commit].CommitTime < year
		return r.Confidence >= plausible || r.Rank < leading && reworks && soon
	}
	return sharesFile && r.Confidence >= sure
}
