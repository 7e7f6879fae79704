package listing

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// Page is a run of rows.
type Page struct {
	Rows []Row `json:"results"`
	// Total counts the rows that match, on every page.
	Total int `json:"total"`
	// Counts gives the matches per status, as if the query named no status. It
	// has [Waiting] only if the query asks for those rows in either way.
	Counts map[result.Status]int `json:"counts"`
	// Next is the cursor of the following page; empty on the last.
	Next string `json:"next,omitempty"`
	// Offset counts the matching rows before this page.
	Offset int `json:"-"`
}

// List returns one page. A cursor names a place in the order, not an offset, so
// rows that change between requests do not shift the others.
func (l *Listing) List(q Query) (Page, error) {
	s, err := newSelection(q)
	if err != nil {
		return Page{}, err
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	counts, err := l.offerMatches(q, s)
	if err != nil {
		return Page{}, err
	}
	if !q.Waiting && !slices.Contains(q.Statuses, Waiting) {
		delete(counts, Waiting)
	}
	page := Page{Rows: []Row{}, Total: s.offered, Counts: counts, Offset: s.skipped}
	for _, e := range s.best() {
		brief, err := l.read(e)
		if err != nil {
			return Page{}, err
		}
		brief.Cursor = s.place(e).cursor()
		if q.About.Version != "" {
			brief.Standing, _ = brief.ask(q.About)
		}
		page.Rows = append(page.Rows, brief.Row)
	}
	if page.Offset+len(page.Rows) < page.Total {
		page.Next = page.Rows[len(page.Rows)-1].Cursor
	}
	return page, nil
}

// offerMatches offers a selection the entries that match, and counts them by status.
func (l *Listing) offerMatches(q Query, s *selection) (map[result.Status]int, error) {
	t := l.table
	f := t.newFilter(q)
	wanted := t.statuses.which(q.wantsStatus)
	tally := make([]int, len(wanted))
	// The newest tend to come first in any order, so starting there turns most away at once.
	for slot := len(t.entries) - 1; slot >= 0; slot-- {
		e := &t.entries[slot]
		if !f.passes(slot, e) {
			continue
		}
		if q.About.Package.Name != "" {
			brief, err := l.read(e)
			if err != nil {
				return nil, err
			}
			if !brief.concerns(q.About) {
				continue
			}
		}
		tally[e.status]++
		if wanted[e.status] {
			s.offer(e)
		}
	}
	counts := map[result.Status]int{}
	for status, n := range tally {
		if n > 0 {
			counts[result.Status(t.statuses.names[status])] = n
		}
	}
	return counts, nil
}

func (l *Listing) read(e *entry) (Brief, error) {
	var brief Brief
	r, err := l.journal.readAt(e.offset)
	if err != nil || json.Unmarshal(encodedBrief(r.body), &brief) != nil {
		return Brief{}, ErrDamaged
	}
	return brief, nil
}

// selection keeps the first entries after a cursor, of all that it is offered.
type selection struct {
	order int
	after *place
	limit int

	offered, skipped int
	kept             []*entry
	// last is the place of the last entry that can still be on the page, once there is one.
	last *place
}

func newSelection(q Query) (*selection, error) {
	orders := map[string]int{ByUpdated: updatedValue, ByPublished: publishedValue, ByConfidence: confidenceValue, ByNeed: needValue}
	order, ok := orders[cmp.Or(q.Sort, ByUpdated)]
	if !ok {
		return nil, fmt.Errorf("%w: sort is %.40q; use updated, published, confidence or need", ErrInvalid, q.Sort)
	}
	s := &selection{order: order, limit: min(cmp.Or(max(q.Limit, 0), DefaultLimit), MaxLimit)}
	if q.Cursor == "" {
		return s, nil
	}
	after, err := parseCursor(q.Cursor)
	s.after = &after
	return s, err
}

func (s *selection) place(e *entry) place { return place{e.values[s.order], e.id} }

func (s *selection) offer(e *entry) {
	s.offered++
	at := s.place(e)
	if s.after != nil && at.compare(*s.after) <= 0 {
		s.skipped++
		return
	}
	if s.last != nil && at.compare(*s.last) > 0 {
		return
	}
	s.kept = append(s.kept, e)
	if len(s.kept) == 2*s.limit {
		s.kept = s.best()
		s.last = new(s.place(s.kept[s.limit-1]))
	}
}

func (s *selection) best() []*entry {
	slices.SortFunc(s.kept, func(a, b *entry) int { return s.place(a).compare(s.place(b)) })
	return s.kept[:min(len(s.kept), s.limit)]
}

// place is where a row stands in an order: highest value first, then highest id.
type place struct {
	value int64
	id    string
}

func (p place) compare(o place) int {
	if p.value != o.value {
		return cmp.Compare(o.value, p.value)
	}
	return strings.Compare(o.id, p.id)
}

func (p place) cursor() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", p.value, p.id))
}

func parseCursor(cursor string) (place, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	number, id, ok := strings.Cut(string(text), " ")
	value, numberErr := strconv.ParseInt(number, 10, 64)
	if err != nil || !ok || numberErr != nil {
		return place{}, fmt.Errorf("%w: the cursor is not one that a page gave", ErrInvalid)
	}
	return place{value, id}, nil
}
