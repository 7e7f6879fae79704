package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchtrace/patchtrace/consumers"
	"github.com/patchtrace/patchtrace/internal/output/web"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// answerOnFixes has this process, which has clones, answer for the check and patch routes.
func (d *Daemon) answerOnFixes(w *consumers.Workers) error {
	checks, err := bus.Answer(d.ledger.Conn(), ledger.CheckCall, w.Check)
	if err != nil {
		return err
	}
	patches, err := bus.Answer(d.ledger.Conn(), ledger.PatchCall, w.Patch)
	if err != nil {
		return err
	}
	d.jobs = append(d.jobs, checks, patches)
	return nil
}

func (b *backend) Check(ctx context.Context, r result.Result, ref string) (result.Finding, error) {
	finding, err := bus.Call[result.Finding](ctx, b.ledger.Conn(), ledger.CheckCall, ledger.FixRequest{Result: r, Ref: ref})
	return finding, withOwnWords(err)
}

func (b *backend) Patch(ctx context.Context, r result.Result, onto, commit string) (result.Patch, error) {
	request := ledger.FixRequest{Result: r, Ref: onto, Commit: commit}
	patch, err := bus.Call[result.Patch](ctx, b.ledger.Conn(), ledger.PatchCall, request)
	return patch, withOwnWords(err)
}

// withOwnWords lets the caller read what was not found: a ref, a fix or a clone.
func withOwnWords(err error) error {
	if errors.Is(err, bus.ErrNotFound) {
		return fmt.Errorf("%w: %w", web.ErrNotFound, err)
	}
	return err
}
