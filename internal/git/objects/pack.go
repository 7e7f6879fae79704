package objects

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/patchtrace/patchtrace/internal/index/storage"
)

// Sizes in a pack and its version 2 index; see gitformat-pack(5).
const (
	hashSize   = len(Hash{})
	packHeader = 12
	idxFanout  = 8
	idxHashes  = idxFanout + 256*4
	idxEntry   = hashSize + 4 + 4
)

// pack is a mapped pack file and its index.
type pack struct {
	data, idx []byte
	count     int
	// id tells this pack's cache keys from those of the others.
	id uint64
}

func openPack(base string, number int) (*pack, error) {
	p := &pack{id: uint64(number) << 44}
	var err error
	if p.idx, err = storage.Map(base + ".idx"); err == nil {
		p.data, err = storage.Map(base + ".pack")
	}
	if err == nil && !p.check() {
		err = corrupt("%s.pack is cut short, or does not match its index", base)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *pack) close() error { return errors.Join(storage.Unmap(p.idx), storage.Unmap(p.data)) }

// check sets count, and makes sure that search and hash stay in bounds.
func (p *pack) check() bool {
	if len(p.idx) < idxHashes+2*hashSize || string(p.idx[:idxFanout]) != "\xfftOc\x00\x00\x00\x02" ||
		len(p.data) < packHeader+hashSize || string(p.data[:4]) != "PACK" {
		return false
	}
	for b := range 256 {
		if p.fanout(b) < p.count {
			return false
		}
		p.count = p.fanout(b)
	}
	trailer := len(p.idx) - 2*hashSize
	return p.count <= (trailer-idxHashes)/idxEntry && bytes.Equal(p.idx[trailer:][:hashSize], p.data[len(p.data)-hashSize:])
}

func (p *pack) fanout(b int) int {
	if b < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(p.idx[idxFanout+4*b:]))
}

func (p *pack) hash(i int) *Hash { return (*Hash)(p.idx[idxHashes+i*hashSize:]) }

// search returns the position of the first hash that is not below h. Hashes are
// uniform, so a guess and a gallop touch far fewer cache lines than bisection.
func (p *pack) search(h *Hash) int {
	lo, hi := p.fanout(int(h[0])-1), p.fanout(int(h[0]))
	key := binary.BigEndian.Uint64(h[:])
	mid := lo + int(uint64(hi-lo)*(key<<8>>32)>>32)
	for step := 4; lo < hi; step *= 2 {
		other := p.hash(mid)
		if k := binary.BigEndian.Uint64(other[:]); k < key || k == key && bytes.Compare(other[:], h[:]) < 0 {
			lo, mid = mid+1, mid+step
		} else {
			hi, mid = mid, mid-step
		}
		if mid < lo || mid >= hi {
			mid, step = lo+(hi-lo)/2, hi-lo
		}
	}
	return lo
}

// find returns an object's offset, which entry checks.
func (p *pack) find(h *Hash) (int, bool) {
	i := p.search(h)
	if i == p.count || *p.hash(i) != *h {
		return 0, false
	}
	const large = 1 << 31
	offset := binary.BigEndian.Uint32(p.idx[idxHashes+p.count*(hashSize+4)+4*i:])
	if offset < large {
		return int(offset), true
	}
	at := idxHashes + p.count*idxEntry + 8*int(offset-large)
	if at+8 > len(p.idx) {
		return 0, true
	}
	return int(binary.BigEndian.Uint64(p.idx[at:])), true
}

// entry is the header of a packed object.
type entry struct {
	kind   plumbing.ObjectType
	offset int
	size   int    // once inflated
	base   int    // a delta's base
	stream []byte // runs to the end of the pack
}

func (p *pack) entry(offset int) (entry, error) {
	// The trailer is longer than any number read below.
	if offset < packHeader || offset >= len(p.data)-hashSize {
		return entry{}, corrupt("offset %d is outside the pack", offset)
	}
	b := p.data[offset:]
	e := entry{kind: plumbing.ObjectType(b[0] >> 4 & 7), offset: offset, size: int(b[0] & 15)}
	i := 0
	for shift := 4; b[i] >= 0x80 && i < 8; shift += 7 {
		i++
		e.size |= int(b[i]&0x7f) << shift
	}
	i++
	switch e.kind {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
	case plumbing.OFSDeltaObject:
		distance := int(b[i] & 0x7f)
		for end := i + 7; b[i] >= 0x80 && i < end; {
			i++
			distance = (distance+1)<<7 | int(b[i]&0x7f)
		}
		e.base, i = offset-distance, i+1
	case plumbing.REFDeltaObject:
		if i+hashSize > len(b) {
			return entry{}, corrupt("the pack ends inside the object at %d", offset)
		}
		e.base, _ = p.find((*Hash)(b[i:])) // an absent base gives offset 0, which is refused
		i += hashSize
	default:
		return entry{}, corrupt("the object at %d has no known type", offset)
	}
	e.stream = b[i:]
	return e, nil
}

// deltaSizes reads a delta's header, and returns its instructions.
func deltaSizes(delta []byte) (base, result uint64, ops []byte, ok bool) {
	base, n := binary.Uvarint(delta)
	if n <= 0 {
		return 0, 0, nil, false
	}
	result, m := binary.Uvarint(delta[n:])
	if m <= 0 {
		return 0, 0, nil, false
	}
	return base, result, delta[n+m:], true
}

// applyDelta reports whether the instructions fill dst exactly.
func applyDelta(dst, base, ops []byte) bool {
	for len(ops) > 0 {
		op := ops[0]
		ops = ops[1:]
		if op < 0x80 {
			n := int(op)
			if n == 0 || n > len(ops) || n > len(dst) {
				return false
			}
			dst, ops = dst[copy(dst, ops[:n]):], ops[n:]
			continue
		}
		var args uint64 // four bytes of offset and three of size, each present if its bit is set
		for bit := range 7 {
			if op&(1<<bit) != 0 {
				if len(ops) == 0 {
					return false
				}
				args, ops = args|uint64(ops[0])<<(8*bit), ops[1:]
			}
		}
		offset, size := args&0xffffffff, args>>32
		if size == 0 {
			size = 0x10000
		}
		if offset+size > uint64(len(base)) || size > uint64(len(dst)) {
			return false
		}
		dst = dst[copy(dst, base[offset:offset+size]):]
	}
	return len(dst) == 0
}
