package ranking

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// standardize replaces values by their distance from the mean, in deviations, so
// that a model fitted on one embedder's cosines suits another's.
func standardize(values []float64) {
	var sum, squares float64
	for _, v := range values {
		sum += v
		squares += v * v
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
			best = float64(slices.Max(files))
			first = float64(files[one])
			second = float64(files[two])
		}
		out.commit = append(out.commit, whole)
		out.bestFile = append(out.bestFile, best)
		out.topFile = append(out.topFile, first)
		out.topTwoFiles = append(out.topTwoFiles, (first+second)/2)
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
