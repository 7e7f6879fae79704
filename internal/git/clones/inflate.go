package clones

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// Indexing a pack holds whole objects in memory, and a record for each. The cap
// on a pack's bytes bounds neither: a kilobyte of deltas can describe a terabyte.
const (
	maxObject = 256 << 20 // GitHub takes no file over 100 MiB
	// Real packs spend about 200 bytes an object, so the cap on bytes comes first.
	minBytesPerObject = 128
	alwaysAllowed     = 1 << 20
)

// checkExpansion refuses a pack that would take too much memory to index. It
// needs little itself.
func checkExpansion(ctx context.Context, path string, maxSize int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	objects, _, err := packExtent(file)
	if err != nil {
		return err
	}
	if limit := max(maxSize/minBytesPerObject, alwaysAllowed); int64(objects) > limit {
		return fmt.Errorf("%w: over %d objects (see --max-repo-size)", ErrTooLarge, limit)
	}
	scanner := packfile.NewScanner(file)
	for range objects {
		if err := ctx.Err(); err != nil {
			return err
		}
		size, err := nextObjectSize(scanner)
		if err != nil {
			return fmt.Errorf("check the pack: %w", err)
		}
		if size > maxObject {
			return fmt.Errorf("%w: it holds an object of over %d MiB; clone it with git and give the folder", ErrTooLarge, maxObject>>20)
		}
	}
	return nil
}

// nextObjectSize returns the larger of an entry's size and that of the object it makes.
func nextObjectSize(scanner *packfile.Scanner) (uint64, error) {
	header, err := scanner.NextObjectHeader()
	if err != nil {
		return 0, err
	}
	size := uint64(header.Length)
	if size > maxObject {
		return size, nil
	}
	// A delta starts with the sizes of its base and of its result.
	var start prefix
	if _, _, err := scanner.NextObject(&start); err != nil || !header.Type.IsDelta() {
		return size, err
	}
	if _, n := binary.Uvarint(start.bytes[:start.n]); n > 0 {
		if made, m := binary.Uvarint(start.bytes[n:start.n]); m > 0 {
			return max(size, made), nil
		}
	}
	return 0, packfile.ErrInvalidDelta
}

// prefix keeps the first bytes that are written to it.
type prefix struct {
	bytes [2 * binary.MaxVarintLen64]byte
	n     int
}

func (p *prefix) Write(data []byte) (int, error) {
	p.n += copy(p.bytes[p.n:], data)
	return len(data), nil
}
