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
	"math"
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
	// Excluded commits are left out, with their equivalents.
	Excluded []int32
	// Observe, if set, receives every table of features that a model scores, with
	// the commits of each row. Training exports them.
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
	members  []equivalent.Member
	score    float64
	features []float32
}

// Rank returns the pinned commits and then the best others, Top in all.
func (m *Models) Rank(ctx context.Context, h *History, src Source, req Request) ([]Candidate, error) {
	s, err := newSearch(ctx, m, h, src, req)
	if err != nil {
		return nil, err
	}
	var order []scored
	switch req.Ranker {
	case Prerank:
		order = s.grouped(s.prerank(paperPool), s.wanted())
	case Paper:
		order, err = s.rankPaper(ctx)
	case Best:
		order, err = s.rankBest(ctx)
	default:
		err = fmt.Errorf("unknown ranker %q", req.Ranker)
	}
	if err != nil {
		return nil, err
	}
	confidences := s.confidences(order)

	var candidates []Candidate
	taken := map[int32]bool{}
	take := func(members []equivalent.Member, confidence float64) {
		if slices.ContainsFunc(members, func(m equivalent.Member) bool { return taken[m.Commit] }) {
			return
		}
		for _, member := range members {
			taken[member.Commit] = true
		}
		candidates = append(candidates, Candidate{members, confidence, s.evidence(members)})
	}
	for _, c := range req.Excluded {
		for _, member := range h.equivalents.Group(c) {
			taken[member.Commit] = true
		}
	}
	for _, c := range req.Pinned {
		take(ledBy(h.equivalents.Group(c), c), 1)
	}
	pinned := len(candidates) > 0
	for i, g := range order {
		if len(candidates) >= req.Top {
			break
		}
		if pinned {
			// The models judge one fix against none. Beside a known fix, another is a side bet.
			confidences[i] = min(confidences[i], 0.5)
		}
		take(g.members, confidences[i])
	}
	return candidates, s.err
}

// wanted is how many groups to rank, so that Top remain after exclusions.
func (s *search) wanted() int { return max(s.req.Top+len(s.req.Excluded), shortlist) }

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
		groups = append(groups, scored{members: ledBy(members, h.commit), score: h.score})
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

// confidences gives the first group its calibrated chance, and shares what is
// left among the others by their scores.
func (s *search) confidences(order []scored) []float64 {
	if len(order) == 0 {
		return nil
	}
	shares, total := make([]float64, len(order)), 0.0
	for i, g := range order {
		shares[i] = math.Exp(g.score - order[0].score)
		if i < shortlist {
			total += shares[i]
		}
	}
	margin := func(i int) float64 {
		if i >= len(order) {
			return math.NaN()
		}
		return order[0].score - order[i].score
	}
	t := &table{}
	t.begin(commitsOf(order[0].members))
	t.add("order.score", order[0].score)
	t.add("order.margin", margin(1))
	t.add("order.margin3", margin(3))
	t.add("order.share", 1/total)
	// A history that stops before the advisory, or before its release, may not hold the fix yet.
	t.add("time.days_to_end", s.daysFrom(s.clock.published, s.byTime[len(s.byTime)-1]))
	t.flag("release.unreleased", len(s.windows.list) > 0 && !s.windows.released.known)
	for i, v := range order[0].features {
		t.add(s.groupFeatures[i], float64(v))
	}
	first := 1 / (1 + math.Exp(-s.score(s.req.Ranker+"-confidence", t)[0]))
	first = min(first, 0.99)
	scale := min(first, (1-first)/(total-1))
	for i := range shares {
		shares[i] = math.Floor(shares[i]*scale*1000) / 1000
	}
	shares[0] = math.Floor(first*1000) / 1000
	return shares
}

func commitsOf(members []equivalent.Member) []int32 {
	commits := make([]int32, len(members))
	for i, m := range members {
		commits[i] = m.Commit
	}
	return commits
}
