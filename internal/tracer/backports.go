package tracer

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/backport"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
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
		if len(added) > 0 {
			rest := q.fold(&c, added, list[i+1:])
			list = slices.Concat(list[:i], []candidate{c}, rest)
		}
	}
	return list
}

// fold adds backports to a candidate, and returns the other candidates less those
// that it now holds. A bundle brings no equivalents along, as they may be those of
// its other changes, and stays a candidate for them unless the advisory links it.
func (q *inquiry) fold(c *candidate, backports []int32, others []candidate) []candidate {
	isBundle := func(commit int32) bool { return backport.CarriesMore(q.log, commit, c.members[0]) }
	copies := slices.DeleteFunc(slices.Clone(backports), isBundle)
	var rest []candidate
	for _, other := range others {
		switch {
		case overlap(other.members, copies):
			backports = append(backports, other.members...)
		case other.isNamed() && overlap(other.members, backports):
		default:
			rest = append(rest, other)
			continue
		}
		c.Linked = c.Linked || other.Linked
	}
	for _, commit := range backports {
		if !slices.Contains(c.members, commit) && len(c.members) < maxMembers {
			c.members = append(c.members, commit)
		}
	}
	c.Equivalents = q.describeEquivalents(c.members)
	return rest
}

// withoutFragments drops the members that are only some of the first one's
// changes, under another subject. Nothing says that the fix is among those.
func (q *inquiry) withoutFragments(members []int32) []int32 {
	const alike = 0.5
	lead := &q.log.Commits[members[0]]
	return slices.DeleteFunc(slices.Clone(members), func(commit int32) bool {
		isLinked := slices.ContainsFunc(q.links, func(l link) bool { return l.commit == commit })
		return len(lead.Parents) == 1 && !isLinked && backport.CarriesMore(q.log, members[0], commit) &&
			equivalent.SubjectOverlap(lead.Message, q.log.Commits[commit].Message) < alike
	})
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
