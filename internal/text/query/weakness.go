package query

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/text/token"
)

// Kind is a kind of flaw, from 0 to [Reader.KindCount]. The flaw model has a
// column for each, so a new kind goes last and needs a refit.
type Kind int

// weakness is a row of [weaknessTable], ready to match.
type weakness struct {
	label         string
	cwes          []string
	pattern       *regexp.Regexp
	names, remedy []token.Term
}

// maxKindText is how many bytes of an advisory say what kind of flaw it is.
const maxKindText = 1200

func compileWeaknesses() []weakness {
	var weaknesses []weakness
	for _, row := range weaknessTable {
		weaknesses = append(weaknesses, weakness{
			label:   row.label,
			cwes:    strings.Fields(row.cwes),
			pattern: regexp.MustCompile(row.pattern),
			names:   token.Terms(row.names),
			remedy:  token.Terms(row.remedy),
		})
	}
	return weaknesses
}

// KindCount is the number of kinds of flaw.
func (r *Reader) KindCount() int { return len(r.weaknesses) }

// Label names a kind of flaw for a reader.
func (r *Reader) Label(k Kind) string { return r.weaknesses[k].label }

// KindNames returns the words by which commit messages name any kind of flaw.
func (r *Reader) KindNames() []token.Term {
	var names []token.Term
	for _, w := range r.weaknesses {
		names = append(names, w.names...)
	}
	return distinct(names)
}

// Kinds returns the kinds of flaw that a text names, or that CWEs such as "CWE-79" stand for.
func (r *Reader) Kinds(text string, cwes []string) []Kind {
	text = strings.ToLower(text[:min(len(text), maxKindText)])
	var kinds []Kind
	for i, w := range r.weaknesses {
		listed := slices.ContainsFunc(cwes, func(cwe string) bool {
			return slices.Contains(w.cwes, strings.TrimPrefix(cwe, "CWE-"))
		})
		if listed || w.pattern.MatchString(text) {
			kinds = append(kinds, Kind(i))
		}
	}
	return kinds
}

func (r *Reader) readWeakness(q *Query, cwes []string) {
	q.Kinds = r.Kinds(q.Text, cwes)
	for _, k := range q.Kinds {
		q.Weakness = append(q.Weakness, r.weaknesses[k].names...)
		q.Remedy = append(q.Remedy, r.weaknesses[k].remedy...)
	}
	q.Weakness = distinct(q.Weakness)
	q.Remedy = distinct(q.Remedy)
}

func distinct(terms []token.Term) []token.Term {
	slices.Sort(terms)
	return slices.Compact(terms)
}
