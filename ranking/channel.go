package ranking

import (
	"math"
	"sort"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// channel is one score for every commit.
type channel struct {
	scores []float32
	// top holds the best eligible commits, in order.
	top []hit
}

// channelDepth is how far ranks are exact. Beyond it they differ by too little to matter.
const channelDepth = 1000

func (s *search) newChannel(scores []float32) *channel {
	return &channel{scores, s.best(scores, channelDepth)}
}

// best returns the n eligible commits with the highest positive scores, in order.
func (s *search) best(scores []float32, n int) []hit {
	// A histogram of the floats' leading bits finds a cut-off without sorting them all.
	const shift = 19
	var counts [1 << (31 - shift)]int32
	for c, v := range scores {
		if v > 0 && s.eligible[c] {
			counts[math.Float32bits(v)>>shift]++
		}
	}
	bucket := len(counts)
	kept := 0
	for bucket > 0 && kept < n {
		bucket--
		kept += int(counts[bucket])
	}
	cutoff := math.Float32frombits(uint32(bucket) << shift)
	hits := make([]hit, 0, kept)
	for c, v := range scores {
		if v > 0 && v >= cutoff && s.eligible[c] {
			hits = append(hits, hit{int32(c), float64(v)})
		}
	}
	s.sortHits(hits)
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
	anyFile = make([]float32, len(h.log.Commits))
	code = make([]float32, len(h.log.Commits))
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
