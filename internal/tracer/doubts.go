package tracer

import (
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/code/doubt"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Confidences that follow from the history, and not from the ranker.
const (
	// doubtedConfidence is the most that a doubted link keeps.
	doubtedConfidence = 0.05
	// relandedConfidence is that of a linked change which landed again after a revert.
	relandedConfidence = 0.95
	// plausibleConfidence is that of a commit which the code points to, and nothing else.
	plausibleConfidence = 0.5
)

// doubtedLink is a link that the history contradicts.
type doubtedLink struct {
	link
	reason result.Note
	// members are the commits that share the doubt, the link's first.
	members []int32
	reverts []doubt.Revert
}

// betterCommit is offered in place of a doubted link.
type betterCommit struct {
	commit     int32
	confidence float64
	why        string
}

func (v *View) short(commit int32) string { return terse.Hash(v.log.Commits[commit].Hash.String()) }

// doubt takes a link and some of its equivalents out of those that stand.
func (q *inquiry) doubt(d doubtedLink, kind, why string) {
	d.reason = result.Note{Kind: kind, Text: "the linked commit " + q.short(d.commit) + " " + why}
	q.doubted = append(q.doubted, d)
	q.links = slices.DeleteFunc(q.links, func(l link) bool { return slices.Contains(d.members, l.commit) })
	q.warn(kind, d.reason.Text)
}

// openToDoubt tells whether a link still stands, and no curator has ruled on it.
func (q *inquiry) openToDoubt(l link) bool {
	return slices.Contains(q.links, l) && !overlap(q.withEquivalents(l.commit), slices.Concat(q.judged.confirmed, q.judged.rejected))
}

func (q *inquiry) undoubted(commits []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(commits), func(c int32) bool {
		return slices.ContainsFunc(q.doubted, func(d doubtedLink) bool { return slices.Contains(d.members, c) })
	})
}

// screenLinks doubts the links that can be judged without ranking.
func (q *inquiry) screenLinks() {
	barred := q.beforeStatedStart()
	for _, l := range slices.Clone(q.links) {
		if !q.openToDoubt(l) {
			continue
		}
		d := doubtedLink{link: l, members: q.withEquivalents(l.commit)}
		switch lacks := doubt.NoCode(q.code, l.commit, q.history().Releases().Tagged(l.commit)); {
		case lacks != "":
			d.members = d.members[:1] // an equivalent that it was squashed into may have code
			q.doubt(d, result.DoubtNoCode, lacks)
		case barred != nil && barred(l.commit) && !q.endsEarlierRange(l.commit):
			q.doubt(d, result.DoubtEarly, "is older than the commit that the advisory says brought the flaw in")
		default:
			q.screenReverted(d)
		}
	}
}

// hint gives the ranker the release of a link that changes no code. The fix is
// most often in it: the link was that release's notes or version.
func (d doubtedLink) hint(a advisory.Advisory, v *View) advisory.Advisory {
	releases := v.history().Releases().Releases(d.commit)
	if d.reason.Kind == result.DoubtNoCode && len(releases) > 0 && !statesFix(a) {
		a.Ranges = append(slices.Clone(a.Ranges), advisory.Range{Fixed: releases[0]})
	}
	return a
}

// testEarlyLinks doubts each link that an affected release holds, if the fixed
// release has something better. Otherwise it is the version that is wrong.
func (q *inquiry) testEarlyLinks(ctx context.Context, req ranking.Request) error {
	suspicions := map[link]doubt.Suspicion{}
	for _, l := range q.links {
		if s, early := doubt.Early(q.code, q.withEquivalents(l.commit), q.statementOrProse(l.commit)); early && q.openToDoubt(l) {
			suspicions[l] = s
		}
	}
	if len(suspicions) == 0 {
		return nil
	}
	var rivals []doubt.Rival
	if len(suspicions) == len(q.links) {
		var err error
		if rivals, err = q.rivals(ctx, req); err != nil {
			return err
		}
	}
	for _, l := range slices.Clone(q.links) {
		if s, early := suspicions[l]; early && q.openToDoubt(l) {
			q.settleEarly(l, s, rivals)
		}
	}
	return nil
}

