package objects

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// maxCost is the edit distance after which the search for a shortest script
// settles for the path that got furthest, and starts again from there.
const maxCost = 256

// differ compares texts line by line, and reuses its memory from one pair to the next.
type differ struct {
	old, new side
	seen     []uint8
	trace    []int32
	edits    []Edit
}

// side is the lines of one text that lie between the shared start and the shared end.
type side struct {
	starts  []int32 // byte offsets, and then the end
	hashes  []uint64
	lines   []int32 // the line of each hash, once those that cannot match are dropped
	matched []bool
}

// diff returns the edits that turn a into b, valid until the next call.
func (d *differ) diff(a, b []byte) []Edit {
	d.edits = d.edits[:0]
	start := bytes.LastIndexByte(a[:commonPrefix(a, b)], '\n') + 1
	tail := commonSuffix(a[start:], b[start:])
	if !atLineStart(a, len(a)-tail) || !atLineStart(b, len(b)-tail) {
		tail -= lineEnd(a, len(a)-tail) - (len(a) - tail)
	}
	endA, endB := len(a)-tail, len(b)-tail
	if start == endA || start == endB {
		if endA != endB {
			d.edits = append(d.edits, Edit{start, endA, start, endB})
		}
		return d.edits
	}
	d.old.split(a, start, endA)
	d.new.splitLike(b, start, endB, &d.old, a)
	d.dropUnshared()
	for x, y := 0, 0; x < len(d.old.hashes) && y < len(d.new.hashes); {
		x, y = d.match(x, y)
	}
	for i, j := 0, 0; i < len(d.old.matched) || j < len(d.new.matched); i, j = i+1, j+1 {
		fromI, fromJ := i, j
		i, j = d.old.nextMatch(i), d.new.nextMatch(j)
		if i > fromI || j > fromJ {
			d.edits = append(d.edits, Edit{int(d.old.starts[fromI]), int(d.old.starts[i]), int(d.new.starts[fromJ]), int(d.new.starts[j])})
		}
	}
	return d.edits
}

func (s *side) split(text []byte, start, end int) {
	s.starts, s.hashes = s.starts[:0], s.hashes[:0]
	for start < end {
		next := lineEnd(text, start)
		s.starts, s.hashes = append(s.starts, int32(start)), append(s.hashes, xxhash.Sum64(text[start:next]))
		start = next
	}
	s.starts = append(s.starts, int32(end))
	s.matched = zeroed(s.matched, len(s.hashes))
}

// splitLike gives what split does. After a line that it finds nearby in the other
// side, it copies the hashes of all the lines that follow in both.
func (s *side) splitLike(text []byte, start, end int, other *side, otherText []byte) {
	const near = 64
	s.starts, s.hashes = s.starts[:0], s.hashes[:0]
	otherText = otherText[:other.starts[len(other.hashes)]]
	for at := 0; start < end; {
		next := lineEnd(text, start)
		hash := xxhash.Sum64(text[start:next])
		s.starts, s.hashes = append(s.starts, int32(start)), append(s.hashes, hash)
		start = next
		i := slices.Index(other.hashes[at:min(at+near, len(other.hashes))], hash)
		if i < 0 {
			continue
		}
		first := at + i + 1
		from := other.starts[first]
		shared := from + int32(commonPrefix(text[start:end], otherText[from:]))
		last := first
		for ; last+1 < len(other.hashes) && other.starts[last+1] <= shared; last++ { // the final line may lack its break
			s.starts = append(s.starts, other.starts[last]-from+int32(start))
		}
		if last > first+1 { // a shorter match is often a stray brace
			at = last
		}
		s.hashes = append(s.hashes, other.hashes[first:last]...)
		start += int(other.starts[last] - from)
	}
	s.starts = append(s.starts, int32(end))
	s.matched = zeroed(s.matched, len(s.hashes))
}

func (s *side) nextMatch(i int) int {
	for i < len(s.matched) && !s.matched[i] {
		i++
	}
	return i
}

