package consumers

import (
	"context"
	"errors"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

const (
	// mergeWorkers per source overlap their waits for the disk.
	mergeWorkers = 4
	// maxIDs bounds the ids of one record, each of which costs a write.
	maxIDs = 500
)

// Merge files records in their advisories' dossiers until ctx ends, and any
// verdicts that the first release left queued.
func (w *Workers) Merge(ctx context.Context) {
	group := workerGroup{Workers: w}
	for source, q := range w.o.Queues.Records {
		group.start(ctx, ledger.Merge, q, mergeWorkers, func(ctx context.Context, m bus.Message) error {
			return w.mergeMessage(ctx, m, source == ledger.Submitted)
		})
	}
	group.start(ctx, ledger.Merge, w.o.Queues.Verdicts, 1, w.fileVerdict)
	group.start(ctx, ledger.Merge, w.o.Queues.Routes, mergeWorkers, w.routeMessage)
	group.Go(func() { w.onInventoryChange(ctx, ledger.Merge, w.routePassedOver) })
	group.Wait()
}

// arrival is a record with at most one CVE id, and the message that brought it.
type arrival struct {
	bus.Message
	record advisory.Advisory
	// cves are all that the message's record names.
	cves      []string
	submitted bool
	// replayed is true if it is merged again after a loss. A sweep then finds what needs an answer.
	replayed bool
}

// isPlain reports whether the record has no id but one CVE's, and so concerns one dossier.
func (in arrival) isPlain() bool { return len(in.cves) == 1 && len(in.record.Aliases) == 0 }

func (in arrival) stored() ledger.Record {
	return ledger.Record{Advisory: in.record, Received: in.Time}
}

func (w *Workers) mergeMessage(ctx context.Context, m bus.Message, submitted bool) error {
	var record advisory.Advisory
	if err := m.Decode(&record); err != nil {
		return err
	}
	if err := ledger.CheckRecord(record); err != nil {
		return err
	}
	record.Aliases = record.Aliases[:min(len(record.Aliases), maxIDs)]
	record.Aliases = slices.DeleteFunc(record.Aliases, func(id string) bool { return !ledger.UsableID(id) })
	cves := slices.DeleteFunc(record.IDs(), func(id string) bool { return !advisory.IsCVE(id) })
	loss, unmended := w.o.Ledger.Losses().Unmended()
	replayed := unmended && m.Time.Before(loss.At)
	for _, record := range record.PerCVE() {
		in := arrival{Message: m, record: record, cves: cves, submitted: submitted, replayed: replayed}
		if err := repeatOnConflict(func() error { return w.merge(ctx, in) }); err != nil {
			return err
		}
	}
	return nil
}

// repeatOnConflict repeats fn while it loses races. Leaving that to the queue would
// drop a message that a newer one has replaced meanwhile.
func repeatOnConflict(fn func() error) error {
	for {
		if err := fn(); !errors.Is(err, bus.ErrConflict) {
			return err
		}
	}
}

// merge files a record as [advisory.Group] would: under its own CVE, else under
// every CVE that claims one of its ids, else under the best known of its ids.
func (w *Workers) merge(ctx context.Context, in arrival) error {
	entries, dossiers, err := w.gather(ctx, in.record)
	if err != nil {
		return err
	}
	in, outdated := corrected(in, dossiers)
	if outdated {
		if entries, dossiers, err = w.gather(ctx, in.record); err != nil {
			return err
		}
	}
	departures, related := findDepartures(in, dossiers)
	entries, related = promote(in.record.ID, entries, related)
	homes, joining := chooseHomes(in.record.ID, related)
	before := make([]advisory.Advisory, len(homes))
	for i, home := range homes {
		before[i] = home.Advisory()
		for _, dep := range departures {
			dep.handOver(home)
		}
		if err := w.file(ctx, home, in, dossiers, before[i].Fingerprint()); err != nil {
			return err
		}
	}
	if err := w.point(ctx, slices.Concat(joining, entries), homes); err != nil {
		return err
	}
	for _, dep := range departures {
		if err := w.complete(ctx, dep, in, homes); err != nil {
			return err
		}
	}
	for i, home := range homes {
		// Trigger is stored, so a crash between the two writes repeats this one.
		if home.Trigger != in.Sequence || in.replayed {
			continue
		}
		r := routingOfEdit(home, before[i], ledger.LaneOf(in.Message))
		r.lastStep = in.isPlain() && !outdated
		if err := w.steer(ctx, r); err != nil {
			return err
		}
	}
	return w.confirm(ctx, in.record, slices.Concat(dossiers, homes), homes)
}

// chooseHomes returns the dossiers that a record goes into, and those that join them.
func chooseHomes(id string, dossiers []*ledger.Dossier) (homes, joining []*ledger.Dossier) {
	for _, d := range dossiers {
		switch {
		case !advisory.IsCVE(d.ID):
			joining = append(joining, d)
		case d.ID == id, !advisory.IsCVE(id):
			homes = append(homes, d)
		}
	}
	if len(homes) == 0 {
		// Joins go one way in a total order, so two workers cannot make a loop.
		return joining[:1], joining[1:]
	}
	return homes, joining
}

// confirm returns [bus.ErrConflict] if another worker has meanwhile tied more to
// the record's ids. Each writes before it looks, so one of the two sees the other.
func (w *Workers) confirm(ctx context.Context, record advisory.Advisory, read, homes []*ledger.Dossier) error {
	if len(record.Aliases) == 0 && advisory.IsCVE(record.ID) {
		return nil
	}
	_, now, err := w.gather(ctx, record)
	for _, d := range now {
		asRead := func(old *ledger.Dossier) bool {
			return old.ID == d.ID && (old.Version == d.Version || slices.Contains(homes, old))
		}
		if !slices.ContainsFunc(read, asRead) {
			return bus.ErrConflict
		}
	}
	return err
}

// file puts the record into home, with what the other dossiers hold of the same flaw.
func (w *Workers) file(ctx context.Context, home *ledger.Dossier, in arrival, dossiers []*ledger.Dossier, fingerprint string) error {
	filed, held := home.Records[ledger.Slot(in.record)]
	if in.replayed && held && filed.Compare(in.stored()) >= 0 {
		return nil
	}
	news := in.submitted && !in.replayed || home.Version == 0
	for _, d := range dossiers {
		if d == home {
			continue
		}
		for slot, r := range d.Records {
			shared := !advisory.IsCVE(r.Advisory.ID) && shareID(r.Advisory, in.record)
			if shared || !advisory.IsCVE(d.ID) {
				keepNewer(home, slot, r)
			}
		}
		if !advisory.IsCVE(d.ID) && d.Version > 0 {
			news = true
			absorb(home, d)
		}
	}
	keepNewer(home, ledger.Slot(in.record), in.stored())
	changed := home.Advisory().Fingerprint() != fingerprint
	if changed || news {
		// Submitting again what a feed brought does not silence its answer.
		home.Backfill = in.submitted && (changed || home.Backfill || home.Version == 0)
		home.Trigger = in.Sequence
		home.Received = latest(home.Received, in.Time)
	}
	return w.o.Ledger.SaveDossier(ctx, home)
}

func shareID(a, b advisory.Advisory) bool {
	return slices.ContainsFunc(a.IDs(), func(id string) bool { return slices.Contains(b.IDs(), id) })
}

// absorb gives home the ids and verdicts of a dossier that joins it.
func absorb(home, joining *ledger.Dossier) {
	former := slices.Concat(home.Former, joining.Former, []string{joining.ID})
	slices.Sort(former)
	home.Former = slices.Compact(former)
	home.Adopt(joining.Book)
	if word := joining.Location.Word; word != nil && word.Follows(home.Location.Word) {
		home.Location.Word = word
	}
}

// keepNewer stores a version of a record unless a newer one is there.
func keepNewer(d *ledger.Dossier, slot string, r ledger.Record) {
	if old, ok := d.Records[slot]; ok && r.Compare(old) < 0 {
		return
	}
	if d.Records == nil {
		d.Records = map[string]ledger.Record{}
	}
	d.Records[slot] = r
}
