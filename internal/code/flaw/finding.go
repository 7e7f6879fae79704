package flaw

import (
	"cmp"
	"slices"
)

const maxEvidence = 12

// Finding is what a tree holds of one fix.
type Finding struct {
	State State
	// Reason explains the state in a sentence.
	Reason string
	// Evidence starts with the places that decided the state.
	Evidence []Evidence
	// Verbatim is true if the fix is there just as it was written.
	Verbatim bool
}

// The kinds of [Evidence].
const (
	FlawedCode  = "flawed"
	FixedCode   = "fixed"
	ChangedCode = "changed" // where the fix belongs, in a form that is neither
)

// Evidence is a place in the tree.
type Evidence struct {
	Kind          string
	Path          string
	Line, EndLine int
	Function      string
	// Text is the first of the lines.
	Text string
	// Commit is the change that the place was compared with.
	Commit string
}

var evidenceKinds = map[Condition]string{Flawed: FlawedCode, Mended: FixedCode, Changed: ChangedCode}

// Findings returns one finding for each fix, in their order, once every file has been added.
func (s *Scanner) Findings() []Finding {
	findings := make([]Finding, len(s.fixes))
	for i, f := range s.fixes {
		findings[i] = s.find(f)
	}
	return findings
}

func (s *Scanner) find(f *Fix) Finding {
	if len(f.parts) == 0 {
		return Finding{State: Unknown, Reason: "the fix changes no code that can be compared"}
	}
	places := map[*Probe]located{}
	state, shown := f.judge(func(c *Change) []Reading {
		readings := make([]Reading, len(c.Probes))
		for i, p := range c.Probes {
			places[p] = locate(c, p, s.sightings[p])
			readings[i] = places[p].Reading
		}
		return readings
	})
	finding := Finding{State: state, Reason: reasonFor(state, shown), Evidence: evidenceOf(state, shown, places)}
	reworded := func(j judged) bool { return !j.verbatim }
	finding.Verbatim = state == Fixed && !slices.ContainsFunc(shown, reworded)
	closelyFlawed := func(j judged) bool { return j.tally.State() == Vulnerable && matchesClosely(j.change, places) }
	if state == Vulnerable && !slices.ContainsFunc(shown, closelyFlawed) {
		finding.State = Unknown
		finding.Reason = "some flawed lines are there and the fix is not, but the code around them differs, so it may be older than the flaw"
	}
	if file, ok := s.unreadFileOf(f); ok && state != Vulnerable {
		finding.State = Unknown
		finding.Reason = file + " could not be read"
	}
	return finding
}

// matchesClosely tells whether the files that a tree has of a change hold nearly
// all of its flawed lines, or of their surroundings. A tree has no history to
// show that it comes after the flaw's start, and a loose match often does not.
func matchesClosely(c *Change, places map[*Probe]located) bool {
	const nearlyAll = 0.85
	var flawed, context, total float64
	for _, p := range c.Probes {
		place := places[p]
		for i, site := range p.Sites {
			if place.in[i] == nil || site.Shape == Declares && !c.onlyDeclares() {
				continue
			}
			flawed += site.Weight * place.Site(i).Flawed
			context += site.Weight * place.Site(i).Context
			total += site.Weight
		}
	}
	return max(flawed, context) >= nearlyAll*total
}

func (s *Scanner) unreadFileOf(f *Fix) (string, bool) {
	for _, p := range probesOf(slices.Concat(f.parts...)) {
		if file, ok := s.unread[Stem(p.Path)]; ok {
			return file, true
		}
	}
	return "", false
}

func reasonFor(state State, shown []judged) string {
	partly := slices.ContainsFunc(shown, func(j judged) bool { return j.tally.Mended > 0 })
	found := slices.ContainsFunc(shown, func(j judged) bool { return j.tally.Absent < j.tally.Total() })
	switch {
	case state == Fixed:
		return "the fix is there"
	case state == NotAffected:
		return "the code that the fix changes is not there"
	case state == Vulnerable && partly:
		return "flawed code is there, beside a part of the fix"
	case state == Vulnerable:
		return "the flawed code is there, and the fix is not"
	case partly:
		return "only a part of the fix can be seen"
	case found:
		return "the code that the fix changes is there, but differs from both the flawed and the fixed form"
	}
	return "the fix only adds code, which is not there, and shows nothing to know the flaw by"
}

func evidenceOf(state State, shown []judged, places map[*Probe]located) []Evidence {
	var evidence []Evidence
	for _, j := range shown {
		for _, p := range j.change.Probes {
			evidence = append(evidence, places[p].evidence(j.change, p)...)
		}
	}
	order := []string{FlawedCode, ChangedCode, FixedCode}
	if state == Fixed {
		slices.Reverse(order)
	}
	slices.SortStableFunc(evidence, func(a, b Evidence) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	return evidence[:min(len(evidence), maxEvidence)]
}

func (l located) evidence(c *Change, p *Probe) []Evidence {
	var evidence []Evidence
	for i, site := range p.Sites {
		reading := l.Site(i)
		if reading.Condition == Absent || site.Shape == Declares && reading.Condition != Mended && !c.onlyDeclares() {
			continue
		}
		evidence = append(evidence, Evidence{
			Kind:     evidenceKinds[reading.Condition],
			Path:     l.in[i].path,
			Line:     reading.Line,
			EndLine:  reading.EndLine,
			Function: site.Function,
			Text:     l.in[i].quotes[i],
			Commit:   c.Commit,
		})
	}
	return evidence
}
