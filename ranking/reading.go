package ranking

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// reading compares the advisory with the text of the shortlisted commits.
type reading struct {
	*search
	// weight is each query term's inverse frequency among the history's diffs.
	weight map[token.Term]float64
	// telling is that times the term's weight in the built-in model, in the order of the query's terms.
	telling  []float64
	vector   []float32
	keywords *keywords
	// names are the advisory's identifiers and routes; changers counts the groups that change each.
	names    []string
	changers map[string]int
	// passages has one for each row so far.
	passages []*passage
	scanner  token.Scanner
}

func (s *search) newReading(ctx context.Context) (*reading, error) {
	weight, err := s.rarities(ctx, lexical.Diff, slices.Concat(s.query.Terms, without(s.query.EntityTerms, s.query.Terms)))
	if err != nil {
		return nil, err
	}
	return &reading{
		search:   s,
		weight:   weight,
		telling:  tellingWeights(s.models.static, s.query.Terms, weight),
		vector:   s.models.static.Text(s.query.Text),
		keywords: newKeywords(s.models.static, s.query.Terms, weight),
		names:    s.searchable(),
	}, nil
}

// rarities returns each term's inverse frequency in a field, from 0 to 1 whatever the size of the history.
func (s *search) rarities(ctx context.Context, field lexical.Field, terms []token.Term) (map[token.Term]float64, error) {
	rarities := map[token.Term]float64{}
	if len(terms) == 0 {
		return rarities, nil
	}
	counts, err := s.src.Frequencies(ctx, field, terms)
	if err != nil {
		return nil, fmt.Errorf("count terms: %w", err)
	}
	n := float64(len(s.log.Commits))
	for i, t := range terms {
		rarities[t] = max(0, math.Log((n+1)/float64(counts[i]+1))) / math.Log(n+1)
	}
	return rarities, nil
}

// add appends the features of a group's text to the table's last row.
func (r *reading) add(t *table, members []int32) error {
	p, err := r.read(members)
	if err != nil {
		return err
	}
	r.passages = append(r.passages, p)
	r.addMatches(t, p)
	r.addTellingMatches(t, p)
	r.addWordCounts(t, p)
	r.addMeaning(t, p, members)
	r.addFlaw(t, p)
	t.flag("reference.ticket_added", p.ticket != "")
	t.add("shape.guard_lines", p.guards/(p.lines+3))
	t.add("shape.comment_lines", p.comments/p.lines)
	return nil
}

// cover is the weighted share of some terms that stand in the given places.
func (r *reading) cover(p *passage, terms []token.Term, at place) float64 {
	var held, all float64
	for _, t := range terms {
		weight, ok := r.weight[t]
		if !ok {
			weight = 1
		}
		held += weight * bit(p.places[t]&at != 0)
		all += weight
	}
	return held / all // NaN without terms
}

func (r *reading) addMatches(t *table, p *passage) {
	q := r.query
	t.add("match.all", r.cover(p, q.Terms, anywhere))
	t.add("match.tests", r.cover(p, q.Terms, inTest))
	t.add("match.prose", r.cover(p, q.Terms, inProse))
	t.add("match.headline", r.cover(p, q.Headline, inMessage|inAdded|inPath|inDeclaration|inProse))
	t.add("path.entities", r.cover(p, q.EntityTerms, anywhere))
	t.add("path.entities_code", r.cover(p, q.EntityTerms, inCode|inPath))
	t.add("match.weakness", r.cover(p, q.Weakness, inMessage|inAdded|inTest|inProse))
	t.add("match.remedy_message", r.cover(p, q.Remedy, inMessage))
	t.add("match.pairs", float64(len(p.pairs))/math.Sqrt(float64(len(q.Pairs)+1)))
}

// weightedShare is the share of the query's terms whose places pass a test. Weights are in the terms' order.
func (r *reading) weightedShare(p *passage, weights []float64, holds func(place) bool) float64 {
	var held, all float64
	for i, term := range r.query.Terms {
		held += weights[i] * bit(holds(p.places[term]))
		all += weights[i]
	}
	return held / all // NaN without terms
}

// addTellingMatches weighs the advisory's terms also by how much such words have told of other fixes.
func (r *reading) addTellingMatches(t *table, p *passage) {
	share := func(holds func(place) bool) float64 { return r.weightedShare(p, r.telling, holds) }
	t.add("match.telling", share(func(at place) bool { return at != 0 }))
	t.add("match.telling_said", share(func(at place) bool { return at&inMessage != 0 }))
	t.add("match.telling_added", share(func(at place) bool { return at&inCode == inAdded }))
	t.add("match.telling_removed", share(func(at place) bool { return at&inRemoved != 0 }))
}

// addWordCounts adds the features that go through every word of a passage.
func (r *reading) addWordCounts(t *table, p *passage) {
	var said, asked, rarest, prior, remedies, added, security float64
	for _, term := range p.order {
		at := p.places[term]
		weight, inQuery := r.weight[term]
		rarest = max(rarest, weight)
		if at&inHeadline != 0 && !r.models.reader.Stop(term) {
			said++
			asked += bit(inQuery)
		}
		if at&inAdded != 0 {
			_, termPrior := r.models.static.Term(term)
			added++
			prior += float64(termPrior.Added)
		}
		if at&inCode == inAdded {
			remedies += bit(slices.Contains(r.query.Remedy, term))
		}
		if at&(inAdded|inTest|inProse) != 0 {
			security += bit(r.models.words.is(term, securityWord))
		}
	}
	t.add("match.subject", asked/(said+1))
	t.add("match.rarest", rarest)
	t.add("match.remedy_introduced", remedies/math.Sqrt(added+10))
	t.add("prior.added", prior/math.Sqrt(added+1))
	t.add("shape.security_added", security)
}

// addRarity weighs the advisory's terms by how few of the shortlisted groups
// hold them: what sets a group apart from its rivals, not from the whole history.
func (r *reading) addRarity(t *table) {
	weights := make([]float64, len(r.query.Terms))
	for i, term := range r.query.Terms {
		holders := 0.0
		for _, p := range r.passages {
			holders += bit(p.places[term] != 0)
		}
		if holders > 0 {
			weights[i] = r.weight[term] * math.Log(float64(len(r.passages)+1)/holders)
		}
	}
	share := func(at place) func(row int) float64 {
		holds := func(found place) bool { return found&at != 0 }
		return func(row int) float64 { return r.weightedShare(r.passages[row], weights, holds) }
	}
	t.addColumn("match.rare", share(anywhere))
	t.addColumn("match.rare_said", share(inMessage|inPath|inDeclaration))
}
