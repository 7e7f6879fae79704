// Package subword runs the tokenizers that Hugging Face's tokenizer.json
// describes: WordPiece, Unigram, BPE and WordLevel. It gives ids only, adds no
// special tokens, and refuses a file with a step that it does not know.
package subword

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// Added tokens are taken out whole: some before normalising, some after.
	raw, normalized addedTokens
	normalize       normalizer
	split           splitter
	model           model
	vocabulary
}

// step holds the settings of any normaliser or pre-tokenizer.
type step struct {
	Type                       string
	Normalizers, Pretokenizers []*step
	Pattern                    struct{ String, Regex *string }
	Content, Prepend           string
	Behavior, Replacement      string
	Invert, Lowercase          bool
	Split                      *bool
	CleanText                  bool   `json:"clean_text"`
	Chinese                    bool   `json:"handle_chinese_chars"`
	StripAccents               *bool  `json:"strip_accents"`
	StripLeft                  bool   `json:"strip_left"`
	StripRight                 bool   `json:"strip_right"`
	Charsmap                   []byte `json:"precompiled_charsmap"`
	AddPrefixSpace             *bool  `json:"add_prefix_space"`
	PrependScheme              string `json:"prepend_scheme"`
	UseRegex                   *bool  `json:"use_regex"`
	IndividualDigits           bool   `json:"individual_digits"`
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var file struct {
		Added        []addedToken `json:"added_tokens"`
		Normalizer   *step
		PreTokenizer *step `json:"pre_tokenizer"`
		Model        modelFile
	}
	err := json.Unmarshal(data, &file)
	if err != nil {
		return nil, err
	}
	t := new(Tokenizer)
	if t.normalize, err = newNormalizer(file.Normalizer); err != nil {
		return nil, err
	}
	if t.split, err = newSplitter(file.PreTokenizer); err != nil {
		return nil, err
	}
	if t.model, t.vocabulary, err = newModel(file.Model); err != nil {
		return nil, err
	}
	for _, a := range file.Added {
		if err := t.count(a.ID); err != nil {
			return nil, err
		}
		if a.Normalized {
			t.normalized.add(t.normalize(a.Content), a)
		} else {
			t.raw.add(a.Content, a)
		}
	}
	return t, nil
}

// Size is one more than the highest id.
func (t *Tokenizer) Size() int { return t.size }

// Encode returns the first ids of text, up to limit. It leaves out the token
// that stands for anything unknown.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	var ids []int32
	add := func(id int32) {
		if id != t.unknown && len(ids) < limit {
			ids = append(ids, id)
		}
	}
	t.raw.cut(strings.ToValidUTF8(text, " "), add, func(text string, first bool) {
		t.normalized.cut(t.normalize(text), add, func(text string, stillFirst bool) {
			for _, word := range t.split(text, first && stillFirst) {
				if len(ids) < limit {
					t.model(word, add)
				}
			}
		})
	})
	return ids
}

type addedToken struct {
	ID                         int32
	Content                    string
	Lstrip, Rstrip, Normalized bool
	SingleWord                 bool `json:"single_word"`
}

type addedTokens struct {
	tokens  map[string]addedToken
	lengths [256][]int // by first byte, ascending
}

func (a *addedTokens) add(content string, token addedToken) {
	if content == "" {
		return
	}
	if a.tokens == nil {
		a.tokens = map[string]addedToken{}
	}
	a.tokens[content] = token
	if i, found := slices.BinarySearch(a.lengths[content[0]], len(content)); !found {
		a.lengths[content[0]] = slices.Insert(a.lengths[content[0]], i, len(content))
	}
}

// longest returns the longest token that text starts with, and its length or 0.
func (a *addedTokens) longest(text string) (addedToken, int) {
	for _, n := range slices.Backward(a.lengths[text[0]]) {
		if n <= len(text) {
			if token, ok := a.tokens[text[:n]]; ok {
				return token, n
			}
		}
	}
	return addedToken{}, 0
}

// cut hands the tokens in text to found and the stretches between them to rest, in order.
func (a *addedTokens) cut(text string, found func(int32), rest func(text string, first bool)) {
	done := 0
	for i := 0; i < len(text); {
		token, n := a.longest(text[i:])
		if n == 0 || token.SingleWord && insideWord(text[:i], text[i+n:]) {
			i += max(n, 1)
			continue
		}
		before := text[done:max(i, done)]
		if token.Lstrip {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if before != "" {
			rest(before, done == 0)
		}
		found(token.ID)
		i += n
		if done = i; token.Rstrip {
			done = len(text) - len(strings.TrimLeftFunc(text[i:], unicode.IsSpace))
		}
	}
	if done < len(text) {
		rest(text[done:], done == 0)
	}
}

func insideWord(before, after string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	return isWord(left) || isWord(right)
}

// isWord is Unicode's \w.
func isWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.M, unicode.Pc, unicode.Nl, unicode.Other_Alphabetic, unicode.Join_Control)
}

func unsupported(kind, name string) error {
	return fmt.Errorf("the %s %.50q is not supported", kind, name)
}

// on reads a setting whose default is true.
func on(setting *bool) bool { return setting == nil || *setting }
