package flaw

import (
	"maps"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
)

// editedWord is a word that an edit adds, or removes.
type editedWord struct {
	word  source.Token
	added bool
}

// addVocabulary notes the words that only one side of an edit has. A word weighs
// less the more the rest of the file uses it.
func (p *Probe) addVocabulary(d *draft, e edit) {
	removed := wordsOf(d.before.Tokens[e.removed.Start:e.removed.End])
	added := wordsOf(d.after.Tokens[e.added.Start:e.added.End])
	for word := range added {
		if !removed[word] {
			p.vocabulary[editedWord{word, true}] = rarity(d.before, word)
		}
	}
	for word := range removed {
		if !added[word] {
			p.vocabulary[editedWord{word, false}] = rarity(d.after, word)
		}
	}
}

func wordsOf(tokens []source.Token) map[source.Token]bool {
	words := map[source.Token]bool{}
	for _, t := range tokens {
		if t.IsWord() {
			words[t] = true
		}
	}
	return words
}

func rarity(s *side, word source.Token) float64 {
	return 1 / float64(1+s.count(runOf([]source.Token{word}), 1))
}

// EchoedBy returns the share of the words that the change adds, or removes if
// it adds none, that another change does too. It finds a fix that was written
// again for other code.
func (c *Change) EchoedBy(other *Change) float64 {
	own, theirs := c.vocabulary(), other.vocabulary()
	adds := slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(w editedWord) bool { return w.added })
	// Whole numbers sum up alike in any order.
	const scale = 1 << 20
	var shared, total int64
	for word, weight := range own {
		if word.added != adds {
			continue
		}
		total += int64(weight * scale)
		if theirs[word] > 0 {
			shared += int64(weight * scale)
		}
	}
	return float64(shared) / float64(max(total, 1))
}

func (c *Change) vocabulary() map[editedWord]float64 {
	all := map[editedWord]float64{}
	for _, p := range c.Probes {
		maps.Copy(all, p.vocabulary)
	}
	return all
}

// SharesFunction tells whether two changes edit a function of the same name in files of the same name.
func (c *Change) SharesFunction(other *Change) bool {
	theirs := other.Functions()
	return slices.ContainsFunc(c.Functions(), func(f Function) bool {
		return slices.ContainsFunc(theirs, func(g Function) bool { return f.Name == g.Name && Stem(f.Path) == Stem(g.Path) })
	})
}
