package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Bounds that keep a page quick, whatever a commit holds. Code comes first, so
// what they cut is mostly tests and generated files.
const (
	maxLines     = 4000
	maxFileLines = 1500
	maxLine      = 2000
	// The lexers backtrack, so they get both few bytes and little time.
	colourBytes = 48 << 10
	colourTime  = 2 * time.Second
)

type diffView struct {
	Author        string
	Date          time.Time
	Subject, Body []span
	Shown         []fileView
	commits.Totals
	// Hidden counts the files that are left out.
	Hidden    int
	Truncated bool
}

type fileView struct {
	Path []span
	// Kind is empty for code.
	Kind                    string
	Lines                   []line
	Added, Removed          int
	Binary, Truncated, Open bool
}

// line is a row of a diff. Kind is add, del, hunk, or empty for context.
type line struct {
	Kind     string
	Old, New int
	styled
}

// Spans returns the line's text.
func (l line) Spans() []span { return l.spans() }

func newDiffView(p commits.Patch, marks marker) *diffView {
	subject, body, _ := strings.Cut(strings.TrimSpace(p.Message), "\n")
	d := &diffView{
		Author: strings.Split(p.Author, " <")[0], Date: p.Date,
		Subject: marks.prose(strings.TrimSpace(subject)), Body: marks.prose(strings.TrimSpace(body)),
		Totals: p.Totals, Hidden: p.Totals.Files - len(p.Files), Truncated: p.Truncated,
	}
	files := slices.Clone(p.Files)
	slices.SortStableFunc(files, func(a, b commits.FilePatch) int { return cmp.Compare(commits.KindOf(a.Path), commits.KindOf(b.Path)) })
	kinds := map[commits.Kind]string{
		commits.Config: "config", commits.Dependency: "dependencies", commits.Test: "test",
		commits.Changelog: "changelog", commits.Doc: "docs", commits.Generated: "generated",
	}
	room, paint := maxLines, painter{colourBytes, time.Now().Add(colourTime)}
	for _, file := range files {
		kind := commits.KindOf(file.Path)
		f := fileView{
			Path: marks.prose(file.Path), Kind: kinds[kind], Added: file.Added, Removed: file.Removed,
			Binary: file.Binary, Truncated: file.Truncated,
		}
		f.read(file.Text, min(room, maxFileLines))
		f.Open = len(f.Lines) > 0 && (kind != commits.Generated || len(files) == 1)
		if f.Open {
			paint.file(file.Path, f.Lines)
		}
		markEdits(f.Lines)
		for _, l := range f.Lines {
			marks.mark(l.styled)
		}
		room -= len(f.Lines)
		d.Shown = append(d.Shown, f)
	}
	return d
}

// read numbers the lines of a unified diff. It keeps the first few.
func (f *fileView) read(diff string, keep int) {
	var before, after int
	for text := range strings.Lines(diff) {
		var l line
		switch text[0] {
		case '@':
			l.Kind = "hunk"
			var old, now string
			// A header that cannot be read only costs the line numbers.
			_, _ = fmt.Sscanf(text, "@@ -%s +%s", &old, &now)
			_, _ = fmt.Sscanf(old, "%d", &before)
			_, _ = fmt.Sscanf(now, "%d", &after)
		case '+':
			l.Kind, l.New, text = "add", after, text[1:]
			after++
		case '-':
			l.Kind, l.Old, text = "del", before, text[1:]
			before++
		case ' ':
			l.Old, l.New, text = before, after, text[1:]
			before++
			after++
		default:
			continue
		}
		if len(f.Lines) == keep {
			f.Truncated = true
			return
		}
		if text = strings.TrimRight(text, "\r\n"); len(text) > maxLine {
			text = strings.ToValidUTF8(text[:maxLine], "") + "…"
		}
		l.styled = newStyled(text)
		f.Lines = append(f.Lines, l)
	}
}

// markEdits marks what changed within lines, where some were replaced by as many.
func markEdits(lines []line) {
	run := func(from int, kind string) (n int) {
		for from+n < len(lines) && lines[from+n].Kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		removed := run(i, "del")
		if added := run(i+removed, "add"); added == removed {
			for j := i; j < i+removed; j++ {
				markEdit(lines[j].styled, lines[j+removed].styled)
			}
		}
		i += max(removed, 1)
	}
}

func markEdit(a, b styled) {
	shortest := min(len(a.text), len(b.text))
	var head, tail int
	for head < shortest && a.text[head] == b.text[head] {
		head++
	}
	for head > 0 && head < len(a.text) && !utf8.RuneStart(a.text[head]) {
		head--
	}
	for head+tail < shortest && a.text[len(a.text)-1-tail] == b.text[len(b.text)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a.text[len(a.text)-tail]) {
		tail--
	}
	// Lines that share little but their indent were not edited, but replaced.
	shared := len(strings.TrimSpace(a.text[:head])) + tail
	if shared > 2 && 3*shared >= min(len(strings.TrimSpace(a.text)), len(strings.TrimSpace(b.text))) {
		a.add(head, len(a.text)-tail, edited)
		b.add(head, len(b.text)-tail, edited)
	}
}

// painter colours syntax until its bytes or its time run out.
type painter struct {
	bytes    int
	deadline time.Time
}

func (p *painter) file(name string, lines []line) {
	if p.bytes <= 0 {
		return
	}
	p.bytes -= 1 << 10 // Finding a lexer costs about as much as running it on this.
	lexer := lexers.Match(path.Base(name))
	if lexer == nil {
		return
	}
	// Each side of a hunk is lexed by itself, as only that reads as code.
	for len(lines) > 0 {
		end := 1 + slices.IndexFunc(lines[1:], func(l line) bool { return l.Kind == "hunk" })
		hunk := lines[:cmp.Or(end, len(lines))]
		p.side(lexer, hunk, "add")
		if slices.ContainsFunc(hunk, func(l line) bool { return l.Kind == "del" }) {
			p.side(lexer, hunk, "del")
		}
		lines = lines[len(hunk):]
	}
}

func (p *painter) side(lexer chroma.Lexer, hunk []line, kind string) {
	var source strings.Builder
	side := slices.DeleteFunc(slices.Clone(hunk), func(l line) bool { return l.Kind != kind && l.Kind != "" })
	for _, l := range side {
		source.WriteString(l.text + "\n")
	}
	if p.bytes -= source.Len(); p.bytes < 0 {
		return
	}
	all := newStyled(source.String())
	// Some lexers panic on input that their rules did not foresee; plain text will do.
	defer func() { _ = recover() }()
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, all.text)
	if err != nil {
		return
	}
	at := 0
	for token := next(); token != chroma.EOF && strings.HasPrefix(all.text[at:], token.Value); token = next() {
		if time.Now().After(p.deadline) {
			p.bytes = 0
			return
		}
		all.add(at, at+len(token.Value), styleOf(token.Type))
		at += len(token.Value)
	}
	for _, l := range side {
		if l.Kind == kind || kind == "add" {
			copy(l.styles, all.styles)
		}
		all.styles = all.styles[len(l.text)+1:]
	}
}

func styleOf(t chroma.TokenType) style {
	switch {
	case t.InCategory(chroma.Keyword) || t == chroma.OperatorWord || t.InSubCategory(chroma.CommentPreproc):
		return keyword
	case t.InSubCategory(chroma.LiteralString):
		return literal
	case t.InSubCategory(chroma.LiteralNumber):
		return number
	case t.InCategory(chroma.Comment):
		return comment
	case t == chroma.NameFunction || t == chroma.NameClass || t == chroma.NameTag || t == chroma.NameDecorator:
		return name
	}
	return plain
}
