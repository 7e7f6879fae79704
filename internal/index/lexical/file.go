package lexical

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

const (
	// maxPending bounds the postings that wait in memory.
	maxPending = 8 << 20
	// maxMerged bounds a merge, in bytes, so that a small update stays quick.
	maxMerged = 4 << 20
)

// fileIndex is the embedded index: segments that cover the first commits of a log.
type fileIndex struct {
	dir string

	mu       sync.RWMutex // readers hold it while they use a mapping
	segments []*segment
	closed   bool

	pending *segmentBuilder
}

// OpenFile opens or creates the embedded index in dir. It deletes damaged
// segments and those after them, whose commits are then Missing.
func OpenFile(dir string) (Index, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	x := &fileIndex{dir: dir}
	var stale []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if !strings.HasSuffix(path, ".seg") {
			if strings.HasSuffix(path, ".seg.tmp") {
				stale = append(stale, path)
			}
			continue
		}
		s, err := openSegment(path)
		switch next := x.next(); {
		case errors.Is(err, storage.ErrDamaged):
			stale = append(stale, path)
		case err != nil:
			return nil, errors.Join(err, x.Close())
		case s.first != next.first || s.firstFile != next.firstFile: // merged already, or after a gap
			stale, _ = append(stale, path), storage.Unmap(s.mapped)
		default:
			x.segments = append(x.segments, s)
		}
	}
	for _, path := range stale {
		if err := os.Remove(path); err != nil {
			return nil, errors.Join(err, x.Close())
		}
	}
	return x, nil
}

func openSegment(path string) (*segment, error) {
	mapped, err := storage.Map(path)
	if err != nil {
		return nil, err
	}
	s := &segment{path: path, mapped: mapped}
	if err := s.parse(mapped); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), storage.Unmap(mapped))
	}
	return s, nil
}

// next returns the empty span that follows the segments.
func (x *fileIndex) next() span {
	if len(x.segments) == 0 {
		return span{}
	}
	s := x.segments[len(x.segments)-1]
	return span{first: s.end(), firstFile: s.firstFile + s.files}
}

// Missing also drops what was not flushed, segments made from another log, and
// those whose files were cut short or deleted since they were opened.
func (x *fileIndex) Missing(_ context.Context, log *commits.Log) ([]int32, error) {
	x.pending = nil
	if i := slices.IndexFunc(x.segments, func(s *segment) bool { return !s.matches(log) || !s.present() }); i >= 0 {
		if err := x.replace(i, nil); err != nil {
			return nil, err
		}
	}
	var missing []int32
	for i := x.next().first; i < len(log.Commits); i++ {
		missing = append(missing, int32(i))
	}
	return missing, nil
}

func (x *fileIndex) Add(_ context.Context, log *commits.Log, docs []Doc) error {
	for i := range docs {
		if x.pending == nil {
			x.pending = &segmentBuilder{span: x.next()}
		}
		doc := &docs[i]
		commit := &log.Commits[doc.Commit]
		switch next := x.pending.end(); {
		case int(doc.Commit) < next:
			continue
		case int(doc.Commit) > next:
			return fmt.Errorf("index commit %d: commit %d must come first", doc.Commit, next)
		case len(doc.Files) != len(commit.Files):
			return fmt.Errorf("index commit %s: terms for %d of its %d files", commit.Hash, len(doc.Files), len(commit.Files))
		}
		if x.pending.addCommit(commit, doc); x.pending.postings >= maxPending {
			if err := x.writePending(); err != nil {
				return err
			}
		}
	}
	return x.writePending()
}

// Flush has nothing to do: a segment is searchable once it is written.
func (x *fileIndex) Flush(context.Context) error { return nil }

// writePending then merges the newest segments while each is at most twice the size of
// those after it, so that many small updates leave few files.
func (x *fileIndex) writePending() (err error) {
	defer storage.CatchFault(debug.SetPanicOnFault(true), &err, storage.ErrDamaged)
	pending := x.pending
	x.pending = nil
	if pending == nil || pending.commits == 0 {
		return nil
	}
	if err := x.write(len(x.segments), pending); err != nil {
		return err
	}
	from := len(x.segments) - 1
	for size := len(x.segments[from].mapped); from > 0; from-- {
		before := len(x.segments[from-1].mapped)
		if before > 2*size || before+size > maxMerged {
			break
		}
		size += before
	}
	if from == len(x.segments)-1 {
		return nil
	}
	merged := &segmentBuilder{span: span{first: x.segments[from].first, firstFile: x.segments[from].firstFile}}
	for _, s := range x.segments[from:] {
		merged.addSegment(s)
	}
	return x.write(from, merged)
}

