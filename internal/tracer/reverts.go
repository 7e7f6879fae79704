package tracer

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/code/doubt"
	"github.com/patchtrace/patchtrace/result"
)

// revertsOf returns the undoings of one of a fix's commits.
func (q *inquiry) revertsOf(commit int32, members []int32) []doubt.Revert {
	reverts, known := q.reverts[commit]
	if known {
		return reverts
	}
	// A merge is undone with the commit that it carries, and a bundle with the fix in it.
	if len(q.log.Commits[commit].Parents) < 2 || commit == members[0] {
		scope := doubt.Scope{Revisions: q.revisions(), Landed: q.history().Equivalents().Landed}
		reverts = doubt.Reverts(q.code, q.codeOf(commit, members), commit, members, scope)
	}
	q.reverts[commit] = reverts
	return reverts
}

func revertCommits(reverts []doubt.Revert) []int32 {
	commits := make([]int32, len(reverts))
	for i, r := range reverts {
		commits[i] = r.By
	}
	return commits
}

// outlives tells whether any of some revisions has a commit and none of its reverts.
func (q *inquiry) outlives(commit int32, reverts []doubt.Revert, revisions []int32) bool {
	return slices.ContainsFunc(revisions, func(revision int32) bool {
		return q.code.Descendants(commit).Has(revision) && !q.code.HoldsAny(revision, revertCommits(reverts))
	})
}

// shipped tells whether a tag has a commit, and none of its reverts.
func (q *inquiry) shipped(commit int32, reverts []doubt.Revert) bool {
	var tags []int32
	for _, tag := range q.log.Tags {
		tags = append(tags, tag.Commit)
	}
	return q.outlives(commit, reverts, tags)
}

// isUndone tells whether a commit was taken back on every branch that had it. A
// fix that shipped, and was later lost by accident, is still the fix.
func (q *inquiry) isUndone(commit int32, reverts []doubt.Revert) bool {
	if len(reverts) == 0 || q.outlives(commit, reverts, q.code.Tips(q.revisions())) {
		return false
	}
	return slices.ContainsFunc(reverts, func(r doubt.Revert) bool { return r.Deliberate }) || !q.shipped(commit, reverts)
}

// screenReverted doubts a link that was undone, and looks for what took its place.
func (q *inquiry) screenReverted(d doubtedLink) {
	group := d.members
	if !q.isUndone(d.commit, q.revertsOf(d.commit, group)) {
		return
	}
	for _, member := range group {
		d.reverts = append(d.reverts, q.revertsOf(member, group)...)
	}
	standing := slices.DeleteFunc(slices.Clone(group), func(c int32) bool {
		return !q.history().Equivalents().Landed(c) || q.isUndone(c, d.reverts)
	})
	d.members = slices.DeleteFunc(slices.Clone(group), func(c int32) bool { return slices.Contains(standing, c) })
	q.doubt(d, result.DoubtReverted, "was reverted by "+q.short(d.reverts[0].By))

	if len(standing) > 0 {
		q.links = append(q.links, link{standing[0], "carries the linked " + q.short(d.commit) + ", and was not reverted"})
	}
	for _, r := range d.reverts {
		switch {
		case r.Again >= 0:
			q.better = append(q.better, q.relanding(d, r.Again))
		case r.Successor >= 0:
			q.better = append(q.better, betterCommit{r.Successor, plausibleConfidence, "the next change to the code that the revert left flawed"})
		}
	}
}

// relanding offers the commit that brought a reverted link back. It is no sure fix if a
// release that the advisory calls fixed had the link and came before it: that may have been
// the cause, or the flaw was mended in another way meanwhile.
func (q *inquiry) relanding(d doubtedLink, again int32) betterCommit {
	better := betterCommit{again, relandedConfidence, "lands the reverted " + q.short(d.commit) + " again"}
	spans := q.statement(d.commit).Spans
	fixedWith := func(commit int32) bool {
		return slices.ContainsFunc(spans, func(span affected.Span) bool { return span.Fixed != nil && span.Fixed.Holds(commit) })
	}
	if fixedWith(d.commit) && !fixedWith(again) {
		better.confidence = plausibleConfidence
	}
	return better
}

// discountReverted keeps a ranked lead that was undone from being announced as found.
func (q *inquiry) discountReverted(list []candidate) {
	if len(list) == 0 || list[0].isNamed() || list[0].Confidence < result.FoundConfidence || q.shallow {
		return
	}
	lead := &list[0]
	reverts := q.revertsOf(lead.members[0], lead.members)
	if q.isUndone(lead.members[0], reverts) && !slices.ContainsFunc(reverts, func(r doubt.Revert) bool { return r.Again >= 0 }) {
		lead.Confidence = plausibleConfidence
		q.warn(result.DoubtReverted, "the first candidate was reverted by "+q.short(reverts[0].By))
	}
}

// lapsesOf returns the times in which a step of the fix was undone. Later are
// the commits that are taken to mend the flaw again.
func (q *inquiry) lapsesOf(step affected.Step, later []int32) []affected.Lapse {
	var lapses []affected.Lapse
	for _, commit := range step {
		for _, r := range q.revertsOf(commit, step) {
			lapse := affected.Lapse{Revert: r.By}
			again := later
			if r.Again >= 0 {
				again = slices.Concat([]int32{r.Again}, later)
			}
			lapse.Again = slices.DeleteFunc(slices.Clone(again), func(c int32) bool { return !q.code.Descendants(r.By).Has(c) })
			if !slices.ContainsFunc(lapses, func(l affected.Lapse) bool { return l.Revert == r.By }) {
				lapses = append(lapses, lapse)
			}
		}
	}
	return lapses
}
