package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// restoredHeader marks a result that came from a backup, and so is no news.
const restoredHeader = "Patchtrace-Restored"

// IsRestored reports whether a message of the results stream came from a backup.
func IsRestored(m bus.Message) bool { return m.Header.Get(restoredHeader) != "" }

// Restore adds to the ledger what a backup has and it lacks, while the daemon
// goes on. It undoes nothing that is newer, so it can be repeated. A backup that
// is not whole is refused before anything is written.
func (l *Ledger) Restore(ctx context.Context, file io.ReadSeeker) (Tally, error) {
	head, err := readBackup(file, func(item backupItem) error {
		return errors.Join(ctx.Err(), item.message().Decode(new(json.RawMessage)))
	})
	if err != nil {
		return Tally{}, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return Tally{}, err
	}
	r := restore{ledger: l}
	_, err = readBackup(file, func(item backupItem) error {
		for {
			if err := r.item(ctx, item); !errors.Is(err, bus.ErrConflict) {
				return err
			}
		}
	})
	if err != nil || r.Tally == (Tally{}) {
		return r.Tally, err
	}
	return r.Tally, r.report(ctx, head)
}

type restore struct {
	Tally
	ledger *Ledger
}

// report has the daemon bring what was restored up to date.
func (r *restore) report(ctx context.Context, head backupHead) error {
	l := r.ledger
	loss := Loss{What: "a backup of " + head.Began.Format(time.RFC3339) + " was restored"}
	if r.Results > 0 {
		// Subscribers may have seen revisions that came after the backup.
		loss.Streams = []string{l.results.Name()}
	}
	if r.Advisories > 0 {
		loss.RecordsSince = head.Began
	}
	return l.ReportLoss(ctx, loss, time.Now())
}

func (r *restore) item(ctx context.Context, item backupItem) error {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(item.Subject, strings.TrimSuffix(prefix, ">")) }
	switch {
	case hasPrefix(result.AllResults):
		return r.result(ctx, item)
	case hasPrefix(result.AllAdvisories):
		return r.ledger.advisories.Put(ctx, item.Subject, item.Value, item.Headers...)
	case hasPrefix(statePrefix + dossierPrefix):
		return r.dossier(ctx, item)
	case hasPrefix(statePrefix + "repository."):
		return r.repository(ctx, item)
	case hasPrefix(statePrefix):
		return r.addIfAbsent(ctx, item, item.Value)
	}
	return nil
}

func (r *restore) result(ctx context.Context, item backupItem) error {
	saved, err := DecodeResult(item.message())
	if err != nil {
		return ignoreMalformed(err)
	}
	l := r.ledger
	entry, err := l.Entry(ctx, saved.ID)
	if err != nil || entry.AliasOf != "" {
		return ignoreMalformed(err)
	}
	last, err := l.Answer(ctx, &Dossier{ID: saved.ID})
	if err != nil || last.Revision >= saved.Revision {
		return err
	}
	headers := append(item.Headers, bus.Header{Name: restoredHeader, Value: "true"})
	if _, err := l.results.Swap(ctx, item.Subject, last.sequence, item.Value, headers...); err != nil {
		return err
	}
	r.Results++
	return nil
}

func (r *restore) dossier(ctx context.Context, item backupItem) error {
	saved := new(Dossier)
	if err := item.message().Decode(saved); err != nil {
		return ignoreMalformed(err)
	}
	l := r.ledger
	present, err := l.Entry(ctx, saved.ID)
	if err != nil {
		return err
	}
	if present.Version == 0 {
		return r.addDossier(ctx, saved)
	}
	if saved.AliasOf != "" {
		return nil
	}
	if present, err = l.Dossier(ctx, saved.ID); err != nil {
		return err
	}
	known := len(present.Acts())
	if present.Recover(saved) {
		if err := l.SaveDossier(ctx, present); err != nil {
			return err
		}
		r.Verdicts += max(len(present.Acts())-known, 1) // or else it was a choice of repository
		if err := l.QueueRoute(ctx, RouteJob{ID: present.ID}); err != nil {
			return err
		}
	}
	return r.resubmit(ctx, saved, present)
}

func (r *restore) addDossier(ctx context.Context, d *Dossier) error {
	if err := r.ledger.SaveDossier(ctx, d); err != nil {
		return err
	}
	if d.AliasOf == "" {
		r.Advisories++
		r.Verdicts += len(d.Acts())
	}
	return nil
}

// resubmit has the records that a dossier lacks merged like any other, since one
// may have moved to another CVE, or have a newer version.
func (r *restore) resubmit(ctx context.Context, saved, present *Dossier) error {
	for slot, record := range saved.Records {
		if have, ok := present.Records[slot]; ok && have.Compare(record) >= 0 {
			continue
		}
		if err := r.ledger.Publish(ctx, Submitted, Bulk, record.Advisory); err != nil {
			return err
		}
	}
	return nil
}

func (r *restore) repository(ctx context.Context, item backupItem) error {
	var repo Repository
	if err := item.message().Decode(&repo); err != nil {
		return ignoreMalformed(err)
	}
	// That is a sequence of the old store's, and the job that counted the tries is not in the backup.
	repo.Queued = 0
	repo.Tries = 0
	return r.addIfAbsent(ctx, item, repo)
}

func (r *restore) addIfAbsent(ctx context.Context, item backupItem, value any) error {
	_, err := r.ledger.state.Swap(ctx, item.Subject, 0, value, item.Headers...)
	if errors.Is(err, bus.ErrConflict) {
		return nil
	}
	return err
}

func ignoreMalformed(err error) error {
	if errors.Is(err, bus.ErrMalformed) {
		return nil
	}
	return err
}
