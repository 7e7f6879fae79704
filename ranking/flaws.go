package ranking

import (
	"fmt"
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// flawModel tells which kind of flaw a commit mends. It is a softmax regression
// on words, which train/flaws.py stores in the embedder's format: a word's vector
// holds its weight for each kind in added code, then in removed code, then in a message.
type flawModel struct {
	words *embedding.Static
	kinds int
}

// The thirds of a word's vector.
const (
	whenAdded = iota
	whenRemoved
	whenSaid
	flawParts
)

func parseFlawModel(data []byte, kinds int) (*flawModel, error) {
	words, err := embedding.ParseStatic(data)
	if err != nil {
		return nil, err
	}
	if got := len(words.Text("")); got != flawParts*kinds {
		return nil, fmt.Errorf("it knows %d kinds of flaw, and this patchtrace %d: refit it", got/flawParts, kinds)
	}
	return &flawModel{words: words, kinds: kinds}, nil
}

// addLogits adds what the words in one place of a passage say of each kind.
func (m *flawModel) addLogits(logits []float64, p *passage, at place, part int) {
	sums := make([]float64, m.kinds)
	known := 0.0
	for _, term := range p.order {
		if p.places[term]&at == 0 {
			continue
		}
		if weights, _ := m.words.Term(term); weights != nil {
			known++
			for k, weight := range weights[part*m.kinds:][:m.kinds] {
				sums[k] += float64(weight)
			}
		}
	}
	for k, sum := range sums {
		logits[k] += sum / math.Sqrt(known+1)
	}
}

// byCode returns each kind's chance, judged by the added and removed code.
func (m *flawModel) byCode(p *passage) []float64 {
	logits := make([]float64, m.kinds)
	m.addLogits(logits, p, inAdded, whenAdded)
	m.addLogits(logits, p, inRemoved, whenRemoved)
	return softmax(logits)
}

// byMessage returns each kind's chance, judged by the message.
func (m *flawModel) byMessage(p *passage) []float64 {
	logits := make([]float64, m.kinds)
	m.addLogits(logits, p, inMessage, whenSaid)
	return softmax(logits)
}

// likeliest returns the highest chance among the kinds that an advisory names,
// and among the others. Both are NaN if it names none.
func likeliest(chances []float64, named []query.Kind) (own, other float64) {
	if len(named) == 0 {
		return math.NaN(), math.NaN()
	}
	for k, chance := range chances {
		if slices.Contains(named, query.Kind(k)) {
			own = max(own, chance)
		} else {
			other = max(other, chance)
		}
	}
	return own, other
}

func (r *reading) addFlaw(t *table, p *passage) {
	own, other := likeliest(r.models.flaws.byCode(p), r.query.Kinds)
	t.add("flaw.code", own)
	t.add("flaw.code_other", other)
	own, other = likeliest(r.models.flaws.byMessage(p), r.query.Kinds)
	t.add("flaw.message", own)
	t.add("flaw.message_other", other)
}
