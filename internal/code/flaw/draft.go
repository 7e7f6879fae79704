package flaw

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// role is what an edit is about.
type role uint8

const (
	logic role = iota
	imports
	version
)

// edit replaces a run of whole lines. Its spans count tokens.
type edit struct {
	removed, added source.Span
	role           role
}

// side is a file before or after a commit.
type side struct {
	*source.Text
	content []byte
	// lineStarts has the offset of each line of content.
	lineStarts []int
	// counts has, for each length that was asked for, how often each run occurs.
	counts map[int]map[run]int
}

func newSide(file string, content []byte) *side {
	s := &side{Text: source.Read(file, content), content: content, counts: map[int]map[run]int{}}
	offset := 0
	for line := range bytes.Lines(content) {
		s.lineStarts = append(s.lineStarts, offset)
		offset += len(line)
	}
	s.lineStarts = append(s.lineStarts, offset)
	return s
}

// count tells how often a run of tokens occurs in the file.
func (s *side) count(r run, length int) int {
	if s.counts[length] == nil {
		counts := make(map[run]int, len(s.Tokens))
		for _, each := range runs(s.Tokens, length) {
			counts[each]++
		}
		s.counts[length] = counts
	}
	return s.counts[length][r]
}

// rawLine returns the line that holds a token, as it was written.
func (s *side) rawLine(token int) []byte {
	line := s.Line(token)
	return s.content[s.lineStarts[line-1]:s.lineStarts[line]]
}

// rawLines returns the lines of code in a span, as they were written.
func (s *side) rawLines(span source.Span) [][]byte {
	var lines [][]byte
	for token := span.Start; token < span.End; token = s.LineEnd(token) {
		lines = append(lines, s.rawLine(token))
	}
	return lines
}

// function names the function or type around a token.
func (s *side) function(token int) string {
	return source.DeclaredName(objects.Enclosing(s.content, s.lineStarts[s.Line(token)-1]))
}

// draft is a file's edits, before marks are chosen for them.
type draft struct {
	File
	before, after *side
	edits         []edit
}

func newDraft(f File) *draft {
	d := &draft{File: f, before: newSide(f.Path, f.Before), after: newSide(f.Path, f.After)}
	for _, e := range compareLines(d.before.Text, d.after.Text) {
		if !slices.Equal(d.before.Tokens[e.removed.Start:e.removed.End], d.after.Tokens[e.added.Start:e.added.End]) {
			e.role = d.roleOf(e)
			d.edits = append(d.edits, e)
		}
	}
	return d
}

// extendsList tells whether every added line opens as the line above or below them does.
func (d *draft) extendsList(e edit) bool {
	const opening = 3 // tokens
	var lines []source.Span
	for _, line := range d.after.Lines() {
		if line.End >= e.added.Start && line.Start <= e.added.End {
			lines = append(lines, line)
		}
	}
	openingOf := func(line source.Span) []source.Token {
		return d.after.Tokens[line.Start:min(line.End, line.Start+opening)]
	}
	opensAll := func(neighbour source.Span) bool {
		return neighbour.Len() > opening && !slices.ContainsFunc(lines[1:len(lines)-1], func(line source.Span) bool {
			return !slices.Equal(openingOf(line), openingOf(neighbour))
		})
	}
	isCheck := d.after.Tokens[e.added.Start] == source.Word("if")
	return len(lines) > 2 && !isCheck && (opensAll(lines[0]) || opensAll(lines[len(lines)-1]))
}

// rewritesCode tells whether any line of code differs, if only in indentation or
// quotes. Tokens do not show those, but they can matter.
func (d *draft) rewritesCode() bool {
	before := d.before.rawLines(source.Span{End: len(d.before.Tokens)})
	after := d.after.rawLines(source.Span{End: len(d.after.Tokens)})
	return !slices.EqualFunc(before, after, func(a, b []byte) bool {
		return bytes.Equal(bytes.TrimRight(a, " \t\r\n"), bytes.TrimRight(b, " \t\r\n"))
	})
}

