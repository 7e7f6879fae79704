package vectorstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// The file is read, not mapped: another process may cut it at any time, and a
// mapping would turn that into a crash.
const (
	readSize = 256 << 10 // the usual size of one read
	readGap  = 4 << 10   // skipping fewer bytes costs more than copying them
)

const fileExtension = ".vectors"

// fileStore is an append-only file. Writers take turns through a lock file.
// Readers need no lock, because they believe only records whose checksum holds.
type fileStore struct {
	path string

	mu      sync.RWMutex
	closed  bool
	file    *os.File // nil while there is no file
	header  header
	records map[Hash]location
	end     int64 // of the last sound record
}

type location struct {
	offset int64
	count  uint32
}

// OpenFile opens the embedded store of one embedder's vectors in dir, which
// belongs to one repository. Vectors are kept as int8, so a cosine is off by
// about 0.001. Processes may share the store. Whatever follows a torn or damaged
// record counts as missing; a file from a newer release is refused.
func OpenFile(dir, embedder string) (Store, error) {
	s := &fileStore{path: filepath.Join(dir, spaceName(embedder)+fileExtension)}
	if _, err := s.catchUp(); err != nil {
		return nil, errors.Join(s.wrap("open", err), s.Close())
	}
	return s, nil
}

func (s *fileStore) wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s vectors in %s: %w", action, s.path, err)
}

func (s *fileStore) forget() { s.header, s.records, s.end = header{}, nil, 0 }

// reopen makes s.file the file that is at s.path now, and returns its size.
func (s *fileStore) reopen() (int64, error) {
	if s.closed {
		return 0, fs.ErrClosed
	}
	current, err := os.Stat(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if s.file != nil {
		if held, err := s.file.Stat(); err == nil && os.SameFile(held, current) {
			return held.Size(), nil
		}
		_ = s.file.Close() // it was deleted, so nothing more can be lost
		s.file = nil
	}
	s.forget()
	if current == nil {
		return 0, nil
	}
	s.file, err = os.OpenFile(s.path, os.O_RDWR, 0)
	return current.Size(), err
}

// catchUp reads what was written since its last call, and returns the file's size.
func (s *fileStore) catchUp() (int64, error) {
	size, err := s.reopen()
	if err != nil || s.file == nil {
		return 0, err
	}
	head, err := s.read(nil, 0, int64(headerSize))
	if err != nil {
		return 0, err
	}
	h, err := decodeHeader(head)
	if h != s.header || size < s.end {
		s.forget()
	}
	if h == (header{}) {
		return size, err
	}
	if s.records == nil {
		const usualCount = 5
		s.header, s.end = h, int64(headerSize)
		s.records = make(map[Hash]location, size/h.recordSize(usualCount))
	}
	return size, s.scan(size)
}

// read returns fewer than n bytes only at the end of the file.
func (s *fileStore) read(buffer []byte, offset, n int64) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(n))[:n]
	got, err := s.file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:got], err
}

// scan notes the records from s.end to the first that is not sound.
func (s *fileStore) scan(size int64) (err error) {
	var buffer []byte
	for need := int64(recordHead); need <= min(size-s.end, maxRecord); {
		if buffer, err = s.read(buffer, s.end, min(max(need, readSize), size-s.end)); err != nil || int64(len(buffer)) < need {
			return err
		}
		for rest := buffer; ; rest = rest[need:] {
			if need = int64(recordHead); len(rest) < recordHead {
				break
			}
			hash, count := decodeRecordHead(rest)
			if need = s.header.recordSize(count); int64(len(rest)) < need {
				break
			}
			if count == 0 || !intact(rest[:need]) {
				return nil
			}
			s.records[hash] = location{s.end, count}
			s.end += need
		}
	}
	return nil
}

func (s *fileStore) Missing(_ context.Context, hashes []Hash) ([]int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.catchUp(); err != nil {
		return nil, s.wrap("read", err)
	}
	var missing []int
	for i, hash := range hashes {
		if _, ok := s.records[hash]; !ok {
			missing = append(missing, i)
		}
	}
	return missing, nil
}

func (s *fileStore) Put(ctx context.Context, commits []Commit) error {
	if len(commits) == 0 {
		return nil
	}
	h := header{dimension: len(commits[0].Vector)}
	if err := checkCommits(commits, h.dimension); err != nil {
		return s.wrap("store", err)
	}
	var total int64
	for _, c := range commits {
		size := h.recordSize(uint32(1 + len(c.Files)))
		if size > maxRecord {
			return s.wrap("store", fmt.Errorf("commit %x: its vectors take more than %d bytes", c.Hash, maxRecord))
		}
		total += size
	}
	records := make([]byte, 0, total)
	for _, c := range commits {
		records = appendRecord(records, c)
	}
	return s.wrap("store", s.append(ctx, commits[0].Vector, records))
}

