package subword

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A splitter cuts text into words, none empty. first says that the text starts the input.
type splitter func(text string, first bool) []string

func newSplitter(s *step) (splitter, error) {
	if s == nil {
		return sequence(), nil
	}
	switch s.Type {
	case "Sequence":
		var steps []splitter
		for _, inner := range s.Pretokenizers {
			split, err := newSplitter(inner)
			if err != nil {
				return nil, err
			}
			steps = append(steps, split)
		}
		return sequence(steps...), nil
	case "WhitespaceSplit":
		return fields, nil
	case "BertPreTokenizer":
		return sequence(fields, splitAt(findRunes(isPunctuation), isolated, false)), nil
	case "Whitespace":
		return sequence(fields, splitAt(findRunes(isWord), contiguous, false)), nil
	case "Digits":
		if s.IndividualDigits {
			return splitAt(findRunes(unicode.IsNumber), isolated, false), nil
		}
		return splitAt(findRunes(unicode.IsNumber), contiguous, false), nil
	case "Punctuation":
		how, err := parseBehavior(cmp.Or(s.Behavior, "Isolated"))
		return splitAt(findRunes(isPunctuation), how, false), err
	case "Split":
		find, err := s.finder()
		how, behaviorErr := parseBehavior(s.Behavior)
		return splitAt(find, how, s.Invert), cmp.Or(err, behaviorErr)
	case "Metaspace":
		return metaspace(s), nil
	case "ByteLevel":
		return byteLevel(s)
	}
	return nil, unsupported("pre-tokenizer", s.Type)
}

func fields(text string, _ bool) []string { return strings.Fields(text) }

func sequence(steps ...splitter) splitter {
	return func(text string, first bool) []string {
		words := []string{text}
		for _, step := range steps {
			next := make([]string, 0, len(words))
			for i, word := range words {
				next = append(next, step(word, first && i == 0)...)
			}
			words = next
		}
		return words
	}
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// A finder returns the start and end of each match, in order.
type finder func(text string) [][]int

func (s *step) finder() (finder, error) {
	switch {
	case s.Pattern.Regex != nil:
		return findRegex(*s.Pattern.Regex)
	case s.Pattern.String != nil:
		return findString(*s.Pattern.String), nil
	}
	return nil, errors.New("a step has no pattern")
}

// findRegex does not use package regexp, because these patterns look ahead.
func findRegex(pattern string) (finder, error) {
	re, err := regexp2.Compile(pattern, regexp2.Multiline)
	if err != nil {
		return nil, fmt.Errorf("the pattern %.80q is not supported: %w", pattern, err)
	}
	return func(text string) [][]int {
		matches, _ := re.FindAllStringIndex(text, -1) // fails only on a timeout, and none is set
		return matches
	}, nil
}

func findString(needle string) finder {
	return func(text string) (matches [][]int) {
		for end := 0; needle != ""; {
			i := strings.Index(text[end:], needle)
			if i < 0 {
				break
			}
			end += i + len(needle)
			matches = append(matches, []int{end - len(needle), end})
		}
		return matches
	}
}

func findRunes(is func(rune) bool) finder {
	return func(text string) (matches [][]int) {
		for i := 0; i < len(text); {
			r, n := utf8.DecodeRuneInString(text[i:])
			if i += n; is(r) {
				matches = append(matches, []int{i - n, i})
			}
		}
		return matches
	}
}

// behavior says what becomes of a match.
type behavior string

const (
	removed      behavior = "Removed"
	isolated     behavior = "Isolated"
	withPrevious behavior = "MergedWithPrevious"
	withNext     behavior = "MergedWithNext"
	contiguous   behavior = "Contiguous"
)

func parseBehavior(name string) (behavior, error) {
	switch how := behavior(name); how {
	case removed, isolated, withPrevious, withNext, contiguous:
		return how, nil
	}
	return "", unsupported("way to split", name)
}

// joins reports whether a stretch of text continues the word of the one before.
func (how behavior) joins(previousMatched, matched bool) bool {
	return how == withPrevious && !previousMatched && matched ||
		how == withNext && previousMatched && !matched ||
		how == contiguous && previousMatched == matched
}

func splitAt(find finder, how behavior, invert bool) splitter {
	return func(text string, _ bool) (words []string) {
		done, previous := 0, false
		take := func(end int, matched bool) {
			switch last := len(words) - 1; {
			case end <= done:
				return
			case matched && how == removed:
			case last >= 0 && how.joins(previous, matched):
				words[last] = text[done-len(words[last]) : end]
			default:
				words = append(words, text[done:end])
			}
			done, previous = end, matched
		}
		for _, m := range find(text) {
			take(m[0], invert)
			take(m[1], !invert)
		}
		take(len(text), invert)
		return words
	}
}

func metaspace(s *step) splitter {
	split, scheme := sequence(), cmp.Or(s.PrependScheme, "always")
	if on(s.Split) {
		split = splitAt(findString(s.Replacement), withNext, false)
	}
	return func(text string, first bool) []string {
		text = strings.ReplaceAll(text, " ", s.Replacement)
		if on(s.AddPrefixSpace) && (scheme == "always" || scheme == "first" && first) && !strings.HasPrefix(text, s.Replacement) {
			text = s.Replacement + text
		}
		return split(text, first)
	}
}

// byteLevel spells each byte as a printable character, as GPT-2 does.
func byteLevel(s *step) (splitter, error) {
	var letters [256]rune
	spare := rune(len(letters))
	for b := range rune(len(letters)) {
		if letters[b] = b; b <= ' ' || b >= 0x7F && b <= 0xA0 || b == 0xAD {
			letters[b], spare = spare, spare+1
		}
	}
	find, err := findRegex(`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`)
	split := sequence()
	if on(s.UseRegex) {
		split = splitAt(find, isolated, false)
	}
	return func(text string, first bool) []string {
		if on(s.AddPrefixSpace) && !strings.HasPrefix(text, " ") {
			text = " " + text
		}
		words := split(text, first)
		for i, word := range words {
			spelled := make([]byte, 0, 2*len(word))
			for _, b := range []byte(word) {
				spelled = utf8.AppendRune(spelled, letters[b])
			}
			words[i] = string(spelled)
		}
		return words
	}, err
}
