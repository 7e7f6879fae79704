package flaw

import (
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

const (
	maxSites = 64 // of one file
	maxMarks = 96 // of one list
	// contextTokens is how far a site's context reaches on either side.
	contextTokens = 32
)

// Shape is what a fix does at a site.
type Shape uint8

// The shapes.
const (
	Replaces Shape = iota
	Inserts        // only adds lines, to code that was there
	Deletes        // only removes lines, or the file
	Declares       // adds a function, a type or a file
)

// Site is one place that a fix changes.
type Site struct {
	Shape Shape
	// Function is the name of the function or type around the site, or "".
	Function string
	// ListEntry is true if the fix only adds entries to a list here.
	ListEntry bool
	// Weight is the site's say in a verdict.
	Weight float64

	// flawed and fixed are the marks that only one side has. lines are those of the
	// removed lines, changed or not, and context those around them.
	flawed, fixed, lines, context []mark
	// words are the names that the site uses, before or after, and that the flawed file has.
	words []mark
}

// mark is a run of tokens that a probe looks for.
type mark struct {
	// slot is the run's number in the probe.
	slot   int32
	length int32
	weight float32
}

// Probe looks for the sites of one file of a fix. It is immutable.
type Probe struct {
	// Path is the file after the fix, and OldPath before it.
	Path, OldPath string
	Sites         []Site
	// Created and Removed tell that the fix adds or deletes the whole file.
	Created, Removed bool

	// outline is marks from all over the file, by which it is known under another name.
	outline []mark
	slots   map[run]int32
	lengths []int
	sieve   sieve
	// vocabulary weighs the words that the edits add or remove.
	vocabulary map[editedWord]float64
	// fixedText is the file after the fix.
	fixedText *source.Text
}

// newProbe chooses the marks of a file's wanted edits. All has every file of the commit.
func newProbe(d *draft, all []*draft, wanted func(edit) bool) *Probe {
	p := &Probe{
		Path:       d.Path,
		OldPath:    d.Path,
		Created:    len(d.before.Tokens) == 0,
		Removed:    len(d.after.Tokens) == 0,
		slots:      map[run]int32{},
		vocabulary: map[editedWord]float64{},
		fixedText:  d.after.Text,
	}
	if d.OldPath != "" {
		p.OldPath = d.OldPath
	}
	// Code that the commit moves to another file is neither the flaw nor the fix.
	befores := []*side{d.before}
	afters := []*side{d.after}
	for _, other := range all {
		if p.Created && other != d {
			befores = append(befores, other.before)
		}
		if p.Removed && other != d {
			afters = append(afters, other.after)
		}
	}
	for _, e := range d.edits {
		if wanted(e) && len(p.Sites) < maxSites {
			p.addSite(d, e, befores, afters)
		}
	}
	if len(p.Sites) > 0 {
		p.finish(d)
	}
	return p
}

func (p *Probe) addSite(d *draft, e edit, befores, afters []*side) {
	s := Site{
		Shape:  shapeOf(d, e),
		flawed: p.ownMarks(d.before, e.removed, afters),
		fixed:  p.ownMarks(d.after, e.added, befores),
	}
	if len(s.flawed) == 0 && len(s.fixed) == 0 {
		return
	}
	above := source.Span{Start: e.removed.Start - contextTokens, End: e.removed.Start}
	below := source.Span{Start: e.removed.End, End: e.removed.End + contextTokens}
	s.lines = p.rareMarks(d.before, e.removed)
	s.context = slices.Concat(p.rareMarks(d.before, above), p.rareMarks(d.before, below))
	s.words = p.wordMarks(d, e)
	p.addVocabulary(d, e)
	if e.removed.Len() > 0 {
		s.Function = d.before.function(e.removed.Start)
	} else {
		s.Function = d.after.function(e.added.Start)
	}
	s.ListEntry = s.Shape == Inserts && d.extendsList(e)
	s.Weight = weightOf(s.Shape, e)
	p.Sites = append(p.Sites, s)
}

func shapeOf(d *draft, e edit) Shape {
	const annotations = 3 // lines that may come before a declaration
	switch {
	case e.added.Len() == 0:
		return Deletes
	case e.removed.Len() > 0:
		return Replaces
	}
	lines := d.after.rawLines(e.added)
	opening := lines[:min(len(lines)-1, annotations)]
	if len(d.before.Tokens) == 0 || slices.ContainsFunc(opening, objects.Declares) {
		return Declares
	}
	return Inserts
}

// weightOf grows slowly with size: one changed operator may be the whole fix.
func weightOf(shape Shape, e edit) float64 {
	const declarationShare = 0.25 // where a new function is put says little of the flaw
	weight := math.Log2(float64(2 + e.removed.Len() + e.added.Len()))
	if shape == Declares {
		return weight * declarationShare
	}
	return weight
}

// ownMarks returns the shortest runs that touch a span and that the other sides
// lack. For an empty span they are the runs across the seam.
func (p *Probe) ownMarks(own *side, span source.Span, others []*side) []mark {
	const enough = 2
	var marks []mark
	for length := shortRun; length <= longestRun && len(marks) < enough; length *= 2 {
		touching := source.Span{Start: span.Start - length + 1, End: span.End + length - 1}
		found := p.marks(own, touching, length, func(r run) bool {
			return !slices.ContainsFunc(others, func(other *side) bool { return other.count(r, length) > 0 })
		})
		marks = append(marks, found...)
	}
	return marks
}

// rareMarks returns the runs within a span, less the idioms that the file repeats.
func (p *Probe) rareMarks(own *side, span source.Span) []mark {
	const repeats = 3
	return p.marks(own, span, shortRun, func(r run) bool { return own.count(r, shortRun) <= repeats })
}

// wordMarks returns the words of an edit that the flawed file has. The rarer weigh more.
func (p *Probe) wordMarks(d *draft, e edit) []mark {
	tokens := slices.Concat(d.before.Tokens[e.removed.Start:e.removed.End], d.after.Tokens[e.added.Start:e.added.End])
	var marks []mark
	seen := map[source.Token]bool{}
	for i, t := range tokens {
		word := tokens[i : i+1]
		count := d.before.count(runOf(word), 1)
		if t.IsWord() && count > 0 && !seen[t] && len(marks) < maxMarks {
			seen[t] = true
			marks = append(marks, mark{slot: p.slotOf(word), length: 1, weight: 1 / float32(count)})
		}
	}
	return marks
}

// marks returns an even sample of the wanted runs within a span. A mark weighs
// as much as its share of words, as punctuation is alike everywhere.
func (p *Probe) marks(own *side, span source.Span, length int, wanted func(run) bool) []mark {
	tokens := own.Tokens[max(span.Start, 0):min(span.End, len(own.Tokens))]
	var starts []int
	for start, r := range runs(tokens, length) {
		if wanted(r) {
			starts = append(starts, start)
		}
	}
	count := min(len(starts), maxMarks)
	marks := make([]mark, count)
	for i := range marks {
		chosen := tokens[starts[i*len(starts)/count]:][:length]
		marks[i] = mark{slot: p.slotOf(chosen), length: int32(length), weight: wordShare(chosen)}
	}
	return marks
}

func wordShare(tokens []source.Token) float32 {
	words := float32(0.25) // so that punctuation alone still counts
	for _, t := range tokens {
		if t.IsWord() {
			words++
		}
	}
	return words / float32(len(tokens))
}

func (p *Probe) slotOf(tokens []source.Token) int32 {
	r := runOf(tokens)
	slot, known := p.slots[r]
	if !known {
		slot = int32(len(p.slots))
		p.slots[r] = slot
	}
	if !slices.Contains(p.lengths, len(tokens)) {
		p.lengths = append(p.lengths, len(tokens))
	}
	return slot
}

func (p *Probe) finish(d *draft) {
	whole := d.before
	if p.Created {
		whole = d.after
	}
	p.outline = p.rareMarks(whole, source.Span{End: len(whole.Tokens)})
	p.sieve = newSieve(len(p.slots))
	for r := range p.slots {
		p.sieve.add(r)
	}
}
