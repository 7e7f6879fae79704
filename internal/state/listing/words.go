package listing

import (
	"encoding/binary"
	"strings"
)

// wordIndex finds the slots whose rows hold a text. A search term has no white
// space, so it lies within one word, and only the distinct words are searched.
type wordIndex struct {
	known    names
	postings []posting
}

// posting lists a word's slots, each as a varint of its distance from the last.
type posting struct {
	gaps []byte
	last uint32
}

// unknown returns the body of the record that learns those of the words that are new.
func (x *wordIndex) unknown(words []string) []byte {
	var body []byte
	for _, word := range words {
		if _, ok := x.known.numbers[word]; !ok {
			body = append(append(body, word...), ' ')
		}
	}
	return body
}

func (x *wordIndex) learn(body []byte) {
	for word := range strings.FieldsSeq(string(body)) {
		x.known.number(word)
		x.postings = append(x.postings, posting{})
	}
}

// numbers returns the numbers of words that were learned.
func (x *wordIndex) numbers(words []string) []uint32 {
	numbers := make([]uint32, len(words))
	for i, word := range words {
		numbers[i] = x.known.numbers[word]
	}
	return numbers
}

// note adds a slot, which is past all earlier ones, to a word's posting.
func (x *wordIndex) note(word uint64, slot uint32) {
	if word >= uint64(len(x.postings)) {
		return
	}
	p := &x.postings[word]
	p.gaps = binary.AppendUvarint(p.gaps, uint64(slot-p.last))
	p.last = slot
}

// holding says, for each of that many slots, whether one of its words holds the term.
func (x *wordIndex) holding(term string, slots int) []bool {
	holds := make([]bool, slots)
	for i, word := range x.known.names {
		if len(word) < len(term) || !strings.Contains(word, term) {
			continue
		}
		var slot uint64
		for gaps := x.postings[i].gaps; len(gaps) > 0; {
			gap, size := binary.Uvarint(gaps)
			gaps = gaps[size:]
			slot += gap
			holds[slot] = true
		}
	}
	return holds
}
