package tracking

import (
	"bytes"
	"cmp"
	"slices"
)

// Set is a set of commits.
type Set []uint64

func (h *History) newSet() Set { return make(Set, (len(h.Log.Commits)+63)/64) }

// Has tells whether a commit is in the set.
func (s Set) Has(commit int32) bool { return s[commit/64]&(1<<(commit%64)) != 0 }

func (s Set) add(commit int32) { s[commit/64] |= 1 << (commit % 64) }

// Ancestors returns a commit and all that it was built on.
func (h *History) Ancestors(commit int32) Set {
	if set, known := h.ancestors[commit]; known {
		return set
	}
	h.ancestors[commit] = h.AncestorsOf([]int32{commit})
	return h.ancestors[commit]
}

// AncestorsOf returns some commits and all that they were built on.
func (h *History) AncestorsOf(commits []int32) Set {
	set := h.newSet()
	newest := int32(0)
	for _, c := range commits {
		set.add(c)
		newest = max(newest, c)
	}
	for c := newest; c > 0; c-- {
		if set.Has(c) {
			for _, parent := range h.Log.Commits[c].Parents {
				set.add(parent)
			}
		}
	}
	return set
}

// Descendants returns a commit and all that was built on it.
func (h *History) Descendants(commit int32) Set {
	if set, known := h.descendants[commit]; known {
		return set
	}
	set := h.newSet()
	set.add(commit)
	for c := commit + 1; int(c) < len(h.Log.Commits); c++ {
		if slices.ContainsFunc(h.Log.Commits[c].Parents, set.Has) {
			set.add(c)
		}
	}
	h.descendants[commit] = set
	return set
}

// HoldsAny tells whether a revision is, or was built on, one of some commits.
func (h *History) HoldsAny(revision int32, commits []int32) bool {
	return slices.ContainsFunc(commits, func(c int32) bool { return c <= revision && h.Descendants(c).Has(revision) })
}

// Tips returns those of some revisions on which none of the others was built, newest first.
func (h *History) Tips(revisions []int32) []int32 {
	if len(revisions) == 0 {
		return nil
	}
	var parents []int32
	for _, c := range revisions {
		parents = append(parents, h.Log.Commits[c].Parents...)
	}
	covered := h.AncestorsOf(parents)
	tips := slices.DeleteFunc(slices.Clone(revisions), covered.Has)
	slices.SortFunc(tips, func(a, b int32) int { return h.ByAge(b, a) })
	return slices.Compact(tips)
}

// ByAge orders commits, oldest first, whatever their numbers.
func (h *History) ByAge(a, b int32) int {
	p, q := &h.Log.Commits[a], &h.Log.Commits[b]
	return cmp.Or(cmp.Compare(p.CommitTime, q.CommitTime), bytes.Compare(p.Hash[:], q.Hash[:]))
}

// Parent returns a commit's first parent, or -1.
func (h *History) Parent(commit int32) int32 {
	if parents := h.Log.Commits[commit].Parents; len(parents) > 0 {
		return parents[0]
	}
	return -1
}

// Since returns the commit from which on something has been true, up to a
// commit at which it is. It goes into the merge that made it so. It asks about
// few commits, so can pass over a short lapse.
func (h *History) Since(commit int32, holds func(int32) bool) int32 {
	for {
		commit = h.sinceOnChain(commit, holds)
		sides := h.Log.Commits[commit].Parents
		i := slices.IndexFunc(sides, holds)
		if i < 0 {
			return commit
		}
		commit = sides[i]
	}
}

// sinceOnChain is Since along first parents.
func (h *History) sinceOnChain(commit int32, holds func(int32) bool) int32 {
	chain := h.Chain(commit)
	return chain[gallop(len(chain), func(i int) bool { return holds(chain[i]) })-1]
}

// Chain returns a commit and its first parents, newest first.
func (h *History) Chain(commit int32) []int32 {
	var chain []int32
	for c := commit; c >= 0; c = h.Parent(c) {
		chain = append(chain, c)
	}
	return chain
}
