package equivalent

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// maxBrought is the most commits that [Index.Brought] lists.
const maxBrought = 50

var longLived = regexp.MustCompile(`(?i)^(?:main|master|trunk|dev|devel|develop|development|next|legacy|old|oldstable|production|(?:stable|releases?|rel|lts|maint|maintenance|support|branch)(?:[^a-z].*)?|(?:[a-z]+[/_-])?v?\d+(?:[._-](?:\d+|x))+(?:[._-][a-z]+)?|v\d+)$`)

// place is where a commit lies once the history is cut into first-parent
// chains. A trunk is a chain that starts at a branch or tag; the default
// branch is trunk 1. Positions count from 1 at a trunk's oldest commit.
type place struct {
	chain, trunk int32
	// landed is the position on the trunk that first holds the commit.
	landed int32
	// base and defaultBase are its newest ancestors on its trunk, and on the default branch.
	base, defaultBase int32
	// merge brought its chain in, or is -1.
	merge int32
	// order[first:last] are the commits that came in through this merge.
	first, last int32
	mainline    bool
}

type graph struct {
	log    *commits.Log
	places []place
	order  []int32
	chains int32
	// defaultTrunk is the trunk of Head, or -1.
	defaultTrunk int32
	// lasting has the trunks that are no topic branches.
	lasting map[int32]bool
}

func newGraph(log *commits.Log) *graph {
	g := &graph{log: log, places: make([]place, len(log.Commits)), order: make([]int32, 0, len(log.Commits)), defaultTrunk: -1}
	var lasting, passing []int32
	if g.live(log.Head) {
		lasting, g.defaultTrunk = append(lasting, log.Head), 1
	}
	for _, branch := range log.Branches {
		if longLived.MatchString(branch.Name) {
			lasting = append(lasting, branch.Commit)
		} else {
			passing = append(passing, branch.Commit)
		}
	}
	for _, tag := range log.Tags {
		lasting = append(lasting, tag.Commit)
	}
	g.claimTrunks(lasting, passing)
	for _, c := range lasting {
		for ; g.live(c) && !g.places[c].mainline; c = g.firstParent(c) {
			g.places[c].mainline = true
		}
	}
	for c := range g.places {
		p := &g.places[c]
		if p.chain == p.trunk {
			p.base = p.landed
		}
		for _, parent := range log.Commits[c].Parents {
			q := &g.places[parent]
			if q.trunk == p.trunk {
				p.base = max(p.base, q.base)
			}
			p.defaultBase = max(p.defaultBase, q.defaultBase)
		}
		if p.trunk == g.defaultTrunk {
			p.defaultBase = p.base
		}
	}
	return g
}

// claimTrunks cuts the history into chains, from the lasting tips first, of which
// the tags come last. A branch of any name lasts too if it carries on from a tag
// that no other branch holds.
func (g *graph) claimTrunks(lasting, passing []int32) {
	g.lasting = map[int32]bool{}
	tagOnly := map[int32]bool{}
	for i, tip := range slices.Concat(lasting, passing) {
		if !g.live(tip) || g.places[tip].chain != 0 {
			continue
		}
		fork := tip
		for fork >= 0 && g.places[fork].chain == 0 {
			fork = g.firstParent(fork)
		}
		g.claim(tip, -1)
		g.lasting[g.places[tip].trunk] = i < len(lasting) || tagOnly[fork]
		tagOnly[tip] = i < len(lasting) && i >= len(lasting)-len(g.log.Tags)
	}
}

// claim makes a chain of the unclaimed first parents from tip, then of what its
// merges bring in, oldest first, so that each commit goes to the nearest merge.
func (g *graph) claim(tip, merge int32) {
	g.chains++
	chain, start := g.chains, len(g.order)
	for c := tip; c >= 0 && g.places[c].chain == 0; c = g.firstParent(c) {
		g.places[c] = place{chain: chain, trunk: chain, merge: merge}
		g.order = append(g.order, c)
	}
	for i, end := len(g.order)-1, len(g.order); i >= start; i-- {
		c := g.order[i]
		p := &g.places[c]
		p.landed = int32(end - i)
		if merge >= 0 {
			p.trunk, p.landed = g.places[merge].trunk, g.places[merge].landed
		}
		p.first = int32(len(g.order))
		if g.isMerge(c) {
			for _, side := range g.log.Commits[c].Parents[1:] {
				g.claim(side, c)
			}
		}
		p.last = int32(len(g.order))
	}
}

func (g *graph) live(c int32) bool { return c >= 0 && int(c) < len(g.log.Live) && g.log.Live[c] }

func (g *graph) isMerge(c int32) bool { return len(g.log.Commits[c].Parents) > 1 }

func (g *graph) firstParent(c int32) int32 {
	if parents := g.log.Commits[c].Parents; len(parents) > 0 {
		return parents[0]
	}
	return -1
}

func (g *graph) byAge(a, b int32) int {
	p, q := &g.log.Commits[a], &g.log.Commits[b]
	if p.CommitTime != q.CommitTime {
		return cmp.Compare(p.CommitTime, q.CommitTime)
	}
	return bytes.Compare(p.Hash[:], q.Hash[:])
}

// claimed lists the commits that entered the history through a merge.
func (g *graph) claimed(merge int32) []int32 {
	return g.order[g.places[merge].first:g.places[merge].last]
}

// sequential tells whether one commit is known to be an ancestor of the other.
// It takes constant time, and misses ancestry that runs through side branches only.
func (g *graph) sequential(a, b int32) bool {
	p, q := &g.places[a], &g.places[b]
	return p.chain == q.chain || g.landedBefore(p, q) || g.landedBefore(q, p) || p.merge == b || q.merge == a
}

func (g *graph) landedBefore(p, q *place) bool {
	return p.trunk == q.trunk && p.landed <= q.base || p.trunk == g.defaultTrunk && p.landed <= q.defaultBase
}

// exclusive lists what a merge has that its first parent lacks, or nil if that is over maxBrought.
func (g *graph) exclusive(merge int32) []int32 {
	const side, old = 1, 2
	marks := make([]uint8, merge)
	pending := 0
	mark := func(c int32, m uint8) {
		if marks[c] == side && m == old {
			pending--
		} else if marks[c] == 0 && m == side {
			pending++
		}
		marks[c] = max(marks[c], m)
	}
	parents := g.log.Commits[merge].Parents
	mark(parents[0], old)
	for _, p := range parents[1:] {
		mark(p, side)
	}
	var list []int32
	for c := merge - 1; pending > 0; c-- {
		if marks[c] == side {
			pending--
			if list = append(list, c); len(list) > maxBrought {
				return nil
			}
		}
		if marks[c] != 0 {
			for _, p := range g.log.Commits[c].Parents {
				mark(p, marks[c])
			}
		}
	}
	return list
}
