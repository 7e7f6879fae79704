// Package patchtrace finds the commits that fixed security advisories, inside
// your own program. It is the pipeline of the trace command, and needs no daemon
// and no NATS. Package feeds reads advisories from files and looks up their ids,
// package result describes the answers, and package daemon runs the whole service.
//
// Only clones and indexes are kept between runs, in [Options.Data]. One process
// at a time can have a repository's index open there.
package patchtrace

import (
	"context"
	"errors"
	"iter"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// Tracer answers advisories. It is safe for concurrent use.
type Tracer struct {
	pipeline *tracer.Tracer
}

// Open loads the models and connects to the stores. The caller must close the Tracer.
func Open(ctx context.Context, o Options) (*Tracer, error) {
	if o.Data == "" {
		return nil, errors.New("patchtrace: Options.Data is required")
	}
	if o.Top < 0 {
		return nil, errors.New("patchtrace: Options.Top is negative")
	}
	pipeline, err := tracer.Open(ctx, tracer.Options(o))
	if err != nil {
		return nil, err
	}
	return &Tracer{pipeline}, nil
}

// Close releases every repository and store. No other call may be under way.
func (t *Tracer) Close() error { return t.pipeline.Close() }

// Trace answers one advisory, after cloning or fetching its repository and
// indexing what is new. repo is a path, a URL, or "" to find the repository.
// A folder is never written to.
//
// An advisory that leads to no repository is no error: its status says so. If
// the repository cannot be read, the error comes with a result that holds what
// is known without it.
func (t *Tracer) Trace(ctx context.Context, a advisory.Advisory, repo string) (r result.Result, err error) {
	for r, err = range t.TraceAll(ctx, []advisory.Advisory{a}, Batch{Repo: repo}) {
		break
	}
	return r, err
}

// Batch says how [Tracer.TraceAll] treats its advisories.
type Batch struct {
	// Repo is a path or a URL, or "" to find each advisory's repository.
	Repo string
	// NoFetch uses clones as they are. A repository with no clone yet is still cloned.
	NoFetch bool
	// Redact, if set, rewrites an error's text before a result quotes it.
	Redact func(text string) string
}

// TraceAll is [Tracer.Trace] for many advisories, yielded in the order given. It
// fetches each repository once, and ranks on every CPU. One advisory's error
// does not stop the others. If ctx ends, its error comes last, with an empty result.
//
// Records of one flaw from several databases are first joined with [advisory.Group].
func (t *Tracer) TraceAll(ctx context.Context, advisories []advisory.Advisory, b Batch) iter.Seq2[result.Result, error] {
	return t.pipeline.All(ctx, advisories, tracer.Batch(b))
}

// Indexed counts the commits of a repository's index.
type Indexed struct {
	// New were read by this call, and Commits are on a branch or tag.
	New, Commits int
}

// Index brings the index of a repository, a path or a URL, up to date. Tracing
// does this by itself; Index does it ahead of time.
func (t *Tracer) Index(ctx context.Context, repo string) (Indexed, error) {
	update, err := t.pipeline.Update(ctx, tracer.Named(repo))
	return Indexed{New: update.New, Commits: update.Commits}, err
}
