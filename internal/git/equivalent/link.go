package equivalent

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// lookAround is how many commits with the same key each one is compared with, on either side in time.
const lookAround = 6

// The kinds of key. Copies of a change tend to share one of those after hashKey.
const (
	hashKey = iota
	patchKey
	subjectKey
	ticketKey
	shapeKey
	sketchKey // the first of four, each a quarter of the sketch
	keyKinds  = sketchKey + 4
)

// keyOf returns zero for no key.
func (m *matcher) keyOf(c *commits.Commit, kind int) (key uint64) {
	switch kind {
	case hashKey:
		return shortHash(&c.Hash)
	case patchKey:
		return c.Patch
	case subjectKey:
		key, _ = hashWords(bareSubject(c.Message))
		return key
	case shapeKey:
		return shapeOf(m.graph.log, c)
	case ticketKey:
		subject, _, _ := strings.Cut(c.Message, "\n")
		return ticketsOf(subject)[0]
	}
	band := c.Sketch[4*(kind-sketchKey):][:4]
	return uint64(band[0])<<48 | uint64(band[1])<<32 | uint64(band[2])<<16 | uint64(band[3])
}

// shortHash is made of the first seven digits, and is never zero.
func shortHash(h *commits.Hash) uint64 { return uint64(binary.BigEndian.Uint32(h[:]) | 0xf) }

// link says that two commits look like one change. Neither is a merge that carries another.
type link struct {
	a, b     int32
	strength strength
	apart    int64
}

// matcher finds the commits that resemble a commit. Every process builds one,
// and asks about few commits, so building does no more than hash their keys.
type matcher struct {
	graph *graph
	// heads and next are a chained hash table for each kind of key. Entries are commit numbers plus one.
	heads, next [keyKinds][]int32
	shift       int
	buckets     map[[2]uint64][]int32 // by kind and key
	// sources are the hashes that a commit says it was copied from; claims is the reverse, by shortHash.
	sources map[int32][]string
	claims  map[uint64][]int32
}

func newMatcher(g *graph) *matcher {
	n := len(g.log.Commits)
	width := bits.Len(uint(n / 2))
	m := &matcher{graph: g, shift: 64 - width, buckets: map[[2]uint64][]int32{}, sources: map[int32][]string{}, claims: map[uint64][]int32{}}
	for kind := range keyKinds {
		m.heads[kind], m.next[kind] = make([]int32, 1<<width), make([]int32, n)
	}
	for c := range int32(n) {
		if !g.log.Live[c] {
			continue
		}
		commit := &g.log.Commits[c]
		for kind := range keyKinds {
			m.next[kind][c] = m.slot(m.keyOf(commit, kind))
		}
		for _, hash := range sourcesOf(commit.Message) {
			prefix, _ := commits.ParsePrefix(hash)
			key := shortHash(&prefix.Floor)
			m.sources[c], m.claims[key] = append(m.sources[c], hash), append(m.claims[key], c)
		}
	}
	// Until here next held slots. Filling one table at a time keeps it in the cache.
	for kind, next := range m.next {
		heads := m.heads[kind]
		for c, slot := range next {
			if slot != 0 {
				next[c], heads[slot-1] = heads[slot-1], int32(c+1)
			}
		}
	}
	return m
}

// slot is one more than a key's place in a table, or zero for no key.
func (m *matcher) slot(key uint64) int32 {
	if key == 0 {
		return 0
	}
	return int32(key*0x9e3779b97f4a7c15>>m.shift) + 1
}

// bucket lists the commits that have a key and may be compared, by author time.
func (m *matcher) bucket(kind int, key uint64) []int32 {
	id := [2]uint64{uint64(kind), key}
	list, ok := m.buckets[id]
	if ok || key == 0 {
		return list
	}
	for entry := m.heads[kind][m.slot(key)-1]; entry != 0; entry = m.next[kind][entry-1] {
		if c := entry - 1; m.keyOf(&m.graph.log.Commits[c], kind) == key && (kind == hashKey || m.graph.comparable(c)) {
			list = append(list, c)
		}
	}
	slices.SortFunc(list, m.byAuthorTime)
	if len(list) > lookAround {
		m.buckets[id] = list
	}
	return list
}

func (m *matcher) byAuthorTime(a, b int32) int {
	p, q := &m.graph.log.Commits[a], &m.graph.log.Commits[b]
	return cmp.Or(cmp.Compare(p.AuthorTime, q.AuthorTime), bytes.Compare(p.Hash[:], q.Hash[:]))
}

// linksOf returns the links of a commit and of the merges that carry it. Both ends of a link find it.
func (m *matcher) linksOf(commit int32) (links []link) {
	g := m.graph
	add := func(a, b int32, s strength) {
		if s != unrelated {
			a, b = g.essence(a), g.essence(b)
			links = append(links, link{a, b, s, abs(g.log.Commits[a].CommitTime - g.log.Commits[b].CommitTime)})
		}
	}
	for _, c := range append(g.carriers(commit), commit) {
		for _, hash := range m.sources[c] {
			prefix, _ := commits.ParsePrefix(hash)
			for _, source := range m.bucket(hashKey, shortHash(&prefix.Floor)) {
				add(source, c, m.declares(c, source))
			}
		}
		for _, backport := range m.claims[shortHash(&g.log.Commits[c].Hash)] {
			add(c, backport, m.declares(backport, c))
		}
		for _, other := range m.neighbours(c) {
			a, b := c, other
			if m.byAuthorTime(a, b) > 0 {
				a, b = b, a
			}
			add(a, b, m.compare(m.read(a), m.read(b)))
		}
	}
	return links
}

// declares tells whether a backport's trailer names the source.
func (m *matcher) declares(backport, source int32) strength {
	g, hashes := m.graph, m.sources[backport]
	b, s := &g.log.Commits[backport], &g.log.Commits[source]
	named := slices.ContainsFunc(hashes, func(hash string) bool { return strings.HasPrefix(s.Hash.String(), hash) })
	// A commit that squashes several backports equals none of them.
	if named && g.comparable(backport) && (len(hashes) == 1 || overlap(s, b) >= 12) {
		return declared
	}
	return unrelated
}

// neighbours lists the commits of other branches that share a key with c, and are nearest in time.
func (m *matcher) neighbours(c int32) (list []int32) {
	if !m.graph.comparable(c) {
		return nil
	}
	for kind := patchKey; kind < keyKinds; kind++ {
		bucket := m.bucket(kind, m.keyOf(&m.graph.log.Commits[c], kind))
		i, _ := slices.BinarySearchFunc(bucket, c, m.byAuthorTime)
		for _, other := range bucket[max(0, i-lookAround):min(len(bucket), i+1+lookAround)] {
			if !slices.Contains(list, other) && !m.graph.sequential(c, other) {
				list = append(list, other)
			}
		}
	}
	return list
}
