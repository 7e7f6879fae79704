package index

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// termCounter counts the terms of one document at a time. The zero value is ready.
type termCounter struct {
	scanner token.Scanner
	numbers token.Table
	counts  []lexical.Count
}

func (t *termCounter) add(text []byte)       { token.Scan(&t.scanner, text, t.addWord) }
func (t *termCounter) addString(text string) { token.Scan(&t.scanner, text, t.addWord) }

func (t *termCounter) addWord(word []byte, _ bool) {
	term := token.Hash(word)
	i := t.numbers.Number(term)
	if i == len(t.counts) {
		t.counts = append(t.counts, lexical.Count{Term: term})
	}
	t.counts[i].N++
}

// take returns the document's counts, and starts the next.
func (t *termCounter) take() []lexical.Count {
	counts := slices.Clone(t.counts)
	t.counts = t.counts[:0]
	t.numbers.Reset()
	return counts
}
