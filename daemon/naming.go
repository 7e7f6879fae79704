package daemon

import (
	"context"
	"fmt"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/output/web"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// SetRepository names an advisory's repository, as a URL or as "owner/name" on
// GitHub, whatever its records say. The records may be submitted afterwards.
func (c *Client) SetRepository(ctx context.Context, id, repository string) error {
	url, err := advisory.NamedRepository(repository)
	if err != nil {
		return err
	}
	return c.saveWord(ctx, id, locate.Word{URL: url, Scope: result.ScopeAdvisory}, ledger.Bulk)
}

func (c *Client) saveWord(ctx context.Context, id string, word locate.Word, lane ledger.Lane) error {
	word.Time = time.Now().UTC()
	home, err := c.ledger.SaveWord(ctx, canonical(id), word)
	if err == nil {
		err = c.ledger.QueueRoute(ctx, ledger.RouteJob{ID: home, Lane: lane})
	}
	if err != nil {
		return fmt.Errorf("name the repository of %.40s: %w", id, err)
	}
	return nil
}

func (b *backend) SetRepository(ctx context.Context, id, url, scope, curator string) error {
	d, err := b.client.dossier(ctx, id)
	if err != nil {
		return blame(err, id)
	}
	if scope == result.ScopeProduct && len(locate.Builtin().Ask(d.Advisory()).Teaches()) == 0 {
		return fmt.Errorf("%w: %s names no product that others could share", web.ErrInvalid, d.ID)
	}
	return b.client.saveWord(ctx, d.ID, locate.Word{URL: url, Scope: scope, Curator: curator}, ledger.News)
}
