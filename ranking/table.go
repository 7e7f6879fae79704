package ranking

import (
	"fmt"
	"math"
	"slices"
)

// table holds rows of the features that features.txt declares. Every row adds
// the same names in the same order. NaN is a missing value.
type table struct {
	names []string
	rows  [][]float32
	// commits says what each row describes.
	commits [][]int32
}

// begin starts a row.
func (t *table) begin(commits []int32) {
	t.rows = append(t.rows, make([]float32, 0, len(t.names)))
	t.commits = append(t.commits, commits)
}

// add appends a value to the last row.
func (t *table) add(name string, value float64) {
	last := len(t.rows) - 1
	if last == 0 {
		t.names = append(t.names, name)
	}
	t.rows[last] = append(t.rows[last], float32(value))
}

func (t *table) flag(name string, set bool) { t.add(name, bit(set)) }

// addColumn appends a value to every row.
func (t *table) addColumn(name string, value func(row int) float64) {
	t.names = append(t.names, name)
	for i := range t.rows {
		t.rows[i] = append(t.rows[i], float32(value(i)))
	}
}

// column returns one feature's value in every row.
func (t *table) column(name string) []float32 {
	at := slices.Index(t.names, name)
	values := make([]float32, len(t.rows))
	for i, row := range t.rows {
		values[i] = row[at]
	}
	return values
}

func bit(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// score applies a model to a table, matching columns by name.
func (s *search) score(name string, t *table) []float64 {
	scores := make([]float64, len(t.rows))
	if len(t.rows) == 0 {
		return scores
	}
	exporting := s.req.Observe != nil
	if exporting {
		s.req.Observe(name, t.names, t.rows, t.commits)
	}
	model := s.models.trees[name]
	columns := make([]int, len(model.Features))
	for i, feature := range model.Features {
		columns[i] = slices.Index(t.names, feature)
		// The export must go on without a removed feature, or the model could never be refitted.
		if columns[i] < 0 && !exporting {
			s.err = fmt.Errorf("model %s needs the feature %s, which this patchtrace lacks: refit it", name, feature)
			return scores
		}
	}
	input := slices.Repeat([]float32{float32(math.NaN())}, len(columns))
	for i, row := range t.rows {
		for j, column := range columns {
			if column >= 0 {
				input[j] = row[column]
			}
		}
		scores[i] = model.Score(input)
	}
	return scores
}
