package equivalent

import (
	"path"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const (
	day = 24 * 60 * 60
	// trivialLines is the size up to which unrelated changes are often equal.
	trivialLines = 4
	// tellingSubject is the number of letters from which a subject rarely recurs by chance.
	tellingSubject = 24
)

// strength orders the reasons to believe that two commits are one change.
type strength uint8

const (
	unrelated strength = iota
	similar
	sameAuthorship
	samePatch
	declared
)

// change is what matching reads of a commit.
type change struct {
	*commits.Commit
	number  int32
	subject uint64
	letters int
	tickets [2]uint64
}

func (m *matcher) read(number int32) *change {
	c := &change{Commit: &m.graph.log.Commits[number], number: number}
	c.subject, c.letters = hashWords(bareSubject(c.Message))
	c.tickets = ticketsOf(c.Message)
	return c
}

// compare weighs two changes. The less alike their diffs, the more else must agree.
func (m *matcher) compare(a, b *change) strength {
	apart := abs(a.AuthorTime - b.AuthorTime)
	author := a.Author == b.Author
	subject := a.subject == b.subject && a.letters > 0
	ticket := shareTicket(a.tickets, b.tickets)
	slots := overlap(a.Commit, b.Commit)
	equal := a.Patch != 0 && a.Patch == b.Patch
	twins := !equal && m.twins(a, b)
	if !equal && !subject && !twins && slots < 8 || !m.shareFile(a, b) {
		return unrelated
	}
	code := a.Files[0].Kind == commits.Code && b.Files[0].Kind == commits.Code
	substantial := code && min(lines(a), lines(b)) > trivialLines
	if equal {
		if substantial || author && apart == 0 || (subject || ticket) && apart < 365*day || code && apart < 30*day {
			return samePatch
		}
		return unrelated
	}
	if m.graph.isMerge(a.number) || m.graph.isMerge(b.number) {
		if slots >= 14 && substantial && apart < 90*day {
			return similar
		}
		return unrelated
	}
	if author && apart == 0 && (subject || slots >= 12) {
		return sameAuthorship
	}
	telling := subject && (a.letters >= tellingSubject || ticket)
	switch {
	case !code && (!subject || slots < 10 || apart >= 30*day),
		apart > 365*day:
		return unrelated
	case twins,
		subject && slots >= 8,
		telling && (slots >= 3 || author && apart < 7*day && m.sameCode(a, b)),
		ticket && slots >= 8,
		substantial && slots >= 10 && author && apart < 30*day,
		substantial && slots >= 13 && apart < 180*day:
		return similar
	}
	return unrelated
}

// shareFile tells whether the foremost files of two changes include a common
// name. Folders are ignored, since files move between release lines.
func (m *matcher) shareFile(a, b *change) bool {
	const foremost = 8
	paths := m.graph.log.Paths
	for _, f := range a.Files[:min(len(a.Files), foremost)] {
		for _, g := range b.Files[:min(len(b.Files), foremost)] {
			if (f.Kind == a.Files[0].Kind || g.Kind == b.Files[0].Kind) && (f.Path == g.Path || path.Base(paths[f.Path]) == path.Base(paths[g.Path])) {
				return true
			}
		}
	}
	return false
}

// sameCode tells whether two changes touch the same code files.
func (m *matcher) sameCode(a, b *change) bool {
	code := func(c *change) []commits.File {
		if i := slices.IndexFunc(c.Files, func(f commits.File) bool { return f.Kind != commits.Code }); i >= 0 {
			return c.Files[:i]
		}
		return c.Files
	}
	return slices.EqualFunc(code(a), code(b), func(f, g commits.File) bool { return f.Path == g.Path })
}

// overlap counts the equal slots of two sketches.
func overlap(a, b *commits.Commit) int {
	if a.Sketch == [commits.SketchSize]uint16{} {
		return 0
	}
	n := 0
	for i, v := range a.Sketch {
		if v == b.Sketch[i] {
			n++
		}
	}
	return n
}

func lines(c *change) (n int32) {
	for _, f := range c.Files {
		if f.Kind == commits.Code || f.Kind == commits.Test {
			n += f.Added + f.Deleted
		}
	}
	return n
}

func abs(n int64) int64 { return max(n, -n) }
