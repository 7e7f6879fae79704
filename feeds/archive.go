package feeds

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// Limits on what a packed input may expand to.
const (
	// maxNesting allows for the CVE list's zip within a zip, packed once more.
	maxNesting = 3
	// One round of deflate cannot exceed maxExpansion, so only layers or overlapping entries do.
	maxExpansion  = 1100
	freeExpansion = 64 << 20
	// A zip within another file is copied to disk first. It is packed already, so it cannot be much larger.
	maxCopyExpansion = 50
)

var (
	errExpansion = fmt.Errorf("expands to more than the limit of %d times the input's size", maxExpansion)
	errCopy      = fmt.Errorf("is a zip file of more than the limit of %d times the input's size", maxCopyExpansion)
	errNesting   = fmt.Errorf("is packed deeper than the limit of %d layers", maxNesting)

	gzipMagic     = []byte("\x1f\x8b")
	zipMagic      = []byte("PK\x03\x04")
	emptyZipMagic = []byte("PK\x05\x06")
)

// unpacker reads one input, whatever it is packed in.
type unpacker struct {
	*sink
	// packed counts the input's own bytes, and expanded all that came of them.
	packed, expanded, copied int64
}

func (s *sink) input(name string, r io.Reader) {
	u := &unpacker{sink: s}
	// A zip is read from its end, which a plain file allows without a copy.
	if file, size, ok := asZipFile(r); ok {
		u.packed = size
		u.zip(name, file, size, 0)
		return
	}
	u.unpack(name, meter{r, func(n int64) error {
		u.packed += n
		return nil
	}}, 0)
}

func asZipFile(r io.Reader) (*os.File, int64, bool) {
	file, ok := r.(*os.File)
	if !ok {
		return nil, 0, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, false
	}
	head := make([]byte, len(zipMagic))
	_, err = file.ReadAt(head, 0)
	return file, info.Size(), err == nil && isZip(head)
}

func isZip(head []byte) bool { return bytes.Equal(head, zipMagic) || bytes.Equal(head, emptyZipMagic) }

// meter tells count of the bytes that are read, and fails with it.
type meter struct {
	io.Reader
	count func(int64) error
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if limit := m.count(int64(n)); limit != nil {
		return 0, limit
	}
	return n, err
}

func (u *unpacker) exhausted() bool { return u.expanded > freeExpansion+maxExpansion*u.packed }

func (u *unpacker) countExpanded(n int64) error {
	u.expanded += n
	if u.exhausted() {
		return errExpansion
	}
	return u.ctx.Err()
}

func (u *unpacker) countCopied(n int64) error {
	u.copied += n
	if u.copied > freeExpansion+maxCopyExpansion*u.packed {
		return errCopy
	}
	return u.ctx.Err()
}

// unpack tells by content whether a file is packed.
func (u *unpacker) unpack(name string, r io.Reader, layers int) {
	buffered := bufio.NewReaderSize(r, 512)
	head, err := buffered.Peek(len(zipMagic))
	isGzip := bytes.HasPrefix(head, gzipMagic)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		u.fail(name, err)
	case !isGzip && !isZip(head):
		u.text(name, buffered)
	case layers == maxNesting:
		u.fail(name, errNesting)
	case isGzip:
		u.gzip(name, buffered, layers)
	default:
		u.copiedZip(name, buffered, layers)
	}
}

func (u *unpacker) gzip(name string, r io.Reader, layers int) {
	content, err := gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		u.fail(name, fmt.Errorf("is a damaged gzip file: %w", err))
		return
	}
	u.unpack(name, meter{content, u.countExpanded}, layers+1)
}

func (u *unpacker) copiedZip(name string, r io.Reader, layers int) {
	file, err := os.CreateTemp("", "patchtrace-*.zip")
	if err != nil {
		u.fail(name, fmt.Errorf("cannot be unpacked without a temporary file: %w", err))
		return
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	defer func() {
		_ = file.Close() // it is of no more use
		_ = os.Remove(file.Name())
	}()
	size, err := io.Copy(file, meter{r, u.countCopied})
	if err != nil {
		u.fail(name, err)
		return
	}
	u.zip(name, file, size, layers)
}

func (u *unpacker) zip(name string, r io.ReaderAt, size int64, layers int) {
	archive, err := zip.NewReader(r, size)
	// No entry is written anywhere, so its name can do no harm.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		u.fail(name, fmt.Errorf("is a damaged or incomplete zip file: %w", err))
		return
	}
	u.collection(name, func() {
		for i, entry := range archive.File {
			archive.File[i] = nil // 300,000 of them take 100 MB
			if u.done() {
				return
			}
			if u.exhausted() {
				u.fail(name, errExpansion)
				return
			}
			if entry.Mode().IsRegular() && !isHidden(entry.Name) {
				u.member(entry.Name, func() { u.entry(name+"/"+entry.Name, entry, layers) })
			}
		}
	})
}

func isHidden(entry string) bool {
	return strings.Contains(path.Clean("/"+entry), "/.")
}

func (u *unpacker) entry(name string, entry *zip.File, layers int) {
	content, err := entry.Open()
	if err != nil {
		u.fail(name, err)
		return
	}
	defer func() { _ = content.Close() }()
	u.unpack(name, meter{content, u.countExpanded}, layers+1)
}
