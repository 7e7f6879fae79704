package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRecords = 1000
	batchBytes   = 8 << 20
)

// Receipt counts the records of a submission that the daemon has.
type Receipt struct {
	Stored int
	// Resumed counts those among them that an interrupted call had stored.
	Resumed int
}

// SubmitAll is [Client.Submit] for any number of records, of which it holds a
// thousand at a time. A record that cannot be stored goes to refused, and the
// rest go on. If the call fails or is interrupted, another with the same records
// passes over what was stored.
func (c *Client) SubmitAll(ctx context.Context, records iter.Seq[advisory.Advisory], refused func(error)) (Receipt, error) {
	s := submission{ledger: c.ledger}
	for record := range records {
		letter, err := c.ledger.Seal(ledger.Submitted, ledger.Bulk, record)
		if err != nil {
			refused(fmt.Errorf("submit %.40s: %w", record.ID, err))
			continue
		}
		s.batch = append(s.batch, letter)
		s.size += len(letter.Data)
		if len(s.batch) < batchRecords && s.size < batchBytes {
			continue
		}
		if err := s.storeBatch(ctx); err != nil {
			return s.Receipt, err
		}
	}
	err := s.finish(ctx)
	return s.Receipt, err
}

// submission is one call of SubmitAll.
type submission struct {
	Receipt
	ledger *ledger.Ledger
	batch  []bus.Letter
	size   int
	// stored are the digests of the batches so far, and earlier those of an interrupted call.
	stored, earlier []string
}

func (s *submission) storeBatch(ctx context.Context) error {
	digest := digestOf(s.batch)
	place := len(s.stored)
	if place == 0 {
		bookmark, err := s.ledger.Bookmark(ctx, digest)
		if err != nil {
			return err
		}
		s.earlier = bookmark.Batches
	}
	s.stored = append(s.stored, digest)
	if place < len(s.earlier) && s.earlier[place] == digest {
		s.Resumed += len(s.batch)
		s.clear()
		return nil
	}
	if err := s.send(ctx); err != nil {
		return err
	}
	return s.ledger.SaveBookmark(ctx, s.stored)
}

func (s *submission) send(ctx context.Context) error {
	// An advisory's records go together, so that it is seldom ranked on some of them.
	slices.SortStableFunc(s.batch, func(a, b bus.Letter) int { return cmp.Compare(a.Subject, b.Subject) })
	if err := s.ledger.PublishAll(ctx, s.batch); err != nil {
		return fmt.Errorf("submit: %w", err)
	}
	s.clear()
	return nil
}

func (s *submission) clear() {
	s.Stored += len(s.batch)
	s.batch = nil
	s.size = 0
}

func (s *submission) finish(ctx context.Context) error {
	// Records also run out when their reader is interrupted.
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.send(ctx); err != nil || len(s.stored) == 0 {
		return err
	}
	return s.ledger.DropBookmark(ctx, s.stored[0])
}

func digestOf(batch []bus.Letter) string {
	hash := sha256.New()
	for _, letter := range batch {
		// fmt prints a map in the order of its keys.
		_, _ = fmt.Fprint(hash, letter.Header) // a hash takes everything
		hash.Write(letter.Data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}
