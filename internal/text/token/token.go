// Package token splits prose and code into the terms that the index, the
// built-in embedder and ranking share. Changing its output changes the stored
// index and the models.
package token

import (
	"unicode"
	"unicode/utf8"
)

// Term is the hash of a normalised word.
type Term uint64

// maxWord drops hashes and encoded data, which match nothing.
const maxWord = 48

// Text is either form of text, so that callers need not copy.
type Text interface{ ~string | ~[]byte }

// Hash returns the term of a word that Scan emitted.
func Hash[T Text](word T) Term {
	h := uint64(14695981039346656037)
	for i := 0; i < len(word); i++ {
		h = (h ^ uint64(word[i])) * 1099511628211
	}
	return Term(h ^ h>>32)
}

// Scanner holds the buffers of a scan. The zero value is ready; it is not safe
// for concurrent use.
type Scanner struct {
	part, whole [maxWord]byte
}

// Scan calls emit with each word of text, in lower case and stemmed; word is
// valid only during the call. An identifier such as readHTTPBody gives its parts
// and then itself, unstemmed and without underscores, with compound set. Chinese,
// Japanese and Korean give pairs of characters. Single characters are dropped.
func Scan[T Text](s *Scanner, text T, emit func(word []byte, compound bool)) {
	for i := 0; i < len(text); {
		c := classes[text[i]]
		switch c {
		case other:
			i++
		case wide:
			i = scanWide(s, text, i, emit)
		default:
			start := i
			for i++; i < len(text) && classes[text[i]]&identifier != 0; i++ {
			}
			if n := i - start; n > 1 && n <= maxWord {
				split(s, text[start:i], emit)
			}
		}
	}
}

// Terms returns the distinct terms of text, in order of appearance.
func Terms(text string) []Term {
	var terms []Term
	seen := map[Term]bool{}
	Scan(new(Scanner), text, func(word []byte, _ bool) {
		if t := Hash(word); !seen[t] {
			seen[t] = true
			terms = append(terms, t)
		}
	})
	return terms
}

const (
	other = 0
	lower = 1 << iota
	upper
	digit
	underscore
	wide

	identifier = lower | upper | digit | underscore
)

var classes = func() (t [256]uint8) {
	for c := range t {
		switch {
		case c >= 'a' && c <= 'z':
			t[c] = lower
		case c >= 'A' && c <= 'Z':
			t[c] = upper
		case c >= '0' && c <= '9':
			t[c] = digit
		case c == '_':
			t[c] = underscore
		case c >= utf8.RuneSelf:
			t[c] = wide
		}
	}
	return t
}()

func split[T Text](s *Scanner, id T, emit func([]byte, bool)) {
	parts, length := 0, 0
	for i := 0; i < len(id); {
		if id[i] == '_' {
			i++
			continue
		}
		end := partEnd(id, i)
		part := s.whole[length : length+end-i]
		for j := range part {
			part[j] = id[i+j] | 0x20 // digits have this bit already
		}
		if len(part) > 1 {
			emit(stem(s.part[:copy(s.part[:], part)]), false)
		}
		parts, length, i = parts+1, length+len(part), end
	}
	if parts > 1 {
		emit(s.whole[:length], true)
	}
}

// partEnd returns where the part of an identifier that starts at i ends.
func partEnd[T Text](id T, i int) int {
	class := classes[id[i]]
	end := i + 1
	if class == upper && end < len(id) && classes[id[end]] == lower {
		class = lower
	}
	for end < len(id) && classes[id[end]] == class {
		end++
	}
	if class == upper && end < len(id) && classes[id[end]] == lower {
		if id[end] == 's' && (end+1 == len(id) || classes[id[end+1]] != lower) {
			return end + 1 // URLs
		}
		return end - 1 // the last capital of HTTPBody starts the next part
	}
	return end
}

// scanWide reads a run of non-ASCII text, and returns where it ends.
func scanWide[T Text](s *Scanner, text T, i int, emit func([]byte, bool)) int {
	word, letters := s.part[:0], 0
	flush := func() {
		if letters > 1 {
			emit(word, false)
		}
		word, letters = word[:0], 0
	}
	var previous rune
	for i < len(text) && text[i] >= utf8.RuneSelf {
		var head [utf8.UTFMax]byte
		r, size := utf8.DecodeRune(head[:copy(head[:], text[i:])])
		i += size
		switch {
		case !unicode.IsLetter(r):
			flush()
			previous = 0
		case r >= 0x2E80: // scripts that are written without spaces
			flush()
			if previous != 0 {
				emit(utf8.AppendRune(utf8.AppendRune(s.whole[:0], previous), r), false)
			}
			previous = r
		case len(word)+utf8.UTFMax <= maxWord:
			word, letters, previous = utf8.AppendRune(word, unicode.ToLower(r)), letters+1, 0
		}
	}
	flush()
	return i
}
