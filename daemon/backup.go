package daemon

import (
	"context"
	"io"
)

// Tally counts what a backup holds, or what a restore has brought back.
type Tally struct {
	// Results counts revisions, and Verdicts includes those that were undone.
	Advisories, Results, Verdicts int
}

// Backup writes all that cannot be made again: records, verdicts and results.
// The daemon goes on meanwhile, and whatever it had stored at the start is included.
func (c *Client) Backup(ctx context.Context, w io.Writer) (Tally, error) {
	tally, err := c.ledger.Backup(ctx, w)
	return Tally(tally), err
}

// Restore gives the daemon what a backup has and it lacks. Nothing newer is
// undone, so it can be repeated. A backup that is not whole changes nothing.
func (c *Client) Restore(ctx context.Context, backup io.ReadSeeker) (Tally, error) {
	tally, err := c.ledger.Restore(ctx, backup)
	return Tally(tally), err
}
