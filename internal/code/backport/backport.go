// Package backport finds the commits that carry a fix to other branches when no
// identical patch or trailer gives them away: by what the code holds afterwards,
// by the words that they add, and by what their messages name.
//
// A wrong backport clears releases, so a loose likeness counts only with a second sign.
package backport

import (
	"cmp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
)

const (
	day = 24 * 60 * 60
	// maxSuspects bounds the commits whose code is read, of each source of suspects.
	maxSuspects = 24
	// maxTips bounds the branches that are looked at.
	maxTips = 24
)

// Question is a fix, and what is known of where else it should be.
type Question struct {
	// Known are the fix, first, and the commits that are known to carry it.
	Known []int32
	// IDs are the advisory's names, and Citing the commits whose messages have one.
	IDs    []string
	Citing []int32
	// Revisions are the releases and the tips of the lasting branches.
	Revisions []int32
	// Windows has, for each release that the advisory calls fixed, the commits that are new in it.
	Windows []Window
	// Eligible rules commits out.
	Eligible func(commit int32) bool
}

// Window is a release and the commits that are new in it.
type Window struct {
	Release int32
	Commits []int32
}

// search is one call of [Find].
type search struct {
	Question
	history *tracking.History
	fix     *tracking.Tracker
	// past has the known commits and their ancestors.
	past tracking.Set
	// found grows from Known.
	found []int32
}

// Find returns the backports that are not known yet, oldest first.
func Find(h *tracking.History, q Question) []int32 {
	s := &search{Question: q, history: h, fix: h.Track(q.Known[0]), past: h.AncestorsOf(q.Known), found: slices.Clone(q.Known)}
	if len(s.fix.Change.Probes) == 0 || s.fix.Change.VersionOnly {
		return nil
	}
	s.byLastingContent()
	s.byEvidence()
	for _, w := range q.Windows {
		s.inWindow(w)
	}
	backports := s.found[len(q.Known):]
	slices.SortFunc(backports, h.ByAge)
	return backports
}

// isOpen tells whether a commit is on a branch that has not had the fix, and that no copy of it was built on.
func (s *search) isOpen(commit int32) bool {
	if s.past.Has(commit) || s.history.HoldsAny(commit, s.found) {
		return false
	}
	return !slices.ContainsFunc(s.found[len(s.Known):], func(c int32) bool {
		// A sweeping rewrite can look like the fix because it was built on the real one.
		return s.history.Log.Commits[c].FileCount <= maxCompared && s.history.Ancestors(c).Has(commit)
	})
}

func (s *search) accept(commit int32) {
	if s.isOpen(commit) && s.Eligible(commit) {
		s.found = append(s.found, commit)
	}
}

// byLastingContent takes each branch that ends with the fix in its code, and finds the commit that put it there.
func (s *search) byLastingContent() {
	lacking := slices.DeleteFunc(slices.Clone(s.Revisions), func(c int32) bool { return !s.isOpen(c) })
	tips := s.history.Tips(lacking)
	// An old branch that is merged forward is no tip, so the releases just after the fix are read too.
	next := slices.DeleteFunc(lacking, func(c int32) bool { return s.timeOf(c) < s.timeOf(s.fix.Commit) })
	slices.SortFunc(next, s.history.ByAge)
	for _, tip := range slices.Concat(tips[:min(len(tips), maxTips)], next[:min(len(next), maxTips/2)]) {
		if !s.isOpen(tip) || !s.hasFix(tip) {
			continue
		}
		commit := s.history.Since(tip, s.hasFix)
		// Code from before the flaw can look like a fix that takes the flaw back.
		if s.mends(commit) || s.fix.Before(commit).Gone() && s.timeOf(commit) >= s.timeOf(s.fix.Commit) {
			s.accept(commit)
		}
	}
}

func (s *search) hasFix(revision int32) bool { return s.fix.At(revision).State() == flaw.Fixed }

// mends tells whether a commit takes the code from before the fix to after it.
func (s *search) mends(commit int32) bool {
	before := s.fix.Before(commit)
	return s.hasFix(commit) && before.State() != flaw.Fixed && !before.Gone()
}

// byEvidence weighs the commits that are near the fix in time, files or words.
func (s *search) byEvidence() {
	suspects := slices.Concat(s.nearest(s.fix.Touching()), s.nearest(s.Citing), s.nearest(s.alikeInWords()))
	// Of several steps on one branch, the fix is whole only with the last.
	var backed []int32
	slices.SortFunc(suspects, s.history.ByAge)
	for _, c := range slices.Compact(suspects) {
		if s.weigh(c).suffices() {
			backed = append(backed, c)
		}
	}
	for _, c := range backed {
		followed := slices.ContainsFunc(backed, func(later int32) bool {
			return later != c && s.history.Descendants(c).Has(later) && s.timeOf(later)-s.timeOf(c) < 7*day
		})
		if !followed || s.hasFix(c) {
			s.accept(c)
		}
	}
}

// inWindow takes the likeliest commit of a release that should hold the fix and holds no known copy.
func (s *search) inWindow(w Window) {
	if s.history.HoldsAny(w.Release, s.found) {
		return
	}
	suspects := slices.DeleteFunc(slices.Clone(w.Commits), func(c int32) bool {
		return !s.sharesFile(c) && !s.speaksAlike(c) && !s.sharesTicket(c)
	})
	best, bestScore := int32(-1), 0.0
	for _, c := range s.nearest(suspects) {
		if score := s.weigh(c).inWindow(); score > bestScore {
			best = c
			bestScore = score
		}
	}
	if best >= 0 {
		s.accept(best)
	}
}

// nearest returns the commits that could be a backport, and are nearest to the fix in time.
func (s *search) nearest(commits []int32) []int32 {
	list := slices.DeleteFunc(slices.Clone(commits), func(c int32) bool {
		return len(s.history.Log.Commits[c].Parents) != 1 || !s.isOpen(c) || !s.Eligible(c)
	})
	slices.SortFunc(list, func(a, b int32) int { return cmp.Or(cmp.Compare(s.apart(a), s.apart(b)), s.history.ByAge(a, b)) })
	return list[:min(len(list), maxSuspects)]
}

// alikeInWords lists the commits of about the fix's time that speak like it, or name it.
func (s *search) alikeInWords() []int32 {
	var list []int32
	for i := range s.history.Log.Commits {
		c := int32(i)
		if s.apart(c) < 90*day && s.isOpen(c) && (s.speaksAlike(c) || s.sharesTicket(c) || s.namesFix(c)) {
			list = append(list, c)
		}
	}
	return list
}

func (s *search) timeOf(commit int32) int64 { return s.history.Log.Commits[commit].CommitTime }

func (s *search) apart(commit int32) int64 {
	difference := s.timeOf(commit) - s.timeOf(s.fix.Commit)
	return max(difference, -difference)
}
