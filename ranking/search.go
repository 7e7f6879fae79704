package ranking

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// search is the state of ranking one advisory.
type search struct {
	*History
	models *Models
	src    Source
	req    Request
	query  *query.Query

	message, diff *channel
	// files holds the BM25 score of every changed file.
	files      []float32
	clock      clock
	windows    windows
	references references
	// named gives how surely the advisory names each path, from 0 to 1.
	named map[int32]float64
	// groupFeatures names the features of a [scored].
	groupFeatures []string
	// err is the first failure of a step that returns none.
	err error
}

func newSearch(ctx context.Context, m *Models, h *History, src Source, req Request) (*search, error) {
	s := &search{History: h, models: m, src: src, req: req, query: m.reader.Read(req.Advisory, req.Entities)}
	s.message = s.channel(ctx, lexical.Message, s.query.Terms)
	s.diff = s.channel(ctx, lexical.Diff, s.query.Terms)
	s.readClock()
	s.readWindows()
	s.readReferences()
	s.readNamedFiles()
	return s, s.err
}

// bm25 searches a field. After a failure it returns zeros, and s.err ends the ranking.
func (s *search) bm25(ctx context.Context, field lexical.Field, terms []token.Term) []float32 {
	if len(terms) > 0 && s.err == nil {
		scores, err := s.src.Search(ctx, field, terms)
		if err == nil {
			return scores
		}
		s.err = fmt.Errorf("search the index: %w", err)
	}
	if field == lexical.File {
		return make([]float32, s.log.Files)
	}
	return make([]float32, len(s.log.Commits))
}

// channel is one score for every commit.
type channel struct {
	scores []float32
	// top holds the best live commits, in order.
	top []hit
}

// channelDepth is how far ranks are exact. Beyond it they differ by too little to matter.
const channelDepth = 1000

func (s *search) channel(ctx context.Context, field lexical.Field, terms []token.Term) *channel {
	return s.newChannel(s.bm25(ctx, field, terms))
}

func (h *History) newChannel(scores []float32) *channel {
	return &channel{scores, h.best(scores, channelDepth)}
}

// best returns the n live commits with the highest positive scores, in order.
func (h *History) best(scores []float32, n int) []hit {
	// A histogram of the floats' leading bits finds a cut-off without sorting them all.
	const shift = 19
	var counts [1 << (31 - shift)]int32
	for c, v := range scores {
		if v > 0 && h.log.Live[c] {
			counts[math.Float32bits(v)>>shift]++
		}
	}
	bucket, kept := len(counts), 0
	for bucket > 0 && kept < n {
		bucket--
		kept += int(counts[bucket])
	}
	cutoff := math.Float32frombits(uint32(bucket) << shift)
	hits := make([]hit, 0, kept)
	for c, v := range scores {
		if v > 0 && v >= cutoff && h.log.Live[c] {
			hits = append(hits, hit{int32(c), float64(v)})
		}
	}
	h.sortHits(hits)
	return hits[:min(n, len(hits))]
}

// share is a commit's score over the best one.
func (ch *channel) share(c int32) float64 {
	if len(ch.top) == 0 {
		return 0
	}
	return float64(ch.scores[c]) / ch.top[0].score
}

// rank is 1 for the best score, and the same for equal scores.
func (ch *channel) rank(c int32) float64 {
	score := float64(ch.scores[c])
	if score <= 0 {
		return channelDepth + 1
	}
	return float64(1 + sort.Search(len(ch.top), func(i int) bool { return ch.top[i].score <= score }))
}

// fileScores returns a commit's part of the scores of all files.
func fileScores(scores []float32, c *commits.Commit) []float32 {
	return scores[c.FirstFile:][:len(c.Files)]
}

// bestFiles gives each commit the score of its best file, and of its best file of code.
func (h *History) bestFiles(scores []float32) (anyFile, code []float32) {
	anyFile, code = make([]float32, len(h.log.Commits)), make([]float32, len(h.log.Commits))
	for i := range h.log.Commits {
		c := &h.log.Commits[i]
		for j, v := range fileScores(scores, c) {
			if v > anyFile[i] {
				anyFile[i] = v
			}
			if v > code[i] && c.Files[j].Kind == commits.Code {
				code[i] = v
			}
		}
	}
	return anyFile, code
}

// standardize replaces values by their distance from the mean, in deviations, so
// that a model fitted on one embedder's cosines suits another's.
func standardize(values []float64) {
	var sum, squares float64
	for _, v := range values {
		sum, squares = sum+v, squares+v*v
	}
	mean := sum / float64(len(values))
	deviation := math.Sqrt(max(squares/float64(len(values))-mean*mean, 1e-9))
	for i := range values {
		values[i] = (values[i] - mean) / deviation
	}
}

// cosines are the paper's four vector features for each commit of a pool.
type cosines struct {
	commit, bestFile, topFile, topTwoFiles []float64
}

func (s *search) cosines(ctx context.Context, pool []int32) (cosines, error) {
	scores, err := s.src.Similarity(ctx, s.query.Text, pool)
	if err != nil {
		return cosines{}, fmt.Errorf("score vectors: %w", err)
	}
	var out cosines
	for i, c := range pool {
		whole := float64(scores[i].Commit)
		best, first, second := whole, whole, whole
		bm25 := fileScores(s.files, &s.log.Commits[c])
		if files := scores[i].Files; len(files) > 0 && len(files) == len(bm25) {
			one, two := topTwo(bm25)
			best, first, second = float64(slices.Max(files)), float64(files[one]), float64(files[two])
		}
		out.commit, out.bestFile = append(out.commit, whole), append(out.bestFile, best)
		out.topFile, out.topTwoFiles = append(out.topFile, first), append(out.topTwoFiles, (first+second)/2)
	}
	for _, values := range [][]float64{out.commit, out.bestFile, out.topFile, out.topTwoFiles} {
		standardize(values)
	}
	return out, nil
}

// topTwo returns the positions of the two highest values; the same twice if there is one.
func topTwo(values []float32) (first, second int) {
	for i := 1; i < len(values); i++ {
		switch {
		case values[i] > values[first]:
			first, second = i, first
		case second == first || values[i] > values[second]:
			second = i
		}
	}
	return first, second
}
