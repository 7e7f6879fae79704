package objects

import (
	"math/bits"

	"github.com/go-git/go-git/v5/plumbing"
)

// object is an inflated object in a cache.
type object struct {
	key          uint64
	kind         plumbing.ObjectType
	data         []byte
	lent         uint64 // the last epoch in which a caller was given data
	newer, older *object
}

// cache keeps the objects that were used last, and reuses the memory of those
// that it evicts: otherwise the collector would clear terabytes of delta results.
type cache struct {
	objects     map[uint64]*object
	ring        object // ring.older is the newest object, and ring.newer the oldest
	size, limit int
	// sweeping means that objects are wanted in the order of their deltas, and then no more.
	sweeping  bool
	epoch     uint64
	spare     [128][]*object // by size class
	spareSize int
}

// objectOverhead is about what an object costs besides its data.
const objectOverhead = 128

func newCache(limit int) *cache {
	c := &cache{objects: map[uint64]*object{}, limit: limit, epoch: 1}
	c.ring.newer, c.ring.older = &c.ring, &c.ring
	return c
}

// release says that no caller still holds data that was lent to it.
func (c *cache) release() { c.epoch++ }

func (c *cache) get(key uint64) *object {
	o := c.objects[key]
	if o != nil {
		o.unlink()
		c.link(o)
	}
	return o
}

// sizeClass rounds up to one of four sizes per power of two.
func sizeClass(size int) (class, capacity int) {
	n := max(size, 64) - 1
	shift := bits.Len(uint(n)) - 3
	return shift*4 + n>>shift&3, (n>>shift + 1) << shift
}

// allocate returns an object whose data is of the given size, and not cleared.
func (c *cache) allocate(size int) *object {
	const roomier = 4 // classes, which is twice the size
	class, capacity := sizeClass(size)
	for larger := class; larger <= min(class+roomier, len(c.spare)-1); larger++ {
		if o := c.takeSpare(larger); o != nil {
			o.data = o.data[:size]
			return o
		}
	}
	return &object{data: make([]byte, size, capacity)}
}

// takeSpare returns nil if the class has none.
func (c *cache) takeSpare(class int) *object {
	spare := c.spare[class]
	if len(spare) == 0 {
		return nil
	}
	last := len(spare) - 1
	o := spare[last]
	spare[last] = nil
	c.spare[class] = spare[:last]
	c.spareSize -= cap(o.data)
	return o
}

// room is how much may be kept beside o. A sweep needs only a chain of deltas for
// each branch; reusing memory that soon keeps it in the processor's cache.
func (c *cache) room(o *object) int {
	const (
		usualChain    = 64 // git stops at 50 unless told otherwise
		usualBranches = 4
		least         = 16 << 20
	)
	if !c.sweeping {
		return c.limit
	}
	return min(c.limit, max(least, usualBranches*usualChain*cap(o.data)))
}

// put adds o, and may evict any other object.
func (c *cache) put(o *object) {
	c.size += cap(o.data) + objectOverhead
	room := c.room(o)
	for c.size > room && c.ring.newer != &c.ring {
		old := c.ring.newer
		old.unlink()
		delete(c.objects, old.key)
		c.size -= cap(old.data) + objectOverhead
		if old.lent == c.epoch {
			continue
		}
		if c.spareSize > c.limit { // the sizes in demand have changed
			clear(c.spare[:])
			c.spareSize = 0
		}
		class, capacity := sizeClass(cap(old.data))
		c.spare[class], c.spareSize = append(c.spare[class], old), c.spareSize+capacity
	}
	c.objects[o.key] = o
	c.link(o)
}

func (c *cache) link(o *object) {
	o.newer, o.older = &c.ring, c.ring.older
	o.older.newer, c.ring.older = o, o
}

func (o *object) unlink() {
	o.newer.older, o.older.newer = o.older, o.newer
	o.newer, o.older = nil, nil
}
