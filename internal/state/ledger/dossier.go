package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// maxHops bounds a chain of aliases. Real ones have two hops at most.
const maxHops = 16

const (
	dossierPrefix = "advisory."
	// dossierFormat 2 added parts, and fields that the first release would drop.
	dossierFormat = 2
	// clockSlack is how far a source's clock may be ahead of the server's.
	clockSlack = time.Minute
)

// Dossier is all that is known under one id: an advisory's records and
// verdicts, or for an alias only the id that it stands for.
type Dossier struct {
	ID      string `json:"id"`
	AliasOf string `json:"alias_of,omitempty"`
	// Shared lists the further CVEs that claim an alias.
	Shared []string `json:"shared,omitempty"`

	// Records holds the newest version of each record, by [Slot].
	Records map[string]Record `json:"records,omitempty"`
	verdicts.Book
	Location Location `json:"location,omitzero"`
	// Former lists ids under which this advisory may have had results.
	Former []string `json:"former,omitempty"`
	// Left lists the CVEs that one of its records was about, until that was corrected.
	Left []string `json:"left,omitempty"`

	// Received is when the last record came that changed what ranking reads.
	Received time.Time `json:"received,omitzero"`
	// Backfill is true if that record was submitted.
	Backfill bool `json:"backfill,omitempty"`
	// Trigger is that record's sequence in the stream.
	Trigger uint64 `json:"trigger,omitempty"`

	// Version changes with every write, and is 0 until the first.
	Version uint64 `json:"-"`
}

// Record is one source's record, and when it reached the stream.
type Record struct {
	Advisory advisory.Advisory `json:"advisory"`
	Received time.Time         `json:"received"`
}

// Modified is the record's own date, or zero if that lay in the future when it came.
func (r Record) Modified() time.Time {
	if r.Advisory.Modified.After(r.Received.Add(clockSlack)) {
		return time.Time{}
	}
	return r.Advisory.Modified
}

// Compare orders two versions of a record, the older first: by their own dates
// where both have one that can be true, and otherwise by arrival.
func (r Record) Compare(other Record) int {
	byArrival := r.Received.Compare(other.Received)
	if r.Modified().IsZero() || other.Modified().IsZero() {
		return byArrival
	}
	return cmp.Or(r.Modified().Compare(other.Modified()), byArrival)
}

// plausible returns the record, dated no later than it came: a date in the
// future would make it the last word on a rejection for good.
func (r Record) plausible() advisory.Advisory {
	a := r.Advisory
	if !a.Modified.Equal(r.Modified()) {
		a.Modified = r.Received
	}
	return a
}

// Advisory merges the records under the dossier's id.
func (d *Dossier) Advisory() advisory.Advisory {
	records := make([]advisory.Advisory, 0, len(d.Records))
	for _, slot := range slices.Sorted(maps.Keys(d.Records)) {
		records = append(records, d.Records[slot].plausible())
	}
	if len(records) == 0 {
		return advisory.Advisory{ID: d.ID}
	}
	a := advisory.Merge(records...)
	if a.ID != d.ID {
		// A result's id changes only when dossiers are joined.
		aliases := append(slices.Clone(a.Aliases), a.ID)
		slices.Sort(aliases)
		a.ID, a.Aliases = d.ID, slices.DeleteFunc(aliases, func(id string) bool { return id == d.ID })
	}
	return a
}

// GoesBy reports whether an id is the dossier's own, or one that a record still gives it.
func (d *Dossier) GoesBy(id string) bool {
	same := func(other string) bool { return result.SubjectToken(other) == result.SubjectToken(id) }
	for _, r := range d.Records {
		if slices.ContainsFunc(r.Advisory.IDs(), same) {
			return true
		}
	}
	return same(d.ID)
}

// Dossier returns the dossier that an id or alias leads to. If the id is
// unknown, that is an empty one whose Version is 0.
func (l *Ledger) Dossier(ctx context.Context, id string) (*Dossier, error) {
	for range maxHops {
		d, err := l.Entry(ctx, id)
		if err != nil || d.AliasOf == "" {
			return d, err
		}
		id = d.AliasOf
	}
	return nil, fmt.Errorf("%w: the aliases of %s form a loop", bus.ErrMalformed, id)
}

// Entry returns what is stored under an id itself, which may be an alias.
func (l *Ledger) Entry(ctx context.Context, id string) (*Dossier, error) {
	d := &Dossier{ID: id}
	if !UsableID(id) {
		return d, nil
	}
	var err error
	if d.Version, err = l.state.Get(ctx, statePrefix+dossierKey(id), d); err != nil {
		return nil, err
	}
	return d, nil
}

// Version returns that of the entry under an id, without decoding it.
func (l *Ledger) Version(ctx context.Context, id string) (uint64, error) {
	m, err := l.state.Last(ctx, statePrefix+dossierKey(id))
	if errors.Is(err, bus.ErrNotFound) {
		return 0, nil
	}
	return m.Sequence, err
}

// SaveDossier stores a dossier, or returns [bus.ErrConflict] if it changed since it was read.
func (l *Ledger) SaveDossier(ctx context.Context, d *Dossier) error {
	version, err := l.state.SwapLarge(ctx, statePrefix+dossierKey(d.ID), d.Version, d, bus.InFormat(dossierFormat))
	if err == nil {
		d.Version = version
	}
	return err
}

func dossierKey(id string) string { return dossierPrefix + result.SubjectToken(id) }
