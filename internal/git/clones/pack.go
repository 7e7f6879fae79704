package clones

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/patchtrace/patchtrace/internal/index/storage"
)

const (
	incomingPack   = "incoming.pack"
	packHeaderSize = 12
	// maxPacks is how many fetches are kept apart. A reader opens every pack.
	maxPacks = 32
)

func packDir(gitDir string) string {
	return filepath.Join(gitDir, "objects", "pack")
}

func indexPath(pack string) string {
	return strings.TrimSuffix(pack, ".pack") + ".idx"
}

func packHeader(objects uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), objects)
}

// scratchRepository makes an empty bare repository for unfinished work.
func (f *folder) scratchRepository() (string, error) {
	dir, err := f.scratch()
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		os.MkdirAll(packDir(dir), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		storage.Replace(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n")),
		storage.Replace(filepath.Join(dir, "config"), []byte("[core]\n\trepositoryformatversion = 0\n\tbare = true\n")),
	)
}

// installPack checks and indexes the pack at path, which lies in a scratch
// repository, moves it into gitDir, and lists it in st.
func (s *Store) installPack(ctx context.Context, path, gitDir string, st state) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	objects, size, err := packExtent(file)
	if err != nil {
		return err
	}
	if objects == 0 {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if s.git != "" {
		err = indexWithGit(ctx, s.git, path)
	} else {
		err = indexWithGoGit(ctx, file)
	}
	if err != nil {
		return fmt.Errorf("check the pack: %w", err)
	}
	checksum := make([]byte, sha1.Size)
	if _, err := file.ReadAt(checksum, size-sha1.Size); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	// The index goes first: readers find packs by their own names.
	for _, from := range []string{indexPath(path), path} {
		name := fmt.Sprintf("pack-%x%s", checksum, filepath.Ext(from))
		to := filepath.Join(packDir(gitDir), name)
		if err := syncFile(from); err != nil {
			return err
		}
		if err := os.Rename(from, to); err != nil {
			return err
		}
		if st.Files[name], err = stampOf(to); err != nil {
			return err
		}
	}
	return nil
}

func syncFile(path string) error {
	// git makes its indexes read-only, and Windows flushes only what is open for writing.
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// packExtent returns the number of objects and of bytes in a pack.
func packExtent(file *os.File) (objects uint32, size int64, err error) {
	header := make([]byte, packHeaderSize)
	if _, err := file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte("PACK")) {
		return 0, 0, errors.New("the remote sent no pack")
	}
	info, err := file.Stat()
	if err != nil {
		return 0, 0, err
	}
	return binary.BigEndian.Uint32(header[8:]), info.Size(), nil
}

// indexWithGit needs a fraction of go-git's memory and time. It is git's only
// part in a clone: git sees no URL, no credential and none of the user's settings.
func indexWithGit(ctx context.Context, git, pack string) error {
	threads := min(runtime.GOMAXPROCS(0), 4) // each has a cache of 96 MiB
	cmd := exec.CommandContext(ctx, git, "-c", "pack.writeReverseIndex=false",
		"index-pack", fmt.Sprintf("--threads=%d", threads), filepath.Base(pack))
	cmd.Dir = filepath.Dir(pack)
	cmd.Env = []string{"GIT_DIR=.", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git index-pack: %w: %.200q", err, bytes.TrimSpace(out))
	}
	return nil
}

func indexWithGoGit(ctx context.Context, pack *os.File) error {
	// The parser knows no context, but stops at once when its file is closed.
	defer context.AfterFunc(ctx, func() { _ = pack.Close() })()
	var writer idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(pack), &writer)
	if err != nil {
		return err
	}
	if _, err := parser.Parse(); err != nil {
		return err
	}
	index, err := writer.Index()
	if err != nil {
		return err
	}
	file, err := os.Create(indexPath(pack.Name()))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	_, err = idxfile.NewEncoder(buffered).Encode(index)
	return errors.Join(err, buffered.Flush(), file.Close())
}

// packs lists the clone's packs, the largest first.
func (st state) packs() []string {
	var names []string
	for name := range st.Files {
		if strings.HasSuffix(name, ".pack") {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(st.Files[b].Size, st.Files[a].Size), cmp.Compare(a, b))
	})
	return names
}

func (f *folder) hasManyPacks() bool {
	st, err := f.readState()
	return err == nil && len(st.packs()) > maxPacks
}

// mergePacks joins all packs but the largest. The caller is f's only user.
func (s *Store) mergePacks(ctx context.Context, f *folder) error {
	st, err := f.readState()
	if err != nil || len(st.packs()) <= maxPacks || !f.unchanged() {
		return err
	}
	scratch, err := f.scratchRepository()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var old []string
	for _, name := range st.packs()[1:] {
		old = append(old, filepath.Join(packDir(f.path("git")), name))
		delete(st.Files, name)
		delete(st.Files, indexPath(name))
	}
	merged := filepath.Join(scratch, incomingPack)
	if err := joinPacks(merged, old); err != nil {
		return err
	}
	if err := s.installPack(ctx, merged, f.path("git"), st); err != nil {
		return err
	}
	if err := f.writeState(st); err != nil {
		return err
	}
	for _, pack := range old {
		if err := errors.Join(os.Remove(pack), os.Remove(indexPath(pack))); err != nil {
			return err
		}
	}
	return nil
}

// joinPacks copies the entries of packs end to end. They stay valid because an
// entry finds its delta base by a distance, and no thin pack is ever asked for.
func joinPacks(path string, packs []string) error {
	var total uint32
	var entries []io.Reader
	for _, pack := range packs {
		file, err := os.Open(pack)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		objects, size, err := packExtent(file)
		if err != nil {
			return err
		}
		total += objects
		entries = append(entries, io.NewSectionReader(file, packHeaderSize, size-packHeaderSize-sha1.Size))
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := sha1.New()
	_, err = io.Copy(io.MultiWriter(out, sum), io.MultiReader(bytes.NewReader(packHeader(total)), io.MultiReader(entries...)))
	if err == nil {
		_, err = out.Write(sum.Sum(nil))
	}
	return errors.Join(err, out.Close())
}
