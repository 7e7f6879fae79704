package index

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/catalog"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
)

// Update indexes the repository's new commits, and refills whatever the stores
// lack. It keeps its progress if it is interrupted. If the repository itself is
// damaged, the error is objects.ErrCorrupt.
func (x *Index) Update(ctx context.Context) (added int, err error) {
	x.writer.Lock()
	defer x.writer.Unlock()
	for range 2 {
		added, err = x.updateOnce(ctx)
		if !errors.Is(err, ErrStale) { // embedding can be what finds damaged excerpts
			break
		}
	}
	if err != nil {
		return added, fmt.Errorf("index %s: %w", x.o.Git, err)
	}
	return added, nil
}

func (x *Index) updateOnce(ctx context.Context) (int, error) {
	added, err := x.updateText(ctx)
	if err != nil {
		return added, err
	}
	if err := x.compact(ctx); err != nil {
		return added, err
	}
	again, err := x.fillIn(ctx)
	added = max(added, again)
	if err != nil {
		return added, err
	}
	return added, x.updateVectors(ctx)
}

func (x *Index) updateText(ctx context.Context) (added int, err error) {
	refs, err := objects.ReadRefs(x.o.Git)
	if err != nil {
		return 0, err
	}
	if err := x.prepareCatalog(refs.Shallow); err != nil {
		return 0, err
	}
	stored := x.catalog.Load()
	log := stored.Appended()
	missing, err := x.o.Lexical.Missing(ctx, log)
	moved := stored.Refs().State != refs.State || len(log.Commits) > len(stored.Log().Commits)
	if err != nil || !moved && len(missing) == 0 {
		return 0, err
	}

	repo, err := objects.Open(x.o.Git)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	reader := repo.NewReader(smallCache)
	if refs.Tags, err = reader.Peel(refs.Tags); err != nil {
		return 0, err
	}
	budget := repo.NewBudget()
	_ = budget.Spend(stored.Size()) // if that is too much already, the first new commit says so
	fresh, err := reader.Walk(ctx, tips(refs), func(h objects.Hash) bool {
		_, known := stored.Number(h)
		return known
	}, budget)
	if err != nil {
		return 0, err
	}

	p := newPipeline(repo, budget, len(missing)+len(fresh), x.o.Progress)
	if err := x.refillTerms(ctx, p, reader, log, missing); err != nil {
		return 0, err
	}
	err = p.run(ctx, fresh, func(batch []analysis) error {
		entries, docs := make([]catalog.Entry, len(batch)), make([]lexical.Doc, len(batch))
		for i := range batch {
			entries[i], docs[i] = batch[i].entry, batch[i].doc
			docs[i].Commit = int32(len(log.Commits) + added + i)
		}
		if err := stored.Append(entries); err != nil {
			return err
		}
		added += len(batch)
		return x.o.Lexical.Add(ctx, stored.Appended(), docs)
	})
	if err == nil && len(missing)+added > 0 {
		err = x.o.Lexical.Flush(ctx)
	}
	if err == nil && moved {
		err = stored.Publish(numberRefs(stored, refs))
	}
	return added, err
}

// compact starts afresh once force pushes have left many commits on no branch,
// since they take memory and skew the statistics of terms.
func (x *Index) compact(ctx context.Context) error {
	const few = 1000
	log := x.Log()
	dead := 0
	for _, live := range log.Live {
		if !live {
			dead++
		}
	}
	if dead < max(few, len(log.Commits)/4) {
		return nil
	}
	if err := x.resetCatalog(fmt.Errorf("%d of its commits are on no branch or tag any more", dead)); err != nil {
		return err
	}
	_, err := x.updateText(ctx)
	return err
}

func (x *Index) resetCatalog(cause error) error {
	x.damaged.Store(true) // so that a failure here is tried again
	empty, err := x.emptyCatalog(cause)
	if err != nil {
		return err
	}
	_ = x.catalog.Swap(empty).Close() // its content is no longer wanted
	x.damaged.Store(false)
	return nil
}

// prepareCatalog empties the catalog if it is damaged, or if the edge of a
// shallow clone has moved, which changes the parents of stored commits.
func (x *Index) prepareCatalog(shallow uint64) error {
	stored := x.catalog.Load()
	var cause error
	if x.damaged.Load() {
		cause = errors.New("its excerpts are damaged")
	} else if stored.Refs().Shallow != shallow && len(stored.Appended().Commits) > 0 {
		cause = errors.New("the depth of the clone has changed")
	}
	if cause != nil {
		if err := x.resetCatalog(cause); err != nil {
			return err
		}
		stored = x.catalog.Load()
	}
	if stored.Refs().Shallow == shallow {
		return nil
	}
	return stored.Publish(catalog.Refs{Head: -1, Shallow: shallow})
}

// refillTerms indexes commits that the catalog has already. What git has since
// pruned is indexed by the message and paths that were stored.
func (x *Index) refillTerms(ctx context.Context, p *pipeline, reader *objects.Reader, log *commits.Log, missing []int32) error {
	again := make([]*objects.Commit, len(missing))
	for i, n := range missing {
		c, err := reader.Commit(log.Commits[n].Hash)
		if errors.Is(err, objects.ErrMissing) {
			c.Message, c.Shallow = log.Commits[n].Message, true
		} else if err != nil {
			return err
		}
		again[i] = &c
	}
	counter := newTermCounter()
	return p.run(ctx, again, func(batch []analysis) error {
		docs := make([]lexical.Doc, len(batch))
		for i := range batch {
			docs[i] = batch[i].doc
			docs[i].Commit, missing = missing[0], missing[1:]
			if files := log.Commits[docs[i].Commit].Files; len(files) != len(docs[i].Files) {
				docs[i].Files = make([][]lexical.Count, len(files))
				for j, f := range files {
					counter.addString(log.Paths[f.Path])
					docs[i].Files[j] = counter.take()
				}
				for _, f := range files {
					counter.addString(log.Paths[f.Path])
				}
				docs[i].Paths = counter.take()
			}
		}
		return x.o.Lexical.Add(ctx, log, docs)
	})
}

func tips(refs objects.Refs) []objects.Hash {
	var tips []objects.Hash
	for _, list := range [][]objects.Ref{refs.Tags, refs.Branches} {
		for _, ref := range list {
			tips = append(tips, ref.Hash)
		}
	}
	if refs.Head != (objects.Hash{}) {
		tips = append(tips, refs.Head)
	}
	return tips
}

func numberRefs(stored *catalog.Catalog, refs objects.Refs) catalog.Refs {
	number := func(list []objects.Ref) (numbered []commits.Ref) {
		for _, ref := range list {
			n, _ := stored.Number(ref.Hash)
			numbered = append(numbered, commits.Ref{Name: ref.Name, Commit: n})
		}
		return numbered
	}
	head, ok := stored.Number(refs.Head)
	if !ok {
		head = -1
	}
	return catalog.Refs{Branches: number(refs.Branches), Tags: number(refs.Tags), Head: head, State: refs.State, Shallow: refs.Shallow}
}
