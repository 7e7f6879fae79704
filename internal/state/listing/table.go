package listing

import (
	"encoding/binary"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/result"
)

// The orders, as indexes of an entry's values.
const (
	updatedValue = iota
	publishedValue
	confidenceValue
	needValue
	valueCount
)

// confidenceScale makes a confidence a whole number, which a cursor holds exactly.
const confidenceScale = 1e9

// The flags of an entry.
const (
	judged = 1 << iota
	concluded
	outdated
)

// entry is what filters and orders read of a row.
type entry struct {
	id     string
	hashes string
	values [valueCount]int64
	// offset is where the file has the row.
	offset             int64
	repository, status uint32
	flags              uint8
}

// table is the listing's memory. A new revision gets a new slot, so that the
// index of words only ever grows at its end.
type table struct {
	entries []entry
	// slots has the entries that are not outdated, by id.
	slots                  map[string]uint32
	words                  wordIndex
	repositories, statuses names
	position               string
	// waste counts the records that a rewrite of the file would drop.
	waste int
}

func newTable(rows int) *table {
	return &table{entries: make([]entry, 0, rows), slots: make(map[string]uint32, rows)}
}

func (t *table) apply(r record) error {
	switch r.kind {
	case wordsRecord:
		t.words.learn(r.body)
	case rowRecord:
		return t.add(r)
	case removalRecord:
		t.outdate(string(r.body))
	case positionRecord:
		t.position = string(r.body)
		t.waste++
	default:
		return ErrDamaged
	}
	return nil
}

// needs reports whether a record still says anything.
func (t *table) needs(r record) bool {
	switch r.kind {
	case rowRecord:
		slot, ok := t.slots[storage.NewDecoder(r.body).String()]
		return ok && t.entries[slot].offset == r.offset
	case positionRecord:
		return string(r.body) == t.position
	}
	return r.kind == wordsRecord
}

func (t *table) outdate(id string) {
	slot, ok := t.slots[id]
	if !ok {
		return
	}
	t.entries[slot] = entry{flags: outdated}
	delete(t.slots, id)
	t.waste++
}

// encodeRow makes the body of a row's record: the id, the brief, and then the rest of the entry.
func encodeRow(r result.Result, row Row, words []uint32, brief []byte) []byte {
	values := [valueCount]int64{
		updatedValue:    row.Updated.UnixMicro(),
		publishedValue:  row.Published.UnixMicro(),
		confidenceValue: int64(row.Confidence * confidenceScale),
		needValue:       need(r),
	}
	flags := 0
	if row.Verdicts > 0 || row.Conclusion != "" {
		flags |= judged
	}
	if row.Conclusion != "" {
		flags |= concluded
	}
	body := storage.AppendString(nil, row.ID)
	body = storage.AppendString(body, string(brief))
	body = storage.AppendString(body, hashesOf(r))
	body = storage.AppendString(body, strings.ToLower(advisory.RepositoryKey(row.Repository)))
	body = storage.AppendString(body, string(row.Status))
	body = storage.AppendInt(body, flags)
	for _, value := range values {
		body = binary.AppendUvarint(body, uint64(value))
	}
	for _, word := range words {
		body = storage.AppendInt(body, int64(word))
	}
	return body
}

// encodedBrief returns the JSON in the body of a row's record.
func encodedBrief(body []byte) []byte {
	d := storage.NewDecoder(body)
	_ = d.String() // the id
	return d.Bytes(d.Int(d.Len()))
}

func (t *table) add(r record) error {
	// The decoder's strings share the record's memory, which is used again.
	d := storage.NewDecoder(r.body)
	e := entry{id: strings.Clone(d.String()), offset: r.offset}
	_ = d.String() // the brief
	e.hashes = strings.Clone(d.String())
	e.repository = t.repositories.number(d.String())
	e.status = t.statuses.number(d.String())
	e.flags = uint8(d.Uint())
	for i := range e.values {
		e.values[i] = int64(d.Uint())
	}
	t.outdate(e.id)
	slot := uint32(len(t.entries))
	t.entries = append(t.entries, e)
	t.slots[e.id] = slot
	for d.Len() > 0 {
		t.words.note(d.Uint(), slot)
	}
	if !d.Done() {
		t.outdate(e.id)
		return ErrDamaged
	}
	return nil
}

// names numbers the few texts that many entries share.
type names struct {
	names   []string
	numbers map[string]uint32
}

func (n *names) number(name string) uint32 {
	if number, ok := n.numbers[name]; ok {
		return number
	}
	if n.numbers == nil {
		n.numbers = map[string]uint32{}
	}
	name = strings.Clone(name)
	number := uint32(len(n.names))
	n.names = append(n.names, name)
	n.numbers[name] = number
	return number
}

// which tests each name once, and returns the outcomes by number.
func (n *names) which(test func(string) bool) []bool {
	outcomes := make([]bool, len(n.names))
	for i, name := range n.names {
		outcomes[i] = test(name)
	}
	return outcomes
}
