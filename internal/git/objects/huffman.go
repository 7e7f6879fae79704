package objects

import "math/bits"

const (
	maxCodeBits = 15
	tableBits   = 10
	maxSymbols  = 288
)

// huffman decodes one of deflate's canonical codes. A decoded entry is the
// symbol times 16 plus the length of its code, or zero if there is none.
type huffman struct {
	// table is indexed by the next bits of input, and lacks the longer codes.
	table [1 << tableBits]uint16
	mask  uint64
	// counts, by length, and symbols, in order of their codes, serve decodeLong.
	counts  [maxCodeBits + 1]uint16
	symbols [maxSymbols]uint16
}

// build takes each symbol's code length, and reports whether the codes fit. The
// table is no larger than they need, since most objects are a few hundred bytes.
func (h *huffman) build(lengths []byte) bool {
	clear(h.counts[:])
	for _, n := range lengths {
		if n != 0 {
			h.counts[n&maxCodeBits]++
		}
	}
	var next [maxCodeBits + 1]uint16
	longest, free, total := 0, 1, uint16(0)
	for n := 1; n <= maxCodeBits; n++ {
		if free = 2*free - int(h.counts[n]); free < 0 {
			return false
		}
		if next[n], total = total, total+h.counts[n]; h.counts[n] > 0 {
			longest = n
		}
	}
	for symbol, n := range lengths {
		if n != 0 {
			h.symbols[next[n&maxCodeBits]] = uint16(symbol)
			next[n&maxCodeBits]++
		}
	}
	h.table[0] = 0
	size, code, symbols := 1, uint16(0), h.symbols[:]
	for n := 1; n <= min(longest, tableBits); n++ {
		size += copy(h.table[size:], h.table[:size]) // a shorter code matches whatever bit follows
		for _, symbol := range symbols[:h.counts[n]] {
			h.table[bits.Reverse16(code)&(1<<tableBits-1)] = symbol<<4 | uint16(n)
			code += 1 << (16 - n)
		}
		symbols = symbols[h.counts[n]:]
	}
	h.mask = uint64(size - 1)
	return true
}

func (h *huffman) decode(input uint64) uint16 {
	if e := h.table[input&h.mask&(1<<tableBits-1)]; e != 0 {
		return e
	}
	return h.decodeLong(input)
}

// decodeLong goes bit by bit. Long codes are those of rare symbols.
func (h *huffman) decodeLong(input uint64) uint16 {
	code, skipped := 0, 0
	for n := 1; n <= maxCodeBits; n++ {
		code, input = 2*code+int(input&1), input>>1
		count := int(h.counts[n])
		if code < count {
			return h.symbols[skipped+code]<<4 | uint16(n)
		}
		code, skipped = code-count, skipped+count
	}
	return 0
}
