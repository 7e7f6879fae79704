package flaw

import (
	"iter"

	"github.com/patchtrace/patchtrace/internal/code/source"
)

// run is the hash of some tokens in a row.
type run uint64

const (
	// shortRun is the usual length of a mark: long enough to be rare in a file,
	// and short enough to outlive an edit nearby.
	shortRun = 4
	// longestRun is the length at which a site is given up as having a twin.
	longestRun = 128

	runBase = 0x9e3779b97f4a7c15
)

func runOf(tokens []source.Token) run {
	var hash run
	for _, t := range tokens {
		hash = (hash + run(t)) * runBase
	}
	return hash
}

// runs yields the start and the hash of every run of a length.
func runs(tokens []source.Token, length int) iter.Seq2[int, run] {
	return func(yield func(int, run) bool) {
		if len(tokens) < length {
			return
		}
		oldest := run(1) // the factor of a run's first token
		for range length {
			oldest *= runBase
		}
		hash := runOf(tokens[:length])
		for start := 0; yield(start, hash) && start+length < len(tokens); start++ {
			hash = (hash - run(tokens[start])*oldest + run(tokens[start+length])) * runBase
		}
	}
}

// sieve rules most runs out faster than a map would.
type sieve struct {
	bits  []uint64
	shift int
}

func newSieve(members int) sieve {
	const bitsPerMember = 32
	width := 6
	for 1<<width < members*bitsPerMember {
		width++
	}
	return sieve{bits: make([]uint64, 1<<width/64), shift: 64 - width}
}

func (s sieve) add(r run) {
	bit := r >> s.shift
	s.bits[bit/64] |= 1 << (bit % 64)
}

func (s sieve) mayHave(r run) bool {
	bit := r >> s.shift
	return s.bits[bit/64]&(1<<(bit%64)) != 0
}