// append writes those of the records that the file lacks. sample is one of their vectors.
func (s *fileStore) append(ctx context.Context, sample []float32, records []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fs.ErrClosed
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o755); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	size, err := s.catchUp()
	if err != nil {
		return err
	}
	if err := checkVector(sample, s.header.dimension); err != nil {
		return err
	}
	if s.records == nil || size != s.end {
		if err := s.cut(len(sample)); err != nil {
			return err
		}
	}
	fresh := records[:0]
	for len(records) > 0 {
		hash, count := decodeRecordHead(records)
		n := s.header.recordSize(count)
		if _, ok := s.records[hash]; !ok {
			s.records[hash] = location{s.end + int64(len(fresh)), count}
			fresh = append(fresh, records[:n]...)
		}
		records = records[n:]
	}
	if _, err := s.file.WriteAt(fresh, s.end); err != nil {
		s.forget()
		return err
	}
	s.end += int64(len(fresh))
	return nil
}

// cut drops whatever follows the last sound record, or starts the file.
func (s *fileStore) cut(dimension int) (err error) {
	if s.file == nil {
		if s.file, err = os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o644); err != nil {
			return err
		}
	}
	if err := s.file.Truncate(s.end); err != nil {
		return err
	}
	h := header{dimension, rand.Uint64()}
	if _, err := s.file.WriteAt(h.encode(), 0); err != nil {
		return err
	}
	if s.header = h; s.records == nil {
		s.records, s.end = map[Hash]location{}, int64(headerSize)
	}
	return nil
}

// Clear deletes the repository's vectors, those of other embedders included.
func (s *fileStore) Clear(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := filepath.Dir(s.path)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.wrap("delete", err)
	}
	if s.file != nil {
		_ = s.file.Close() // Windows deletes no open file, and its content is not wanted
		s.file = nil
	}
	s.forget()
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != fileExtension {
			continue
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
			return s.wrap("delete", err)
		}
	}
	return nil
}

func (s *fileStore) Flush(context.Context) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.file == nil {
		return nil
	}
	return s.wrap("flush", s.file.Sync())
}

func (s *fileStore) Score(_ context.Context, query []float32, hashes []Hash) ([]Scores, error) {
	s.mu.RLock()
	scores, err := s.score(query, hashes)
	s.mu.RUnlock()
	if errors.Is(err, ErrMissing) {
		// The file has grown, been cut or been damaged since it was last read.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forget()
		if _, err = s.catchUp(); err == nil {
			scores, err = s.score(query, hashes)
		}
	}
	return scores, s.wrap("score", err)
}

func (s *fileStore) score(query []float32, hashes []Hash) ([]Scores, error) {
	if err := checkVector(query, s.header.dimension); err != nil {
		return nil, err
	}
	type visit struct {
		start, end int64
		position   int
	}
	visits, total := make([]visit, len(hashes)), 0
	for i, hash := range hashes {
		at, ok := s.records[hash]
		if !ok {
			return nil, missingError(hash)
		}
		visits[i] = visit{at.offset, at.offset + s.header.recordSize(at.count), i}
		total += int(at.count)
	}
	slices.SortFunc(visits, func(a, b visit) int { return cmp.Compare(a.start, b.start) })

	p, stride := newProbe(query), scaleSize+len(query)
	scores, cosines := make([]Scores, len(hashes)), make([]float32, 0, total)
	var buffer []byte
	for len(visits) > 0 {
		n, base := 1, visits[0].start
		for n < len(visits) && visits[n].start-visits[n-1].end < readGap && visits[n].end-base < readSize {
			n++
		}
		var err error
		if buffer, err = s.read(buffer, base, visits[n-1].end-base); err != nil {
			return nil, err
		}
		for _, v := range visits[:n] {
			if v.end-base > int64(len(buffer)) {
				return nil, missingError(hashes[v.position])
			}
			record := buffer[v.start-base : v.end-base]
			if Hash(record) != hashes[v.position] || !intact(record) {
				return nil, missingError(hashes[v.position])
			}
			first := len(cosines)
			for rest := record[recordHead:]; len(rest) > checksumSize; rest = rest[stride:] {
				cosines = append(cosines, p.cosine(rest))
			}
			scores[v.position] = Scores{cosines[first], slices.Clip(cosines[first+1:])}
		}
		visits = visits[n:]
	}
	return scores, nil
}

func (s *fileStore) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.file
	s.closed, s.file = true, nil
	s.forget()
	if file == nil {
		return nil
	}
	return s.wrap("close", file.Close())
}
