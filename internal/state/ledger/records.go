package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// Submitted is the source of records that came from a user, not a feed.
const Submitted = "submitted"

// Feeds names the other sources.
func Feeds() []string { return []string{"mitre", "nvd", "github"} }

const (
	slotHeader   = "Patchtrace-Record"
	digestHeader = "Patchtrace-Digest"
	laneHeader   = "Patchtrace-Lane"
	maxIDLength  = 128
)

// CheckRecord refuses a record whose id cannot name a subject.
func CheckRecord(record advisory.Advisory) error {
	if !UsableID(record.ID) {
		return fmt.Errorf("%w: the record's id must have 1 to %d characters", bus.ErrMalformed, maxIDLength)
	}
	return nil
}

// UsableID reports whether an id can name a subject.
func UsableID(id string) bool { return id != "" && len(id) <= maxIDLength }

// Slot names a record among those of its advisory, so that a later version
// replaces it. One CVE can have several GitHub or OSV records.
func Slot(record advisory.Advisory) string {
	slot := result.SubjectToken(strings.Replace(record.Origin(), "/", ":", 1))
	return slot[:min(len(slot), 2*maxIDLength)]
}

// Digest identifies a record's content, whenever it was last touched.
func Digest(record advisory.Advisory) string {
	ids := record.IDs()
	record = advisory.Merge(record) // puts its lists in order
	record.Aliases = slices.Sorted(slices.Values(ids))
	record.Modified = time.Time{}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(record) // what cannot be encoded cannot be published either
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// Publish stores a record for merging.
func (l *Ledger) Publish(ctx context.Context, source string, lane Lane, record advisory.Advisory) error {
	letter, err := l.Seal(source, lane, record)
	if err != nil {
		return err
	}
	return l.PublishAll(ctx, []bus.Letter{letter})
}

// Seal makes a record ready for PublishAll, or says why it cannot be stored.
func (l *Ledger) Seal(source string, lane Lane, record advisory.Advisory) (bus.Letter, error) {
	if err := CheckRecord(record); err != nil {
		return bus.Letter{}, err
	}
	return l.advisories.Seal(result.AdvisorySubject(source, record.ID), record,
		bus.Header{Name: slotHeader, Value: Slot(record)},
		bus.Header{Name: digestHeader, Value: Digest(record)},
		bus.Header{Name: laneHeader, Value: string(lane)})
}

// PublishAll stores sealed records for merging, in their order.
func (l *Ledger) PublishAll(ctx context.Context, records []bus.Letter) error {
	return l.advisories.PutAll(ctx, records)
}

// LaneOf returns the lane that a record was published for.
func LaneOf(m bus.Message) Lane {
	if Lane(m.Header.Get(laneHeader)) == News {
		return News
	}
	return Bulk
}

// Published reports whether the source's newest version of this record has the same content.
func (l *Ledger) Published(ctx context.Context, source string, record advisory.Advisory) (bool, error) {
	if err := CheckRecord(record); err != nil {
		return false, err
	}
	subject, slot := result.AdvisorySubject(source, record.ID), Slot(record)
	last, err := l.advisories.Last(ctx, subject)
	if errors.Is(err, bus.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if last.Header.Get(slotHeader) != slot {
		for m, err := range l.advisories.Scan(ctx, subject, 0) {
			if err != nil {
				return false, err
			}
			if m.Header.Get(slotHeader) == slot {
				last = m
			}
		}
	}
	if last.Header.Get(slotHeader) != slot || last.Header.Get(digestHeader) != Digest(record) {
		return false, nil
	}
	moved, err := l.hasMoved(ctx, record)
	return !moved, err
}

// hasMoved reports whether a record was last filed under another id than it has
// now. Its newest version is then on that id's subject.
func (l *Ledger) hasMoved(ctx context.Context, record advisory.Advisory) (bool, error) {
	if record.Record == "" || advisory.IsCVE(record.Record) {
		return false, nil
	}
	d, err := l.Dossier(ctx, record.Record)
	if err != nil {
		return false, err
	}
	filed, ok := d.Records[Slot(record)]
	if !ok {
		return false, nil
	}
	return !slices.ContainsFunc(record.PerCVE(), func(r advisory.Advisory) bool { return r.ID == filed.Advisory.ID }), nil
}
