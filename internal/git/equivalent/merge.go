package equivalent

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// maxHops is how many merges in a row may carry a change, or a fix would gain
// a member for every branch that it is merged forward to.
const maxHops = 3

// essence returns the one change that a merge carries, or else the commit itself.
func (g *graph) essence(commit int32) int32 {
	brought := g.claimed(commit)
	if len(brought) == 0 || len(brought) > maxBrought {
		return commit
	}
	merge := &g.log.Commits[commit]
	changes := slices.DeleteFunc(slices.Clone(brought), g.isMerge)
	for _, stands := range []func(c *commits.Commit) bool{
		func(*commits.Commit) bool { return true },
		func(c *commits.Commit) bool {
			return merge.Patch != 0 && c.Patch == merge.Patch || overlap(c, merge) == commits.SketchSize
		},
		// Tests and notes often come in commits of their own.
		func(c *commits.Commit) bool {
			return len(changes) <= 4 && slices.ContainsFunc(c.Files, func(f commits.File) bool { return f.Kind.ShapesProduct() })
		},
	} {
		found, count := commit, 0
		for _, c := range changes {
			if stands(&g.log.Commits[c]) {
				found, count = c, count+1
			}
		}
		if count == 1 && slices.Contains(g.mergesAbove(found), commit) {
			return found
		}
	}
	return commit
}

// mergesAbove lists the merge that brought a commit in, the one that brought that in, and so on.
func (g *graph) mergesAbove(commit int32) (merges []int32) {
	for p := &g.places[commit]; p.chain != 0 && p.merge >= 0 && len(merges) < maxHops; p = &g.places[p.merge] {
		merges = append(merges, p.merge)
	}
	return merges
}

// carriers lists the merges that carry just this change.
func (g *graph) carriers(commit int32) []int32 {
	return slices.DeleteFunc(g.mergesAbove(commit), func(merge int32) bool { return g.essence(merge) != commit })
}

// comparable tells whether a commit's diff is its own work. That of a merge
// counts if it sums up several commits, since its backport may be squashed.
func (g *graph) comparable(commit int32) bool {
	if !g.isMerge(commit) {
		return true
	}
	brought, own := g.claimed(commit), 0
	if len(brought) > maxBrought || g.log.Commits[commit].Patch == 0 {
		return false
	}
	for _, c := range brought {
		if !g.isMerge(c) && g.places[c].merge == commit {
			own++
		}
	}
	return own > 1
}
