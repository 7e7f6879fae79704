// Package equivalent groups the commits that are one logical change: an
// original, its backports, and the merges that carry just that. It does no I/O.
// In doubt it keeps commits apart.
package equivalent

import (
	"cmp"
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// maxCopies bounds a group, merges aside. Few projects maintain more branches.
const maxCopies = 16

// Member is one commit of a group.
type Member struct {
	Commit int32
	Merge  bool
}

// Index finds the groups of one log as they are asked for. It is safe for
// concurrent use. Its answers depend neither on how the commits are numbered
// nor on the order of the questions.
type Index struct {
	graph *graph

	mu      sync.Mutex
	matcher *matcher
	// copies maps each commit that has been settled to its group, less the merges that carry them.
	copies map[int32][]int32
}

// New indexes the live commits of a log.
func New(log *commits.Log) *Index {
	g := newGraph(log)
	return &Index{graph: g, matcher: newMatcher(g), copies: map[int32][]int32{}}
}

// Group returns the logical change that a commit belongs to, itself included:
// the original, then backports, then merges. Every member gets the same answer.
// A commit that is not live stands alone.
func (x *Index) Group(commit int32) []Member {
	g := x.graph
	if commit < 0 || int(commit) >= len(g.places) {
		return nil
	}
	list := []int32{commit}
	if g.live(commit) {
		list = nil
		for _, c := range x.copiesOf(g.essence(commit)) {
			list = append(append(list, c), g.carriers(c)...)
		}
	}
	slices.SortFunc(list, func(a, b int32) int { return cmp.Or(x.distance(a)-x.distance(b), g.byAge(a, b)) })
	group := make([]Member, len(list))
	for i, c := range list {
		group[i] = Member{Commit: c, Merge: g.isMerge(c)}
	}
	return group
}

// copiesOf settles all that a commit is linked to, however indirectly, surest links first.
func (x *Index) copiesOf(commit int32) []int32 {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.copies[commit] != nil {
		return x.copies[commit]
	}
	var links []link
	x.copies[commit] = []int32{commit}
	for pending := []int32{commit}; len(pending) > 0; pending = pending[1:] {
		for _, l := range x.matcher.linksOf(pending[0]) {
			links = append(links, l)
			for _, c := range [...]int32{l.a, l.b} {
				if x.copies[c] == nil {
					x.copies[c], pending = []int32{c}, append(pending, c)
				}
			}
		}
	}
	slices.SortFunc(links, func(p, q link) int {
		if c := cmp.Or(cmp.Compare(q.strength, p.strength), cmp.Compare(p.apart, q.apart)); c != 0 {
			return c
		}
		return cmp.Or(x.graph.byAge(p.a, q.a), x.graph.byAge(p.b, q.b))
	})
	for _, l := range links {
		x.join(x.copies[l.a], x.copies[l.b])
	}
	return x.copies[commit]
}

// join unites two groups unless that would put a commit with its own ancestor:
// a change that one branch gets twice was reverted, or is a recurring chore.
func (x *Index) join(as, bs []int32) {
	if len(as)+len(bs) > maxCopies || as[0] == bs[0] {
		return
	}
	for _, p := range as {
		for _, q := range bs {
			if x.graph.sequential(p, q) {
				return
			}
		}
	}
	both := slices.Concat(as, bs)
	for _, c := range both {
		x.copies[c] = both
	}
}

// distance is lowest for the commit that a curator would link.
func (x *Index) distance(c int32) int {
	d := 0
	// A copy on a topic branch that was never merged is the least useful.
	p := x.graph.places[c]
	stray := !p.mainline && (p.merge < 0 || !x.OnDefault(c) && !x.Mainline(p.merge))
	for _, worse := range []bool{x.graph.isMerge(c), stray, !x.OnDefault(c), x.matcher.sources[c] != nil} {
		if d *= 2; worse {
			d++
		}
	}
	return d
}

// MergedBy returns the nearest merge that brought a commit in through a second
// parent. For a commit that the default branch holds, it is one on the way there.
func (x *Index) MergedBy(commit int32) (merge int32, ok bool) {
	if !x.graph.live(commit) || x.graph.places[commit].chain == 0 {
		return -1, false
	}
	merge = x.graph.places[commit].merge
	return merge, merge >= 0
}

// Brought returns the commits that a merge brought in, oldest first, or nil if
// there are over fifty. A merge that only refreshes a topic branch brings none.
func (x *Index) Brought(merge int32) []int32 {
	g := x.graph
	if !g.live(merge) || !g.isMerge(merge) || len(g.claimed(merge)) > maxBrought {
		return nil
	}
	var list []int32
	if p := g.places[merge]; p.mainline && p.chain != g.defaultTrunk {
		list = g.exclusive(merge) // another branch may have claimed them first
	} else {
		list = append(list, g.claimed(merge)...)
	}
	slices.SortFunc(list, g.byAge)
	return list
}

// OnDefault tells whether the default branch holds the commit.
func (x *Index) OnDefault(commit int32) bool {
	return x.graph.live(commit) && x.graph.places[commit].trunk == x.graph.defaultTrunk
}

// Landed tells whether the default branch, a tag or a release line's branch
// holds the commit. If not, it is only on a topic branch.
func (x *Index) Landed(commit int32) bool {
	return x.graph.live(commit) && x.graph.lasting[x.graph.places[commit].trunk]
}

// Mainline tells whether the commit is on the first-parent chain of the default
// branch, of a tag, or of a branch named like a release line.
func (x *Index) Mainline(commit int32) bool {
	return x.graph.live(commit) && x.graph.places[commit].mainline
}
