// Package clones turns the location of a repository into a folder to read.
//
// A location from an advisory is untrusted: it is cloned only over https, from
// an allowed host at a public address, within caps on size and time. Only the
// operator can lift that, by naming the location or a mirror of it. A local
// repository is read in place and never written to.
//
// Any number of goroutines and processes may share a data folder, and may be
// killed at any moment. The package does not promise that a remote is honest:
// a clone holds what its remote sent, and may lack objects.
package clones

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Errors that trying again cannot mend.
var (
	ErrRefused    = errors.New("refused to clone")
	ErrTooLarge   = errors.New("repository is too large")
	ErrNotWatched = errors.New("repository matches no --watch pattern")
	ErrNotFound   = errors.New("no such repository")
)

// Store keeps clones, and the folders of their indexes, under one data folder.
type Store struct {
	repos, locks string
	options      Options
	network      *network
	git          string // the git program; "" if there is none
}

// Clone is a repository that is ready to be read.
type Clone struct {
	// Git is the folder with the objects and refs: a bare repository, or a work tree's ".git".
	Git string
	// IndexDir is the folder for the repository's index. It is evicted with the clone.
	IndexDir string
	// Key names the repository in [a-z0-9-]. For a URL it is the same on every
	// machine and for every spelling; a repository that moved has the key of its new URL.
	Key string
	// URL is what results show: the URL that was asked for, a local repository's
	// origin, or else its path. It holds no credentials.
	URL string
}

// Open prepares dataDir. It touches no network.
func Open(dataDir string, o Options) (*Store, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		repos:   filepath.Join(dataDir, "repos"),
		locks:   filepath.Join(dataDir, "locks"),
		options: o.withDefaults(),
		network: newNetwork(),
	}
	if git, err := exec.LookPath("git"); err == nil {
		s.git = git
	}
	for _, dir := range []string{s.repos, s.locks} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("create the data folder: %w", err)
		}
	}
	return s, nil
}

// Get returns the repository at location, which only the operator may give as
// a path. It clones one that is absent or corrupt, and if fetch is true brings
// all branches and tags level with the remote. A failed fetch leaves the clone
// as it was, so Get without fetch may still succeed.
//
// The clone and its index are not evicted until release is called.
func (s *Store) Get(ctx context.Context, location string, operator, fetch bool) (c Clone, release func(), err error) {
	src, err := s.resolve(location, operator)
	if err != nil {
		return Clone{}, nil, err
	}
	var f *folder
	if src.local != "" {
		f, err = s.hold(ctx, src.key)
	} else {
		f, err = s.patiently(ctx, func() (*folder, error) { return s.cloned(ctx, src, fetch) })
	}
	if err != nil {
		return Clone{}, nil, fmt.Errorf("%s: %w", src.shown, err)
	}
	c = Clone{Git: src.local, IndexDir: f.path("index"), Key: f.key, URL: src.shown}
	if c.Git == "" {
		c.Git = f.path("git")
	}
	if err := os.MkdirAll(c.IndexDir, 0o700); err != nil {
		f.drop()
		return Clone{}, nil, err
	}
	f.touch()
	size := diskUsage(f.dir)
	return c, sync.OnceFunc(func() {
		f.touch()
		if diskUsage(f.dir) > size {
			s.evict()
		}
		f.drop()
	}), nil
}

// cloned returns the held folder of a sound clone of src.
func (s *Store) cloned(ctx context.Context, src source, fetch bool) (*folder, error) {
	f, err := s.hold(ctx, src.key)
	if err != nil {
		return nil, err
	}
	st, err := f.readState()
	if err == nil {
		err = st.recentlyTooLarge(s.options.MaxSize)
	}
	if err == nil && st.MovedTo != "" {
		f, err = s.exchange(ctx, f, st.MovedTo)
	}
	if err == nil && (fetch || !f.unchanged()) {
		f, err = s.update(ctx, f, src, fetch)
	}
	if err != nil {
		f.drop()
		return nil, err
	}
	return f, nil
}

// Discard deletes a clone that its reader found corrupt, so that the next Get
// makes it again. It refuses a repository that the store did not make.
func (s *Store) Discard(c Clone) error {
	f := s.folder(c.Key)
	if c.Key == "" || c.Git != f.path("git") {
		return fmt.Errorf("%s is not patchtrace's own clone, so it stays as it is", c.Git)
	}
	unlock, err := f.lockWrites(context.Background())
	if err != nil {
		return err
	}
	defer unlock()
	return f.remove(c.Git)
}

// folder is the place of one repository: git/, index/ and a state file.
//
// It has two locks, which lie elsewhere so that they outlive it. Everyone who
// uses the folder shares the first, and eviction takes it alone. Whoever
// changes git/ or the state takes the second.
type folder struct {
	key, dir string
	use      *flock.Flock
	writes   *flock.Flock
}

const lockRetry = 25 * time.Millisecond

func (s *Store) folder(key string) *folder {
	return &folder{
		key:    key,
		dir:    filepath.Join(s.repos, key),
		use:    flock.New(filepath.Join(s.locks, key+".use")),
		writes: flock.New(filepath.Join(s.locks, key+".write")),
	}
}

// hold keeps a folder from eviction until it is dropped.
func (s *Store) hold(ctx context.Context, key string) (*folder, error) {
	f := s.folder(key)
	// Packs can be deleted only while nobody reads them.
	if f.hasManyPacks() {
		if alone, _ := f.use.TryLock(); alone {
			if err := s.mergePacks(ctx, f); err != nil {
				s.options.Logger.Warn("could not merge packs", "key", key, "error", err)
			}
			f.drop()
		}
	}
	if _, err := f.use.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock: %w", err)
	}
	return f, nil
}

// exchange drops f and holds key's folder. On failure it returns f, still held.
func (s *Store) exchange(ctx context.Context, f *folder, key string) (*folder, error) {
	other, err := s.hold(ctx, key)
	if err != nil {
		return f, err
	}
	f.drop()
	return other, nil
}

func (f *folder) drop() {
	_ = f.use.Unlock() // the system releases it at exit in any case
}

func (f *folder) lockWrites(ctx context.Context) (unlock func(), err error) {
	if _, err := f.writes.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock: %w", err)
	}
	return func() { _ = f.writes.Unlock() }, nil
}

func (f *folder) path(elements ...string) string {
	return filepath.Join(f.dir, filepath.Join(elements...))
}

// touch records a use in the folder's own time. Failing only makes eviction earlier.
func (f *folder) touch() {
	now := time.Now()
	_ = os.Chtimes(f.dir, now, now)
}

const scratchPrefix = "tmp-"

// scratch makes a folder for unfinished work, and deletes what killed
// processes left. The caller has the write lock, or is the only user.
func (f *folder) scratch() (string, error) {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(f.dir) // what stays is found the next time
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			_ = os.RemoveAll(f.path(entry.Name()))
		}
	}
	return os.MkdirTemp(f.dir, scratchPrefix)
}

// remove deletes path, a child of f, so that a kill leaves all of it or none.
// It makes no new folder, and so works on a full disk.
func (f *folder) remove(path string) error {
	trash := f.path(scratchPrefix + "trash")
	if err := os.RemoveAll(trash); err != nil {
		return err
	}
	if err := os.Rename(path, trash); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.RemoveAll(trash)
}
