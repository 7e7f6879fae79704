package token

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// Splitter gives the terms that [Scan] and [Hash] would, several times faster
// on a large amount of code: it remembers those of the identifiers that it saw
// last. It is not safe for concurrent use.
type Splitter struct {
	scanner Scanner
	seed    maphash.Seed
	recent  *[recentRuns]run
	text    []byte
	edges   []int32
}

const (
	// recentRuns and runTerms keep the memory within a core's second cache, at one cache line for each run.
	recentRuns = 1 << 12
	runTerms   = 7
	// The low bits of a run's key count its terms.
	countBits = 3
	countMask = 1<<countBits - 1
	// block is how many bytes have their edges found at a time.
	block = 64
)

// run is the terms of a stretch of letters, digits and underscores.
type run struct {
	key   uint64
	terms [runTerms]Term
}

// NewSplitter returns a Splitter that remembers nothing yet.
func NewSplitter() *Splitter {
	return &Splitter{seed: maphash.MakeSeed(), recent: new([recentRuns]run)}
}

// AppendTerms appends the term of every word of text, in order and with repeats.
func AppendTerms[T Text](terms []Term, s *Splitter, text T) []Term {
	s.text = append(s.text[:0], text...)
	s.text = append(s.text, make([]byte, block)...)
	s.findEdges()
	for edges := s.edges; len(edges) >= 2; edges = edges[2:] {
		if word := s.text[edges[0]:edges[1]]; len(word) > 1 {
			terms = s.appendRun(terms, word)
		}
	}
	return terms
}

// findEdges lists where each run starts and ends. A loop over the bytes would
// spend its time on branches that cannot be predicted.
func (s *Splitter) findEdges() {
	edges := s.edges[:0]
	var carry uint64
	for at := 0; at+block <= len(s.text); at += block {
		bytes := (*[block]byte)(s.text[at:])
		var inside uint64
		for i := 0; i < block; i += 8 {
			inside |= wordBytes(binary.LittleEndian.Uint64(bytes[i:])) << i
		}
		for changes := inside ^ (inside<<1 | carry); changes != 0; changes &= changes - 1 {
			edges = append(edges, int32(at+bits.TrailingZeros64(changes)))
		}
		carry = inside >> (block - 1)
	}
	s.edges = edges
}

// wordBytes returns a bit for each of eight bytes, which is set unless the byte's class is other.
func wordBytes(eight uint64) uint64 {
	const (
		each    = 0x0101010101010101
		topBits = 0x80 * each
		gather  = 0x0002040810204081 // moves each byte's top bit into the highest byte
	)
	// Adding 0x80-c to an ASCII byte sets its top bit if it is c or above.
	ascii := eight &^ topBits
	folded := ascii | 0x20*each
	letters := (folded + (0x80-'a')*each) &^ (folded + (0x7F-'z')*each)
	digits := (ascii + (0x80-'0')*each) &^ (ascii + (0x7F-'9')*each)
	underscores := ^((ascii ^ '_'*each) + 0x7F*each)
	return (letters | digits | underscores | eight) & topBits * gather >> 56
}

func (s *Splitter) appendRun(terms []Term, word []byte) []Term {
	hash := maphash.Bytes(s.seed, word)
	known := &s.recent[hash%recentRuns]
	start := len(terms)
	if known.key&^countMask == hash&^countMask {
		// Copying every slot is quicker than branching on how many are filled.
		terms = slices.Grow(terms, runTerms)
		*(*[runTerms]Term)(terms[start : start+runTerms]) = known.terms
		return terms[:start+int(known.key&countMask)]
	}
	Scan(&s.scanner, word, func(part []byte, _ bool) { terms = append(terms, Hash(part)) })
	if count := len(terms) - start; count <= runTerms {
		known.key = hash&^countMask | uint64(count)
		copy(known.terms[:], terms[start:])
	}
	return terms
}
