package products

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Table is a catalog's content, as it is learned.
type Table struct {
	Repositories []Repository
	// Entries are keyed by the hash of their clue.
	Entries map[uint64]Entry
	Model   Model
}

// Encode returns the table as a file for [Parse].
func (t *Table) Encode() ([]byte, error) {
	weights, err := binary.Append(nil, binary.LittleEndian, &t.Model)
	if err != nil {
		return nil, err
	}
	var offsets, repositories, keys, entries []byte
	for _, r := range t.Repositories {
		offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(repositories)))
		repositories = appendNumbers(repositories, r.Records, r.Age, len(r.URL))
		repositories = append(repositories, r.URL...)
	}
	// Most clues were seen once or twice, so many entries are alike.
	placed := map[string]int{}
	for _, hash := range slices.Sorted(maps.Keys(t.Entries)) {
		entry := encodeEntry(t.Entries[hash])
		offset, ok := placed[string(entry)]
		if !ok {
			offset = len(entries)
			placed[string(entry)] = offset
			entries = append(entries, entry...)
		}
		keys = binary.LittleEndian.AppendUint64(keys, hash&^offsetMask|uint64(offset))
	}
	if len(entries) > offsetMask {
		return nil, errors.New("the catalog has more entries than its format can hold")
	}

	var body []byte
	for _, section := range [][]byte{weights, offsets, repositories, keys, entries} {
		body = binary.LittleEndian.AppendUint32(body, uint32(len(section)))
		body = append(body, section...)
	}
	file := binary.LittleEndian.AppendUint64([]byte(magic), xxhash.Sum64(body))
	return append(file, body...), nil
}

func encodeEntry(e Entry) []byte {
	data := appendNumbers(nil, e.Resolved, e.Others, len(e.Postings))
	for _, p := range e.Postings {
		data = appendNumbers(data, p.Repository, p.Records, int(math.Round(p.Share*shareSteps)))
	}
	return data
}

func appendNumbers(data []byte, values ...int) []byte {
	for _, value := range values {
		data = binary.AppendUvarint(data, uint64(value))
	}
	return data
}