func (x *fileIndex) Clear(context.Context, *commits.Log) error {
	x.pending = nil
	return x.replace(0, nil)
}

// write stores a segment in place of segments[from:].
func (x *fileIndex) write(from int, sb *segmentBuilder) error {
	// Names sort by first commit and then longest first, so after a crash a merge hides its parts.
	path := filepath.Join(x.dir, fmt.Sprintf("%010d-%010d.seg", sb.first, math.MaxInt32-sb.commits))
	if err := os.MkdirAll(x.dir, 0o755); err != nil {
		return err
	}
	if err := storage.Replace(path, sb.encode()); err != nil {
		return err
	}
	s, err := openSegment(path)
	if err != nil {
		return err
	}
	return x.replace(from, s)
}

// replace deletes segments[from:], and adds s unless it is nil.
func (x *fileIndex) replace(from int, s *segment) error {
	x.mu.Lock()
	old := slices.Clone(x.segments[from:])
	x.segments = x.segments[:from]
	if s != nil {
		x.segments = append(x.segments, s)
	}
	x.mu.Unlock()
	var errs []error
	for _, s := range old {
		errs = append(errs, storage.Unmap(s.mapped))
		if err := os.Remove(s.path); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (x *fileIndex) Search(ctx context.Context, log *commits.Log, queries ...Query) (scores [][]float32, err error) {
	scores = make([][]float32, len(queries))
	for i, q := range queries {
		if scores[i], err = x.score(ctx, log, q.Field, q.Terms); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

func (x *fileIndex) score(ctx context.Context, log *commits.Log, field Field, terms []token.Term) (_ []float32, err error) {
	defer storage.CatchFault(debug.SetPanicOnFault(true), &err, storage.ErrDamaged)
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.closed {
		return nil, fs.ErrClosed
	}
	if held := x.next().first; held < len(log.Commits) {
		return nil, fmt.Errorf("%w: it has %d of %d", ErrMissing, held, len(log.Commits))
	}
	wanted := field.Documents(log)
	// During an update the segments run ahead of a reader's log.
	var segments []*segment
	size, filled, total := wanted, 0, 0
	for _, s := range x.segments {
		if s.first < len(log.Commits) {
			first, count := s.documents(field)
			segments, size = append(segments, s), max(size, first+count)
			filled, total = filled+s.fields[field].filled, total+s.fields[field].total
		}
	}
	scores := make([]float32, size)
	lists := make([]postingList, len(segments))
	slope := float32(k1 * b * float64(filled) / float64(max(total, 1)))
	for _, term := range terms {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		frequency := 0
		for i, s := range segments {
			list, n := s.lookup(field, term)
			lists[i], frequency = list, frequency+n
		}
		idf := float32(math.Log1p((float64(filled-frequency) + 0.5) / (float64(frequency) + 0.5)))
		for i, s := range segments {
			first, _ := s.documents(field)
			s.score(scores[first:], field, lists[i], idf, k1*(1-b), slope)
		}
	}
	return scores[:wanted], nil
}

func (x *fileIndex) Frequencies(_ context.Context, field Field, terms []token.Term) (_ []int, err error) {
	defer storage.CatchFault(debug.SetPanicOnFault(true), &err, storage.ErrDamaged)
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.closed {
		return nil, fs.ErrClosed
	}
	frequencies := make([]int, len(terms))
	for _, s := range x.segments {
		for i, term := range terms {
			_, n := s.lookup(field, term)
			frequencies[i] += n
		}
	}
	return frequencies, nil
}

func (x *fileIndex) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	var errs []error
	for _, s := range x.segments {
		errs = append(errs, storage.Unmap(s.mapped))
	}
	x.segments, x.closed = nil, true
	return errors.Join(errs...)
}
