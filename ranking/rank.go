// Package ranking orders a history's commits by how likely each is an
// advisory's fix, and measures such orders. It does no I/O: what it needs of an
// index comes through [Source].
//
// [Measure] serves any program. The rest works on patchtrace's own index, so
// other programs reach it through the daemon or the trace command.
package ranking

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/result"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// The rankers.
const (
	Prerank = "prerank" // BM25 and time alone
	Paper   = "paper"   // SITPatchTracer's nine features
	Best    = "best"
)

// Source is one snapshot of a repository's index. Commits go by their numbers
// in the snapshot's log.
type Source interface {
	// Search returns BM25 scores for every commit, or for every file.
	Search(ctx context.Context, field lexical.Field, terms []token.Term) ([]float32, error)
	// Frequencies counts the documents that hold each term.
	Frequencies(ctx context.Context, field lexical.Field, terms []token.Term) ([]int, error)
	// Similarity compares a text's vector with those of commits.
	Similarity(ctx context.Context, text string, commits []int32) ([]vectorstore.Scores, error)
	// Change returns a commit's text.
	Change(commit int32) (commits.Change, error)
}

// Request is one advisory to rank.
type Request struct {
	Advisory advisory.Advisory
	// Entities adds to the identifiers that the rules find.
	Entities []string
	Ranker   string
	Top      int
	// Pinned commits come first, in this order, each leading its equivalents.
	Pinned []int32
	// Excluded commits are left out, with their equivalents, even if pinned. The
	// rest is ranked as if they had never been made.
	Excluded []int32
	// Barred, if set, leaves out any number of commits in the same way, unless they are pinned.
	Barred func(commit int32) bool
	// Claims holds what [Models.Claims] returned for the repository's advisories, in
	// any order. The best ranker takes a commit that another claims as less likely.
	Claims []Claim
	// Observe, if set, receives every table of features that a model scores, with
	// the commits of each row. Training exports them. A feature that a model needs
	// and this version lacks is then a missing value, and no error.
	Observe func(model string, names []string, rows [][]float32, commits [][]int32)
}

// Candidate is one logical fix.
type Candidate struct {
	// Members starts with the commit that a curator would link.
	Members    []equivalent.Member
	Confidence float64
	Evidence   []result.Note
}

// scored is a group of equivalents on its way to being a Candidate.
type scored struct {
	members    []equivalent.Member
	score      float64
	confidence float64
	features   []float32
	ties       ties
	// rival is the strongest claim of a sibling, if any.
	rival Claim
	// shareAlone is its share of the softmax before any claim counts.
	shareAlone float64
}

// Rank returns the pinned commits and then the best others, Top in all.
func (m *Models) Rank(ctx context.Context, h *History, src Source, req Request) ([]Candidate, error) {
	s, err := newSearch(ctx, m, h, src, req)
	if err != nil {
		return nil, err
	}
	order, err := s.order(ctx)
	if err != nil {
		return nil, err
	}
	s.setConfidences(order)
	candidates := s.candidates(ctx, order)
	return candidates, s.err
}

// order ranks groups of equivalents by the request's ranker.
func (s *search) order(ctx context.Context) ([]scored, error) {
	switch s.req.Ranker {
	case Prerank:
		return s.grouped(s.prerank(paperPool), s.wanted()), nil
	case Paper:
		return s.rankPaper(ctx)
	case Best:
		return s.rankBest(ctx)
	}
	return nil, fmt.Errorf("unknown ranker %q", s.req.Ranker)
}

// maxBesideFix caps the confidence of a candidate beside a known fix. The
// models judge one fix against none, so another is a side bet.
const maxBesideFix = 0.5

// candidates lists the pinned commits and then the ranked groups, less the excluded.
func (s *search) candidates(ctx context.Context, order []scored) []Candidate {
	witness := s.newWitness(ctx)
	var candidates []Candidate
	taken := s.withEquivalents(s.req.Excluded)
	take := func(g scored) {
		if slices.ContainsFunc(g.members, func(m equivalent.Member) bool { return taken[m.Commit] }) {
			return
		}
		for _, member := range g.members {
			taken[member.Commit] = true
		}
		candidates = append(candidates, Candidate{Members: g.members, Confidence: g.confidence, Evidence: witness.evidence(g)})
	}
	for _, c := range s.req.Pinned {
		take(scored{members: ledBy(s.equivalents.Group(c), c), confidence: 1})
	}
	ceiling := 1.0
	if len(candidates) > 0 {
		ceiling = maxBesideFix
	}
	for _, g := range order {
		if len(candidates) >= s.req.Top {
			break
		}
		g.confidence = min(g.confidence, ceiling)
		take(g)
	}
	return candidates
}

// withEquivalents returns a set of some commits and their equivalents.
func (h *History) withEquivalents(commits []int32) map[int32]bool {
	set := map[int32]bool{}
	for _, c := range commits {
		for _, member := range h.equivalents.Group(c) {
			set[member.Commit] = true
		}
	}
	return set
}

// wanted is how many groups to rank.
func (s *search) wanted() int { return max(s.req.Top, shortlist) }

// hit is a commit with a score.
type hit struct {
	commit int32
	score  float64
}

// sortHits puts the best first. Hashes break ties, since numbers differ between indexes.
func (h *History) sortHits(hits []hit) {
	slices.SortFunc(hits, func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return slices.Compare(h.log.Commits[a.commit].Hash[:], h.log.Commits[b.commit].Hash[:])
	})
}

// sortedHits pairs commits with their scores, the best first.
func (h *History) sortedHits(commits []int32, scores []float64) []hit {
	hits := make([]hit, len(commits))
	for i, c := range commits {
		hits[i] = hit{c, scores[i]}
	}
	h.sortHits(hits)
	return hits
}

// grouped turns sorted hits into at most n groups, each led by its best hit.
func (s *search) grouped(hits []hit, n int) []scored {
	var groups []scored
	seen := map[int32]bool{}
	for _, h := range hits {
		if len(groups) == n {
			break
		}
		if seen[h.commit] {
			continue
		}
		members := s.equivalents.Group(h.commit)
		for _, m := range members {
			seen[m.Commit] = true
		}
		if !slices.ContainsFunc(members, func(m equivalent.Member) bool { return !s.eligible[m.Commit] }) {
			groups = append(groups, scored{members: ledBy(members, h.commit), score: h.score})
		}
	}
	return groups
}

func ledBy(members []equivalent.Member, lead int32) []equivalent.Member {
	i := slices.IndexFunc(members, func(m equivalent.Member) bool { return m.Commit == lead })
	if i < 0 {
		return []equivalent.Member{{Commit: lead}}
	}
	return slices.Concat(members[i:i+1], members[:i], members[i+1:])
}

func commitsOf(members []equivalent.Member) []int32 {
	commits := make([]int32, len(members))
	for i, m := range members {
		commits[i] = m.Commit
	}
	return commits
}
