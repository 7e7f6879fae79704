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

// diffPatience is how long a diff waits for a repository that is being written.
const diffPatience = 10 * time.Second

// Diff answers [ledger.DiffCall] from this process's clone.
func (w *Workers) Diff(ctx context.Context, req ledger.DiffRequest) (commits.Patch, error) {
	for began := time.Now(); ; {
		patch, err := w.diff(ctx, req)
		if !errors.As(err, new(bus.Later)) {
			return patch, err
		}
		if time.Since(began) > diffPatience || !bus.Sleep(ctx, heldDelay) {
			return commits.Patch{}, errors.New("the repository is being indexed")
		}
	}
}

func (w *Workers) diff(ctx context.Context, req ledger.DiffRequest) (commits.Patch, error) {
	repo, err := w.o.Ledger.Repository(ctx, ledger.RepositoryKey(req.URL))
	if err != nil {
		return commits.Patch{}, err
	}
	if repo.State == "" {
		return commits.Patch{}, fmt.Errorf("a clone of the repository: %w", bus.ErrNotFound)
	}
	if err := w.catchUp(ctx, repo); err != nil {
		return commits.Patch{}, err
	}
	patch, err := w.o.Tracer.Diff(ctx, tracer.Source{URL: repo.URL}, req.Commit)
	if errors.Is(err, objects.ErrMissing) {
		err = fmt.Errorf("commit %.40s: %w", req.Commit, bus.ErrNotFound)
	}
	return patch, err
}
