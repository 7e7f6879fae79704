// Package catalog stores a commits.Log, and an excerpt of each commit's diff.
//
// The files "commits" and "excerpts" only grow. The file "checkpoint" is replaced
// after them, and says how much of each counts, so a crash loses only the last batch.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
)

// The checkpoint's version covers all three files, and how their content is derived.
var format = storage.Format{Magic: "PTCT", Version: 1}

// Catalog has one writer. Log, Refs and Excerpts may be called beside it.
type Catalog struct {
	dir               string
	records, excerpts *os.File
	checkpoint        checkpoint
	snapshot          atomic.Pointer[snapshot]

	// The writer's state, which runs ahead of the snapshot until Publish.
	log  commits.Log
	ends []int64 // where each commit's excerpts end

	// These are built on first use, since a reader needs neither.
	commitNumbers map[commits.Hash]int32
	pathNumbers   map[string]int32
}

type snapshot struct {
	log  *commits.Log
	ends []int64
	refs Refs
}

// Entry is a commit to store. Its Parents, FirstFile and files' Path are filled in by Append.
type Entry struct {
	Commit  commits.Commit
	Parents []commits.Hash
	// Paths is parallel to Commit.Files.
	Paths []string
	// Excerpts is from Pack.
	Excerpts []byte
}

// Open opens or creates the catalog in dir. If the error is storage.ErrDamaged,
// Discard lets the next Open start afresh.
func Open(dir string) (*Catalog, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	c := &Catalog{dir: dir, checkpoint: checkpoint{Refs: Refs{Head: -1}}}
	if err := c.load(); err != nil {
		_ = c.Close()
		return nil, fmt.Errorf("catalog %s: %w", dir, err)
	}
	c.publish()
	return c, nil
}

