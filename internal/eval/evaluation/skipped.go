package evaluation

import (
	"maps"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

const (
	// partSeconds is how far from a fix a commit with its subject or ticket is taken for a part of it.
	partSeconds = 180 * 24 * 60 * 60
	// minPartSubject keeps a subject such as "Fix" from taking many commits with it.
	minPartSubject = 16
)

// skippedCommits returns what a history would lack had a case never been fixed: the fixes,
// all that was merged with them or shares their subject or ticket, and whatever names the advisory.
// Labels are incomplete, so without those an unlabelled part of the fix would count as a false answer.
func skippedCommits(v *tracer.View, c *Case) []int32 {
	log := v.Log()
	groups := v.History().Equivalents()
	skipped := map[int32]bool{}
	marks := map[string]bool{}
	var times []int64
	for _, fix := range fixGroups(v, c) {
		skipped[fix] = true
		merge := fix
		if above, ok := groups.MergedBy(fix); ok && len(log.Commits[fix].Parents) < 2 {
			merge = above
		}
		for _, part := range groups.Brought(merge) {
			skipped[part] = true
			skipped[merge] = true
		}
		markSubject(log.Commits[fix].Message, func(mark string) { marks[mark] = true })
		times = append(times, log.Commits[fix].CommitTime)
	}
	ids := upperIDs(c)
	for i := range log.Commits {
		commit := &log.Commits[i]
		near := func(t int64) bool { return max(t-commit.CommitTime, commit.CommitTime-t) <= partSeconds }
		goes := slices.ContainsFunc(commit.AddedIDs, func(id string) bool { return ids[id] })
		if slices.ContainsFunc(times, near) {
			markSubject(commit.Message, func(mark string) { goes = goes || marks[mark] })
			query.Citations(commit.Message, func(key string) { goes = goes || ids[key] })
		}
		if goes {
			skipped[int32(i)] = true
		}
	}
	return slices.Sorted(maps.Keys(skipped))
}

// markSubject calls mark with a message's subject, and with each ticket in it.
func markSubject(message string, mark func(string)) {
	subject, _, _ := strings.Cut(message, "\n")
	if len(subject) >= minPartSubject {
		mark(subject)
	}
	query.Citations(subject, mark)
}

// upperIDs returns a case's ids and linked pull requests, as [query.Citations] spells them.
func upperIDs(c *Case) map[string]bool {
	ids := map[string]bool{strings.ToUpper(c.ID): true}
	for _, alias := range c.full.Aliases {
		ids[strings.ToUpper(alias)] = true
	}
	for _, t := range c.full.Tickets() {
		if t.Pull {
			ids[t.Key] = true
		}
	}
	return ids
}
