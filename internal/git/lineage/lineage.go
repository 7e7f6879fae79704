// Package lineage sorts the commits of a fix into the parts that follow one
// another on a branch, and the fixes of other branches. It does no I/O.
package lineage

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Change is one step of a fix: a commit's number, then those of its equivalents.
type Change []int32

// LedBy returns the change with the commit at a place first.
func (c Change) LedBy(place int) Change {
	return slices.Concat(c[place:place+1], c[:place], c[place+1:])
}

// Final drops the equivalents that another builds on, other than by merging
// them: on that branch they were not enough.
func (c Change) Final(log *commits.Log) Change {
	final := slices.Clone(c)
	for _, later := range c {
		if len(log.Commits[later].Parents) > 1 {
			continue
		}
		history := Ancestors(log, later)
		final = slices.DeleteFunc(final, func(earlier int32) bool { return earlier != later && earlier != c[0] && history[earlier] })
	}
	return final
}

// Arrange sorts changes into series. Those that one commit holds together are
// the parts of one series, oldest first, each led by its commit on that branch.
// The rest are the fixes of other branches. The first series has the first change.
func Arrange(log *commits.Log, changes []Change) [][]Change {
	holders := make([][]bool, len(changes))
	for i, change := range changes {
		holders[i] = descendants(log, change...)
	}
	var all [][]Change
	placed := make([]bool, len(changes))
	for i, change := range changes {
		if placed[i] {
			continue
		}
		tip := fullest(descendants(log, change[0]), holders)
		history := Ancestors(log, tip)
		var series []Change
		for j, other := range changes {
			if holders[j][tip] {
				placed[j] = true
				held := slices.IndexFunc(other, func(c int32) bool { return history[c] })
				series = append(series, other.LedBy(held))
			}
		}
		slices.SortFunc(series, func(a, b Change) int { return int(a[0] - b[0]) })
		all = append(all, series)
	}
	return all
}

// Complete drops each series whose changes another has too, with more after
// them: a branch that stops short of a later part is not known to be fixed.
func Complete(all [][]Change) [][]Change {
	within := func(short, long []Change) bool {
		lacks := func(change Change) bool {
			return !slices.ContainsFunc(long, func(other Change) bool { return slices.Contains(other, change[0]) })
		}
		return len(short) < len(long) && !slices.ContainsFunc(short, lacks)
	}
	return slices.DeleteFunc(slices.Clone(all), func(series []Change) bool {
		return slices.ContainsFunc(all, func(other []Change) bool { return within(series, other) })
	})
}

// fullest returns the oldest of the eligible commits that hold the most changes.
func fullest(eligible []bool, holders [][]bool) int32 {
	best := 0
	most := 0
	for c, ok := range eligible {
		held := 0
		for _, holds := range holders {
			if ok && holds[c] {
				held++
			}
		}
		if held > most {
			best = c
			most = held
		}
	}
	return int32(best)
}

// descendants marks the live commits that hold any of the given ones.
func descendants(log *commits.Log, from ...int32) []bool {
	marked := make([]bool, len(log.Commits))
	for _, c := range from {
		marked[c] = true
	}
	// Parents have lower numbers than their children.
	for c := int(slices.Min(from)); c < len(marked); c++ {
		if log.Live[c] && slices.ContainsFunc(log.Commits[c].Parents, func(p int32) bool { return marked[p] }) {
			marked[c] = true
		}
	}
	return marked
}

// Ancestors marks the commits that tip holds, itself among them.
func Ancestors(log *commits.Log, tip int32) []bool {
	marked := make([]bool, len(log.Commits))
	marked[tip] = true
	for c := tip; c >= 0; c-- {
		if !marked[c] {
			continue
		}
		for _, parent := range log.Commits[c].Parents {
			marked[parent] = true
		}
	}
	return marked
}
