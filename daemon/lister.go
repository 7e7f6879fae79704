package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// followInterval is how far the listing falls behind while nobody asks for a list.
	// A round with much to read costs NATS a walk over every subject: 0.1 s for the whole CVE list.
	followInterval = 10 * time.Second
	maxSummary     = 300
)

// lister keeps a listing level with the ledger.
type lister struct {
	ledger *ledger.Ledger
	// open reads the listing's file once, which the daemon's start does not wait for.
	open func() (*listing.Listing, error)
	// feeding is held by whoever reads on in the ledger.
	feeding sync.Mutex
}

// openLister starts to read the listing's file, which then goes on beside the start of NATS.
func (d *Daemon) openLister(context.Context) error {
	if !d.config.has(RoleWeb) || d.config.Listen == Off {
		return nil
	}
	l := &lister{open: sync.OnceValues(func() (*listing.Listing, error) {
		return listing.Open(filepath.Join(d.config.Tracer.Data, "listing"))
	})}
	d.running.Go(func() { _, _ = l.open() }) // whoever needs it gets the error
	d.jobs = append(d.jobs, l.follow)
	d.closers = append(d.closers, l.close)
	d.lister = l
	return nil
}

func (l *lister) close() error {
	rows, err := l.open()
	if err != nil {
		return nil // every list has said so
	}
	return rows.Close()
}

func (l *lister) follow(ctx context.Context) {
	// Dossiers are read one round late. By then most have a result, and need no decoding.
	var stateLimit uint64
	for {
		// A list would meet the same error, and report it.
		if _, reached, err := l.readOn(ctx, stateLimit); err == nil {
			stateLimit = reached.State
		}
		if !bus.Sleep(ctx, followInterval) {
			return
		}
	}
}

// list is never behind a read of one result.
func (l *lister) list(ctx context.Context, q listing.Query) (listing.Page, error) {
	for mended := false; ; mended = true {
		rows, _, err := l.readOn(ctx, math.MaxUint64)
		var page listing.Page
		if err == nil {
			page, err = rows.List(q)
		}
		if mended || !errors.Is(err, listing.ErrDamaged) {
			return page, err
		}
		l.feeding.Lock()
		err = rows.Clear()
		l.feeding.Unlock()
		if err != nil {
			return listing.Page{}, err
		}
	}
}

// readOn gives the listing all results, and the state up to a sequence. It also returns where the ledger ends.
func (l *lister) readOn(ctx context.Context, stateLimit uint64) (*listing.Listing, ledger.Position, error) {
	rows, err := l.open()
	if err != nil {
		return nil, ledger.Position{}, err
	}
	l.feeding.Lock()
	defer l.feeding.Unlock()
	end, err := l.ledger.Position(ctx)
	if err != nil {
		return nil, ledger.Position{}, err
	}
	return rows, end, l.feed(ctx, rows, end, stateLimit)
}

func (l *lister) feed(ctx context.Context, rows *listing.Listing, to ledger.Position, stateLimit uint64) error {
	var from ledger.Position
	if json.Unmarshal([]byte(rows.Position()), &from) != nil || !to.Follows(from) {
		from = ledger.Position{}
		if err := rows.Clear(); err != nil {
			return err
		}
	}
	to.State = max(from.State, min(to.State, stateLimit))
	if err := l.ledger.ResultsBetween(ctx, from, to, rows.Put); err != nil {
		return err
	}
	if err := l.ledger.StateBetween(ctx, from, to, waitingRows(rows)); err != nil {
		return err
	}
	position, err := json.Marshal(to)
	if err != nil {
		return err
	}
	return rows.Advance(string(position))
}

// waitingRows keeps a row for each advisory that is yet to get a result.
func waitingRows(rows *listing.Listing) ledger.Tail {
	drop := func(id string) error {
		if rows.Answered(id) {
			return nil
		}
		return rows.Remove(id)
	}
	note := func(d *ledger.Dossier) error {
		if len(d.Records) == 0 || rows.Answered(d.ID) {
			return drop(d.ID)
		}
		return rows.Put(waiting(d))
	}
	return ledger.Tail{Skip: rows.Answered, Dossier: note, PassedOver: drop}
}

// waiting is what the listing shows of an advisory until it has a result.
func waiting(d *ledger.Dossier) result.Result {
	a := d.Advisory()
	return result.Result{
		ID: a.ID, Aliases: a.Aliases, Status: listing.Waiting, Updated: d.Received, Published: a.Published,
		Summary: terse.Clip(cmp.Or(a.Summary, a.Description), maxSummary), Severity: a.Severity,
	}
}
