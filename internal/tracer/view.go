package tracer

import (
	"context"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// View is one repository as of one moment. It is a [ranking.Source].
type View struct {
	*snapshot
	reading
	tracer *Tracer
	index  *index.Index
	url    string
	// claims are those of the repository's advisories: see [View.Among].
	claims []ranking.Claim
}

// With calls use with a repository as it was last updated, without fetching. If
// a store turns out to be wiped or damaged, it refills it and calls use again.
func (t *Tracer) With(ctx context.Context, src Source, use func(*View) error) error {
	r, url, err := t.acquire(ctx, src, false)
	if err != nil {
		return err
	}
	defer t.done(r)
	if s := r.current.Load(); s != nil {
		err := use(&View{snapshot: s, tracer: t, index: r.index, url: url})
		if !isAny(err, lexical.ErrMissing, vectorstore.ErrMissing, storage.ErrDamaged, index.ErrStale) {
			return err
		}
		t.options.Logger.Warn("a store has lost part of an index; refilling it", "repository", url, "error", err)
	}
	if _, err := t.refresh(ctx, r, src); err != nil {
		return err
	}
	return use(&View{snapshot: r.current.Load(), tracer: t, index: r.index, url: url})
}

// Log returns the view's commits.
func (v *View) Log() *commits.Log { return v.log }

// State is [Update.State] as of this view.
func (v *View) State() string { return stateOf(v.log, v.index.Partial()) }

// History returns the view's commits as prepared for ranking.
func (v *View) History() *ranking.History { return v.history() }

// Narrowed returns the view with another log of the same commits, such as one
// in which fewer are live.
func (v *View) Narrowed(log *commits.Log) *View {
	narrowed := *v
	narrowed.snapshot = newSnapshot(log)
	return &narrowed
}

// Candidates ranks the view's commits.
func (v *View) Candidates(ctx context.Context, req ranking.Request) ([]ranking.Candidate, error) {
	req.Claims = v.claims
	return v.tracer.models.Rank(ctx, v.history(), v, req)
}

// Search implements [ranking.Source].
func (v *View) Search(ctx context.Context, field lexical.Field, terms []token.Term) ([]float32, error) {
	return v.index.Search(ctx, v.log, field, terms)
}

// SearchAll lets ranking send several searches together.
func (v *View) SearchAll(ctx context.Context, queries []lexical.Query) ([][]float32, error) {
	return v.index.SearchAll(ctx, v.log, queries)
}

// Frequencies implements [ranking.Source].
func (v *View) Frequencies(ctx context.Context, field lexical.Field, terms []token.Term) ([]int, error) {
	return v.index.Frequencies(ctx, field, terms)
}

// Similarity implements [ranking.Source].
func (v *View) Similarity(ctx context.Context, text string, pool []int32) ([]vectorstore.Scores, error) {
	vectors, err := v.tracer.embedder.Queries(ctx, []string{text})
	if err != nil {
		return nil, fmt.Errorf("embed the advisory: %w", err)
	}
	return v.index.Similarity(ctx, v.log, vectors[0], pool)
}

// Change implements [ranking.Source].
func (v *View) Change(commit int32) (commits.Change, error) { return v.index.Change(v.log, commit) }

// Find returns the commit with a hash or its prefix, if a branch or tag holds it.
func (v *View) Find(hash string) (int32, bool) {
	c, ok := v.log.Find(hash)
	return c, ok && v.log.Live[c]
}

// Diff reads one commit's patch from the clone.
func (t *Tracer) Diff(ctx context.Context, src Source, commit string) (patch commits.Patch, err error) {
	err = t.With(ctx, src, func(v *View) (err error) {
		patch, err = v.index.Patch(ctx, commit)
		return err
	})
	return patch, err
}
