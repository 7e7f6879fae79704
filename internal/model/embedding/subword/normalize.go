package subword

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type normalizer func(string) string

func newNormalizer(s *step) (normalizer, error) {
	if s == nil {
		return chain(), nil
	}
	switch s.Type {
	case "Sequence":
		var steps []normalizer
		for _, inner := range s.Normalizers {
			n, err := newNormalizer(inner)
			if err != nil {
				return nil, err
			}
			steps = append(steps, n)
		}
		return chain(steps...), nil
	case "BertNormalizer":
		return bertNormalizer(s), nil
	case "NFC":
		return norm.NFC.String, nil
	case "NFD":
		return norm.NFD.String, nil
	case "NFKC":
		return norm.NFKC.String, nil
	case "NFKD":
		return norm.NFKD.String, nil
	case "Lowercase":
		return lower, nil
	case "StripAccents":
		return without(unicode.M), nil
	case "Strip":
		return func(text string) string {
			if s.StripLeft {
				text = strings.TrimLeftFunc(text, unicode.IsSpace)
			}
			if s.StripRight {
				text = strings.TrimRightFunc(text, unicode.IsSpace)
			}
			return text
		}, nil
	case "Prepend":
		return func(text string) string {
			if text == "" {
				return ""
			}
			return s.Prepend + text
		}, nil
	case "Replace":
		return replacer(s)
	case "Precompiled":
		return parseCharsmap(s.Charsmap)
	}
	return nil, unsupported("normalizer", s.Type)
}

func chain(steps ...normalizer) normalizer {
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}
}

// lower spells out the one capital whose lower case is two characters.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

func without(marks *unicode.RangeTable) normalizer {
	return func(text string) string {
		return strings.Map(func(r rune) rune {
			if r >= utf8.RuneSelf && unicode.Is(marks, r) {
				return -1
			}
			return r
		}, text)
	}
}

func replacer(s *step) (normalizer, error) {
	find, err := s.finder()
	return func(text string) string {
		var out strings.Builder
		done := 0
		for _, m := range find(text) {
			out.WriteString(text[done:m[0]])
			out.WriteString(s.Content)
			done = m[1]
		}
		if done == 0 {
			return text
		}
		return out.String() + text[done:]
	}, err
}

func bertNormalizer(s *step) normalizer {
	steps := []normalizer{func(text string) string {
		out := make([]byte, 0, len(text))
		for _, r := range text {
			switch {
			case r >= ' ' && r <= '~':
				out = append(out, byte(r))
			case s.CleanText && r != '\t' && r != '\n' && r != '\r' &&
				(r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)):
			case s.CleanText && unicode.IsSpace(r):
				out = append(out, ' ')
			case s.Chinese && isIdeograph(r):
				out = append(utf8.AppendRune(append(out, ' '), r), ' ')
			default:
				out = utf8.AppendRune(out, r)
			}
		}
		return string(out)
	}}
	if s.StripAccents == nil && s.Lowercase || s.StripAccents != nil && *s.StripAccents {
		steps = append(steps, norm.NFD.String, without(unicode.Mn))
	}
	if s.Lowercase {
		steps = append(steps, lower)
	}
	return chain(steps...)
}

// isIdeograph knows the blocks that BERT knows, which are not all of unicode.Han.
func isIdeograph(r rune) bool {
	for _, block := range [...][2]rune{
		{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF},
		{0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
	} {
		if r >= block[0] && r <= block[1] {
			return true
		}
	}
	return false
}

// charsmap is SentencePiece's table of replacements: a double-array trie whose
// values are offsets into a pool of strings that end in NUL.
type charsmap struct{ trie, pool []byte }

func parseCharsmap(data []byte) (normalizer, error) {
	if len(data) == 0 {
		return chain(), nil
	}
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, errors.New("the normalizer's table is cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return charsmap{data[4:end], data[end:]}.normalize, nil
}

func (c charsmap) unit(i uint32) uint32 {
	if int64(i) >= int64(len(c.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(c.trie[4*int(i):])
}

// lookup returns the replacement for the shortest prefix of key that has one.
func (c charsmap) lookup(key string) ([]byte, bool) {
	const isValue, hasLeaf, isFar = 1 << 31, 1 << 8, 1 << 9
	children := func(unit uint32) uint32 { return unit >> 10 << (unit & isFar >> 6) }
	at := children(c.unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		at ^= uint32(key[i])
		unit := c.unit(at)
		if unit&(isValue|0xFF) != uint32(key[i]) {
			break
		}
		if at ^= children(unit); unit&hasLeaf != 0 {
			value, _, _ := bytes.Cut(c.pool[min(int(c.unit(at)&^isValue), len(c.pool)):], []byte{0})
			return value, true
		}
	}
	return nil, false
}

// normalize tries a character together with its marks, and then each alone.
func (c charsmap) normalize(text string) string {
	const longestCluster = 5
	out := make([]byte, 0, len(text))
	for text != "" {
		n := clusterLength(text)
		cluster := text[:n]
		text = text[n:]
		if value, ok := c.lookup(cluster); ok && n <= longestCluster {
			out = append(out, value...)
			continue
		}
		for _, r := range cluster {
			if value, ok := c.lookup(string(r)); ok {
				out = append(out, value...)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return strings.ToValidUTF8(string(out), "")
}

func clusterLength(text string) int {
	if strings.HasPrefix(text, "\r\n") {
		return 2
	}
	first, n := utf8.DecodeRuneInString(text)
	if unicode.IsControl(first) {
		return n
	}
	return len(text) - len(strings.TrimLeftFunc(text[n:], func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Other_Grapheme_Extend, unicode.Join_Control)
	}))
}
