package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/web"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// backend is the daemon as the page and the API see it. It reads only
// JetStream, so the web role needs no clone.
type backend struct {
	client *Client
	ledger *ledger.Ledger
	lister *lister
}

func (d *Daemon) newBackend() *backend {
	d.lister.ledger = d.ledger
	return &backend{client: d.Client(), ledger: d.ledger, lister: d.lister}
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
	record := web.Record{Advisory: d.Advisory(), Result: answer.Result, Book: d.Book}
	if word := d.Word(); word != nil {
		record.Named = word.URL
	}
	return record, err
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
