package evaluation

import (
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// Condition is what a case's ranker is shown.
type Condition struct {
	// Setting is [Text] or [Full].
	Setting string
	// Dates is "both", "published" or "none".
	Dates string
	// History is [Whole], the default, or another of the histories.
	History string
	// Late moves the ranges' fixed versions on by a release or two, as advisories wrongly do.
	Late bool
}

// The histories that a case can be asked on.
const (
	Whole   = "whole"
	Fresh   = "fresh"   // ends within a week after the first fix
	Unfixed = "unfixed" // ends just before it
	Skipped = "skipped" // goes on without it
)

// question is a case as a condition shows it.
type question struct {
	view     *tracer.View
	advisory advisory.Advisory
	// skipped commits are to be ranked as if they had never been made.
	skipped []int32
}

// draw returns a number below n that depends on the case and the purpose alone.
func (c *Case) draw(purpose string, n int) int {
	return int(token.Hash(c.ID+purpose) >> 8 % token.Term(n))
}

func (cond Condition) cuts() bool { return cond.History == Fresh || cond.History == Unfixed }

func (cond Condition) apply(v *tracer.View, c *Case) question {
	q := question{view: v, advisory: c.advisory(cond.Setting)}
	if cond.History == Skipped {
		q.skipped = skippedCommits(v, c)
	}
	if fixes := fixGroups(v, c); cond.cuts() && len(fixes) > 0 {
		q.cutAt(fixes, cond.History == Fresh, c)
	}
	if cond.Late {
		q.postponeFixedVersions(1 + c.draw("releases", 2))
	}
	switch cond.Dates {
	case "none":
		q.advisory.Reserved = time.Time{}
		q.advisory.Published = time.Time{}
	case "published":
		q.advisory.Reserved = time.Time{}
	}
	return q
}

// cutAt ends the history before the first of some fixes, or soon after it.
func (q *question) cutAt(fixes []int32, after bool, c *Case) {
	end := time.Unix(math.MaxInt32, 0)
	for _, fix := range fixes {
		if made := time.Unix(q.view.Log().Commits[fix].CommitTime, 0); made.Before(end) {
			end = made
		}
	}
	dropped := fixes
	if after {
		// Were the fix always the last commit, a model would learn that.
		hours := []time.Duration{1, 24, 72, 168}
		end = end.Add(time.Hour * hours[c.draw("lag", len(hours))])
		dropped = nil
	}
	q.view = q.view.Narrowed(cut(q.view.Log(), end.Unix(), dropped))

	// A live advisory is as new as its history. Half keep their dates, as those of dormant projects do.
	a := &q.advisory
	if late := a.Published.Sub(end); late > 0 && c.draw("live", 2) == 0 {
		a.Published = a.Published.Add(-late)
		if !a.Reserved.IsZero() {
			a.Reserved = a.Reserved.Add(-late)
		}
	}
}

// postponeFixedVersions moves each range's fixed version on by some releases, and takes versions out of the prose.
func (q *question) postponeFixedVersions(releases int) {
	a := &q.advisory
	a.Ranges = slices.Clone(a.Ranges)
	for i := range a.Ranges {
		r := &a.Ranges[i]
		for range releases {
			next := q.view.History().Releases().Windows(release.Bound{Version: r.Fixed, Kind: release.LastAffected, Package: r.Package.Name})
			if len(next) > 0 && next[0].Release != "" {
				r.Fixed = next[0].Release
			}
		}
	}
	for _, text := range []*string{&a.Summary, &a.Description, &a.Details} {
		*text = dottedNumber.ReplaceAllString(*text, "")
	}
}

var dottedNumber = regexp.MustCompile(`\d+(?:\.\d+)+`)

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
