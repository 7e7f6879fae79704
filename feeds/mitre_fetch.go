package feeds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	mitreWorkers = 8
	// A record that cannot be fetched is owed: asked for at every poll, for so long.
	owedFor = 24 * time.Hour
	maxOwed = 1000
)

// request is what came of one change in the log.
type request struct {
	change
	// sent is false for a change that needs no request.
	sent  bool
	batch Batch
	err   error
}

func (r request) limited() bool {
	_, limited := errors.AsType[*LimitError](r.err)
	return limited
}

// fetch returns the changes' records, and notes as owed those that are not to be
// had. If it fails, the batch still holds the records of the first done changes:
// a host that allows fewer requests than a batch has would otherwise yield nothing.
func (p *mitrePoll) fetch(ctx context.Context, changes []change) (all Batch, done int, err error) {
	requests := p.send(ctx, changes)
	if ctx.Err() != nil {
		return Batch{}, 0, ctx.Err()
	}
	var limit error
	if first := slices.IndexFunc(requests, request.limited); first >= 0 {
		limit = requests[first].err
		// Those that were refused before the last that got through become owed.
		end := first
		for i, r := range requests {
			if i > first && r.sent && r.err == nil {
				end = i + 1
			}
		}
		requests = requests[:end]
	}
	for i, r := range requests {
		all.Records = append(all.Records, r.batch.Records...)
		all.Problems = append(all.Problems, r.batch.Problems...)
		if !r.sent {
			continue
		}
		problem, err := p.settle(r)
		if err != nil {
			return all, i, err
		}
		if problem != nil {
			all.Problems = append(all.Problems, &RecordError{File: p.name, Record: r.ID, Err: problem})
		}
	}
	return all, len(requests), limit
}

// send asks for each record that this poll has not fetched since its change was listed.
func (p *mitrePoll) send(ctx context.Context, changes []change) []request {
	requests := make([]request, len(changes))
	var workers errgroup.Group
	workers.SetLimit(mitreWorkers)
	for i, c := range changes {
		r := &requests[i]
		r.change = c
		r.ID, _ = advisory.ParseID(c.ID)
		if !advisory.IsCVE(r.ID) {
			problem := fmt.Errorf("the change log lists %s, which is no CVE id", quote(c.ID))
			r.batch.Problems = []error{&RecordError{File: p.name, Err: problem}}
			continue
		}
		if seen, ok := p.fetched[r.ID]; ok && !seen.Before(c.listed) {
			continue
		}
		p.fetched[r.ID] = c.newest
		r.sent = true
		workers.Go(func() error {
			r.batch, r.err = p.record(ctx, r.ID)
			if r.err == nil && r.ahead(r.batch.Records) {
				r.err = errors.New("the copy served is older than the change log says")
			}
			return nil
		})
	}
	_ = workers.Wait() // the requests have the failures
	return requests
}

// settle keeps the list of owed records. It returns a problem to report, or an
// error if the list is full.
func (p *mitrePoll) settle(r request) (problem, err error) {
	since, owed := p.at.Owed[r.ID]
	switch {
	case r.err == nil:
		delete(p.at.Owed, r.ID)
	case owed && time.Since(since) > owedFor && !r.limited():
		delete(p.at.Owed, r.ID)
		return fmt.Errorf("given up after %v: %w", owedFor, r.err), nil
	case owed:
	case len(p.at.Owed) >= maxOwed:
		return nil, r.err
	default:
		if p.at.Owed == nil {
			p.at.Owed = map[string]time.Time{}
		}
		p.at.Owed[r.ID] = time.Now().UTC()
		return fmt.Errorf("will be asked for again: %w", r.err), nil
	}
	return nil, nil
}
