package consumers

import (
	"context"
	"reflect"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// routing is one advisory on its way to a repository.
type routing struct {
	dossier  *ledger.Dossier
	advisory advisory.Advisory
	lane     ledger.Lane
	// followed is the repository that it has followed so far, or "".
	followed string
	// edited is true if its records have changed, so that it is ranked again in any case.
	edited bool
	// lastStep is true if its message needs no more work afterwards, and so may end in a [bus.Sequel].
	lastStep bool
}

// route sends an advisory whose records have changed to its repository's index, or to be answered without one.
func (w *Workers) route(ctx context.Context, d *ledger.Dossier, before advisory.Advisory, lane ledger.Lane) error {
	return w.steer(ctx, routingOfEdit(d, before, lane))
}

func routingOfEdit(d *ledger.Dossier, before advisory.Advisory, lane ledger.Lane) routing {
	followed := d.Location.ChoiceFor(before).URL
	return routing{dossier: d, advisory: d.Advisory(), lane: lane, followed: followed, edited: true}
}

// routeMessage sends an advisory on if a curator's word, a lesson or a new catalog gives it another repository.
func (w *Workers) routeMessage(ctx context.Context, m bus.Message) error {
	var job ledger.RouteJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	return repeatOnConflict(func() error {
		r, ok, err := w.readRouting(ctx, job.ID, job.Lane)
		if !ok {
			return err
		}
		return w.steer(ctx, r)
	})
}

// readRouting reports false if there is no record to go by.
func (w *Workers) readRouting(ctx context.Context, id string, lane ledger.Lane) (routing, bool, error) {
	d, err := w.o.Ledger.Dossier(ctx, id)
	if err != nil || len(d.Records) == 0 {
		return routing{}, false, err
	}
	a := d.Advisory()
	if lane == "" {
		lane = laneByAge(d, a)
	}
	return routing{dossier: d, advisory: a, lane: lane, followed: d.Location.ChoiceFor(a).URL}, true, nil
}

func laneByAge(d *ledger.Dossier, a advisory.Advisory) ledger.Lane {
	if !d.Backfill && time.Since(a.Published) <= ledger.NewsFor {
		return ledger.News
	}
	return ledger.Bulk
}

// steer chooses the repository at once if it can, and otherwise leaves that to a choose job.
func (w *Workers) steer(ctx context.Context, r routing) error {
	if r.advisory.Rejected {
		return w.settle(ctx, r, locate.Own(r.advisory))
	}
	question := w.finder.Ask(r.advisory)
	if err := w.teachWord(ctx, question, r.dossier); err != nil {
		return err
	}
	// It enrols before it reads and a teacher writes before it looks, so one of the two sees the other.
	for _, key := range question.Keys() {
		if err := w.o.Ledger.AddSibling(ctx, key, r.dossier.ID); err != nil {
			return err
		}
	}
	known, err := w.known(ctx, question, r.dossier)
	if err != nil {
		return err
	}
	if passed, err := w.passesOver(ctx, r, question, known); passed || err != nil {
		return err
	}
	if choice, ok := question.Quick(known); ok {
		return w.settle(ctx, r, choice)
	}
	if r.edited {
		if err := w.holdBack(ctx, r); err != nil {
			return err
		}
	}
	return w.o.Ledger.QueueChoose(ctx, ledger.ChooseJob{ID: r.dossier.ID, Lane: r.lane})
}

// holdBack keeps an advisory from being ranked, and with the repository that it follows, until one is chosen.
func (w *Workers) holdBack(ctx context.Context, r routing) error {
	location := &r.dossier.Location
	if location.Choice == nil {
		location.Choice = &locate.Choice{URL: r.followed}
	}
	location.Choosing = true
	return w.o.Ledger.SaveDossier(ctx, r.dossier)
}

// settle stores a choice, and sends the advisory on unless its answer rests on that choice already.
func (w *Workers) settle(ctx context.Context, r routing, choice locate.Choice) error {
	d := r.dossier
	// What other advisories show does not take one from where a curator has confirmed its fix.
	if standing := d.Location.Choice; standing != nil && hasConfirmedFix(d) && d.Word() == nil && !choice.Strong {
		if !sameRepository(standing.URL, choice.URL) {
			choice = *standing
		}
	}
	if r.followed != "" && (r.advisory.Rejected || !sameRepository(r.followed, choice.URL)) {
		if err := w.o.Ledger.Unfollow(ctx, r.followed, d.ID); err != nil {
			return err
		}
	}
	next := ledger.Location{Word: d.Location.Word}
	if !reflect.DeepEqual(choice, locate.Own(r.advisory)) {
		next.Choice = &choice
	}
	switch {
	case !reflect.DeepEqual(next, d.Location):
		d.Location = next
		if err := w.o.Ledger.SaveDossier(ctx, d); err != nil {
			return err
		}
	case !r.edited:
		// The answer tells whether a crash came between that write and sending it on.
		last, err := w.o.Ledger.Answer(ctx, d)
		if err != nil || restsOn(last.Result, choice) && !last.Updated.Before(d.Received) {
			return err
		}
	}
	return w.send(ctx, r, choice)
}

func restsOn(r result.Result, choice locate.Choice) bool {
	sameBasis := r.RepositoryBasis == choice.Basis || r.RepositoryBasis == ""
	return sameRepository(r.Repository, choice.URL) && sameBasis
}

func sameRepository(a, b string) bool { return ledger.RepositoryKey(a) == ledger.RepositoryKey(b) }

// send has an advisory follow a repository, or be answered without one.
func (w *Workers) send(ctx context.Context, r routing, choice locate.Choice) error {
	d := r.dossier
	url := choice.URL
	if url == "" || r.advisory.Rejected {
		return w.answerUnlocated(ctx, r, choice)
	}
	follower := ledger.Follower{ID: d.ID, URL: url, Received: d.Received, Lane: r.lane, Published: r.advisory.Published, Backfill: d.Backfill}
	if err := w.o.Ledger.Follow(ctx, follower); err != nil {
		return err
	}
	return w.o.Ledger.QueueIndex(ctx, r.lane, url)
}
