package tracer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/git/series"
	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// Idle repositories stay open, since advisories come in bursts, but within
// bounds: each takes memory, and cannot be evicted from the disk meanwhile.
const (
	idleTime       = 2 * time.Minute
	maxIdle        = 32
	maxIdleCommits = 400_000
)

// Source is where an advisory's fix is looked for.
type Source struct {
	URL string
	// Reason says why this repository was chosen.
	Reason string
	// Basis, Confidence and RunnersUp are as in a result. They are zero where no result is made.
	Basis      result.Basis
	Confidence float64
	RunnersUp  []result.RunnerUp
	// Operator is true if the operator named it, so that it may be a local path.
	Operator bool
}

// Update reports on an index that is up to date with its repository.
type Update struct {
	New, Commits int
	// State changes whenever a branch or tag does, or a partial clone is filled in. It is the same on every machine.
	State string
}

// repository is an open clone and its index.
type repository struct {
	clone   clones.Clone
	release func()

	// The Tracer's mutex guards these.
	users   int
	urls    map[string]string // the URL that results show, by Source.URL
	lastUse time.Time
	timer   *time.Timer

	// writer is held while the index is opened or updated.
	writer  chan struct{}
	index   *index.Index
	current atomic.Pointer[snapshot]
}

// snapshot is a log that every store holds whole.
type snapshot struct {
	log     *commits.Log
	history func() *ranking.History
	series  func() *series.Index
	paths   func() *tracking.Index
}

func newSnapshot(log *commits.Log) *snapshot {
	s := &snapshot{log: log}
	s.history = sync.OnceValue(func() *ranking.History { return ranking.NewHistory(log) })
	s.series = sync.OnceValue(func() *series.Index { return series.New(log, s.history().Equivalents()) })
	s.paths = sync.OnceValue(func() *tracking.Index { return tracking.NewIndex(log) })
	return s
}

// Update clones or fetches a repository, and indexes what is new.
func (t *Tracer) Update(ctx context.Context, src Source) (Update, error) {
	r, _, err := t.acquire(ctx, src, true)
	if err != nil {
		return Update{}, err
	}
	defer t.done(r)
	added, err := t.refresh(ctx, r, src)
	if err != nil {
		return Update{}, err
	}
	log := r.current.Load().log
	u := Update{New: added, State: stateOf(log, r.index.Partial())}
	for _, live := range log.Live {
		if live {
			u.Commits++
		}
	}
	return u, nil
}

func stateOf(log *commits.Log, partial bool) string {
	state := sha256.New()
	if partial {
		state.Write([]byte(partialKind))
	}
	for _, ref := range slices.Concat(log.Branches, log.Tags) {
		state.Write([]byte(ref.Name))
		state.Write(log.Commits[ref.Commit].Hash[:])
	}
	return fmt.Sprintf("%x", state.Sum(nil)[:12])
}

// acquire returns a repository that stays open until done, and the URL that results show.
func (t *Tracer) acquire(ctx context.Context, src Source, fetch bool) (*repository, string, error) {
	name := fmt.Sprint(src.Operator, src.URL)
	if !fetch {
		t.mu.Lock()
		for _, r := range t.open {
			if url, ok := r.urls[name]; ok {
				r.users++
				t.mu.Unlock()
				return r, url, nil
			}
		}
		t.mu.Unlock()
	}
	clone, release, err := t.clones.Get(ctx, src.URL, src.Operator, fetch)
	if err != nil {
		return nil, "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.open {
		delete(r.urls, name) // it may have moved
	}
	r := t.open[clone.Key]
	if r == nil {
		r = &repository{clone: clone, release: release, urls: map[string]string{}, writer: make(chan struct{}, 1)}
		t.open[clone.Key] = r
	} else {
		release()
	}
	r.users++
	r.urls[name] = clone.URL
	return r, clone.URL, nil
}

func (t *Tracer) done(r *repository) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.users--
	r.lastUse = time.Now()
	if r.timer == nil {
		r.timer = time.AfterFunc(idleTime, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.closeIdle()
		})
	}
	r.timer.Reset(idleTime)
	t.closeIdle()
}

// closeIdle closes the idle repositories past the bounds, the least recently used first.
func (t *Tracer) closeIdle() {
	var idle []*repository
	for _, r := range t.open {
		if r.users == 0 {
			idle = append(idle, r)
		}
	}
	slices.SortFunc(idle, func(a, b *repository) int { return b.lastUse.Compare(a.lastUse) })
	total := 0
	for i, r := range idle {
		s := r.current.Load()
		if s != nil {
			total += len(s.log.Commits)
		}
		expired := time.Since(r.lastUse) >= idleTime
		tooMany := i >= maxIdle || i > 0 && total > maxIdleCommits
		if s == nil || expired || tooMany {
			if err := t.drop(r); err != nil {
				t.options.Logger.Warn("could not close an index", "repository", r.clone.URL, "error", err)
			}
		}
	}
}

func (t *Tracer) drop(r *repository) error {
	delete(t.open, r.clone.Key)
	if r.timer != nil {
		r.timer.Stop()
	}
	defer r.release()
	if r.index == nil {
		return nil
	}
	return r.index.Close()
}

// refresh brings the index up to date with the clone, and publishes a snapshot.
func (t *Tracer) refresh(ctx context.Context, r *repository, src Source) (int, error) {
	select {
	case r.writer <- struct{}{}:
		defer func() { <-r.writer }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	added, err := t.updateIndex(ctx, r)
	if errors.Is(err, objects.ErrCorrupt) && t.clones.Discard(r.clone) == nil {
		t.options.Logger.Warn("the clone is corrupt; cloning it again", "repository", r.clone.URL, "error", err)
		var release func()
		if _, release, err = t.clones.Get(ctx, src.URL, src.Operator, true); err == nil {
			release()
			added, err = t.updateIndex(ctx, r)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("index %s: %w", r.clone.URL, err)
	}
	log := r.index.Log()
	if s := r.current.Load(); s == nil || s.log != log {
		r.current.Store(newSnapshot(log))
	}
	return added, nil
}

func (t *Tracer) updateIndex(ctx context.Context, r *repository) (int, error) {
	if r.index == nil {
		opened, err := t.openIndex(ctx, r.clone)
		if err != nil {
			return 0, err
		}
		r.index = opened
	}
	return r.index.Update(ctx)
}

func (t *Tracer) openIndex(ctx context.Context, clone clones.Clone) (x *index.Index, err error) {
	o := index.Options{Dir: clone.IndexDir, Git: clone.Git, Embedder: t.embedder, EmbedPool: t.options.EmbedPool, Logger: t.options.Logger}
	if t.elastic != nil {
		o.Lexical = t.elastic.Index(clone.Key)
	}
	if t.qdrant != nil {
		o.Vectors = t.qdrant.Store(clone.Key, t.embedder.Name())
	} else if o.Vectors, err = vectorstore.OpenFile(clone.IndexDir, t.embedder.Name()); err != nil {
		return nil, err
	}
	if progress := t.options.Progress; progress != nil {
		o.Progress = func(stage string, done, total int) { progress(clone.URL, stage, done, total) }
	}
	if x, err = index.Open(ctx, o); err != nil {
		return nil, errors.Join(err, o.Vectors.Close())
	}
	return x, nil
}
