package objects

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/patchtrace/patchtrace/internal/index/storage"
)

const (
	// maxObject bounds commits, trees and the bases of deltas.
	maxObject = 32 << 20
	// maxChain is above git's own limit on the depth of deltas.
	maxChain = 10_000
	// maxChainBytes bounds the work of one object, however its deltas are stacked.
	maxChainBytes = 2 << 30
)

// Reader reads objects and compares them. It is not safe for concurrent use.
type Reader struct {
	repo     *Repo
	cache    *cache
	inflater inflater
	chain    []entry
	delta    []byte
	differ   differ
	overruns int
}

// NewReader returns a reader that keeps about cacheSize bytes of objects. Packs
// store older versions as deltas of newer ones, so reading newest first hits it most.
func (r *Repo) NewReader(cacheSize int) *Reader {
	return &Reader{repo: r, cache: newCache(cacheSize)}
}

// NewSweeper returns a reader for one file's versions after another's, which uses
// as little of cacheSize as each file needs.
func (r *Repo) NewSweeper(cacheSize int) *Reader {
	reader := r.NewReader(cacheSize)
	reader.cache.sweeping = true
	return reader
}

// read returns an object of at most limit bytes, valid until the cache's next release.
func (r *Reader) read(h *Hash, limit int) (_ plumbing.ObjectType, _ []byte, err error) {
	defer storage.CatchFault(debug.SetPanicOnFault(true), &err, ErrCorrupt)
	for _, p := range r.repo.packs {
		if offset, ok := p.find(h); ok {
			o, err := r.unpack(p, offset, limit)
			if err != nil {
				return plumbing.InvalidObject, nil, err
			}
			o.lent = r.cache.epoch
			return o.kind, o.data, nil
		}
	}
	name := h.String()
	for _, dir := range r.repo.objectDirs {
		kind, data, err := readLoose(filepath.Join(dir, name[:2], name[2:]), h, limit)
		if !errors.Is(err, fs.ErrNotExist) {
			return kind, data, err
		}
	}
	return plumbing.InvalidObject, nil, ErrMissing
}

func (r *Reader) unpack(p *pack, offset, limit int) (*object, error) {
	r.chain = r.chain[:0]
	o := r.cache.get(p.id | uint64(offset))
	for o == nil {
		e, err := p.entry(offset)
		switch {
		case err != nil:
			return nil, err
		case e.size > maxObject, e.size > limit && len(r.chain) == 0 && !e.kind.IsDelta():
			return nil, ErrTooLarge
		case len(r.chain) == maxChain:
			return nil, corrupt("the deltas at %d form a loop", offset)
		case e.kind.IsDelta():
			r.chain, offset = append(r.chain, e), e.base
			o = r.cache.get(p.id | uint64(offset))
		default:
			o = r.cache.allocate(e.size)
			if !r.inflater.inflate(o.data, e.stream) {
				return nil, corrupt("the object at %d does not inflate", offset)
			}
			o.key, o.kind = p.id|uint64(offset), e.kind
			r.cache.put(o)
		}
	}
	work := uint64(0)
	for _, e := range slices.Backward(r.chain) {
		r.delta = slices.Grow(r.delta[:0], e.size)[:e.size]
		if !r.inflater.inflate(r.delta, e.stream) {
			return nil, corrupt("the delta at %d does not inflate", e.offset)
		}
		baseSize, size, ops, ok := deltaSizes(r.delta)
		if !ok || baseSize != uint64(len(o.data)) {
			return nil, corrupt("the delta at %d does not fit its base", e.offset)
		}
		if work += size + uint64(e.size); size > maxObject || work > maxChainBytes {
			return nil, ErrTooLarge
		}
		next := r.cache.allocate(int(size))
		if !applyDelta(next.data, o.data, ops) {
			return nil, corrupt("the delta at %d does not apply", e.offset)
		}
		next.key, next.kind = p.id|uint64(e.offset), o.kind
		o = next
		r.cache.put(o)
	}
	if len(o.data) > limit {
		return nil, ErrTooLarge
	}
	return o, nil
}

func readLoose(path string, h *Hash, limit int) (plumbing.ObjectType, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return plumbing.InvalidObject, nil, err
	}
	defer func() { _ = file.Close() }()
	fail := func(err error) (plumbing.ObjectType, []byte, error) {
		return plumbing.InvalidObject, nil, fmt.Errorf("%w: %s: %w", ErrCorrupt, path, err)
	}
	loose, err := objfile.NewReader(bufio.NewReader(file))
	if err != nil {
		return fail(err)
	}
	defer func() { _ = loose.Close() }()
	kind, size, err := loose.Header()
	if err != nil {
		return fail(err)
	}
	if uint64(size) > uint64(limit) {
		return plumbing.InvalidObject, nil, ErrTooLarge
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(loose, data); err != nil {
		return fail(err)
	}
	if Hash(loose.Hash()) != *h {
		return fail(errors.New("its content has another hash"))
	}
	return kind, data, nil
}
