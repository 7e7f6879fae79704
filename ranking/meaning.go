package ranking

import (
	"cmp"
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// addMeaning compares parts of the commit by the built-in model, whichever
// embedder made the stored vectors.
func (r *reading) addMeaning(t *table, p *passage, members []int32) {
	cosine := func(text string) float64 {
		if text == "" {
			return math.NaN()
		}
		return float64(embedding.Dot(r.vector, r.models.static.Text(text)))
	}
	message := -1.0
	for _, c := range members[:min(len(members), maxReadMessages)] {
		if v := cosine(r.log.Commits[c].Message); v > message {
			message = v
		}
	}
	t.add("meaning.message", message)
	t.add("meaning.headline", cosine(headline(r.log.Commits[members[0]].Message)))
	t.add("meaning.added", cosine(p.added.String()))
	t.add("meaning.code", cosine(p.code.String()))
	t.add("meaning.prose", cosine(p.prose.String()))
	t.add("meaning.paths", cosine(p.paths.String()))
	t.add("meaning.words_said", r.keywords.cover(p, inMessage|inProse))
	t.add("meaning.words_changed", r.keywords.cover(p, inAdded|inPath|inDeclaration))
}

// maxKeywords is how many of the advisory's terms are matched one by one.
const maxKeywords = 16

// keywords matches the advisory's most telling terms each with the nearest word
// of a commit, which keeps the detail that one vector for a whole text loses.
type keywords struct {
	static *embedding.Static
	list   []keyword
	// cosines remembers each word's cosine with every keyword.
	cosines map[token.Term]*[maxKeywords]float32
}

type keyword struct {
	vector []float32
	length float32
	weight float64
}

func newKeywords(static *embedding.Static, terms []token.Term, rarity map[token.Term]float64) *keywords {
	k := &keywords{static: static, cosines: map[token.Term]*[maxKeywords]float32{}}
	for _, term := range terms {
		if vector, _ := static.Term(term); vector != nil {
			length := lengthOf(vector)
			k.list = append(k.list, keyword{vector: vector, length: length, weight: float64(length) * rarity[term]})
		}
	}
	slices.SortStableFunc(k.list, func(a, b keyword) int { return cmp.Compare(b.weight, a.weight) })
	k.list = k.list[:min(len(k.list), maxKeywords)]
	return k
}

// tellingWeights multiplies each term's rarity by the length of its vector, which training
// has grown for the words that lead to a fix. An unknown word counts like the longest.
func tellingWeights(static *embedding.Static, terms []token.Term, rarity map[token.Term]float64) []float64 {
	weights := make([]float64, len(terms))
	longest := 0.0
	for i, term := range terms {
		vector, _ := static.Term(term)
		weights[i] = float64(lengthOf(vector))
		longest = max(longest, weights[i])
	}
	for i, term := range terms {
		weights[i] = cmp.Or(weights[i], longest) * rarity[term]
	}
	return weights
}

func lengthOf(v []float32) float32 { return float32(math.Sqrt(float64(embedding.Dot(v, v)))) }

// of returns a word's cosines, which are zero if the model does not know it.
func (k *keywords) of(term token.Term) *[maxKeywords]float32 {
	if cosines, ok := k.cosines[term]; ok {
		return cosines
	}
	cosines := new([maxKeywords]float32)
	k.cosines[term] = cosines
	vector, _ := k.static.Term(term)
	if length := lengthOf(vector); length > 0 {
		for i, word := range k.list {
			cosines[i] = embedding.Dot(word.vector, vector) / (word.length * length)
		}
	}
	return cosines
}

// cover is the weighted mean of how near each keyword comes to a word in the given places.
func (k *keywords) cover(p *passage, at place) float64 {
	var nearest [maxKeywords]float32
	for _, term := range p.order {
		if p.places[term]&at == 0 {
			continue
		}
		for i, cosine := range k.of(term) {
			if cosine > nearest[i] {
				nearest[i] = cosine
			}
		}
	}
	var held, all float64
	for i, word := range k.list {
		// Squared, since any long text has some word at a small cosine.
		held += word.weight * float64(nearest[i]*nearest[i])
		all += word.weight
	}
	return held / all // NaN without keywords
}
