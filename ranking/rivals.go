package ranking

import (
	"math"
	"slices"
)

// addRivalry compares the groups: by how much each leads the best of the others.
func (s *search) addRivalry(t *table) {
	windows := t.column("release.window")
	everyRow := func(int) bool { return true }
	inWindow := func(row int) bool { return windows[row] > 0 }
	for _, name := range slices.Clone(t.names) {
		if s.models.features[name].againstAll {
			t.addColumn(name+"_lead", leadOver(t.column(name), everyRow))
		}
		if s.models.features[name].againstWindow {
			t.addColumn(name+"_lead_in_window", leadOver(t.column(name), inWindow))
		}
	}
}

// leadOver returns how far a row's value is above the highest of its rivals; NaN if it has none.
func leadOver(values []float32, isRival func(row int) bool) func(row int) float64 {
	none := float32(math.Inf(-1))
	best, second := none, none
	for row, v := range values {
		switch {
		case !isRival(row):
		case v > best:
			second = best
			best = v
		case v > second:
			second = v
		}
	}
	return func(row int) float64 {
		rival := best
		if values[row] == best && isRival(row) {
			rival = second
		}
		if rival == none {
			return math.NaN()
		}
		return float64(values[row] - rival)
	}
}

// addForkRivals counts, for a merge of a private fork, the others made about then.
// Each fixes some advisory, so that being one says little when there are several.
func addForkRivals(t *table, groups []scored) {
	const within = 45 * day
	forks := t.column("shape.private_fork")
	t.addColumn("shape.fork_rivals", func(row int) float64 {
		if forks[row] == 0 {
			return 0
		}
		rivals := 0.0
		for other, g := range groups {
			rivals += bit(other != row && forks[other] > 0 && g.ties.secondsApart(groups[row].ties) <= within)
		}
		return rivals
	})
}
