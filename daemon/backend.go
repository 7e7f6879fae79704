package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/output/web"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// maxVerdicts bounds the verdicts on one advisory, which all go into its result.
const maxVerdicts = 100

// backend is the daemon as the page and the API see it. It reads only
// JetStream, so the web role needs no clone.
type backend struct {
	client *Client
	ledger *ledger.Ledger
	lister *lister
}

func (d *Daemon) newBackend() *backend {
	return &backend{client: d.Client(), ledger: d.ledger, lister: d.openLister()}
}

// blame words the errors that are the request's fault as the page expects them.
func blame(err error, what string) error {
	switch {
	case errors.Is(err, ErrNotFound):
		return fmt.Errorf("%.60s: %w", what, web.ErrNotFound)
	case errors.Is(err, bus.ErrMalformed), errors.Is(err, bus.ErrTooLarge), errors.Is(err, bus.ErrNoServer):
		return fmt.Errorf("%w: %w", web.ErrInvalid, err)
	}
	return err
}

func (b *backend) Get(ctx context.Context, id string) (web.Record, error) {
	d, err := b.client.dossier(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return web.Record{}, blame(err, id)
	} else if err != nil {
		return web.Record{}, err
	}
	answer, err := b.ledger.Answer(ctx, d)
	return web.Record{Advisory: d.Advisory(), Result: answer.Result}, err
}

func (b *backend) List(ctx context.Context, q web.Query) (web.Page, error) {
	return b.lister.list(ctx, q)
}

func (b *backend) Lookup(ctx context.Context, id string) ([]advisory.Advisory, error) {
	records, err := b.client.lookup(ctx, id)
	return records, blame(err, id)
}

func (b *backend) Submit(ctx context.Context, records []advisory.Advisory) error {
	return blame(b.client.Submit(ctx, records...), "the records")
}

func (b *backend) Judge(ctx context.Context, id string, v result.Verdict) error {
	d, err := b.client.dossier(ctx, id)
	if err != nil {
		return blame(err, id)
	}
	if len(d.Verdicts) >= maxVerdicts && !slices.ContainsFunc(d.Verdicts, func(old result.Verdict) bool { return old.Commit == v.Commit }) {
		return fmt.Errorf("%w: %s has %d verdicts already", web.ErrInvalid, d.ID, maxVerdicts)
	}
	if v.Time.IsZero() {
		v.Time = time.Now().UTC()
	}
	return b.ledger.QueueVerdict(ctx, ledger.VerdictJob{ID: d.ID, Verdict: v, Undo: v.Decision == web.Undo})
}

func (b *backend) Diff(ctx context.Context, id, commit string) (commits.Patch, error) {
	record, err := b.Get(ctx, id)
	if err != nil {
		return commits.Patch{}, err
	}
	src, ok := tracer.Locate(record.Advisory)
	if !ok {
		return commits.Patch{}, blame(ErrNotFound, "the repository of "+id)
	}
	patch, err := bus.Call[commits.Patch](ctx, b.ledger.Conn(), ledger.DiffCall, ledger.DiffRequest{URL: src.URL, Commit: commit})
	if errors.Is(err, ErrNotFound) {
		err = blame(err, "commit "+commit)
	}
	return patch, err
}

func (b *backend) Status(ctx context.Context) (web.Status, error) {
	status := web.Status{Feeds: []web.FeedStatus{}, Work: []web.Work{}}
	for _, name := range ledger.Feeds() {
		f, err := b.ledger.Feed(ctx, name)
		if err != nil {
			return web.Status{}, err
		}
		if !f.LastPoll.IsZero() {
			status.Feeds = append(status.Feeds, web.FeedStatus{Name: name, LastPoll: f.LastPoll, LastSuccess: f.LastSuccess, Records: f.Records, Error: f.Error})
		}
	}
	backlog, err := b.ledger.Backlog(ctx)
	if err != nil {
		return web.Status{}, err
	}
	for _, stage := range ledger.Stages() {
		status.Backlog = append(status.Backlog, web.Backlog{Stage: stage, Waiting: backlog[stage]})
	}
	work, err := b.ledger.UnderWay(ctx)
	for _, p := range work {
		status.Work = append(status.Work, web.Work{Repository: p.URL, Stage: p.Stage, Done: p.Done, Total: p.Total, Started: p.Started})
	}
	return status, err
}
