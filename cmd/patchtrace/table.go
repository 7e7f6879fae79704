package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/result"
)

const (
	tableWidth = 100
	// leading is how many candidates get their reasons without --explain.
	leading    = 3
	shortHash  = 10
	maxSubject = 72
)

// page collects lines. A line end within a field cannot start one.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(escape(fmt.Sprintf(format, args...), ""), " ") + "\n")
}

// wrap writes text after label, and indents the lines that it runs over to.
func (p *page) wrap(label, text string) {
	var line string
	for _, word := range strings.Fields(text) {
		if line != "" && utf8.RuneCountInString(label+line+word) > tableWidth {
			p.line("%s%s", label, line)
			label, line = strings.Repeat(" ", utf8.RuneCountInString(label)), ""
		}
		line += word + " "
	}
	if line != "" {
		p.line("%s%s", label, line)
	}
}

// table renders a result for people. Its layout is no promise to scripts.
func table(r result.Result, explain bool) string {
	var p page
	p.line("%s%s", r.ID, inBrackets(strings.Join(r.Aliases, ", ")))
	p.wrap("  Summary     ", r.Summary)
	p.wrap("  Severity    ", r.Severity)
	p.wrap("  Weakness    ", strings.Join(r.CWEs, ", "))
	p.wrap("  Repository  ", r.Repository+inBrackets(r.RepositoryReason))
	if r.RepositoryGuess {
		p.wrap("  Guess       ", fmt.Sprintf("the repository is %.0f%% sure", 100*r.RepositoryConfidence))
	}
	for _, other := range r.RepositoryRunnersUp {
		p.wrap("  Runner-up   ", fmt.Sprintf("%s, %.0f%% (%s)", other.URL, 100*other.Confidence, other.Reason))
	}
	p.wrap("  Status      ", string(r.Status)+": "+meaning(r))
	p.wrap("  Judge       ", opinion(r.Judge))
	if r.Change != "" {
		p.wrap("  Revision    ", fmt.Sprint(r.Revision, ": ", r.Change))
	}
	for _, warning := range r.Warnings {
		p.wrap("  Warning     ", warning.Text)
	}
	if len(r.Candidates) == 0 {
		return p.String()
	}

	rankWidth, releaseWidth := len(fmt.Sprint(len(r.Candidates))), len("Release")
	for _, c := range r.Candidates {
		releaseWidth = max(releaseWidth, utf8.RuneCountInString(firstRelease(c)))
	}
	row := func(rank any, confidence, commit, date, release, subject string) {
		p.line("  %*v  %10s  %-*s  %-10s  %-*s  %s", rankWidth, rank, confidence, shortHash, commit, date, releaseWidth, release, subject)
	}
	indent := strings.Repeat(" ", 2+rankWidth+2+10+2)
	p.line("")
	row("#", "Confidence", "Commit", "Date", "Release", "Subject")
	for i, c := range r.Candidates {
		date := "-"
		if !c.Date.IsZero() {
			date = c.Date.UTC().Format(time.DateOnly)
		}
		row(i+1, confidence(c), abbreviate(c.Commit), date, firstRelease(c), clip(c.Subject, maxSubject))
		p.wrap(indent, c.URL)
		if explain || i < leading || c.Linked || c.Confirmed || c.Doubt != nil {
			p.reasons(indent, c)
		}
	}
	p.affected(r.Affected, explain)
	return p.String()
}

func (p *page) reasons(indent string, c result.Candidate) {
	for _, note := range c.Evidence {
		p.wrap(indent+"- ", note.Text)
	}
	if c.Doubt != nil {
		p.wrap(indent+"- ", c.Doubt.Text)
	}
	if c.Unmerged {
		p.wrap(indent+"- ", "only on a topic branch")
	}
	if c.Partial {
		p.wrap(indent+"- ", "a part of the fix: another candidate builds on it")
	}
	if shown := c.Files[:min(len(c.Files), 3)]; len(shown) > 0 {
		files := strings.Join(shown, ", ")
		if more := max(c.FileCount, len(c.Files)) - len(shown); more > 0 {
			files += fmt.Sprintf(" and %d more", more)
		}
		p.wrap(indent+"- changes ", files)
	}
	for _, e := range c.Equivalents {
		p.line("%s= %s %s%s", indent, equivalentKind(e), cmp.Or(e.URL, abbreviate(e.Commit)), inBrackets(strings.Join(e.Releases, ", ")))
	}
	for i, part := range c.Parts {
		p.line("%s+ part %d of %d: %s %s", indent, i+1, len(c.Parts), abbreviate(part.Commit), clip(part.Subject, maxSubject))
	}
}

// opinion words what the judge said, as the judge's.
func opinion(o *result.Opinion) string {
	if o == nil {
		return ""
	}
	pick := cmp.Or(abbreviate(o.Commit), "none")
	return fmt.Sprintf("the language model %s picks %s, and says: %q", o.Model, pick, o.Reason)
}

func meaning(r result.Result) string {
	if r.Concluded() == result.NoFix {
		return "a curator found that no fix exists yet"
	}
	switch r.Status {
	case result.Linked:
		return "the advisory names its fix"
	case result.Found:
		return "the first candidate is very likely the fix"
	case result.Confirmed:
		return "a curator confirmed the fix"
	case result.NoRepository:
		return r.Reason + "; name one with trace --repo"
	}
	return cmp.Or(r.Reason, "no candidate is sure, and the fix may not exist yet")
}

func confidence(c result.Candidate) string {
	switch {
	case c.Confirmed:
		return "confirmed"
	case c.Doubt != nil:
		return "doubted"
	case c.Unverified:
		return "unverified"
	case c.Linked:
		return "linked"
	case c.Confidence < 0.01:
		return "<1%"
	}
	// Rounding up would show an uncertain result as 90%, and a guess as 100%.
	return fmt.Sprintf("%.0f%%", min(math.Floor(c.Confidence*100+1e-9), 99))
}

func firstRelease(c result.Candidate) string {
	if len(c.Releases) == 0 {
		return "-"
	}
	first := escape(clip(c.Releases[0], 24), "")
	if more := len(c.Releases) - 1; more > 0 {
		first += fmt.Sprintf(" +%d", more)
	}
	return first
}

func abbreviate(hash string) string { return hash[:min(len(hash), shortHash)] }

func clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
