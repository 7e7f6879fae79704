package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

const (
	bookmarkPrefix = statePrefix + "submission."
	// bookmarkLife is how long an interrupted submission can be resumed.
	bookmarkLife = 7 * 24 * time.Hour
)

// Bookmark says which batches of a long submission are stored. It goes by their
// content alone, so it serves standard input too, and never skips a changed record.
type Bookmark struct {
	// Batches are digests, in the input's order. The first names the bookmark.
	Batches []string  `json:"batches"`
	Saved   time.Time `json:"saved"`
}

// Bookmark returns that of the submission which starts with a batch. It may be empty.
func (l *Ledger) Bookmark(ctx context.Context, firstBatch string) (Bookmark, error) {
	var b Bookmark
	_, err := l.state.Get(ctx, bookmarkPrefix+firstBatch, &b)
	if err != nil && !errors.Is(err, bus.ErrMalformed) {
		return Bookmark{}, err
	}
	if err != nil || time.Since(b.Saved) > bookmarkLife {
		return Bookmark{}, nil
	}
	return b, nil
}

// SaveBookmark stores a bookmark of at least one batch.
func (l *Ledger) SaveBookmark(ctx context.Context, batches []string) error {
	return l.state.Put(ctx, bookmarkPrefix+batches[0], Bookmark{Batches: batches, Saved: time.Now().UTC()})
}

// DropBookmark ends a submission, so that the same input counts anew.
func (l *Ledger) DropBookmark(ctx context.Context, firstBatch string) error {
	return l.state.Purge(ctx, bookmarkPrefix+firstBatch, 0)
}
