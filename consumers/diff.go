package consumers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// clonePatience is how long a question waits for a repository that is being written.
const clonePatience = 10 * time.Second

// Diff answers [ledger.DiffCall] from this process's clone.
func (w *Workers) Diff(ctx context.Context, req ledger.DiffRequest) (commits.Patch, error) {
	src, err := w.awaitClone(ctx, req.URL)
	if err != nil {
		return commits.Patch{}, err
	}
	patch, err := w.o.Tracer.Diff(ctx, src, req.Commit)
	if errors.Is(err, objects.ErrMissing) {
		err = fmt.Errorf("commit %.40s: %w", req.Commit, bus.ErrNotFound)
	}
	return patch, err
}

// Inspect answers [ledger.InspectCall] from this process's clone.
func (w *Workers) Inspect(ctx context.Context, req ledger.InspectRequest) (commits.Standing, error) {
	src, err := w.awaitClone(ctx, req.URL)
	if err != nil {
		return commits.Standing{}, err
	}
	return w.o.Tracer.Inspect(ctx, src, req.Commit, req.PullRequest)
}

// awaitClone brings this process's clone of a repository level with the others'.
func (w *Workers) awaitClone(ctx context.Context, url string) (tracer.Source, error) {
	for began := time.Now(); ; {
		repo, err := w.o.Ledger.Repository(ctx, ledger.RepositoryKey(url))
		if err != nil {
			return tracer.Source{}, err
		}
		if repo.State == "" {
			return tracer.Source{}, fmt.Errorf("a clone of the repository: %w", bus.ErrNotFound)
		}
		err = w.catchUp(ctx, repo)
		if !errors.As(err, new(bus.Later)) {
			return tracer.Source{URL: repo.URL}, err
		}
		if time.Since(began) > clonePatience || !bus.Sleep(ctx, heldDelay) {
			return tracer.Source{}, errors.New("the repository is being indexed")
		}
	}
}
