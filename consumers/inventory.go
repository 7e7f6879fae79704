package consumers

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/output/chat"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// inventoryGap is the time between two looks at the SBOMs.
	inventoryGap = time.Second
	// inventoryRetry is the wait after a failure to act on a change.
	inventoryRetry = 30 * time.Second
	// inventoryMemory is where the ledger keeps, by reader, the digest last acted on.
	inventoryMemory = "inventory"
)

// onInventoryChange calls act for each inventory that the named reader has not
// acted on, in this run or an earlier one, until ctx ends.
func (w *Workers) onInventoryChange(ctx context.Context, reader string, act func(context.Context, *inventory.Snapshot) error) {
	if w.o.Inventory == nil {
		return
	}
	seen := ""
	for wait := time.Duration(0); bus.Sleep(ctx, wait); {
		wait = inventoryGap
		now := w.o.Inventory.Now()
		if now.Digest() == seen {
			continue
		}
		err := w.actOnce(ctx, reader, now, act)
		if err == nil {
			seen = now.Digest()
		} else if ctx.Err() == nil {
			w.o.Logger.Warn("could not act on a change of the packages in use; trying again", "reader", reader, "error", err)
			wait = inventoryRetry
		}
	}
}

func (w *Workers) actOnce(ctx context.Context, reader string, now *inventory.Snapshot, act func(context.Context, *inventory.Snapshot) error) error {
	var done string
	if _, err := w.o.Ledger.Memory(ctx, inventoryMemory, reader, &done); err != nil || done == now.Digest() {
		return err
	}
	if err := act(ctx, now); err != nil {
		return err
	}
	return w.o.Ledger.Remember(ctx, inventoryMemory, reader, now.Digest())
}

// passesOver reports whether a feed's advisory concerns nothing that is followed,
// and so costs no clone and no look-up. One that has an answer keeps it up to date.
func (w *Workers) passesOver(ctx context.Context, r routing, question *locate.Question, known locate.Known) (bool, error) {
	if w.o.Inventory == nil || r.dossier.Backfill || known.Word != nil {
		return false, nil
	}
	choice, settled := question.Quick(known)
	if !settled {
		choice.URL = question.LikeliestGiven(known)
	}
	costsNothing := settled && choice.URL == ""
	if costsNothing || !w.o.Inventory.Now().Stake(r.advisory, choice.URL).Unrelated {
		return false, nil
	}
	last, err := w.o.Ledger.Answer(ctx, r.dossier)
	if err != nil || last.Revision > 0 {
		return false, err
	}
	return true, w.o.Ledger.NoteChecked(ctx, r.dossier, last)
}

// routePassedOver sends on the advisories that concern what is now in use. Routing ignores those that have their answer.
func (w *Workers) routePassedOver(ctx context.Context, now *inventory.Snapshot) error {
	return w.o.Ledger.Dossiers(ctx, func(d *ledger.Dossier) error {
		if len(d.Records) == 0 {
			return nil
		}
		a := d.Advisory()
		if now.Stake(a, w.finder.Ask(a).Likeliest()).Unrelated {
			return nil
		}
		return w.o.Ledger.QueueRoute(ctx, ledger.RouteJob{ID: d.ID})
	})
}

// stakeIn reads the advisory behind a result, whose own lists may be cut short.
func (w *Workers) stakeIn(ctx context.Context, r result.Result) (inventory.Stake, error) {
	if w.o.Inventory == nil {
		return inventory.Stake{}, nil
	}
	d, err := w.o.Ledger.Dossier(ctx, r.ID)
	if err != nil {
		return inventory.Stake{}, err
	}
	return w.o.Inventory.Now().Stake(d.Advisory(), r.Repository), nil
}

// tellSpared tells the sink of the results that it passed over, and that concern what is now in use.
func (n *notifier) tellSpared(ctx context.Context, now *inventory.Snapshot) error {
	position, err := n.o.Ledger.Position(ctx)
	if err != nil {
		return err
	}
	var related []result.Result
	err = n.o.Ledger.ResultsBetween(ctx, ledger.Position{}, position, func(r result.Result) error {
		var named advisory.Advisory
		for _, p := range r.Packages {
			named.Packages = append(named.Packages, advisory.Package(p))
		}
		if len(now.Stake(named, r.Repository).Uses) > 0 {
			related = append(related, r)
		}
		return nil
	})
	for _, r := range related {
		err = errors.Join(err, n.tellIfSpared(ctx, r))
	}
	return err
}

func (n *notifier) tellIfSpared(ctx context.Context, r result.Result) error {
	stake, err := n.stakeIn(ctx, r)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var memory chat.Memory
	if _, err := n.o.Ledger.Memory(ctx, n.sink.Name(), r.ID, &memory); err != nil {
		return err
	}
	if !memory.Spared || memory.Revision != r.Revision {
		return nil // A newer revision is the queue's to bring.
	}
	return n.tell(ctx, r, memory, stake, time.Now())
}
