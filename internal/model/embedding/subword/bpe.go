package subword

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// merge is two tokens, written as a pair or, in old files, with a space between.
type merge [2]string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var both string
	err := json.Unmarshal(data, &both)
	m[0], m[1], _ = strings.Cut(both, " ")
	return err
}

// bytePairs starts from characters, and joins the neighbours whose merge is listed first.
func (v *vocabulary) bytePairs(f modelFile) (model, error) {
	type rule struct{ rank, id int32 }
	rules := make(map[[2]int32]rule, len(f.Merges))
	for rank, m := range f.Merges {
		left, right, both := v.id(m[0]), v.id(m[1]), v.id(m[0]+strings.TrimPrefix(m[1], f.Prefix))
		if min(left, right, both) == none {
			return nil, fmt.Errorf("merge %d has a token that the vocabulary lacks", rank)
		}
		rules[[2]int32{left, right}] = rule{int32(rank), both}
	}
	prefix, suffix, byteFallback, wholeWords := f.Prefix, f.Suffix, f.ByteFallback, f.IgnoreMerges
	return func(word string, add func(int32)) {
		if id := v.id(word); wholeWords && id != none {
			add(id)
			return
		}
		ids := v.characters(word, prefix, suffix, byteFallback)
		// next[i] is what ids[i] and ids[i+1] would become.
		next := make([]rule, len(ids))
		look := func(i int) {
			next[i].rank = math.MaxInt32
			if i+1 < len(ids) {
				if r, ok := rules[[2]int32(ids[i:])]; ok {
					next[i] = r
				}
			}
		}
		for i := range ids {
			look(i)
		}
		for len(ids) > 1 {
			at := 0
			for i := range next {
				if next[i].rank < next[at].rank {
					at = i
				}
			}
			if next[at].rank == math.MaxInt32 {
				break
			}
			ids, next = slices.Replace(ids, at, at+2, next[at].id), slices.Delete(next, at, at+1)
			look(at)
			look(max(at-1, 0))
		}
		for _, id := range ids {
			add(id)
		}
	}, nil
}

func (v *vocabulary) characters(word, prefix, suffix string, byteFallback bool) []int32 {
	ids := make([]int32, 0, len(word))
	for lead := ""; word != ""; lead = prefix {
		_, n := utf8.DecodeRuneInString(word)
		character := lead + word[:n]
		if word = word[n:]; word == "" {
			character += suffix
		}
		switch id := v.id(character); {
		case id != none:
			ids = append(ids, id)
		case byteFallback:
			v.spell(character, func(id int32) { ids = append(ids, id) })
		case v.unknown != none:
			ids = append(ids, v.unknown)
		}
	}
	return ids
}
