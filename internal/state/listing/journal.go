package listing

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// format seeds every checksum. Raise it when a row's fields, words or orders
// change: older files then read as empty, and are filled again.
const format = 2

const (
	// A record starts with its checksum, its body's length and its kind.
	lengthAt   = 4
	kindAt     = 8
	headerSize = 9
	maxBody    = 64 << 20
	bufferSize = 256 << 10
)

// ErrDamaged means that the file changed while it was open. [Listing.Clear] mends it.
var ErrDamaged = errors.New("the listing's file is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type recordKind byte

const (
	wordsRecord    recordKind = 'w' // words, numbered in the order of their arrival
	rowRecord      recordKind = 'r'
	removalRecord  recordKind = 'x' // an id
	positionRecord recordKind = 'p'
)

type record struct {
	kind   recordKind
	offset int64
	body   []byte
}

// journal is a file of checksummed records. It is never synced: what a crash
// tears off is fed again.
type journal struct {
	file *os.File
	path string
	size int64
	// lock is nil if the file is a temporary one.
	lock *flock.Flock
}

func openJournal(dir string) (*journal, error) {
	if j, ok := claimJournal(dir); ok {
		return j, nil
	}
	file, err := os.CreateTemp("", "patchtrace-listing")
	if err != nil {
		return nil, fmt.Errorf("create the listing's file: %w", err)
	}
	return &journal{file: file, path: file.Name()}, nil
}

func claimJournal(dir string) (*journal, bool) {
	if os.MkdirAll(dir, 0o700) != nil {
		return nil, false
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, false
	}
	path := filepath.Join(dir, "rows")
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		_ = lock.Close() // nothing was written under it
		return nil, false
	}
	return &journal{file: file, path: path, lock: lock}, true
}

func (j *journal) close() error {
	err := j.file.Close()
	if j.lock == nil {
		return errors.Join(err, os.Remove(j.path))
	}
	return errors.Join(err, j.lock.Close())
}

// sizeOnDisk is 0 if it is not known.
func (j *journal) sizeOnDisk() int64 {
	info, err := j.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func frame(kind recordKind, body []byte) []byte {
	data := make([]byte, headerSize, headerSize+len(body))
	binary.LittleEndian.PutUint32(data[lengthAt:], uint32(len(body)))
	data[kindAt] = byte(kind)
	data = append(data, body...)
	binary.LittleEndian.PutUint32(data, checksum(data))
	return data
}

func checksum(framed []byte) uint32 { return crc32.Update(format, castagnoli, framed[lengthAt:]) }

func (j *journal) append(kind recordKind, body []byte) (record, error) {
	r := record{kind: kind, offset: j.size, body: body}
	n, err := j.file.WriteAt(frame(kind, body), j.size)
	if err != nil {
		return record{}, fmt.Errorf("write the listing: %w", err)
	}
	j.size += int64(n)
	return r, nil
}

// reader reads records one after another. Each body lasts until the next is read.
type reader struct {
	source io.Reader
	offset int64
	buffer []byte
}

func (r *reader) next() (record, error) {
	data := slices.Grow(r.buffer[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(r.source, data); err != nil {
		return record{}, ErrDamaged
	}
	length := int(binary.LittleEndian.Uint32(data[lengthAt:]))
	if length < 0 || length > maxBody {
		return record{}, ErrDamaged
	}
	data = slices.Grow(data, length)[:headerSize+length]
	r.buffer = data
	_, err := io.ReadFull(r.source, data[headerSize:])
	if err != nil || binary.LittleEndian.Uint32(data) != checksum(data) {
		return record{}, ErrDamaged
	}
	read := record{kind: recordKind(data[kindAt]), offset: r.offset, body: data[headerSize:]}
	r.offset += int64(len(data))
	return read, nil
}

func (j *journal) from(offset int64) io.Reader { return io.NewSectionReader(j.file, offset, 1<<62) }

func (j *journal) readAt(offset int64) (record, error) {
	return (&reader{source: j.from(offset), offset: offset}).next()
}

func (j *journal) readAll() *reader {
	return &reader{source: bufio.NewReaderSize(j.from(0), bufferSize)}
}

// replay passes every sound record to apply, and cuts the file off after them.
func (j *journal) replay(apply func(record) error) error {
	records := j.readAll()
	for {
		end := records.offset
		r, err := records.next()
		if err != nil || apply(r) != nil {
			return j.cut(end)
		}
	}
}

func (j *journal) cut(size int64) error {
	j.size = size
	if err := j.file.Truncate(size); err != nil {
		return fmt.Errorf("shorten the listing's file: %w", err)
	}
	return nil
}

// rewrite replaces the file by one of the records that are still needed. Replay it then.
func (j *journal) rewrite(needed func(record) bool) error {
	next, err := os.OpenFile(j.path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("rewrite the listing: %w", err)
	}
	err = j.copyTo(next, needed)
	if err == nil {
		err = os.Rename(next.Name(), j.path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("rewrite the listing: %w", err), next.Close(), os.Remove(next.Name()))
	}
	_ = j.file.Close() // nothing in it is needed any more
	j.file = next
	return nil
}

func (j *journal) copyTo(file *os.File, needed func(record) bool) error {
	out := bufio.NewWriterSize(file, bufferSize)
	for records := j.readAll(); records.offset < j.size; {
		r, err := records.next()
		if err != nil {
			return err
		}
		if needed(r) {
			_, _ = out.Write(frame(r.kind, r.body)) // Flush returns the first error
		}
	}
	return out.Flush()
}
