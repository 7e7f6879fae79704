package tracer

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/code/affected"
	"github.com/patchtrace/patchtrace/internal/code/doubt"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// inquiry is the work on one answer: what is believed of the advisory's links
// so far, and the repository's code by which they are tested.
type inquiry struct {
	*View
	advisory advisory.Advisory
	code     *tracking.History
	judged   judgement

	// links are those that still stand, and doubted the others.
	links   []link
	doubted []doubtedLink
	// better are the commits that the history offers in place of doubted links.
	better   []betterCommit
	reverts  map[int32][]doubt.Revert
	warnings []result.Note
}

// candidate is a result's candidate, with its commits' numbers.
type candidate struct {
	result.Candidate
	// members starts with the candidate's own commit.
	members []int32
}

func (c candidate) isNamed() bool { return c.Linked || c.Confirmed }

func (v *View) newInquiry(ctx context.Context, reader *objects.Reader, a advisory.Advisory, verdicts []result.Verdict) *inquiry {
	q := &inquiry{
		View:     v,
		advisory: a,
		code:     tracking.Open(ctx, v.paths(), reader),
		judged:   v.resolveVerdicts(verdicts),
		reverts:  map[int32][]doubt.Revert{},
	}
	q.links, q.warnings = v.resolveLinks(a)
	q.warnings = append(q.warnings, q.judged.warnings...)
	return q
}

func (q *inquiry) warn(kind, text string) {
	note := result.Note{Kind: kind, Text: text}
	if !slices.Contains(q.warnings, note) {
		q.warnings = append(q.warnings, note)
	}
}

// testLinks doubts what the history contradicts, and returns the request with what stands pinned.
func (q *inquiry) testLinks(ctx context.Context, req ranking.Request) (ranking.Request, error) {
	req.Barred = q.beforeStatedStart()
	q.screenLinks()
	if err := q.testEarlyLinks(ctx, req); err != nil {
		return req, err
	}
	return q.pin(req), nil
}

// candidates tests the links, ranks, and returns the candidates in their order.
func (q *inquiry) candidates(ctx context.Context, req ranking.Request) ([]candidate, error) {
	req, err := q.testLinks(ctx, req)
	if err != nil {
		return nil, err
	}
	ranked, err := q.rank(ctx, req)
	if err != nil {
		return nil, err
	}
	var list []candidate
	for _, c := range ranked {
		members := q.undoubted(membersOf(c))
		if slices.ContainsFunc(q.links, func(l link) bool { return slices.Contains(members, l.commit) }) {
			members = q.withoutFragments(members)
		}
		if len(members) > 0 {
			list = append(list, q.newCandidate(members, c))
		}
	}
	if !q.shallow {
		list = q.addBackports(list)
	}
	list = q.dropReplacedLinks(list)
	q.markPartial(list)
	q.discountReverted(list)
	return q.withDoubted(list, req.Top), nil
}

// pin puts first what curators, the advisory and the history give as the fix.
func (q *inquiry) pin(req ranking.Request) ranking.Request {
	req.Pinned = slices.Clone(q.judged.confirmed)
	for _, l := range q.links {
		req.Pinned = append(req.Pinned, l.commit)
	}
	for _, b := range q.better {
		req.Pinned = append(req.Pinned, b.commit)
	}
	req.Excluded = slices.Clone(q.judged.rejected)
	for _, d := range q.doubted {
		if !overlap(q.withEquivalents(d.commit), req.Pinned) {
			req.Excluded = append(req.Excluded, d.commit)
		}
		for _, revert := range d.reverts {
			if !overlap(q.withEquivalents(revert.By), req.Pinned) {
				req.Excluded = append(req.Excluded, revert.By)
			}
		}
		req.Advisory = d.hint(req.Advisory, q.View)
	}
	return req
}

func (q *inquiry) newCandidate(members []int32, ranked ranking.Candidate) candidate {
	c := candidate{Candidate: q.describe(members), members: members}
	c.Confidence = ranked.Confidence
	c.Evidence = ranked.Evidence
	c.Confirmed = overlap(members, q.judged.confirmed)
	markLinked(&c.Candidate, members, q.links)
	for _, b := range q.better {
		if slices.Contains(members, b.commit) && !c.isNamed() {
			c.Confidence = b.confidence
			c.Evidence = slices.Insert(c.Evidence, 0, result.Note{Kind: "history", Text: b.why})
		}
	}
	return c
}

// markPartial marks the named fixes that another one builds on.
func (q *inquiry) markPartial(list []candidate) {
	for i := range list {
		list[i].Partial = list[i].isNamed() && slices.ContainsFunc(list, func(other candidate) bool {
			return other.isNamed() && other.Commit != list[i].Commit && affected.BuildsOn(q.code, other.members, list[i].members)
		})
	}
}

// revisions returns what users may be running: the tags, and the tips of the lasting branches.
func (v *View) revisions() []int32 {
	var list []int32
	for _, ref := range slices.Concat(v.log.Tags, v.log.Branches) {
		if v.history().Equivalents().Landed(ref.Commit) {
			list = append(list, ref.Commit)
		}
	}
	if v.log.Head >= 0 && v.log.Live[v.log.Head] {
		list = append(list, v.log.Head)
	}
	return list
}
