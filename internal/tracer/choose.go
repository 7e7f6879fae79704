package tracer

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/locate/inspect"
	"github.com/patchtrace/patchtrace/result"
)

// Finder returns what reads advisories for finding their repositories.
func (t *Tracer) Finder() *locate.Finder { return t.finder }

// Cloner returns what lets candidates' clones decide between them.
func (t *Tracer) Cloner() locate.Cloner { return &t.inspector }

// Chosen is the source for a repository that was found for an advisory.
func Chosen(c locate.Choice) Source {
	return Source{URL: c.URL, Reason: c.Reason, Basis: c.Basis, Confidence: c.Confidence, RunnersUp: c.RunnersUp}
}

// explain says in a result how its repository was chosen.
func (s Source) explain(r *result.Result) {
	r.RepositoryReason = s.Reason
	r.RepositoryBasis = s.Basis
	r.RepositoryConfidence = s.Confidence
	r.RepositoryGuess = s.Basis != "" && s.Confidence < result.FoundConfidence
	r.RepositoryRunnersUp = s.RunnersUp
}

// discountGuess lowers each candidate's confidence by the chance that the repository
// is the wrong one, so that a guess is never `found`. A fix that is known to be there ends the doubt.
func discountGuess(r *result.Result) {
	if !r.RepositoryGuess || len(r.Candidates) == 0 {
		return
	}
	if first := r.Candidates[0]; first.Linked || first.Confirmed {
		r.RepositoryGuess = false
		r.RepositoryConfidence = 1
		return
	}
	for i := range r.Candidates {
		r.Candidates[i].Confidence *= r.RepositoryConfidence
	}
}

// fetchMemory is how long one fetch, or its failure, serves every advisory that has the repository as a candidate.
const fetchMemory = time.Minute

// inspector is a [locate.Cloner].
type inspector struct {
	clones *clones.Store
	// noFetch uses clones as they are.
	noFetch bool

	mu      sync.Mutex
	fetches map[string]fetch
}

type fetch struct {
	began time.Time
	err   error
}

func (i *inspector) Inspect(ctx context.Context, url string, a advisory.Advisory) (inspect.Report, error) {
	last, recent := i.lastFetch(url)
	if last.err != nil {
		return inspect.Report{}, last.err
	}
	began := time.Now()
	clone, release, err := i.clones.Get(ctx, url, false, !recent && !i.noFetch)
	err = i.mark(url, err)
	if !recent && ctx.Err() == nil {
		i.noteFetch(url, fetch{began, err})
	}
	if err != nil {
		return inspect.Report{}, err
	}
	defer release()
	return inspect.Clone(clone.Git, a)
}

func (i *inspector) mark(url string, err error) error {
	switch {
	case err == nil:
		return nil
	case !Permanent(err):
		return errors.Join(err, locate.ErrPassing)
	case errors.Is(err, clones.ErrNotFound) && !i.clones.Mirrored(url):
		return errors.Join(err, locate.ErrDenied)
	}
	return err
}

func (i *inspector) lastFetch(url string) (fetch, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.fetches, func(_ string, f fetch) bool { return time.Since(f.began) > fetchMemory })
	last, ok := i.fetches[url]
	return last, ok
}

func (i *inspector) noteFetch(url string, f fetch) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.fetches == nil {
		i.fetches = map[string]fetch{}
	}
	i.fetches[url] = f
}
