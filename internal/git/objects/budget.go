package objects

import (
	"fmt"
	"sync/atomic"
)

// Budget bounds the text that is kept in memory of a history. Deltas and shared
// trees let a pack of a few megabytes spell out gigabytes of messages and paths.
// It is safe for concurrent use.
type Budget struct {
	limit int64
	spent atomic.Int64
}

// NewBudget allows far more than real histories need: their text is smaller than their packs.
func (r *Repo) NewBudget() *Budget {
	b := &Budget{limit: 256 << 20}
	for _, p := range r.packs {
		b.limit += 4 * int64(len(p.data))
	}
	return b
}

// Spend counts bytes, and returns ErrTooLarge once they are too many.
func (b *Budget) Spend(bytes int) error {
	if b.spent.Add(int64(bytes)) > b.limit {
		return fmt.Errorf("%w: its messages, paths and trees take more than %d MiB", ErrTooLarge, b.limit>>20)
	}
	return nil
}
