package daemon

import (
	"context"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/output/web"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

func (b *backend) Status(ctx context.Context) (web.Status, error) {
	feeds, err := b.feedStatuses(ctx)
	if err != nil {
		return web.Status{}, err
	}
	status := web.Status{Feeds: feeds, Work: []web.Work{}}
	for _, loss := range b.ledger.Losses() {
		status.Losses = append(status.Losses, web.Loss{At: loss.At, What: loss.What, Mended: loss.Mended})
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

func (b *backend) feedStatuses(ctx context.Context) ([]web.FeedStatus, error) {
	statuses := []web.FeedStatus{}
	for _, name := range ledger.Feeds() {
		f, err := b.ledger.Feed(ctx, name)
		if err != nil {
			return nil, err
		}
		status := web.FeedStatus{Name: name, Off: f.Off, LastPoll: f.LastPoll, LastSuccess: f.LastSuccess, Records: f.Records}
		if !f.Off {
			status.Error = f.Error
			status.NextPoll = f.NextPoll
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (b *backend) Waiting(ctx context.Context) ([]web.Prospect, error) {
	return b.ledger.Prospects(ctx)
}

// locate returns an advisory's own id, and the repository that it is ranked in or "".
func (b *backend) locate(ctx context.Context, idOrAlias string) (id, url string, err error) {
	d, err := b.client.dossier(ctx, idOrAlias)
	if err != nil {
		return "", "", blame(err, idOrAlias)
	}
	return d.ID, d.Location.ChoiceFor(d.Advisory()).URL, nil
}

func (b *backend) Prospect(ctx context.Context, id string) (web.Prospect, error) {
	id, url, err := b.locate(ctx, id)
	if err != nil {
		return web.Prospect{}, err
	}
	return b.ledger.Prospect(ctx, id, url)
}

func (b *backend) Retry(ctx context.Context, id string) error {
	id, url, err := b.locate(ctx, id)
	if err != nil {
		return err
	}
	if url == "" {
		return fmt.Errorf("%w: %s has no repository to try", web.ErrInvalid, id)
	}
	return b.ledger.Retry(ctx, id, url)
}
