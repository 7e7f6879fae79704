package release

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

type bitset []uint64

func newBitset(bits int) bitset { return make(bitset, (bits+63)/64) }
func (s bitset) has(i int) bool { return s[i>>6]&(1<<(i&63)) != 0 }
func (s bitset) add(i int)      { s[i>>6] |= 1 << (i & 63) }

func (s bitset) meets(t bitset) bool {
	for i, w := range s {
		if w&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s bitset) covers(t bitset) bool {
	for i, w := range t {
		if w&^s[i] != 0 {
			return false
		}
	}
	return true
}

// reach answers which tagged commits hold a commit. Runs of commits have the
// same answer, so they share one class, and a window is a union of classes.
type reach struct {
	bits    map[int32]int // tagged commit to its bit
	class   []int32       // by commit; 0 is the class that no tag holds
	sets    []bitset      // by class
	members [][]int32     // by class
}

func newReach(log *commits.Log, bits map[int32]int) *reach {
	r := &reach{bits: bits, class: make([]int32, len(log.Commits)), sets: []bitset{newBitset(len(bits))}}
	for c := int32(len(log.Commits)) - 1; c >= 0; c-- {
		if bit, ok := bits[c]; ok {
			set := slices.Clone(r.sets[r.class[c]])
			set.add(bit)
			r.class[c] = r.newClass(set)
		}
		for _, p := range log.Commits[c].Parents {
			r.class[p] = r.union(r.class[p], r.class[c])
		}
	}
	r.members = make([][]int32, len(r.sets))
	for c, class := range r.class {
		if class != 0 {
			r.members[class] = append(r.members[class], int32(c))
		}
	}
	return r
}

func (r *reach) newClass(set bitset) int32 {
	r.sets = append(r.sets, set)
	return int32(len(r.sets) - 1)
}

func (r *reach) union(a, b int32) int32 {
	switch {
	case a == 0 || a == b || r.sets[b].covers(r.sets[a]):
		return b
	case r.sets[a].covers(r.sets[b]):
		return a
	}
	set := slices.Clone(r.sets[a])
	for i, w := range r.sets[b] {
		set[i] |= w
	}
	return r.newClass(set)
}

func (r *reach) holders(commit int32) bitset { return r.sets[r.class[commit]] }

func (r *reach) holds(t *tag, commit int32) bool { return r.holders(commit).has(t.bit) }

// only lists the commits that t holds and none of the excluded tags does.
func (r *reach) only(t *tag, excluded bitset) []int32 {
	var list []int32
	for class, set := range r.sets {
		if set.has(t.bit) && !set.meets(excluded) {
			list = append(list, r.members[class]...)
		}
	}
	return list
}
