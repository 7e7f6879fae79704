package evaluation

import (
	"math"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// Condition is what a case's ranker is shown.
type Condition struct {
	// Setting is [Text] or [Full].
	Setting string
	// Dates is "both", "published" or "none".
	Dates string
	// History is "whole", or "unfixed" for one that ends just before the first
	// fix, or "fresh" for one that ends within a week after it.
	History string
}

// draw returns a number below n that depends on the case and the purpose alone.
func (c *Case) draw(purpose string, n int) int {
	return int(token.Hash(c.ID+purpose) >> 8 % token.Term(n))
}

func (cond Condition) apply(v *tracer.View, c *Case) (*tracer.View, advisory.Advisory) {
	a := c.advisory(cond.Setting)
	if fixes := fixGroups(v, c); len(fixes) > 0 && (cond.History == "unfixed" || cond.History == "fresh") {
		end, dropped := int64(math.MaxInt64), fixes
		for _, fix := range fixes {
			end = min(end, v.Log().Commits[fix].CommitTime)
		}
		if cond.History == "fresh" {
			// Were the fix always the last commit, a model would learn that.
			end, dropped = end+3600*[]int64{1, 24, 72, 168}[c.draw("lag", 4)], nil
		}
		v = v.Narrowed(cut(v.Log(), end, dropped))
		// A live advisory is as new as its history. Half keep their dates, as those of dormant projects do.
		if late := a.Published.Sub(time.Unix(end, 0)); late > 0 && c.draw("live", 2) == 0 {
			if a.Published = a.Published.Add(-late); !a.Reserved.IsZero() {
				a.Reserved = a.Reserved.Add(-late)
			}
		}
	}
	switch cond.Dates {
	case "none":
		a.Reserved, a.Published = time.Time{}, time.Time{}
	case "published":
		a.Reserved = time.Time{}
	}
	return v, a
}

// fixGroups returns a case's fixes with their equivalents.
func fixGroups(v *tracer.View, c *Case) []int32 {
	var all []int32
	for _, fix := range fixNumbers(v, c) {
		for _, m := range v.History().Equivalents().Group(fix) {
			all = append(all, m.Commit)
		}
	}
	return all
}

func fixNumbers(v *tracer.View, c *Case) []int32 {
	var numbers []int32
	for _, hash := range c.Fixes {
		if fix, ok := v.Find(hash); ok {
			numbers = append(numbers, fix)
		}
	}
	return numbers
}

// cut returns a history as it stood at a time, less some commits and all that follow from them.
func cut(whole *commits.Log, end int64, dropped []int32) *commits.Log {
	log := *whole
	log.Live = slices.Clone(whole.Live)
	for _, c := range dropped {
		log.Live[c] = false
	}
	// tip is where a branch at each commit stood then. Parents come before their children.
	tip := make([]int32, len(log.Commits))
	for i := range log.Commits {
		c := &log.Commits[i]
		if c.CommitTime > end || slices.ContainsFunc(c.Parents, func(p int32) bool { return !log.Live[p] }) {
			log.Live[i] = false
		}
		switch {
		case log.Live[i]:
			tip[i] = int32(i)
		case len(c.Parents) > 0:
			tip[i] = tip[c.Parents[0]]
		default:
			tip[i] = -1
		}
	}
	log.Tags = slices.DeleteFunc(slices.Clone(whole.Tags), func(r commits.Ref) bool { return !log.Live[r.Commit] })
	log.Branches = nil
	for _, b := range whole.Branches {
		if tip[b.Commit] >= 0 {
			log.Branches = append(log.Branches, commits.Ref{Name: b.Name, Commit: tip[b.Commit]})
		}
	}
	if log.Head >= 0 {
		log.Head = tip[log.Head]
	}
	return &log
}
