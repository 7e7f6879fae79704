// Package index keeps one repository's catalog, terms and vectors up to date,
// and answers questions from them. Damaged files are rebuilt from the repository.
package index

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/catalog"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/vectorstore"
)

var (
	// ErrLocked means that another process has the index open.
	ErrLocked = errors.New("in use by another patchtrace process: stop it, ask it with `patchtrace submit`, or use another data folder")
	// ErrStale means that a log is of an index that has since been rebuilt, or
	// must be. Update, and try again with the new Log.
	ErrStale = errors.New("the index needs an update")
)

// Options say where an index and its repository are.
type Options struct {
	// Dir is this repository's index folder.
	Dir string
	// Git is the repository's path.
	Git string
	// Lexical defaults to the embedded index, under Dir. Once Open succeeds, Close closes it.
	Lexical lexical.Index
	// Vectors is closed likewise. Without both it and Embedder there are no vectors.
	Vectors  vectorstore.Store
	Embedder embedding.Embedder
	// EmbedPool leaves embedding to Similarity, for embedders too slow for a whole history.
	EmbedPool bool
	// LockWait is how long Open waits for another process. The default is 10 seconds.
	LockWait time.Duration
	// Progress is told of the stages "commits" and "vectors", one call at a time.
	Progress func(stage string, done, total int)
	Logger   *slog.Logger
}

// Index is safe for concurrent use, and readers go on during an Update. It
// keeps other processes out of its folder until Close.
type Index struct {
	o       Options
	lock    *flock.Flock
	catalog atomic.Pointer[catalog.Catalog]
	damaged atomic.Bool // a reader found that the catalog must be rebuilt
	partial atomic.Bool

	writer   sync.Mutex
	embedded *commits.Log // the last log whose vectors were all stored
}

// Open opens or creates an index. It does not read the repository.
func Open(ctx context.Context, o Options) (*Index, error) {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Progress == nil {
		o.Progress = func(string, int, int) {}
	}
	if o.LockWait == 0 {
		o.LockWait = 10 * time.Second
	}
	x := &Index{o: o, lock: flock.New(filepath.Join(o.Dir, "lock"))}
	if err := x.acquire(ctx); err != nil {
		return nil, fmt.Errorf("index %s: %w", o.Dir, err)
	}
	c, err := catalog.Open(x.catalogDir())
	if errors.Is(err, storage.ErrDamaged) {
		c, err = x.emptyCatalog(err)
	}
	if err != nil {
		return nil, errors.Join(err, x.lock.Close())
	}
	x.catalog.Store(c)
	if o.Lexical == nil {
		if x.o.Lexical, err = lexical.OpenFile(filepath.Join(o.Dir, "lexical")); err != nil {
			return nil, errors.Join(err, c.Close(), x.lock.Close())
		}
	}
	return x, nil
}

