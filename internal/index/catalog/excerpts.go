package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
)

// maxPacked is above the size of any commit's excerpts, compressed or not.
const maxPacked = 2 * commits.MaxFiles * commits.MaxExcerpt

// Packer compresses excerpts. The zero value is ready; it is not safe for concurrent use.
type Packer struct{ plain, packed []byte }

// Pack returns the stored form of a commit's excerpts, one for each listed file.
func (p *Packer) Pack(commit commits.Hash, excerpts [][]byte) []byte {
	if len(excerpts) == 0 {
		return nil
	}
	p.plain = p.plain[:0]
	for _, text := range excerpts {
		p.plain = append(storage.AppendInt(p.plain, len(text)), text...)
	}
	p.packed = s2.Encode(p.packed[:cap(p.packed)], p.plain)
	out := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(p.packed)), excerptChecksum(commit, p.packed))
	return append(out, p.packed...)
}

// excerptChecksum covers the hash too, so that one commit's text is never taken for another's.
func excerptChecksum(commit commits.Hash, packed []byte) uint32 {
	return storage.Checksum(storage.Checksum(0, commit[:]), packed)
}

// Excerpts returns the excerpt of each listed file of a commit of the current Log.
func (c *Catalog) Excerpts(commit int32) ([]string, error) {
	s := c.snapshot.Load()
	stored, start := &s.log.Commits[commit], int64(0)
	if len(stored.Files) == 0 {
		return nil, nil
	}
	if commit > 0 {
		start = s.ends[commit-1]
	}
	data := make([]byte, s.ends[commit]-start)
	if _, err := c.excerpts.ReadAt(data, start); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	texts, ok := unpack(stored, data)
	if !ok {
		return nil, fmt.Errorf("catalog %s: %w: excerpts of %s", c.dir, storage.ErrDamaged, stored.Hash)
	}
	return texts, nil
}

func unpack(commit *commits.Commit, data []byte) ([]string, bool) {
	if len(data) < 4 || binary.LittleEndian.Uint32(data) != excerptChecksum(commit.Hash, data[4:]) {
		return nil, false
	}
	if size, err := s2.DecodedLen(data[4:]); err != nil || size > maxPacked {
		return nil, false
	}
	plain, err := s2.Decode(nil, data[4:])
	d := storage.NewDecoder(plain)
	texts := make([]string, len(commit.Files))
	for i := range texts {
		texts[i] = d.String()
	}
	return texts, err == nil && d.Done()
}
