package objects

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Bounds on one commit's trees, since a few small objects can name billions of files.
const (
	maxChanges   = 25_000
	maxTreeBytes = 32 << 20 // of trees read and paths built
	maxPath      = 1024
)

// emptyTree is the hash of the tree that git need not store.
const emptyTree = "\x4b\x82\x5d\xc6\x42\xcb\x6e\xb9\xa0\x60\xe5\x4b\xf8\xd6\x92\x88\xfb\xee\x49\x04"

var errEnough = errors.New("enough changes")

// treeWalk lists the files that differ between two trees.
type treeWalk struct {
	r       *Reader
	path    []byte
	changes []Change
	limit   int
	bytes   int
}

// treeEntry is the first entry of a raw tree. size is zero at the end of the tree.
type treeEntry struct {
	name []byte
	hash *Hash
	mode byte
	size int
}

// The modes that matter here.
const (
	modeFile = iota
	modeTree
	modeSubmodule
)

func firstEntry(tree []byte) (e treeEntry, ok bool) {
	if len(tree) == 0 {
		return e, true
	}
	space, end := bytes.IndexByte(tree, ' '), bytes.IndexByte(tree, 0)
	if space < 0 || end < space || end+1+hashSize > len(tree) {
		return e, false
	}
	e = treeEntry{name: tree[space+1 : end], hash: (*Hash)(tree[end+1:]), size: end + 1 + hashSize}
	switch string(tree[:space]) {
	case "40000", "040000":
		e.mode = modeTree
	case "160000":
		e.mode = modeSubmodule
	}
	return e, true
}

// compareEntries follows git's order, in which a folder's name ends with a slash.
func compareEntries(a, b *treeEntry) int {
	if a.size == 0 || b.size == 0 {
		return cmp.Compare(b.size, a.size)
	}
	n := min(len(a.name), len(b.name))
	if c := bytes.Compare(a.name[:n], b.name[:n]); c != 0 {
		return c
	}
	return cmp.Compare(a.byteAt(n), b.byteAt(n))
}

func (e *treeEntry) byteAt(i int) byte {
	switch {
	case i < len(e.name):
		return e.name[i]
	case e.mode == modeTree:
		return '/'
	}
	return 0
}

// skipShared drops the entries that both trees start with.
func skipShared(a, b []byte) (restA, restB []byte) {
	shared, at := commonPrefix(a, b), 0
	for {
		end := bytes.IndexByte(a[at:shared], 0)
		if end < 0 || at+end+1+hashSize > shared {
			return a[at:], b[at:]
		}
		at += end + 1 + hashSize
	}
}

func (w *treeWalk) read(h *Hash) ([]byte, error) {
	if h == nil || string(h[:]) == emptyTree {
		return nil, nil
	}
	kind, data, err := w.r.read(h, maxObject)
	w.bytes += len(data) + objectOverhead
	switch {
	case errors.Is(err, ErrTooLarge), errors.Is(err, ErrMissing) && w.r.repo.partial, w.bytes > maxTreeBytes:
		return nil, errEnough
	case errors.Is(err, ErrMissing):
		return nil, corrupt("tree %s is missing", h)
	case err != nil:
		return nil, fmt.Errorf("tree %s: %w", h, err)
	case kind != plumbing.TreeObject:
		return nil, errEnough
	}
	return data, nil
}

// compare merges the sorted entries of two trees, either of which may be nil.
func (w *treeWalk) compare(oldTree, newTree *Hash) error {
	newer, err := w.read(newTree)
	if err != nil {
		return err
	}
	older, err := w.read(oldTree)
	for err == nil && len(older)+len(newer) > 0 && !bytes.Equal(older, newer) {
		older, newer = skipShared(older, newer)
		a, okA := firstEntry(older)
		b, okB := firstEntry(newer)
		if !okA || !okB {
			return errEnough // it was committed malformed, so a new clone would not help
		}
		switch order := compareEntries(&a, &b); {
		case order < 0:
			b = treeEntry{name: a.name, mode: a.mode}
		case order > 0:
			a = treeEntry{mode: b.mode}
		}
		older, newer = older[a.size:], newer[b.size:]
		err = w.visit(&a, &b)
	}
	return err
}

// visit takes two entries of the name in b. The hash of one that is absent is nil.
func (w *treeWalk) visit(a, b *treeEntry) error {
	parent := len(w.path)
	if w.bytes += 4 * (parent + len(b.name)); w.bytes > maxTreeBytes {
		return errEnough
	}
	if parent+len(b.name) > maxPath {
		return nil
	}
	w.path = append(w.path, b.name...)
	defer func() { w.path = w.path[:parent] }()
	if b.mode == modeTree {
		w.path = append(w.path, '/')
		return w.compare(a.hash, b.hash)
	}
	if len(w.changes) == w.limit {
		return errEnough
	}
	c := Change{Path: validText(w.path), submodule: a.mode == modeSubmodule || b.mode == modeSubmodule}
	switch {
	case a.hash == nil:
		c.Status, c.New = commits.Created, *b.hash
	case b.hash == nil:
		c.Status, c.Old = commits.Removed, *a.hash
	default:
		c.Old, c.New = *a.hash, *b.hash
	}
	w.changes = append(w.changes, c)
	return nil
}
