// Package listing answers lists and searches over every advisory's newest
// result. It is a cache: whoever feeds it can fill it again from the ledger.
//
// Memory holds only what filters and orders read, and an index of words. The
// rows themselves stay in a file, which also spares a restart from reading every
// result again. Damage to that file loses the entries from there on, and
// [Listing.Position] then says from where to feed them again.
package listing

import (
	"encoding/json"
	"errors"
	"sync"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// minWaste is how many outdated rows are kept at least before the file is rewritten.
const minWaste = 2000

// usualRowSize is about how many bytes of the file a row takes. Growing the table row by row would slow a start.
const usualRowSize = 700

// Listing is safe for concurrent use.
type Listing struct {
	mu      sync.RWMutex
	journal *journal
	table   *table
}

// Open reads the listing in a folder. If another process has that folder, or it
// takes no writes, the listing starts empty and lasts until Close.
func Open(dir string) (*Listing, error) {
	j, err := openJournal(dir)
	if err != nil {
		return nil, err
	}
	l := &Listing{journal: j}
	if err := l.load(); err != nil {
		return nil, errors.Join(err, j.close())
	}
	return l, nil
}

func (l *Listing) load() error {
	l.table = newTable(int(l.journal.sizeOnDisk() / usualRowSize))
	return l.journal.replay(l.table.apply)
}

// Close releases the file.
func (l *Listing) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.close()
}

// Clear removes every row, and the position.
func (l *Listing) Clear() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.table = newTable(0)
	return l.journal.cut(0)
}

// Position returns what Advance was last given, or "".
func (l *Listing) Position() string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.table.position
}

// Advance notes how far the feeder has read.
func (l *Listing) Advance(position string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if position == l.table.position {
		return nil
	}
	if err := l.write(positionRecord, []byte(position)); err != nil {
		return err
	}
	if l.table.waste < max(len(l.table.slots), minWaste) {
		return nil
	}
	if err := l.journal.rewrite(l.table.needs); err != nil {
		return err
	}
	return l.load()
}

// Answered reports whether an id has a row that is not [Waiting].
func (l *Listing) Answered(id string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	slot, ok := l.table.slots[id]
	return ok && l.table.statuses.names[l.table.entries[slot].status] != string(Waiting)
}

// Put makes a result its advisory's row. It drops the rows of the result's
// aliases, which stood alone until a CVE id was assigned.
func (l *Listing) Put(r result.Result) error {
	brief := briefOf(r)
	encoded, err := json.Marshal(brief)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, alias := range r.Aliases {
		// Two CVE ids never merge, so another CVE keeps its own row.
		if advisory.IsCVE(alias) {
			continue
		}
		if err := l.remove(alias); err != nil {
			return err
		}
	}
	words := wordsOf(r)
	if fresh := l.table.words.unknown(words); len(fresh) > 0 {
		if err := l.write(wordsRecord, fresh); err != nil {
			return err
		}
	}
	return l.write(rowRecord, encodeRow(r, brief.Row, l.table.words.numbers(words), encoded))
}

// Remove drops an id's row, if it has one.
func (l *Listing) Remove(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.remove(id)
}

func (l *Listing) remove(id string) error {
	if _, ok := l.table.slots[id]; !ok {
		return nil
	}
	return l.write(removalRecord, []byte(id))
}

// write changes memory by way of the file, so that the two cannot disagree.
func (l *Listing) write(kind recordKind, body []byte) error {
	r, err := l.journal.append(kind, body)
	if err != nil {
		return err
	}
	return l.table.apply(r)
}
