package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// ErrNotFound is wrapped by errors about an id that the daemon or the feeds do not know.
var ErrNotFound = bus.ErrNotFound

// Client talks to a running daemon over NATS. It is safe for concurrent use.
type Client struct {
	ledger *ledger.Ledger
	// own is the connection, if Close should close it.
	own *nats.Conn
}

// Dial connects to a daemon's NATS server. An empty URL means DefaultNATSListen.
func Dial(ctx context.Context, n NATS) (*Client, error) {
	n.URL = cmp.Or(n.URL, "nats://"+DefaultNATSListen)
	conn, err := n.connect()
	if errors.Is(err, nats.ErrNoServers) {
		return nil, fmt.Errorf("%w; is `patchtrace serve` running?", err)
	} else if err != nil {
		return nil, err
	}
	l, err := ledger.Open(ctx, conn)
	if err != nil {
		conn.Close()
		if errors.Is(err, bus.ErrNotFound) {
			return nil, fmt.Errorf("no daemon has used the NATS server at %s yet; start `patchtrace serve` on it", n.public())
		}
		return nil, fmt.Errorf("open JetStream at %s: %w", n.public(), err)
	}
	return &Client{ledger: l, own: conn}, nil
}

// Close ends the connection that Dial made.
func (c *Client) Close() {
	if c.own != nil {
		c.own.Close()
	}
}

// Submit hands records to the daemon as backfill, and returns once they are
// stored. Submitting an advisory whose result is `failed` has it tried again.
func (c *Client) Submit(ctx context.Context, records ...advisory.Advisory) error {
	// An advisory's records go together, so that it is seldom ranked on some of them.
	for _, record := range slices.SortedStableFunc(slices.Values(records), func(a, b advisory.Advisory) int { return cmp.Compare(a.ID, b.ID) }) {
		if err := c.ledger.Publish(ctx, ledger.Submitted, ledger.Bulk, record); err != nil {
			return fmt.Errorf("submit %.40s: %w", record.ID, err)
		}
	}
	return nil
}

// SubmitID has the daemon look an id up in its feeds, and submits what it finds.
func (c *Client) SubmitID(ctx context.Context, id string) error {
	records, err := c.lookup(ctx, id)
	if err != nil {
		return err
	}
	return c.Submit(ctx, records...)
}

func (c *Client) lookup(ctx context.Context, id string) ([]advisory.Advisory, error) {
	records, err := bus.Call[[]advisory.Advisory](ctx, c.ledger.Conn(), ledger.LookupCall, canonical(id))
	if errors.Is(err, bus.ErrNoServer) {
		return nil, fmt.Errorf("look up %.40s: %w with the %s role", id, err, RolePoll)
	}
	return records, err
}

// Result returns the newest result for an id or alias.
func (c *Client) Result(ctx context.Context, id string) (result.Result, error) {
	d, err := c.dossier(ctx, id)
	if err != nil {
		return result.Result{}, err
	}
	answer, err := c.ledger.Answer(ctx, d)
	if err == nil && answer.Revision == 0 {
		err = fmt.Errorf("result of %s: %w", id, ErrNotFound)
	}
	return answer.Result, err
}

// Advisory returns the merged records for an id or alias.
func (c *Client) Advisory(ctx context.Context, id string) (advisory.Advisory, error) {
	d, err := c.dossier(ctx, id)
	if err != nil {
		return advisory.Advisory{}, err
	}
	return d.Advisory(), nil
}

// Results passes each advisory's newest result to fn, oldest first, and stops at
// fn's first error. With follow it then passes each new revision, through
// reconnections, and returns nil when ctx ends.
func (c *Client) Results(ctx context.Context, follow bool, fn func(result.Result) error) error {
	err := c.ledger.Results(ctx, follow, fn)
	if follow && ctx.Err() != nil {
		return nil
	}
	return err
}

func (c *Client) dossier(ctx context.Context, id string) (*ledger.Dossier, error) {
	id = canonical(id)
	d, err := c.ledger.Dossier(ctx, id)
	if err != nil {
		return nil, err
	}
	known := d.Version > 0 && d.GoesBy(id)
	if d.Version == 0 && ledger.UsableID(id) {
		// A result outlives the loss of its records.
		answer, err := c.ledger.Answer(ctx, d)
		if err != nil {
			return nil, err
		}
		known = answer.Revision > 0
	}
	if !known {
		return nil, fmt.Errorf("advisory %.40s: %w", id, ErrNotFound)
	}
	return d, nil
}

func canonical(id string) string {
	if parsed, ok := advisory.ParseID(id); ok {
		return parsed
	}
	return id
}
