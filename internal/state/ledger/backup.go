package ledger

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

// backupFormat is the version of a backup's layout: gzipped JSON Lines, a
// backupHead and then backupItems. Each item names its own value's format.
const backupFormat = 1

type backupHead struct {
	Format int       `json:"patchtrace_backup"`
	Began  time.Time `json:"began"`
}

// backupItem is one stored value.
type backupItem struct {
	Subject string          `json:"subject"`
	Headers []bus.Header    `json:"headers,omitempty"`
	Value   json.RawMessage `json:"value"`
}

// Tally counts what a backup holds, or what a restore has brought back.
type Tally struct {
	Advisories, Results, Verdicts int
}

// isLocal reports whether a subject is about this store's own progress, which another must not take over.
func isLocal(subject string) bool {
	prefixes := []string{statePrefix + "feed.", bookmarkPrefix, sweepSubject, statePrefix + lossesKey}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(subject, prefix) })
}

// Backup writes the results, the state and the records that wait to be merged,
// while the daemon goes on. Whatever was stored when it began is in it.
func (l *Ledger) Backup(ctx context.Context, w io.Writer) (Tally, error) {
	packed := gzip.NewWriter(w)
	b := backup{ledger: l, out: json.NewEncoder(packed)}
	if err := b.out.Encode(backupHead{Format: backupFormat, Began: time.Now().UTC()}); err != nil {
		return Tally{}, err
	}
	// A record that is merged after this is among the waiting ones, or in a dossier that is read later.
	merged, err := l.mergedThrough(ctx)
	if err != nil {
		return Tally{}, err
	}
	// Results come before dossiers, so that no dossier is older than its result.
	if err := l.results.Everything(ctx, func(m bus.Message) error { return b.result(ctx, m) }); err != nil {
		return Tally{}, err
	}
	if err := l.state.Everything(ctx, func(m bus.Message) error { return b.state(ctx, m) }); err != nil {
		return Tally{}, err
	}
	if err := b.waitingRecords(ctx, merged); err != nil {
		return Tally{}, err
	}
	return b.Tally, packed.Close()
}

// mergedThrough returns, for each source whose queue is not empty, the sequence up to which its records are merged.
func (l *Ledger) mergedThrough(ctx context.Context) (map[string]uint64, error) {
	consumers, err := l.advisories.Consumers(ctx)
	merged := map[string]uint64{}
	for _, c := range consumers {
		if source, ok := strings.CutPrefix(c.Name, Merge+"-"); ok && bus.Unfinished(c) > 0 {
			merged[source] = c.AckFloor.Stream
		}
	}
	return merged, err
}

type backup struct {
	Tally
	ledger *Ledger
	out    *json.Encoder
}

func (b *backup) result(ctx context.Context, m bus.Message) error {
	b.Results++
	return b.write(ctx, b.ledger.results, m)
}

func (b *backup) state(ctx context.Context, m bus.Message) error {
	if isLocal(m.Subject) || bus.IsPart(m.Subject) {
		return nil
	}
	d, err := b.ledger.dossierIn(ctx, m)
	if err != nil {
		return err
	}
	if d != nil && d.AliasOf == "" {
		b.Advisories++
		b.Verdicts += len(d.Acts())
	}
	return b.write(ctx, b.ledger.state, m)
}

func (b *backup) waitingRecords(ctx context.Context, merged map[string]uint64) error {
	extent, err := b.ledger.advisories.Extent(ctx)
	if err != nil {
		return err
	}
	for source, floor := range merged {
		err := b.ledger.advisories.Between(ctx, floor, extent.Last, func(m bus.Message) error {
			if !strings.HasPrefix(m.Subject, recordPrefix(source)) {
				return nil
			}
			return b.write(ctx, b.ledger.advisories, m)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *backup) write(ctx context.Context, stream *bus.Stream, m bus.Message) error {
	item := backupItem{Subject: m.Subject, Headers: m.OwnHeaders()}
	err := stream.Read(ctx, m, &item.Value)
	// Junk is of no use, and a value that was replaced meanwhile comes up again.
	if errors.Is(err, bus.ErrMalformed) || errors.Is(err, bus.ErrConflict) {
		return nil
	} else if err != nil {
		return err
	}
	if err := b.out.Encode(item); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	return nil
}

// readBackup passes each item to fn, and fails if the file is not whole.
func readBackup(r io.Reader, fn func(backupItem) error) (backupHead, error) {
	var head backupHead
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return head, errors.New("that is not a backup of patchtrace's")
	}
	in := json.NewDecoder(unpacked)
	if in.Decode(&head) != nil || head.Format == 0 {
		return head, errors.New("that is not a backup of patchtrace's")
	}
	if head.Format > backupFormat {
		return head, fmt.Errorf("the backup was %w", bus.ErrNewer)
	}
	for {
		var item backupItem
		err := in.Decode(&item)
		if errors.Is(err, io.EOF) {
			return head, nil
		} else if err != nil {
			return head, fmt.Errorf("the backup is damaged or cut short: %w", err)
		}
		if err := fn(item); err != nil {
			return head, err
		}
	}
}

func (item backupItem) message() bus.Message {
	return bus.NewMessage(item.Subject, item.Value, item.Headers)
}
