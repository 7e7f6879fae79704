package consumers

import (
	"context"
	"maps"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// A database may correct which CVE its record is about. The record then leaves
// that CVE's dossier, and takes along the records that only it had tied there.

// corrected returns, in place of an outdated version of a record, the newer one
// that stands under another id. Merging that again undoes a race between the two.
func corrected(in arrival, dossiers []*ledger.Dossier) (arrival, bool) {
	slot := ledger.Slot(in.record)
	newest := in.stored()
	for _, d := range dossiers {
		if r, ok := d.Records[slot]; ok && r.Compare(newest) > 0 {
			newest = r
		}
	}
	if newest.Advisory.ID == in.record.ID || slices.Contains(in.cves, newest.Advisory.ID) {
		return in, false
	}
	again := arrival{Message: in.Message, record: newest.Advisory, replayed: in.replayed}
	again.Time = newest.Received
	for _, d := range dossiers {
		if r, ok := d.Records[slot]; ok && r.Compare(newest) == 0 && advisory.IsCVE(r.Advisory.ID) {
			again.cves = append(again.cves, r.Advisory.ID)
		}
	}
	return again, true
}

// departure is what becomes of a CVE's dossier that a record does not belong in.
type departure struct {
	from *ledger.Dossier
	// staying are the records that are still about the CVE, and claimed their ids.
	staying map[string]ledger.Record
	claimed []string
	// leaving go where the record goes. It is empty once the dossier has let them go.
	leaving map[string]ledger.Record
}

// findDepartures splits the dossiers that a record has left from the others.
func findDepartures(in arrival, dossiers []*ledger.Dossier) (departures []departure, others []*ledger.Dossier) {
	slot := ledger.Slot(in.record)
	for _, d := range dossiers {
		if !advisory.IsCVE(d.ID) || slices.Contains(in.cves, d.ID) {
			others = append(others, d)
			continue
		}
		dep := depart(d, slot)
		_, held := d.Records[slot]
		namesAnother := held && advisory.IsCVE(in.record.ID)
		if namesAnother || !dep.claims(in.record) {
			departures = append(departures, dep)
		} else {
			others = append(others, d)
		}
	}
	return departures, others
}

// depart works out which records are tied to a dossier's CVE without the one in a slot.
func depart(d *ledger.Dossier, slot string) departure {
	dep := departure{from: d, staying: map[string]ledger.Record{}, claimed: []string{d.ID}, leaving: maps.Clone(d.Records)}
	for grown := true; grown; {
		grown = false
		for name, r := range dep.leaving {
			if name == slot || !dep.claims(r.Advisory) {
				continue
			}
			dep.staying[name] = r
			dep.claimed = append(dep.claimed, r.Advisory.IDs()...)
			delete(dep.leaving, name)
			grown = true
		}
	}
	if _, held := d.Records[slot]; !held {
		dep.leaving = nil
	}
	return dep
}

func (dep departure) claims(record advisory.Advisory) bool {
	return slices.ContainsFunc(record.IDs(), func(id string) bool { return slices.Contains(dep.claimed, id) })
}

// handOver gives a record's new home what leaves with it.
func (dep departure) handOver(home *ledger.Dossier) {
	for slot, r := range dep.leaving {
		if !advisory.IsCVE(r.Advisory.ID) {
			keepNewer(home, slot, r)
		}
	}
	if len(dep.leaving) > 0 && !slices.Contains(home.Left, dep.from.ID) {
		home.Left = append(home.Left, dep.from.ID)
	}
}

// complete takes the records out of the dossier, and has its CVE answered without them.
func (w *Workers) complete(ctx context.Context, dep departure, in arrival, homes []*ledger.Dossier) error {
	d := dep.from
	before := d.Advisory()
	if len(dep.leaving) > 0 {
		d.Records = dep.staying
		d.Former = slices.DeleteFunc(d.Former, func(id string) bool { return !slices.Contains(dep.claimed, id) })
		d.Backfill = d.Backfill && in.submitted
		d.Trigger = in.Sequence
		d.Received = latest(d.Received, in.Time)
		if err := w.o.Ledger.SaveDossier(ctx, d); err != nil {
			return err
		}
	}
	if d.Trigger == in.Sequence {
		if err := w.route(ctx, d, before, ledger.LaneOf(in.Message)); err != nil {
			return err
		}
	}
	return w.redirect(ctx, dep, homes[0])
}

// redirect leads a home's aliases to it, if they led to the dossier that was left.
func (w *Workers) redirect(ctx context.Context, dep departure, home *ledger.Dossier) error {
	for _, id := range home.Advisory().Aliases {
		entry, err := w.o.Ledger.Entry(ctx, id)
		if err != nil {
			return err
		}
		if entry.AliasOf != dep.from.ID {
			continue
		}
		entry.AliasOf = home.ID
		entry.Shared = slices.DeleteFunc(entry.Shared, func(id string) bool { return id == home.ID })
		if slices.Contains(dep.claimed, id) {
			entry.Shared = append(entry.Shared, dep.from.ID)
		}
		if err := w.o.Ledger.SaveDossier(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}
