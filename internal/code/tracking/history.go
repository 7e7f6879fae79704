// Package tracking follows a fix's code through a repository's history: what any
// revision holds of it, past renames and moves, and which commit changed that.
// It reads each distinct blob once.
package tracking

import (
	"context"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/revisions"
	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// History reads one repository for one question. It is not safe for concurrent
// use. After an error it answers as if nothing could be read, and Err tells.
type History struct {
	Log *commits.Log

	ctx    context.Context
	index  *Index
	reader *objects.Reader
	err    error

	trees       map[int32]objects.Hash
	entries     map[entryKey]objects.Entry
	trackers    map[int32]*Tracker
	descendants map[int32]Set
	ancestors   map[int32]Set
}

type entryKey struct {
	tree objects.Hash
	name string
}

// Open returns a history that is valid as long as the reader and the context are.
func Open(ctx context.Context, index *Index, reader *objects.Reader) *History {
	return &History{
		Log:         index.log,
		ctx:         ctx,
		index:       index,
		reader:      reader,
		trees:       map[int32]objects.Hash{},
		entries:     map[entryKey]objects.Entry{},
		trackers:    map[int32]*Tracker{},
		descendants: map[int32]Set{},
		ancestors:   map[int32]Set{},
	}
}

// Err returns the first error of reading, other than an object being absent or too large.
func (h *History) Err() error { return h.err }

// ok tells whether a read worked, and keeps its error.
func (h *History) ok(err error) bool {
	if h.err == nil && !objects.Unreadable(err) {
		h.err = err
	}
	if h.err == nil {
		h.err = h.ctx.Err()
	}
	return err == nil && h.err == nil
}

// Reverting lists the live commits whose message speaks of a revert, in order.
func (h *History) Reverting() []int32 { return h.index.reverting }

// Change returns what a commit does to code.
func (h *History) Change(commit int32) *flaw.Change { return h.Track(commit).Whole }

func (h *History) readChange(commit int32) *flaw.Change {
	change, err := revisions.Change(h.reader, h.Log.Commits[commit].Hash)
	if !h.ok(err) {
		return &flaw.Change{}
	}
	return change
}

func (h *History) tree(commit int32) (objects.Hash, bool) {
	if tree, known := h.trees[commit]; known {
		return tree, true
	}
	c, err := h.reader.Commit(h.Log.Commits[commit].Hash)
	if !h.ok(err) {
		return objects.Hash{}, false
	}
	h.trees[commit] = c.Tree
	return c.Tree, true
}

// blobAt returns a file's blob at a commit, or zero if there is no such file.
func (h *History) blobAt(commit int32, file string) (blob objects.Hash, readable bool) {
	tree, ok := h.tree(commit)
	if !ok {
		return objects.Hash{}, false
	}
	entry := objects.Entry{Hash: tree, Folder: true}
	for name := range strings.SplitSeq(file, "/") {
		if !entry.Folder {
			return objects.Hash{}, true
		}
		entry, ok = h.entry(entry.Hash, name)
		if !ok {
			return objects.Hash{}, false
		}
	}
	if entry.Folder {
		return objects.Hash{}, true
	}
	return entry.Hash, true
}

func (h *History) entry(tree objects.Hash, name string) (objects.Entry, bool) {
	key := entryKey{tree, name}
	if entry, known := h.entries[key]; known {
		return entry, true
	}
	entry, err := h.reader.Entry(tree, name)
	if !h.ok(err) {
		return objects.Entry{}, false
	}
	h.entries[key] = entry
	return entry, true
}

// text returns a blob's tokens, or nil if it cannot be read.
func (h *History) text(file string, blob objects.Hash) *source.Text {
	content, err := h.reader.Blob(blob, revisions.MaxBlob)
	if !h.ok(err) || source.IsBinary(content) {
		return nil
	}
	return source.Read(file, content)
}