// compareLines diffs the lines of code, and joins the edits that only a brace or
// the like keeps apart.
func compareLines(before, after *source.Text) []edit {
	const joined = 2 // tokens
	oldText, oldStart := spell(before)
	newText, newStart := spell(after)
	var edits []edit
	for _, e := range objects.CompareLines(oldText, newText) {
		next := edit{
			removed: source.Span{Start: oldStart(e.OldStart), End: oldStart(e.OldEnd)},
			added:   source.Span{Start: newStart(e.NewStart), End: newStart(e.NewEnd)},
		}
		if last := len(edits) - 1; last >= 0 && next.removed.Start-edits[last].removed.End <= joined {
			edits[last].removed.End = next.removed.End
			edits[last].added.End = next.added.End
			continue
		}
		edits = append(edits, next)
	}
	return edits
}

// spell writes each line of code as its hash, for a differ of text. It also
// returns a function from an offset in that text to the token that starts there.
func spell(t *source.Text) ([]byte, func(offset int) int) {
	const width = len("0123456789abcdef\n")
	lines := t.Lines()
	text := make([]byte, 0, width*len(lines))
	for _, line := range lines {
		text = fmt.Appendf(text, "%016x\n", uint64(runOf(t.Tokens[line.Start:line.End])))
	}
	return text, func(offset int) int {
		if offset == len(text) {
			return len(t.Tokens)
		}
		return lines[offset/width].Start
	}
}

var (
	importLine = regexp.MustCompile(`^\s*(?:(?:import|package|use|using|require|require_relative)\s[^(]*$|import\s*\(|from\s+\S+\s+import\s|#\s*include\b|` +
		`(?:const|let|var)\s.*=\s*require\(|(?:\w+\s+)?"[\w./-]+"\s*$)`)
	// A version's number, with any suffix such as -SNAPSHOT or .dev0.
	versionNumber = regexp.MustCompile(`(?i)\d+(?:[._-]?(?:\d+|snapshot|dev|alpha|beta|rc|pre|final|release))*`)
	versionWord   = regexp.MustCompile(`(?i)version|release|revision|copyright`)
	ownVersion    = regexp.MustCompile(`(?i)^\W*(?:\w+\.)?(?:version|tag|revision)\b["']?\s*[:=]|^\s*<(?:version|tag|revision)>`)
)

func (d *draft) roleOf(e edit) role {
	removed := d.before.rawLines(e.removed)
	added := d.after.rawLines(e.added)
	isLogic := func(line []byte) bool { return !importLine.Match(line) }
	switch {
	case !slices.ContainsFunc(removed, isLogic) && !slices.ContainsFunc(added, isLogic) && d.nearTop(e):
		return imports
	case slices.EqualFunc(removed, added, d.bumpsVersion) && !d.inDependency(e):
		return version
	}
	return logic
}

// nearTop keeps a list of strings deep in a file from passing for Go's imports.
func (d *draft) nearTop(e edit) bool {
	const importTokens = 3000
	return e.removed.Start < importTokens && len(d.After) > 0 && (e.added.Len() == 0 || d.after.function(e.added.Start) == "")
}

func (d *draft) bumpsVersion(before, after []byte) bool {
	if !bytes.Equal(versionNumber.ReplaceAll(before, nil), versionNumber.ReplaceAll(after, nil)) {
		return false
	}
	if commits.KindOf(d.Path) == commits.Dependency {
		return ownVersion.Match(after)
	}
	return versionWord.Match(after) || versionWord.MatchString(path.Base(d.Path))
}

// inDependency tells whether an edit is inside one of a Maven file's dependencies.
func (d *draft) inDependency(e edit) bool {
	const nearby = 50 // tokens
	above := d.before.Tokens[max(0, e.removed.Start-nearby):e.removed.Start]
	return slices.Contains(above, source.Word("dependency"))
}
