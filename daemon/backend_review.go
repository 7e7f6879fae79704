package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
)

func (b *backend) Judge(ctx context.Context, id string, r verdicts.Ruling) error {
	return blame(b.ledger.Judge(ctx, id, r), id)
}

func (b *backend) Diff(ctx context.Context, repository, commit string) (commits.Patch, error) {
	request := ledger.DiffRequest{URL: repository, Commit: commit}
	patch, err := bus.Call[commits.Patch](ctx, b.ledger.Conn(), ledger.DiffCall, request)
	return patch, blameCommit(err, commit)
}

func (b *backend) Inspect(ctx context.Context, repository, commit string, pull int) (commits.Standing, error) {
	request := ledger.InspectRequest{URL: repository, Commit: commit, PullRequest: pull}
	standing, err := bus.Call[commits.Standing](ctx, b.ledger.Conn(), ledger.InspectCall, request)
	return standing, blameCommit(err, commit)
}

func blameCommit(err error, commit string) error {
	if errors.Is(err, ErrNotFound) {
		return blame(err, "commit "+commit)
	}
	return err
}

func (b *backend) EndSession(ctx context.Context, key string, expiry time.Time) error {
	return b.ledger.EndSession(ctx, key, expiry)
}

func (b *backend) SessionEnded(ctx context.Context, key string) (bool, error) {
	return b.ledger.SessionEnded(ctx, key)
}
