package flaw

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
)

// The shares of marks that decide a site.
const (
	most = 0.6  // or more: they are there
	few  = 0.25 // or less: they are not
)

// Condition is what a file has at one site.
type Condition uint8

// The conditions.
const (
	Absent  Condition = iota // nothing like the site
	Changed                  // the site, in a form that is neither flawed nor fixed
	Flawed
	Mended
)

// SiteReading is what a file holds of one site. Each share is from 0 to 1.
type SiteReading struct {
	Condition Condition
	// Flawed and Fixed are the shares of the marks that only one side of the fix has.
	Flawed, Fixed float64
	// Lines is the share of the removed lines, and Context of the code around them.
	Lines, Context float64
	// Words is the share of the site's names that the file has anywhere.
	Words float64
	// Function tells whether the file names the site's function.
	Function bool
	// Line and EndLine are where the site is, unless it is Absent.
	Line, EndLine int
}

// Reading is what a file holds of a probe's sites. In the zero Reading, which
// stands for no file, every site is Absent.
type Reading struct {
	// Resemblance is the share of the probe's whole file that this one holds.
	Resemblance float64
	sites       []SiteReading
}

// Site returns the reading of the probe's site i.
func (r Reading) Site(i int) SiteReading {
	if r.sites == nil {
		return SiteReading{}
	}
	return r.sites[i]
}

// HoldsAny tells whether any site is there, flawed or mended.
func (r Reading) HoldsAny() bool {
	return slices.ContainsFunc(r.sites, func(site SiteReading) bool { return site.Condition >= Flawed })
}

// Join reads two files as one: each site from the file in which it is clearer.
func (r Reading) Join(other Reading) Reading {
	if r.sites == nil {
		return other
	}
	joined := Reading{Resemblance: max(r.Resemblance, other.Resemblance), sites: slices.Clone(r.sites)}
	for i, site := range other.sites {
		if site.Likeness() > r.sites[i].Likeness() {
			joined.sites[i] = site
		}
	}
	return joined
}

// Likeness is how much of the site is there in any form, from 0 to 1.
func (r SiteReading) Likeness() float64 {
	return (max(r.Flawed, r.Fixed, r.Lines) + r.Context) / 2
}

// positions has, by slot, one more than the token at which a run first occurs, or 0.
type positions []int32

// Read looks for the probe's sites in a file.
func (p *Probe) Read(text *source.Text) Reading {
	found := make(positions, len(p.slots))
	for _, length := range p.lengths {
		for start, r := range runs(text.Tokens, length) {
			if !p.sieve.mayHave(r) {
				continue
			}
			if slot, ok := p.slots[r]; ok && found[slot] == 0 {
				found[slot] = int32(start + 1)
			}
		}
	}
	reading := Reading{Resemblance: found.share(p.outline), sites: make([]SiteReading, len(p.Sites))}
	for i := range p.Sites {
		reading.sites[i] = p.Sites[i].read(text, found)
	}
	return reading
}

func (s *Site) read(text *source.Text, found positions) SiteReading {
	r := SiteReading{
		Flawed:   found.share(s.flawed),
		Fixed:    found.share(s.fixed),
		Lines:    found.share(s.lines),
		Context:  found.share(s.context),
		Words:    found.share(s.words),
		Function: s.Function != "" && s.Shape != Declares && slices.Contains(text.Tokens, source.Word(s.Function)),
	}
	r.Condition = s.condition(r)
	var span source.Span
	switch r.Condition {
	case Absent:
		return r
	case Flawed:
		span = found.extent(s.flawed)
	case Mended:
		span = found.extent(s.fixed)
	}
	if span.Len() == 0 {
		span = found.extent(slices.Concat(s.lines, s.context))
	}
	if span.Len() == 0 {
		span.Start = max(0, slices.Index(text.Tokens, source.Word(s.Function)))
		span.End = span.Start + 1
	}
	r.Line = text.Line(span.Start)
	r.EndLine = text.Line(span.End - 1)
	return r
}

func (s *Site) condition(r SiteReading) Condition {
	// A few marks can turn up anywhere, so the code around them must be there too.
	const convincing = 12
	located := r.Context > few || r.Function || len(s.context) == 0
	// Lines outweigh a seam, which any like entry of a list makes again.
	fixedLeads := s.Shape == Inserts && len(s.fixed) > len(s.flawed) || r.Fixed > r.Flawed
	switch {
	case r.Fixed >= most && fixedLeads && (located || len(s.fixed) >= convincing):
		return Mended
	case r.Flawed >= most && r.Flawed > r.Fixed && (located || len(s.flawed) >= convincing):
		return Flawed
	case s.Shape == Deletes && r.Flawed <= few && r.Context >= most:
		return Mended
	case r.Context > few || r.Function || r.Lines > few || r.Flawed > few && len(s.flawed) >= convincing:
		return Changed
	}
	return Absent
}

func (found positions) share(marks []mark) float64 {
	var held, total float32
	for _, m := range marks {
		total += m.weight
		if found[m.slot] != 0 {
			held += m.weight
		}
	}
	if total == 0 {
		return 0
	}
	return float64(held / total)
}

// extent returns the tokens that the found marks are about: the first mark only
// ends in them, and the last only starts there. It ignores strays far from the rest.
func (found positions) extent(marks []mark) source.Span {
	var spans []source.Span
	for _, m := range marks {
		if start := int(found[m.slot] - 1); start >= 0 {
			spans = append(spans, source.Span{Start: start, End: start + int(m.length)})
		}
	}
	if len(spans) == 0 {
		return source.Span{}
	}
	slices.SortFunc(spans, func(a, b source.Span) int { return a.Start - b.Start })
	first := len(spans) / 2
	last := first
	for first > 0 && spans[first].Start-spans[first-1].End <= contextTokens {
		first--
	}
	for last+1 < len(spans) && spans[last+1].Start-spans[last].End <= contextTokens {
		last++
	}
	start := spans[first].End - 1
	return source.Span{Start: start, End: max(start, spans[last].Start) + 1}
}
