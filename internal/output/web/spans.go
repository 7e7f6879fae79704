package web

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// span is a run of text in one style. Templates escape it: no HTML is built in Go.
type span struct {
	Text, Class, URL string
}

// style says how one byte of text is shown: a syntax class, and flags.
type style uint8

const (
	plain style = iota
	keyword
	literal
	number
	comment
	name

	syntax  style = 0b111
	edited  style = 1 << 3 // the part of a changed line that changed
	named   style = 1 << 4 // the advisory names it
	linking style = 1 << 5
)

func (s style) class() string {
	class := [...]string{plain: "", keyword: "k", literal: "s", number: "n", comment: "c", name: "f"}[s&syntax]
	if s&edited != 0 {
		class += " edited"
	}
	if s&named != 0 {
		class += " named"
	}
	return strings.TrimSpace(class)
}

// styled is a text with a style for each byte, so that styles can overlap freely.
type styled struct {
	text   string
	styles []style
}

func newStyled(text string) styled { return styled{text, make([]style, len(text))} }

func (t styled) add(from, to int, s style) {
	for i := from; i < min(to, len(t.styles)); i++ {
		t.styles[i] |= s
	}
}

func (t styled) spans() []span {
	var spans []span
	for from, to := 0, 0; from < len(t.text); from = to {
		for to < len(t.text) && t.styles[to] == t.styles[from] {
			to++
		}
		s := span{Text: visible(t.text[from:to]), Class: t.styles[from].class()}
		if t.styles[from]&linking != 0 {
			s.URL = webLink(t.text[from:to])
		}
		spans = append(spans, s)
	}
	return spans
}

// visible spells out the characters that would reorder or hide what a curator reads.
func visible(text string) string {
	hidden := func(r rune) bool {
		return unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if hidden(r) {
			fmt.Fprintf(&b, "‹%U›", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var (
	identifier = regexp.MustCompile(`[A-Za-z_][A-Za-z0-9_]{2,}`)
	webAddress = regexp.MustCompile("\\bhttps?://[^\\s<>\"'`\\])]*[^\\s<>\"'`\\]).,;:!?*]")
)

// marker holds the identifiers that an advisory names, as the ranker reads them, in lower case.
type marker map[string]bool

func newMarker(q *query.Query) marker {
	m := marker{}
	for _, entity := range q.Entities {
		words := identifier.FindAllString(entity, -1)
		for _, word := range words {
			// The plain parts of a path, such as "src", would mark everything.
			if len(words) == 1 && word == entity || word != strings.ToLower(word) || strings.Contains(word, "_") {
				m[strings.ToLower(word)] = true
			}
		}
	}
	return m
}

func (m marker) mark(t styled) {
	if len(m) == 0 {
		return
	}
	for _, at := range identifier.FindAllStringIndex(t.text, -1) {
		if t.styles[at[0]]&linking == 0 && m[strings.ToLower(t.text[at[0]:at[1]])] {
			t.add(at[0], at[1], named)
		}
	}
}

// maxProse bounds the bytes of one text that are shown.
const maxProse = 64 << 10

// prose prepares plain text. Markup in it stays as it was typed.
func (m marker) prose(text string) []span {
	text = terse.Clip(text, maxProse)
	t := newStyled(strings.ReplaceAll(text, "\r\n", "\n"))
	for _, at := range webAddress.FindAllStringIndex(t.text, -1) {
		t.add(at[0], at[1], linking)
	}
	m.mark(t)
	return t.spans()
}