// rivals ranks the commits as if the advisory had no links.
func (q *inquiry) rivals(ctx context.Context, req ranking.Request) ([]doubt.Rival, error) {
	req = q.pin(req)
	req.Excluded = append(req.Excluded, req.Pinned...)
	req.Pinned = nil
	req.Top = DefaultTop
	ranked, err := q.Candidates(ctx, req)
	var rivals []doubt.Rival
	for i, c := range ranked {
		cited := slices.ContainsFunc(c.Evidence, func(n result.Note) bool { return n.Kind == "id" || n.Kind == "reference" })
		for _, commit := range membersOf(c) {
			rivals = append(rivals, doubt.Rival{Commit: commit, Rank: i, Confidence: c.Confidence, Cited: cited})
		}
	}
	return rivals, err
}

func (q *inquiry) settleEarly(l link, s doubt.Suspicion, rivals []doubt.Rival) {
	d := doubtedLink{link: l, members: q.withEquivalents(l.commit)}
	held := "is already in " + terse.Clip(s.Holder.String(), maxVersion) + ", which the advisory calls affected"
	linked := slices.IndexFunc(q.links, func(other link) bool { return s.InWindow(other.commit) })
	rival := slices.IndexFunc(rivals, s.Completes)
	switch {
	case linked >= 0:
		q.doubt(d, result.DoubtEarly, held+": it is the cause, or a part that "+q.short(q.links[linked].commit)+" completes")
	case rival >= 0:
		better := rivals[rival]
		q.doubt(d, result.DoubtEarly, held+": it is the cause, or a part that "+q.short(better.Commit)+" completes")
		why := fmt.Sprintf("follows the linked %s, after the last affected release", q.short(l.commit))
		q.better = append(q.better, betterCommit{better.Commit, better.Confidence, why})
	case s.Opens:
		q.doubt(d, result.DoubtEarly, held+", and is new in the first affected release: it is likely the cause")
	case len(q.statement(l.commit).Spans) == 0:
		// With ranges to go by, every release that the export clears is warned of.
		q.warn("release", "the linked commit "+q.short(l.commit)+" "+held+"; the version may be wrong")
	}
}

// dropReplacedLinks doubts the links of an advisory for which a curator confirmed a fix that it does not link.
func (q *inquiry) dropReplacedLinks(list []candidate) []candidate {
	if len(list) == 0 || !list[0].Confirmed || slices.ContainsFunc(list, func(c candidate) bool { return c.Confirmed && c.Linked }) {
		return list
	}
	for _, c := range list {
		if i := slices.IndexFunc(q.links, func(l link) bool { return slices.Contains(c.members, l.commit) }); i >= 0 {
			q.doubt(doubtedLink{link: q.links[i], members: c.members}, result.DoubtReplaced, "is not the fix that a curator confirmed")
		}
	}
	return slices.DeleteFunc(list, func(c candidate) bool { return c.Linked })
}

// withDoubted puts the doubted links just after the fix, or after the best guess. They stay in view whatever top is.
func (q *inquiry) withDoubted(list []candidate, top int) []candidate {
	leaders := min(1, len(list))
	for leaders < len(list) && list[leaders].isNamed() {
		leaders++
	}
	var doubted []candidate
	for _, d := range q.doubted {
		c := candidate{Candidate: q.describe(d.members), members: d.members}
		c.Doubt = &d.reason
		c.Evidence = []result.Note{{Kind: "link", Text: d.how}}
		c.Confidence = doubtedConfidence
		if leaders > 0 {
			c.Confidence = min(c.Confidence, list[leaders-1].Confidence)
		}
		doubted = append(doubted, c)
	}
	return firstOf(slices.Insert(list, leaders, doubted...), max(top, leaders+len(doubted)))
}