// dropUnshared removes most lines that only one side has. They cannot match, and
// they are most of the edit distance, whose square is the cost of the search.
func (d *differ) dropUnshared() {
	d.seen = zeroed(d.seen, 8<<bits.Len(uint(len(d.old.hashes)+len(d.new.hashes))))
	mask := uint64(len(d.seen) - 1)
	sides := [...]*side{&d.old, &d.new}
	for bit, s := range sides {
		for _, h := range s.hashes {
			d.seen[h&mask] |= 1 << bit
		}
	}
	for _, s := range sides {
		kept := s.hashes[:0]
		s.lines = s.lines[:0]
		for line, h := range s.hashes {
			if d.seen[h&mask] == 3 {
				kept, s.lines = append(kept, h), append(s.lines, int32(line))
			}
		}
		s.hashes = kept
	}
}

// match runs Myers' greedy search from a pair of positions, marks the lines that
// it matches, and returns where it stopped. Row c of trace holds the furthest x
// that cost c reaches on each diagonal x-y = -c, -c+2, ..., c; or -1.
func (d *differ) match(x0, y0 int) (int, int) {
	a, b := d.old.hashes[x0:], d.new.hashes[y0:]
	// step returns where slot i of row c starts, and the slot of row c-1 that leads there.
	step := func(c, i int) (x, from int) {
		if c == 0 {
			return 0, 0
		}
		previous := d.trace[c*(c-1)/2:]
		x = -1
		if i < c && previous[i] >= 0 && int(previous[i])-(2*i-c) <= len(b) {
			x, from = int(previous[i]), i
		}
		if i > 0 && previous[i-1] >= 0 && int(previous[i-1]) < len(a) && int(previous[i-1]) >= x {
			x, from = int(previous[i-1])+1, i-1
		}
		return x, from
	}
	d.trace = d.trace[:0]
	var best struct{ c, i, x, y int }
	for c := 0; c <= maxCost && best.x+best.y < len(a)+len(b); c++ {
		for i := 0; i <= c; i++ {
			x, _ := step(c, i)
			if x >= 0 {
				y := x - (2*i - c)
				for x < len(a) && y < len(b) && a[x] == b[y] {
					x, y = x+1, y+1
				}
				if x+y > best.x+best.y {
					best.c, best.i, best.x, best.y = c, i, x, y
				}
			}
			d.trace = append(d.trace, int32(x))
		}
	}
	for c, i := best.c, best.i; c >= 0; c-- {
		x, from := step(c, i)
		for ; x < int(d.trace[c*(c+1)/2+i]); x++ {
			d.old.matched[d.old.lines[x0+x]] = true
			d.new.matched[d.new.lines[y0+x-(2*i-c)]] = true
		}
		i = from
	}
	return x0 + best.x, y0 + best.y
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func atLineStart(text []byte, i int) bool { return i == 0 || text[i-1] == '\n' }

// lineEnd returns the offset after the line that holds offset i.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

// lineBefore returns the start of the line that ends at offset i, which is not 0.
// It reads eight bytes at a time, since bytes.LastIndexByte is not vectorised.
func lineBefore(text []byte, i int) int {
	const ones = 0x0101010101010101
	for i--; i >= 8; i -= 8 {
		w := binary.BigEndian.Uint64(text[i-8:]) ^ '\n'*ones
		if zeros := (w - ones) &^ w & (0x80 * ones); zeros != 0 {
			return i - bits.TrailingZeros64(zeros)/8
		}
	}
	return bytes.LastIndexByte(text[:i], '\n') + 1
}

// block is how much commonPrefix and commonSuffix give to the vectorised bytes.Equal.
const block = 512

func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for i+block <= n && bytes.Equal(a[i:i+block], b[i:i+block]) {
		i += block
	}
	for i+8 <= n && binary.LittleEndian.Uint64(a[i:]) == binary.LittleEndian.Uint64(b[i:]) {
		i += 8
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

func commonSuffix(a, b []byte) int {
	n := min(len(a), len(b))
	a, b = a[len(a)-n:], b[len(b)-n:]
	i := n
	for i >= block && bytes.Equal(a[i-block:i], b[i-block:i]) {
		i -= block
	}
	for i >= 8 && binary.LittleEndian.Uint64(a[i-8:]) == binary.LittleEndian.Uint64(b[i-8:]) {
		i -= 8
	}
	for i > 0 && a[i-1] == b[i-1] {
		i--
	}
	return n - i
}
