package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// How much of the affected releases is shown without --explain.
const (
	shownLines         = 8
	shownFunctions     = 4
	shownDisagreements = 4
)

var stateWords = map[string]string{
	result.ReleaseAffected:    "affected",
	result.ReleaseFixed:       "fixed",
	result.ReleaseNotAffected: "not affected",
}

// affected writes which releases have the flaw.
func (p *page) affected(a *result.Affected, explain bool) {
	if a == nil {
		return
	}
	limit := func(shown, all int) int {
		if explain {
			return all
		}
		return min(shown, all)
	}
	p.line("")
	p.wrap("  Introduced  ", introduction(a.Introduced))
	var functions []string
	for _, f := range a.Functions {
		functions = append(functions, f.Name)
	}
	p.wrap("  Functions   ", terse.List(functions, limit(shownFunctions, len(functions))))

	lines := slices.DeleteFunc(slices.Clone(a.Lines), func(l result.Line) bool { return !explain && !hadFlaw(l) })
	p.releaseLines(a, lines, limit(shownLines, len(lines)))
	p.wrap("  Unfixed     ", terse.List(a.Unfixed, limit(shownLines, len(a.Unfixed))))
	for _, d := range a.Disagreements[:limit(shownDisagreements, len(a.Disagreements))] {
		text := fmt.Sprintf("%s: %s by the code, %s by the advisory", extent(d.Span), a.Describe(d.State), stateWords[d.Advisory])
		p.wrap("  Disagrees   ", text)
	}
}

func hadFlaw(line result.Line) bool {
	return line.Fixed != "" || slices.ContainsFunc(line.Spans, func(s result.Span) bool { return s.State == result.ReleaseAffected })
}

func introduction(start *result.Start) string {
	if start == nil {
		return "not known, so every release before the fix counts, unless the advisory states a start"
	}
	standing := fmt.Sprintf("inferred, %.0f%% sure", 100*start.Confidence)
	switch {
	case start.Confirmed:
		standing = "confirmed"
	case start.Stated:
		standing = "stated"
	}
	release := cmp.Or(strings.Join(start.Releases, ", "), "no release")
	return fmt.Sprintf("%s %s (in %s; %s)", abbreviate(start.Commit), clip(start.Subject, maxSubject), release, standing)
}

// releaseLines writes the newest count lines.
func (p *page) releaseLines(a *result.Affected, lines []result.Line, count int) {
	label := "  Releases    "
	if older := len(lines) - count; older > 0 {
		p.line("%s%d older lines, which --explain shows", label, older)
		label = strings.Repeat(" ", len(label))
		lines = lines[older:]
	}
	width := 0
	for _, line := range lines {
		width = max(width, utf8.RuneCountInString(line.Name))
	}
	for _, line := range lines {
		var spans []string
		for _, span := range line.Spans {
			spans = append(spans, a.Describe(span.State)+" "+extent(span))
		}
		p.wrap(fmt.Sprintf("%s%-*s  ", label, width, line.Name), strings.Join(spans, "; "))
		label = strings.Repeat(" ", len(label))
	}
}

func extent(span result.Span) string {
	if len(span.Releases) < 2 {
		return strings.Join(span.Releases, "")
	}
	return span.Releases[0] + " to " + span.Releases[len(span.Releases)-1]
}

// equivalentKind words an equivalent's kind, and what a reader must know of it.
func equivalentKind(e result.Equivalent) string {
	switch {
	case e.Unmerged:
		return "unmerged " + e.Kind
	case e.Bundled:
		return e.Kind + " with other changes"
	}
	return e.Kind
}
