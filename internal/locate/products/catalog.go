// Package products is the catalog: what public advisory records have shown of
// which clues lead to which repositories, and a model that weighs them.
//
// A catalog is read in place, so opening one costs next to nothing. It says
// what is likely; whether a repository exists or may be cloned is not its concern.
package products

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

//go:embed catalog.bin
var builtinData []byte

// Builtin returns the catalog in the binary.
var Builtin = sync.OnceValue(func() *Catalog {
	c, err := Parse(builtinData)
	if err != nil {
		panic("the built-in catalog " + err.Error())
	}
	return c
})

// A catalog's file is, in little-endian order: the magic, a checksum of all that
// follows it, and then sections, each preceded by its length in four bytes.
//
//	weights       the model, as float32
//	offsets       where each repository starts in the next section, as uint32
//	repositories  each: records, age, the URL's length (all uvarint), and the URL
//	keys          sorted uint64: the top of a clue's hash, then its offset in the next section
//	entries       each: resolved, others, the number of postings, and then the
//	              repository, records and share of each posting (all uvarint)
const (
	// magic changes with the layout, with how clues are read, and with the model's features.
	magic      = "patchtrace products 1\n"
	offsetBits = 24
	offsetMask = 1<<offsetBits - 1
	shareSteps = 127
	// shelfBits is how much of a hash leads straight to its shelf, which holds a few keys.
	shelfBits = 16
)

// Catalog is safe for concurrent use.
type Catalog struct {
	checksum     uint64
	model        Model
	offsets      []byte
	repositories []byte
	keys         []byte
	entries      []byte
	// shelves counts the keys before each shelf, and last all keys.
	shelves []uint32
}

// Repository is a project's source, and how much the records have said of it.
type Repository struct {
	URL     string
	Records int
	// Age is the months from its last record to the catalog's last.
	Age int
}

// Entry is what became of the records that had one clue.
type Entry struct {
	// Resolved counts those whose repository is known, and Others the rest.
	Resolved, Others int
	Postings         []Posting
}

// Posting is one repository that a clue led to.
type Posting struct {
	// Repository is a place in the catalog's list.
	Repository int
	Records    int
	// Share is its part of the resolved records, with newer ones counting more.
	Share float64
}

// chance estimates how often the entry's clue will lead to a posting's repository.
func (e Entry) chance(p Posting) float64 { return p.Share * e.openness() }

// openness estimates how often the entry's clue leads to any repository. One record proves little.
func (e Entry) openness() float64 {
	const doubt = 0.5
	return float64(e.Resolved) / (float64(e.Resolved+e.Others) + doubt)
}

// Load reads a catalog that `patchtrace learn` wrote.
func Load(path string) (*Catalog, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	c, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return c, nil
}

var errDamaged = errors.New("is damaged")

// Parse opens a catalog, which keeps reading from data.
func Parse(data []byte) (*Catalog, error) {
	const header = len(magic) + 8
	if len(data) < header || string(data[:len(magic)]) != magic {
		return nil, errors.New("is not a catalog that this version of `patchtrace learn` wrote")
	}
	c := &Catalog{checksum: binary.LittleEndian.Uint64(data[len(magic):])}
	rest := data[header:]
	if xxhash.Sum64(rest) != c.checksum {
		return nil, errDamaged
	}
	var weights []byte
	for _, section := range []*[]byte{&weights, &c.offsets, &c.repositories, &c.keys, &c.entries} {
		if len(rest) < 4 || int(binary.LittleEndian.Uint32(rest)) > len(rest)-4 {
			return nil, errDamaged
		}
		end := 4 + int(binary.LittleEndian.Uint32(rest))
		*section = rest[4:end]
		rest = rest[end:]
	}
	if size, err := binary.Decode(weights, binary.LittleEndian, &c.model); err != nil || size != len(weights) {
		return nil, errDamaged
	}
	c.shelve()
	return c, nil
}

// shelve spares each look-up a search of all keys. A record makes hundreds of them.
func (c *Catalog) shelve() {
	c.shelves = make([]uint32, 1<<shelfBits+1)
	for i := range len(c.keys) / 8 {
		c.shelves[shelfOf(c.key(i))+1]++
	}
	for shelf := 1; shelf < len(c.shelves); shelf++ {
		c.shelves[shelf] += c.shelves[shelf-1]
	}
}

func shelfOf(hash uint64) uint64 { return hash >> (64 - shelfBits) }

func (c *Catalog) key(i int) uint64 { return binary.LittleEndian.Uint64(c.keys[8*i:]) }

// Version is the same for two catalogs only if they give the same answers.
func (c *Catalog) Version() uint64 { return c.checksum }

// entry returns what is known of a clue, which is nothing if it was never seen.
func (c *Catalog) entry(of clue.Clue) (Entry, bool) {
	hash := of.Hash()
	shelf := shelfOf(hash)
	for i := c.shelves[shelf]; i < c.shelves[shelf+1]; i++ {
		if key := c.key(int(i)); key>>offsetBits == hash>>offsetBits {
			return c.entryAt(key & offsetMask), true
		}
	}
	return Entry{}, false
}

func (c *Catalog) entryAt(offset uint64) Entry {
	r := numbers(c.entries[offset:])
	e := Entry{Resolved: r.next(), Others: r.next()}
	for range r.next() {
		e.Postings = append(e.Postings, Posting{Repository: r.next(), Records: r.next(), Share: float64(r.next()) / shareSteps})
	}
	return e
}

func (c *Catalog) repository(place int) Repository {
	r := numbers(c.repositories[binary.LittleEndian.Uint32(c.offsets[4*place:]):])
	repository := Repository{Records: r.next(), Age: r.next()}
	length := r.next()
	repository.URL = string(r[:length])
	return repository
}

// numbers reads uvarints.
type numbers []byte

func (n *numbers) next() int {
	value, size := binary.Uvarint(*n)
	*n = (*n)[size:]
	return int(value)
}
