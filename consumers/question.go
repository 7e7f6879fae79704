package consumers

import (
	"context"
	"errors"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// Check answers [ledger.CheckCall] from this process's clone.
func (w *Workers) Check(ctx context.Context, req ledger.FixRequest) (result.Finding, error) {
	answered, err := w.answered(ctx, req.Result)
	if err != nil {
		return result.Finding{}, err
	}
	finding, err := w.o.Tracer.CheckRef(ctx, answered, req.Ref)
	return finding, asNotFound(err)
}

// Patch answers [ledger.PatchCall] from this process's clone.
func (w *Workers) Patch(ctx context.Context, req ledger.FixRequest) (result.Patch, error) {
	answered, err := w.answered(ctx, req.Result)
	if err != nil {
		return result.Patch{}, err
	}
	patch, err := w.o.Tracer.PatchOf(ctx, answered, tracer.PatchOptions{Onto: req.Ref, Commit: req.Commit})
	return patch, asNotFound(err)
}

// answered readies the clone of a result that has commits to read.
func (w *Workers) answered(ctx context.Context, r result.Result) (a tracer.Answered, err error) {
	a.Result = r
	if len(r.Candidates) > 0 && !r.Candidates[0].Unverified {
		a.Source, err = w.awaitClone(ctx, r.Repository)
	}
	return a, err
}

// asNotFound marks the errors that are the question's fault, so that its asker can tell.
func asNotFound(err error) error {
	if errors.Is(err, tracer.ErrNoRef) || errors.Is(err, tracer.ErrNoFix) {
		return notFoundError{err}
	}
	return err
}

// notFoundError is [bus.ErrNotFound] in its own words.
type notFoundError struct{ error }

func (notFoundError) Is(target error) bool { return target == bus.ErrNotFound }
