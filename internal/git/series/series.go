// Package series finds the commits that together make one change: those of one
// merge, or a commit and its follow-ups. They come one after another, whereas
// equivalents each carry the whole change. It does no I/O. In doubt it leaves a
// commit alone.
package series

import (
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
)

// maxParts bounds a series. Anything longer is a feature or a release, not a fix.
const maxParts = 10

// Index answers for one log. It is safe for concurrent use, and its answers do
// not depend on how the commits are numbered.
type Index struct {
	log    *commits.Log
	merges *equivalent.Index
	// successors lists, for each commit, the live ones whose first parent it is.
	successors func() [][]int32
}

// New prepares a log, whose merges the other index knows.
func New(log *commits.Log, merges *equivalent.Index) *Index {
	x := &Index{log: log, merges: merges}
	x.successors = sync.OnceValue(x.listSuccessors)
	return x
}

// Parts returns the series that a commit belongs to or merges, in the order in
// which its parts apply. It holds no merge. A change in one commit has no parts.
func (x *Index) Parts(commit int32) []int32 {
	parts := x.topicOf(commit)
	if len(parts) < 2 && !x.isMerge(commit) {
		parts = x.runAround(commit)
	}
	if len(parts) < 2 || len(parts) > maxParts {
		return nil
	}
	return parts
}

// topicOf returns the commits of the topic branch that a commit merges or lies on.
func (x *Index) topicOf(commit int32) []int32 {
	merge := commit
	if !x.isMerge(commit) {
		var merged bool
		merge, merged = x.merges.MergedBy(commit)
		if !merged {
			return nil
		}
	}
	topic := x.topicMergedBy(merge)
	if merge != commit && !slices.Contains(topic, commit) {
		return nil
	}
	if !oneSubject(x.log, topic) {
		return nil
	}
	return topic
}

// topicMergedBy returns nil if the merge brings in a release line, or several topics.
func (x *Index) topicMergedBy(merge int32) []int32 {
	brought := x.merges.Brought(merge)
	var topic []int32
	for c := x.log.Commits[merge].Parents[1]; slices.Contains(brought, c); c = x.firstParent(c) {
		if x.merges.Mainline(c) || len(x.merges.Brought(c)) > 0 {
			return nil
		}
		if !x.isMerge(c) {
			topic = append(topic, c)
		}
	}
	slices.Reverse(topic)
	return topic
}

func (x *Index) listSuccessors() [][]int32 {
	successors := make([][]int32, len(x.log.Commits))
	for i, live := range x.log.Live {
		commit := int32(i)
		if parent := x.firstParent(commit); live && parent >= 0 {
			successors[parent] = append(successors[parent], commit)
		}
	}
	return successors
}

func (x *Index) isMerge(commit int32) bool { return len(x.log.Commits[commit].Parents) > 1 }

func (x *Index) firstParent(commit int32) int32 {
	if parents := x.log.Commits[commit].Parents; len(parents) > 0 {
		return parents[0]
	}
	return -1
}