func (x *Index) acquire(ctx context.Context) error {
	if err := os.MkdirAll(x.o.Dir, 0o755); err != nil {
		return err
	}
	wait, cancel := context.WithTimeout(ctx, x.o.LockWait)
	defer cancel()
	locked, err := x.lock.TryLock()
	if err == nil && !locked {
		x.o.Logger.Info("waiting for another process to close the index", "dir", x.o.Dir)
		_, err = x.lock.TryLockContext(wait, 100*time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return ErrLocked
	}
	return err
}

func (x *Index) catalogDir() string { return filepath.Join(x.o.Dir, "catalog") }

func (x *Index) emptyCatalog(cause error) (*catalog.Catalog, error) {
	x.o.Logger.Warn("rebuilding the index", "repository", x.o.Git, "cause", cause)
	if err := catalog.Discard(x.catalogDir()); err != nil {
		return nil, err
	}
	return catalog.Open(x.catalogDir())
}

// Close waits for an Update to end, and releases the folder.
func (x *Index) Close() error {
	x.writer.Lock()
	defer x.writer.Unlock()
	err := errors.Join(x.catalog.Load().Close(), x.o.Lexical.Close())
	if x.o.Vectors != nil {
		err = errors.Join(err, x.o.Vectors.Close())
	}
	if x.damaged.Load() {
		err = errors.Join(err, catalog.Discard(x.catalogDir()))
	}
	return errors.Join(err, x.lock.Close())
}

// Log returns the history as of the last Update, by this process or an earlier
// one. The pointer changes only when the branches or tags do.
func (x *Index) Log() *commits.Log { return x.catalog.Load().Log() }

// Search scores each of the log's commits, or for lexical.File its files, by BM25.
func (x *Index) Search(ctx context.Context, log *commits.Log, field lexical.Field, terms []token.Term) ([]float32, error) {
	scores, err := x.SearchAll(ctx, log, []lexical.Query{{Field: field, Terms: terms}})
	if err != nil {
		return nil, err
	}
	return scores[0], nil
}

// SearchAll is Search for several queries, which go to an outside store in one request.
func (x *Index) SearchAll(ctx context.Context, log *commits.Log, queries []lexical.Query) ([][]float32, error) {
	scores, err := x.o.Lexical.Search(ctx, log, queries...)
	if last := int32(len(log.Commits) - 1); last >= 0 && !sameCommit(log, x.Log(), last) {
		return nil, ErrStale
	}
	return scores, staleIfDamaged(err)
}

func staleIfDamaged(err error) error {
	if errors.Is(err, storage.ErrDamaged) {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return err
}

// Frequencies returns how many of the field's documents hold each term.
func (x *Index) Frequencies(ctx context.Context, field lexical.Field, terms []token.Term) ([]int, error) {
	frequencies, err := x.o.Lexical.Frequencies(ctx, field, terms)
	return frequencies, staleIfDamaged(err)
}

func sameCommit(a, b *commits.Log, n int32) bool {
	return int(n) < len(b.Commits) && a.Commits[n].Hash == b.Commits[n].Hash && len(a.Commits[n].Files) == len(b.Commits[n].Files)
}

// Change returns a commit's message, and each listed file's excerpt, whose lines
// are "@@ enclosing declaration", " context", "-old" and "+new".
func (x *Index) Change(log *commits.Log, commit int32) (commits.Change, error) {
	stored := x.catalog.Load()
	if !sameCommit(log, stored.Log(), commit) {
		return commits.Change{}, ErrStale
	}
	excerpts, err := stored.Excerpts(commit)
	if x.catalog.Load() != stored {
		return commits.Change{}, ErrStale
	} else if err != nil {
		x.damaged.CompareAndSwap(false, errors.Is(err, storage.ErrDamaged))
		return commits.Change{}, staleIfDamaged(err)
	}
	c := &log.Commits[commit]
	change := commits.Change{Message: c.Message, Files: make([]commits.FileChange, len(c.Files))}
	for i, f := range c.Files {
		change.Files[i] = commits.FileChange{Path: log.Paths[f.Path], Diff: excerpts[i]}
	}
	return change, nil
}

// smallCache is for readers that are not diffing a history.
const smallCache = 16 << 20

// Patch reads a commit's diff from the repository. If no one commit starts with
// hash, the error is objects.ErrMissing.
func (x *Index) Patch(ctx context.Context, hash string) (commits.Patch, error) {
	repo, err := objects.Open(x.o.Git)
	if err != nil {
		return commits.Patch{}, err
	}
	p, err := repo.NewReader(smallCache).Patch(ctx, hash)
	return p, errors.Join(err, repo.Close())
}

// HasObject reports whether the repository holds one commit that starts with
// hexPrefix, even if it is on no branch.
func (x *Index) HasObject(hexPrefix string) bool {
	repo, err := objects.Open(x.o.Git)
	if err != nil {
		return false
	}
	_, err = repo.NewReader(smallCache).Find(hexPrefix)
	return errors.Join(err, repo.Close()) == nil
}
