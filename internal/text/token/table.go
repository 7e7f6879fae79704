package token

import "math/bits"

// Table numbers terms from zero, in order of appearance. Terms are hashes
// already, so it is several times faster than a map. The zero value is ready.
type Table struct {
	slots []slot
	used  []uint32 // each number's slot
}

type slot struct {
	term Term
	next uint32 // the term's number plus one; zero if the slot is free
}

// Number returns a term's number. A new term gets the count of those before it.
func (t *Table) Number(term Term) int {
	if 2*len(t.used) >= len(t.slots) {
		t.Reserve(max(2*len(t.used), 128))
	}
	mask := uint32(len(t.slots) - 1)
	for i := spread(term) & mask; ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.next == 0 {
			t.used = append(t.used, i)
			*s = slot{term, uint32(len(t.used))}
		}
		if s.term == term {
			return int(s.next - 1)
		}
	}
}

// Find returns a term's number, if it has one. Unlike Number, it may be called concurrently.
func (t *Table) Find(term Term) (int, bool) {
	if len(t.slots) == 0 {
		return 0, false
	}
	mask := uint32(len(t.slots) - 1)
	for i := spread(term) & mask; ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.next == 0 || s.term == term {
			return int(s.next) - 1, s.next != 0
		}
	}
}

func spread(term Term) uint32 { return uint32(term * 0x9E3779B97F4A7C15 >> 32) }

// Reset forgets every term, and keeps the memory.
func (t *Table) Reset() {
	for _, i := range t.used {
		t.slots[i] = slot{}
	}
	t.used = t.used[:0]
}

// Reserve makes room for that many terms in all.
func (t *Table) Reserve(terms int) {
	size := 2 << bits.Len(uint(max(terms, 1)-1))
	if size <= len(t.slots) {
		return
	}
	old := *t
	t.slots = make([]slot, size)
	t.used = make([]uint32, 0, size/2)
	for _, i := range old.used {
		t.Number(old.slots[i].term)
	}
}
