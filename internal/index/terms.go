package index

import (
	"hash/maphash"
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// termCounter counts the terms of one document at a time.
type termCounter struct {
	splitter *token.Splitter
	// text is the document so far. It is split whole, since its pieces are often a single line.
	text    []byte
	terms   []token.Term
	numbers token.Table
	counts  []lexical.Count
	// Backports give the same text from other blobs.
	counted recent[uint64, []lexical.Count]
	seed    maphash.Seed
}

func newTermCounter() *termCounter {
	return &termCounter{splitter: token.NewSplitter(), seed: maphash.MakeSeed()}
}

func (t *termCounter) add(text []byte)       { t.text = append(append(t.text, text...), '\n') }
func (t *termCounter) addString(text string) { t.text = append(append(t.text, text...), '\n') }

// take returns the document's counts, which must not be changed, and starts the next.
func (t *termCounter) take() []lexical.Count {
	text := t.text
	t.text = t.text[:0]
	key := maphash.Bytes(t.seed, text)
	counts, ok := t.counted.get(key)
	if !ok {
		counts = t.count(text)
		t.counted.put(key, counts)
	}
	return counts
}

func (t *termCounter) count(text []byte) []lexical.Count {
	t.terms = token.AppendTerms(t.terms[:0], t.splitter, text)
	// With a place ready for every term, the loop need not ask which are new.
	counts := append(t.counts[:0], make([]lexical.Count, len(t.terms))...)
	distinct := 0
	for _, term := range t.terms {
		i := t.numbers.Number(term)
		counts[i].Term = term
		counts[i].N++
		distinct = max(distinct, i+1)
	}
	t.counts = counts
	t.numbers.Reset()
	return slices.Clone(counts[:distinct])
}
