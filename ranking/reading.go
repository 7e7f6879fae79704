package ranking

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// place is where in a commit a word stands.
type place uint8

const (
	inHeadline place = 1 << iota
	inMessage
	inAdded   // lines of code
	inRemoved // lines of code
	inContext // unchanged lines of code, and enclosing declarations
	inPath
	inTest  // changed lines and paths
	inProse // added lines of changelogs and documents

	anywhere = ^place(0)
)

// Bounds on the cost of reading a large commit, which is seldom a fix, or a large group.
const (
	maxReadFiles    = 16
	maxReadMessages = 4
	maxReadMessage  = 2000 // bytes
)

// reading compares the advisory with the text of the shortlisted commits.
type reading struct {
	*search
	// weight is each query term's inverse frequency among the history's diffs.
	weight map[token.Term]float64
	vector []float32
	// found holds, for each row so far, which of the query's terms it has.
	found   []map[token.Term]bool
	scanner token.Scanner
}

func (s *search) newReading(ctx context.Context) (*reading, error) {
	terms := slices.Concat(s.query.Terms, without(s.query.EntityTerms, s.query.Terms))
	r := &reading{search: s, weight: map[token.Term]float64{}, vector: s.models.static.Text(s.query.Text)}
	if len(terms) == 0 {
		return r, nil
	}
	counts, err := s.src.Frequencies(ctx, lexical.Diff, terms)
	if err != nil {
		return nil, fmt.Errorf("count terms: %w", err)
	}
	n := float64(len(s.log.Commits))
	for i, t := range terms {
		// On a scale of 0 to 1, whatever the size of the history.
		r.weight[t] = max(0, math.Log((n+1)/float64(counts[i]+1))) / math.Log(n+1)
	}
	return r, nil
}

// passage is what one commit says.
type passage struct {
	places map[token.Term]place
	// order lists the terms as first seen, so that sums do not depend on a map's order.
	order []token.Term
	// pairs holds the advisory's neighbouring words that are neighbours here too.
	pairs map[token.Term]bool
	// text holds the lines of each place that is embedded.
	added, code, prose      strings.Builder
	guards, comments, lines float64
}

func (r *reading) scan(p *passage, text string, at place) {
	var previous token.Term
	token.Scan(&r.scanner, text, func(word []byte, compound bool) {
		t := token.Hash(word)
		if p.places[t] == 0 {
			p.order = append(p.order, t)
		}
		p.places[t] |= at
		if _, asked := r.weight[t]; !asked {
			if !compound && previous != 0 && !r.models.reader.Stop(t) {
				previous = 0
			}
		} else if !compound {
			if pair := query.Pair(previous, t); r.query.Pairs[pair] {
				p.pairs[pair] = true
			}
			previous = t
		}
	})
}

func (r *reading) read(members []int32) (*passage, error) {
	p := &passage{places: make(map[token.Term]place, 256), pairs: map[token.Term]bool{}}
	for _, c := range members[:min(len(members), maxReadMessages)] {
		message := r.log.Commits[c].Message
		r.scan(p, headline(message), inHeadline)
		r.scan(p, message[:min(len(message), maxReadMessage)], inMessage)
	}
	change, err := r.src.Change(members[0])
	if err != nil {
		return nil, fmt.Errorf("read commit %s: %w", r.log.Commits[members[0]].Hash, err)
	}
	files := r.log.Commits[members[0]].Files
	for i, f := range change.Files {
		if kind := files[i].Kind; i < maxReadFiles || kind == commits.Changelog {
			r.readFile(p, f, kind)
		}
	}
	return p, nil
}

func (r *reading) readFile(p *passage, f commits.FileChange, kind commits.Kind) {
	switch kind {
	case commits.Code, commits.Config:
		r.scan(p, f.Path, inPath)
		p.code.WriteString(f.Path + "\n")
		r.readCode(p, f.Diff)
	case commits.Dependency:
		r.readCode(p, f.Diff)
	case commits.Test:
		r.scan(p, f.Path, inTest)
		for line := range addedLines(f.Diff) {
			r.scan(p, line, inTest)
		}
	case commits.Changelog, commits.Doc, commits.Generated:
		for line := range addedLines(f.Diff) {
			r.scan(p, line, inProse)
			p.prose.WriteString(line)
		}
	}
}

