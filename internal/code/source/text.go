// Package source reads a file of any language as a run of tokens, leaving out
// what does not change its meaning: layout, comments, separators and the style
// of quotes. It does not parse, so it never fails.
package source

import (
	"bytes"
	"slices"
)

// Token is the hash of a word, a number or one mark of punctuation.
type Token uint32

// IsWord tells a word or number from punctuation.
func (t Token) IsWord() bool { return t&1 == 1 }

// Word returns the token of a word.
func Word(word string) Token {
	token, _ := readWord([]byte(word), 0)
	return token
}

// Text is a file as tokens.
type Text struct {
	Tokens []Token
	// lineEnds counts the tokens up to the end of each line.
	lineEnds []int32
}

// Line returns the line of a token, counting from 1.
func (t *Text) Line(token int) int {
	line, _ := slices.BinarySearch(t.lineEnds, int32(token+1))
	return line + 1
}

// LineEnd returns the first token after the line of a token.
func (t *Text) LineEnd(token int) int { return int(t.lineEnds[t.Line(token)-1]) }

// Span is the tokens from Start up to End.
type Span struct{ Start, End int }

// Len counts the tokens.
func (s Span) Len() int { return s.End - s.Start }

// Lines returns the tokens of each line that has any.
func (t *Text) Lines() []Span {
	var lines []Span
	start := 0
	for _, end := range t.lineEnds {
		if int(end) > start {
			lines = append(lines, Span{start, int(end)})
		}
		start = int(end)
	}
	return lines
}

// IsBinary tells whether content is no text, as git does.
func IsBinary(content []byte) bool {
	const sniffed = 8000
	return bytes.IndexByte(content[:min(len(content), sniffed)], 0) >= 0
}

// Read turns a file's content into tokens.
func Read(file string, content []byte) *Text {
	const bytesPerToken, bytesPerLine = 6, 30 // typical, to size the slices
	r := reader{
		language: LanguageOf(file),
		content:  bytes.TrimPrefix(content, []byte("\ufeff")),
		text: &Text{
			Tokens:   make([]Token, 0, len(content)/bytesPerToken),
			lineEnds: make([]int32, 0, len(content)/bytesPerLine),
		},
	}
	r.run()
	return r.text
}
