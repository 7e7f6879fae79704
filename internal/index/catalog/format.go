package catalog

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
)

// Refs are the named commits, and the state of the repository that they were read in.
type Refs struct {
	Branches, Tags []commits.Ref
	Head           int32
	// State and Shallow are those of history.Refs.
	State, Shallow uint64
}

type checkpoint struct {
	Refs
	commits, files            int
	recordBytes, excerptBytes int64
	checksum                  uint32 // of the records
}

func (p *checkpoint) encode() []byte {
	b := format.Header()
	for _, n := range []uint64{
		uint64(p.commits), uint64(p.files), uint64(p.recordBytes), uint64(p.excerptBytes),
		uint64(p.checksum), p.State, p.Shallow, uint64(p.Head + 1),
	} {
		b = binary.AppendUvarint(b, n)
	}
	for _, list := range [][]commits.Ref{p.Branches, p.Tags} {
		b = storage.AppendInt(b, len(list))
		for _, ref := range list {
			b = storage.AppendInt(storage.AppendString(b, ref.Name), ref.Commit)
		}
	}
	return storage.Seal(b)
}

func (p *checkpoint) decode(file []byte) error {
	body, err := format.Body(file)
	if err != nil {
		return err
	}
	d := storage.NewDecoder(body)
	p.commits, p.files = d.Int(math.MaxInt32-1), d.Int(math.MaxInt32)
	p.recordBytes, p.excerptBytes = int64(d.Int(math.MaxInt)), int64(d.Int(math.MaxInt))
	p.checksum, p.State, p.Shallow, p.Head = uint32(d.Uint()), d.Uint(), d.Uint(), int32(d.Int(p.commits)-1)
	for _, list := range []*[]commits.Ref{&p.Branches, &p.Tags} {
		for range d.Int(d.Len()) {
			*list = append(*list, commits.Ref{Name: d.String(), Commit: int32(d.Int(p.commits - 1))})
		}
	}
	if !d.Done() || int64(p.commits)*fixedSize+int64(p.files) > p.recordBytes {
		return fmt.Errorf("%w: checkpoint", storage.ErrDamaged)
	}
	return nil
}

// A record starts with a commit's hash, patch and sketch. The rest is varints and strings.
const (
	patchAt   = 20
	sketchAt  = patchAt + 8
	fixedSize = sketchAt + 2*commits.SketchSize
)

// appendRecord writes a commit, with the paths that it is the first to use.
func appendRecord(b []byte, c *commits.Commit, number int32, newPaths []string, excerptBytes int) []byte {
	b = binary.LittleEndian.AppendUint64(append(b, c.Hash[:]...), c.Patch)
	for _, slot := range c.Sketch {
		b = binary.LittleEndian.AppendUint16(b, slot)
	}
	b = storage.AppendInt(b, len(c.Parents))
	for _, parent := range c.Parents {
		b = storage.AppendInt(b, number-1-parent)
	}
	b = storage.AppendInt(storage.AppendInt(b, c.AuthorTime), c.CommitTime)
	b = storage.AppendString(storage.AppendString(b, c.Author), c.Message)
	for _, list := range [][]string{c.AddedIDs, newPaths} {
		b = storage.AppendInt(b, len(list))
		for _, s := range list {
			b = storage.AppendString(b, s)
		}
	}
	b = storage.AppendInt(storage.AppendInt(b, c.FileCount), len(c.Files))
	for _, f := range c.Files {
		for _, n := range [...]int32{f.Path, f.Added, f.Deleted, int32(f.Kind), int32(f.Status)} {
			b = storage.AppendInt(b, n)
		}
	}
	return storage.AppendInt(b, excerptBytes)
}

// decodeRecords fills the log with a few large allocations; its strings share data.
func (c *Catalog) decodeRecords(data []byte) bool {
	const growth = 1024 // so that a small update does not copy the log
	n, log := c.checkpoint.commits, &c.log
	log.Commits, c.ends = make([]commits.Commit, n, n+growth), make([]int64, n, n+growth)
	files, parents := make([]commits.File, 0, c.checkpoint.files), make([]int32, 0, n+n/2)
	d, end := storage.NewDecoder(data), int64(0)
	for i := range log.Commits {
		commit, fixed := &log.Commits[i], d.Bytes(fixedSize)
		if fixed == nil {
			return false
		}
		commit.Hash, commit.Patch = commits.Hash(fixed), binary.LittleEndian.Uint64(fixed[patchAt:])
		for slot := range commit.Sketch {
			commit.Sketch[slot] = binary.LittleEndian.Uint16(fixed[sketchAt+2*slot:])
		}
		count := d.Int(d.Len())
		for range count {
			parents = append(parents, int32(i-1-d.Int(i-1)))
		}
		commit.Parents = last(parents, count)
		commit.AuthorTime, commit.CommitTime = int64(d.Uint()), int64(d.Uint())
		commit.Author, commit.Message = d.String(), d.String()
		for _, list := range [...]*[]string{&commit.AddedIDs, &log.Paths} {
			for range d.Int(d.Len()) {
				*list = append(*list, d.String())
			}
		}
		commit.FirstFile, commit.FileCount = int32(len(files)), int32(d.Int(math.MaxInt32))
		count = d.Int(commits.MaxFiles)
		for range count {
			files = append(files, commits.File{
				Path: int32(d.Int(len(log.Paths) - 1)), Added: int32(d.Int(math.MaxInt32)), Deleted: int32(d.Int(math.MaxInt32)),
				Kind: commits.Kind(d.Int(int(commits.Generated))), Status: commits.Status(d.Int(int(commits.Removed))),
			})
		}
		commit.Files = last(files, count)
		end += int64(d.Int(maxPacked))
		c.ends[i] = end
	}
	log.Files = int32(len(files))
	return d.Done() && len(files) == c.checkpoint.files && end == c.checkpoint.excerptBytes
}

// last returns the final n elements, with no room to append over others.
func last[T any](s []T, n int) []T {
	if n == 0 {
		return nil
	}
	return s[len(s)-n : len(s) : len(s)]
}