func (r *reading) readCode(p *passage, diff string) {
	p.code.WriteString(diff)
	for line := range strings.Lines(diff) {
		switch line[0] {
		case '+':
			r.scan(p, line, inAdded)
			p.added.WriteString(line)
			p.countLine(strings.TrimSpace(line[1:]))
		case '-':
			r.scan(p, line, inRemoved)
		default:
			r.scan(p, line, inContext)
		}
	}
}

// addedLines yields the lines of a diff that start with a plus.
func addedLines(diff string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(diff) {
			if line[0] == '+' && !yield(line) {
				return
			}
		}
	}
}

func (p *passage) countLine(line string) {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	p.lines++
	p.comments += bit(starts("//", "/*", "*", "# "))
	p.guards += bit(starts("if ", "if(", "} else if", "elif ", "unless ", "throw ", "raise ", "assert", "return err", "return Err", "return false"))
}

// add appends the features of a group's text to the table's last row.
func (r *reading) add(t *table, members []int32) error {
	p, err := r.read(members)
	if err != nil {
		return err
	}
	found := map[token.Term]bool{}
	for term := range r.weight {
		if p.places[term] != 0 {
			found[term] = true
		}
	}
	r.found = append(r.found, found)
	r.addMatches(t, p)
	r.addMeaning(t, p, members)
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
	const changed = inAdded | inRemoved
	t.add("match.all", r.cover(p, q.Terms, anywhere))
	t.add("match.tests", r.cover(p, q.Terms, inTest))
	t.add("path.entities", r.cover(p, q.EntityTerms, anywhere))
	t.add("path.entities_code", r.cover(p, q.EntityTerms, changed|inContext|inPath))
	t.add("match.weakness", r.cover(p, q.Weakness, inMessage|inAdded|inTest|inProse))
	t.add("match.remedy_message", r.cover(p, q.Remedy, inMessage))

	var said, asked, rarest, prior, remedies, added float64
	for _, term := range p.order {
		at := p.places[term]
		weight, inQuery := r.weight[term]
		if at&inHeadline != 0 && !r.models.reader.Stop(term) {
			said++
			asked += bit(inQuery)
		}
		rarest = max(rarest, weight)
		if at&inAdded != 0 {
			_, termPrior := r.models.static.Term(term)
			added++
			prior += float64(termPrior.Added)
		}
		if at&(changed|inContext) == inAdded {
			remedies += bit(slices.Contains(q.Remedy, term))
		}
	}
	t.add("match.subject", asked/(said+1))
	t.add("match.rarest", rarest)
	t.add("match.remedy_introduced", remedies/math.Sqrt(added+10))
	t.add("match.pairs", float64(len(p.pairs))/math.Sqrt(float64(len(q.Pairs)+1)))
	t.add("prior.added", prior/math.Sqrt(added+1))
	t.add("shape.guard_lines", p.guards/(p.lines+3))
	t.add("shape.comment_lines", p.comments/p.lines)
}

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
}

// addRarity weighs the advisory's terms by how few of the shortlisted groups
// hold them: what sets a group apart from its rivals, not from the whole history.
func (r *reading) addRarity(t *table) {
	holders := map[token.Term]float64{}
	for _, found := range r.found {
		for term := range found {
			holders[term]++
		}
	}
	t.addColumn("match.rare", func(row int) float64 {
		var held, all float64
		for _, term := range r.query.Terms {
			if holders[term] > 0 {
				weight := r.weight[term] * math.Log(float64(len(r.found)+1)/holders[term])
				held += weight * bit(r.found[row][term])
				all += weight
			}
		}
		return held / all
	})
}
