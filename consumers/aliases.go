package consumers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// gather reads the entries of a record's ids that are aliases or unknown, and
// the dossiers that its ids lead to, the best known id first.
func (w *Workers) gather(ctx context.Context, record advisory.Advisory) (entries, dossiers []*ledger.Dossier, err error) {
	add := func(d *ledger.Dossier) {
		if !slices.ContainsFunc(dossiers, func(other *ledger.Dossier) bool { return other.ID == d.ID }) {
			dossiers = append(dossiers, d)
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(record.IDs()))) {
		entry, err := w.o.Ledger.Entry(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		if entry.AliasOf == "" && (entry.Version > 0 || id == record.ID) {
			add(entry)
			continue
		}
		entries = append(entries, entry)
		if entry.AliasOf == "" {
			continue
		}
		for _, target := range append([]string{entry.AliasOf}, entry.Shared...) {
			d, err := w.o.Ledger.Dossier(ctx, target)
			if err != nil {
				return nil, nil, err
			}
			add(d)
		}
	}
	// A join or a correction that was cut short has left its other half standing, or lost it to another join.
	for _, d := range dossiers {
		for _, id := range d.Left {
			left, err := w.o.Ledger.Dossier(ctx, id)
			if err != nil {
				return nil, nil, err
			}
			add(left)
		}
		for _, id := range d.Former {
			former, err := w.o.Ledger.Dossier(ctx, id)
			if err != nil {
				return nil, nil, err
			} else if !advisory.IsCVE(former.ID) || !advisory.IsCVE(d.ID) {
				add(former)
			}
		}
	}
	slices.SortFunc(dossiers, byRenown)
	return entries, dossiers, nil
}

// promote lets an id that was known only as an alias take the lead, once it has a record of its own.
func promote(id string, entries, dossiers []*ledger.Dossier) (_, _ []*ledger.Dossier) {
	own := slices.IndexFunc(entries, func(e *ledger.Dossier) bool { return e.ID == id })
	betterKnown := func(d *ledger.Dossier) bool { return advisory.IsCVE(d.ID) || byRenown(d, entries[own]) < 0 }
	if own < 0 || slices.ContainsFunc(dossiers, betterKnown) {
		return entries, dossiers
	}
	leader := &ledger.Dossier{ID: id, Version: entries[own].Version}
	return slices.Delete(entries, own, own+1), slices.Insert(dossiers, 0, leader)
}

// byRenown puts GHSA ids before other databases'.
func byRenown(a, b *ledger.Dossier) int {
	obscure := func(d *ledger.Dossier) int {
		if strings.HasPrefix(d.ID, "GHSA-") {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(obscure(a), obscure(b)), cmp.Compare(a.ID, b.ID))
}

// point makes each entry an alias of the homes.
func (w *Workers) point(ctx context.Context, entries, homes []*ledger.Dossier) error {
	for _, entry := range entries {
		alias := &ledger.Dossier{ID: entry.ID, AliasOf: homes[0].ID, Shared: entry.Shared, Version: entry.Version}
		// The first CVE to claim an alias keeps it.
		if advisory.IsCVE(entry.AliasOf) {
			alias.AliasOf = entry.AliasOf
		}
		for _, home := range homes {
			if home.ID != alias.AliasOf && !slices.Contains(alias.Shared, home.ID) {
				alias.Shared = append(slices.Clip(alias.Shared), home.ID)
			}
		}
		if alias.AliasOf == entry.AliasOf && len(alias.Shared) == len(entry.Shared) {
			continue
		}
		if err := w.o.Ledger.SaveDossier(ctx, alias); err != nil {
			return err
		}
	}
	return nil
}