// Discard empties the catalog in dir, as seen by the next Open.
func Discard(dir string) error {
	if err := os.Remove(filepath.Join(dir, "checkpoint")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c *Catalog) load() error {
	file, err := os.ReadFile(filepath.Join(c.dir, "checkpoint"))
	if err == nil {
		err = c.checkpoint.decode(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if c.records, err = openData(filepath.Join(c.dir, "commits"), c.checkpoint.recordBytes); err != nil {
		return err
	}
	if c.excerpts, err = openData(filepath.Join(c.dir, "excerpts"), c.checkpoint.excerptBytes); err != nil {
		return err
	}
	data := make([]byte, c.checkpoint.recordBytes)
	if _, err := c.records.ReadAt(data, 0); err != nil {
		return err
	}
	if storage.Checksum(0, data) != c.checkpoint.checksum || !c.decodeRecords(data) {
		return fmt.Errorf("%w: commits", storage.ErrDamaged)
	}
	return nil
}

// openData drops whatever was written after the checkpoint.
func openData(path string, size int64) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.Size() < size:
		err = fmt.Errorf("%w: %s is cut short", storage.ErrDamaged, info.Name())
	case info.Size() > size:
		err = file.Truncate(size)
	}
	return file, err
}

// Close closes the files. Logs stay valid.
func (c *Catalog) Close() error { return errors.Join(c.records.Close(), c.excerpts.Close()) }

// Log returns the history as of Open or the last Publish.
func (c *Catalog) Log() *commits.Log { return c.snapshot.Load().log }

// Appended returns every stored commit and path, published or not, without refs.
func (c *Catalog) Appended() *commits.Log {
	log := c.log
	return &log
}

// Refs returns what was last published.
func (c *Catalog) Refs() Refs { return c.snapshot.Load().refs }

// Size returns the bytes of the stored commits, all of which are held in memory.
func (c *Catalog) Size() int { return int(c.checkpoint.recordBytes) }

// Number returns a stored commit's number.
func (c *Catalog) Number(h commits.Hash) (int32, bool) {
	if c.commitNumbers == nil {
		c.commitNumbers = make(map[commits.Hash]int32, len(c.log.Commits))
		for i := range c.log.Commits {
			c.commitNumbers[c.log.Commits[i].Hash] = int32(i)
		}
	}
	n, ok := c.commitNumbers[h]
	return n, ok
}

// Append durably stores new commits, each after its parents. On an error it stores none.
func (c *Catalog) Append(entries []Entry) (err error) {
	log, ends, next := c.log, c.ends, c.checkpoint
	defer func() {
		if err != nil {
			c.log, c.ends, c.commitNumbers, c.pathNumbers = log, ends, nil, nil
			_, _ = c.records.Truncate(c.checkpoint.recordBytes), c.excerpts.Truncate(c.checkpoint.excerptBytes) // frees a full disk
		}
	}()
	size := 0
	for i := range entries {
		size += len(entries[i].Excerpts)
	}
	var records []byte
	excerpts := make([]byte, 0, size)
	for i := range entries {
		e, knownPaths := &entries[i], len(c.log.Paths)
		commit, err := c.add(e)
		if err != nil {
			return err
		}
		records = appendRecord(records, commit, int32(len(c.log.Commits)-1), c.log.Paths[knownPaths:], len(e.Excerpts))
		excerpts = append(excerpts, e.Excerpts...)
		c.ends = append(c.ends, next.excerptBytes+int64(len(excerpts)))
	}
	if err := errors.Join(writeAt(c.excerpts, excerpts, next.excerptBytes), writeAt(c.records, records, next.recordBytes)); err != nil {
		return err
	}
	next.commits, next.files = len(c.log.Commits), int(c.log.Files)
	next.recordBytes += int64(len(records))
	next.excerptBytes += int64(len(excerpts))
	next.checksum = storage.Checksum(next.checksum, records)
	return c.save(next)
}

// add numbers an entry, and its parents, files and paths.
func (c *Catalog) add(e *Entry) (*commits.Commit, error) {
	if _, ok := c.Number(e.Commit.Hash); ok {
		return nil, fmt.Errorf("commit %s is stored already", e.Commit.Hash)
	}
	commit := e.Commit
	commit.Parents, commit.FirstFile = nil, c.log.Files
	for _, h := range e.Parents {
		parent, ok := c.Number(h)
		if !ok {
			return nil, fmt.Errorf("commit %s comes before its parent %s", commit.Hash, h)
		}
		commit.Parents = append(commit.Parents, parent)
	}
	if c.pathNumbers == nil {
		c.pathNumbers = make(map[string]int32, len(c.log.Paths))
		for i, path := range c.log.Paths {
			c.pathNumbers[path] = int32(i)
		}
	}
	for i, path := range e.Paths {
		n, ok := c.pathNumbers[path]
		if !ok {
			n = int32(len(c.log.Paths))
			c.pathNumbers[path], c.log.Paths = n, append(c.log.Paths, path)
		}
		commit.Files[i].Path = n
	}
	c.commitNumbers[commit.Hash] = int32(len(c.log.Commits))
	c.log.Commits = append(c.log.Commits, commit)
	c.log.Files += int32(len(commit.Files))
	return &commit, nil
}

func writeAt(file *os.File, data []byte, offset int64) error {
	if _, err := file.WriteAt(data, offset); err != nil {
		return err
	}
	return file.Sync()
}

func (c *Catalog) save(next checkpoint) error {
	if err := storage.Replace(filepath.Join(c.dir, "checkpoint"), next.encode()); err != nil {
		return err
	}
	c.checkpoint = next
	return nil
}

// Publish durably stores the refs, and makes them and what was appended the new Log.
func (c *Catalog) Publish(refs Refs) error {
	next := c.checkpoint
	next.Refs = refs
	if err := c.save(next); err != nil {
		return err
	}
	c.publish()
	c.commitNumbers, c.pathNumbers = nil, nil // cheap to build again, and a daemon holds many catalogs
	return nil
}

func (c *Catalog) publish() {
	log, refs := c.Appended(), c.checkpoint.Refs
	log.Branches, log.Tags, log.Head = refs.Branches, refs.Tags, refs.Head
	log.Live = make([]bool, len(log.Commits))
	if log.Head >= 0 {
		log.Live[log.Head] = true
	}
	for _, list := range [][]commits.Ref{log.Branches, log.Tags} {
		for _, ref := range list {
			log.Live[ref.Commit] = true
		}
	}
	for i := len(log.Commits) - 1; i >= 0; i-- {
		if log.Live[i] {
			for _, parent := range log.Commits[i].Parents {
				log.Live[parent] = true
			}
		}
	}
	c.snapshot.Store(&snapshot{log, c.ends, refs})
}
