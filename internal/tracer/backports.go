package tracer

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/backport"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// maxSearched bounds the candidates of one answer whose backports are looked for in the code.
	maxSearched = 6
	// searchedConfidence is that from which a guess is worth the search.
	searchedConfidence = 0.3
	maxMembers         = 48
)

// addBackports completes the named fixes, or else the best guess, with the
// backports that only the code shows. A candidate that turns out to be one is folded in.
func (q *inquiry) addBackports(list []candidate) []candidate {
	for i := 0; i < min(len(list), maxSearched); i++ {
		if !list[i].isNamed() && (i > 0 || list[i].Confidence < searchedConfidence) {
			break
		}
		c := list[i]
		added := q.findBackports(c.members, list[:i])
		if len(added) == 0 {
			continue
		}
		// A bundle stays a candidate for its other changes.
		copies := slices.DeleteFunc(slices.Clone(added), func(b int32) bool { return backport.CarriesMore(q.log, b, c.members[0]) })
		rest := slices.DeleteFunc(slices.Clone(list[i+1:]), func(other candidate) bool {
			folded := overlap(other.members, copies) || other.isNamed() && overlap(other.members, added)
			if folded {
				added = append(added, other.members...)
				c.Linked = c.Linked || other.Linked
			}
			return folded
		})
		for _, commit := range added {
			if !slices.Contains(c.members, commit) && len(c.members) < maxMembers {
				c.members = append(c.members, commit)
			}
		}
		c.Equivalents = q.describeEquivalents(c.members)
		list = slices.Concat(list[:i], []candidate{c}, rest)
	}
	return list
}

// findBackports returns the commits that carry a fix and are not among its members yet.
func (q *inquiry) findBackports(members []int32, taken []candidate) []int32 {
	question := backport.Question{
		Known:     members,
		IDs:       append([]string{q.advisory.ID}, q.advisory.Aliases...),
		Revisions: q.revisions(),
		Windows:   q.fixedWindows(),
		Eligible: func(c int32) bool {
			return q.history().Equivalents().Landed(c) && !slices.Contains(q.judged.rejected, c) && len(q.undoubted([]int32{c})) > 0
		},
	}
	for _, id := range question.IDs {
		question.Citing = append(question.Citing, q.history().Citing(strings.ToUpper(id))...)
	}
	var added []int32
	for _, found := range backport.Find(q.code, question) {
		isTaken := slices.ContainsFunc(taken, func(c candidate) bool { return slices.Contains(c.members, found) })
		switch {
		case backport.CarriesMore(q.log, found, members[0]):
			added = append(added, found)
		case !isTaken:
			added = append(added, q.withEquivalents(found)...)
		}
	}
	return q.undoubted(added)
}

// fixedWindows returns the commits that are new in each release that the advisory calls fixed.
func (q *inquiry) fixedWindows() []backport.Window {
	var windows []backport.Window
	for _, b := range ranking.Bounds(q.advisory) {
		if b.Kind != release.Fixed {
			continue
		}
		for _, w := range q.history().Releases().Windows(b) {
			if w.Exact && w.Tag >= 0 {
				windows = append(windows, backport.Window{Release: w.Tag, Commits: w.Commits})
			}
		}
	}
	return windows
}

// codeOf returns the commit whose change stands for one of a fix's: itself, unless it carries more.
func (v *View) codeOf(commit int32, members []int32) int32 {
	if backport.CarriesMore(v.log, commit, members[0]) {
		return members[0]
	}
	return commit
}

// describeEquivalents describes the members after the first.
func (v *View) describeEquivalents(members []int32) []result.Equivalent {
	groups := v.history().Equivalents()
	equivalents := []result.Equivalent{}
	for _, commit := range members[1:] {
		e := v.describeCommit(commit)
		switch {
		case v.brings(members[0], commit) && len(v.log.Commits[commit].Parents) < 2:
			e.Kind = result.Original
		case slices.ContainsFunc(members, func(other int32) bool { return v.brings(commit, other) }):
			e.Kind = result.Merge
		}
		e.Bundled = e.Kind == result.Backport && backport.CarriesMore(v.log, commit, members[0])
		e.Unmerged = !groups.Landed(commit)
		equivalents = append(equivalents, e)
	}
	return equivalents
}

// brings tells whether a merge brought a commit in, directly or through other merges.
func (v *View) brings(merge, commit int32) bool {
	groups := v.history().Equivalents()
	for above, ok := groups.MergedBy(commit); ok; above, ok = groups.MergedBy(above) {
		if above == merge {
			return true
		}
	}
	return slices.Contains(groups.Brought(merge), commit)
}
