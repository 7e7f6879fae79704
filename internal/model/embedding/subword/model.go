package subword

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// A model cuts one word into tokens.
type model func(word string, add func(id int32))

type modelFile struct {
	Type         string
	Vocab        json.RawMessage
	Merges       []merge
	UnknownID    *int32 `json:"unk_id"`
	UnknownToken string `json:"unk_token"`
	Prefix       string `json:"continuing_subword_prefix"`
	Suffix       string `json:"end_of_word_suffix"`
	LongestWord  int    `json:"max_input_chars_per_word"`
	ByteFallback bool   `json:"byte_fallback"`
	IgnoreMerges bool   `json:"ignore_merges"`
}

// kind tells the type of an old file, which names none, by its members.
func (f *modelFile) kind() string {
	switch {
	case f.Type != "":
		return f.Type
	case f.Merges != nil:
		return "BPE"
	case f.LongestWord > 0:
		return "WordPiece"
	case len(f.Vocab) > 0 && f.Vocab[0] == '[':
		return "Unigram"
	}
	return "WordLevel"
}

const none = -1

type vocabulary struct {
	ids           map[string]int32
	unknown       int32
	size, longest int
}

func (v *vocabulary) count(id int32) error {
	if id < 0 || id == math.MaxInt32 {
		return fmt.Errorf("a token has id %d", id)
	}
	v.size = max(v.size, int(id)+1)
	return nil
}

func (v *vocabulary) id(token string) int32 {
	if id, ok := v.ids[token]; ok {
		return id
	}
	return none
}

// spell adds text byte by byte, or not at all if one of its bytes has no token.
func (v *vocabulary) spell(text string, add func(int32)) {
	ids := make([]int32, len(text))
	for i, b := range []byte(text) {
		ids[i] = v.id(fmt.Sprintf("<0x%02X>", b))
		if ids[i] == none {
			return
		}
	}
	for _, id := range ids {
		add(id)
	}
}

func (f *modelFile) vocabulary() (v vocabulary, scores []float64, err error) {
	if f.kind() == "Unigram" {
		var pieces [][2]any
		err = json.Unmarshal(f.Vocab, &pieces)
		v.ids, scores = make(map[string]int32, len(pieces)), make([]float64, len(pieces))
		for i, p := range pieces {
			piece, isText := p[0].(string)
			score, isNumber := p[1].(float64)
			if !isText || !isNumber {
				return v, nil, fmt.Errorf("entry %d is not a token and its score", i)
			}
			v.ids[piece], scores[i] = int32(i), score
		}
	} else {
		err = json.Unmarshal(f.Vocab, &v.ids)
	}
	if err == nil && len(v.ids) == 0 {
		err = errors.New("it is empty")
	}
	for token, id := range v.ids {
		v.longest, err = max(v.longest, len(token)), cmp.Or(err, v.count(id))
	}
	if v.unknown = v.id(f.UnknownToken); f.UnknownID != nil {
		v.unknown = *f.UnknownID
	}
	return v, scores, err
}

func newModel(f modelFile) (model, vocabulary, error) {
	v, scores, err := f.vocabulary()
	if err != nil {
		return nil, v, fmt.Errorf("the vocabulary: %w", err)
	}
	switch f.kind() {
	case "WordLevel":
		return func(word string, add func(int32)) {
			if id := v.id(word); id != none {
				add(id)
			}
		}, v, nil
	case "WordPiece":
		return v.wordPiece(f.Prefix, cmp.Or(f.LongestWord, 100)), v, nil
	case "Unigram":
		return v.unigram(scores, f.ByteFallback), v, nil
	case "BPE":
		m, err := v.bytePairs(f)
		return m, v, err
	}
	return nil, v, unsupported("tokenizer", f.Type)
}

// wordPiece takes the longest known piece again and again. One unknown part
// makes the whole word unknown.
func (v *vocabulary) wordPiece(prefix string, longestWord int) model {
	return func(word string, add func(int32)) {
		if utf8.RuneCountInString(word) > longestWord {
			return
		}
		pieces := make([]int32, 0, 16)
		for lead := ""; word != ""; lead = prefix {
			id, n := int32(none), min(len(word), v.longest)
			for ; n > 0; n-- {
				if id = v.id(lead + word[:n]); id != none {
					break
				}
			}
			if id == none {
				return
			}
			pieces, word = append(pieces, id), word[n:]
		}
		for _, id := range pieces {
			add(id)
		}
	}
}

// unigram finds the likeliest way to cut a word.
func (v *vocabulary) unigram(scores []float64, byteFallback bool) model {
	const unknownPenalty = 10
	unknownScore := slices.Min(scores) - unknownPenalty
	type path struct {
		score  float64
		length int // of its last piece
		id     int32
	}
	return func(word string, add func(int32)) {
		best := make([]path, len(word)+1)
		for start := 0; start < len(word); {
			offer := func(length int, id int32, score float64) {
				if p := &best[start+length]; p.length == 0 || best[start].score+score > p.score {
					*p = path{best[start].score + score, length, id}
				}
			}
			_, first := utf8.DecodeRuneInString(word[start:])
			for n := first; n <= max(first, min(v.longest, len(word)-start)); n++ {
				if id := v.id(word[start : start+n]); id != none {
					offer(n, id, scores[id])
				} else if n == first {
					offer(n, none, unknownScore)
				}
			}
			start += first
		}
		var ends []int
		for end := len(word); end > 0; end -= best[end].length {
			ends = append(ends, end)
		}
		done := 0
		for i, end := range slices.Backward(ends) {
			switch id := best[end].id; {
			case id != none:
				add(id)
			case i > 0 && best[ends[i-1]].id == none:
				continue // unknown neighbours are one piece
			case byteFallback:
				v.spell(word[done:end], add)
			}
			done = end
		}
	}
}
