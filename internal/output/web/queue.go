package web

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/result"
)

// Bounds of [Query.Limit].
const (
	defaultLimit = 50
	maxLimit     = 500
)

// The orders of a [Query].
const (
	byUpdated    = "updated"
	byPublished  = "published"
	byConfidence = "confidence"
)

// Query selects results. Empty fields select everything.
type Query struct {
	Statuses []result.Status
	// Repository is any part of the repository's URL, in any case.
	Repository string
	// Search holds words that must all occur in the id, aliases, summary,
	// packages, CWEs, repository, or the first candidate's hash or subject.
	Search string
	// Judged keeps only results that have a verdict.
	Judged bool
	// Sort is updated (the default), published or confidence; highest first.
	Sort string
	// Cursor is an earlier [Page.Next].
	Cursor string
	// Limit defaults to 50.
	Limit int
}

// Page is a run of rows.
type Page struct {
	Rows []Row `json:"results"`
	// Total counts the rows that match, on every page.
	Total int `json:"total"`
	// Counts gives the matches per status, as if the query named no status.
	Counts map[result.Status]int `json:"counts"`
	// Next is the cursor of the following page; empty on the last.
	Next string `json:"next,omitempty"`
	// Offset counts the matching rows before this page.
	Offset int `json:"-"`
}

// Row is a result in brief. Commit, Subject and Confidence are the first candidate's.
type Row struct {
	ID         string        `json:"id"`
	Revision   int           `json:"revision"`
	Status     result.Status `json:"status"`
	Updated    time.Time     `json:"updated,omitzero"`
	Published  time.Time     `json:"published,omitzero"`
	Summary    string        `json:"summary,omitempty"`
	Severity   string        `json:"severity,omitempty"`
	Repository string        `json:"repository,omitempty"`
	Reason     string        `json:"reason,omitempty"`
	Commit     string        `json:"commit,omitempty"`
	Subject    string        `json:"subject,omitempty"`
	Confidence float64       `json:"confidence,omitempty"`
	Warnings   int           `json:"warnings,omitempty"`
	Verdicts   int           `json:"verdicts,omitempty"`
}

// Queue lists results from memory, for a [Backend] that feeds it every
// revision. It keeps a row per advisory, not the results. The zero value is
// ready, and it is safe for concurrent use.
type Queue struct {
	mu      sync.RWMutex
	entries map[string]*entry
}

// An entry is never changed once stored, so it can be read without the lock.
type entry struct {
	Row
	text       string // what Search reads, in lower case
	repository string // in lower case
}

// Put records a revision, unless a newer one is held. It drops the rows of the
// result's aliases, which stood alone until a CVE id was assigned.
func (q *Queue) Put(r result.Result) {
	e := &entry{repository: strings.ToLower(r.Repository), Row: Row{
		ID: r.ID, Revision: r.Revision, Status: r.Status, Updated: r.Updated, Published: r.Published,
		Summary: r.Summary, Severity: r.Severity, Repository: r.Repository, Reason: r.Reason,
		Warnings: len(r.Warnings), Verdicts: len(r.Verdicts),
	}}
	if len(r.Candidates) > 0 {
		first := r.Candidates[0]
		e.Commit, e.Subject, e.Confidence = first.Commit, first.Subject, first.Confidence
	}
	words := slices.Concat([]string{r.ID, r.Summary, r.Severity, r.Repository, e.Commit, e.Subject}, r.Aliases, r.CWEs)
	for _, p := range r.Packages {
		words = append(words, p.Name)
	}
	e.text = strings.ToLower(strings.Join(words, " "))

	q.mu.Lock()
	defer q.mu.Unlock()
	if old, ok := q.entries[r.ID]; ok && old.Revision > r.Revision {
		return
	}
	if q.entries == nil {
		q.entries = map[string]*entry{}
	}
	for _, alias := range r.Aliases {
		// Two CVE ids never merge, so another CVE keeps its own row.
		if !strings.HasPrefix(alias, "CVE-") {
			delete(q.entries, alias)
		}
	}
	q.entries[r.ID] = e
}

// List returns one page. A cursor names a place in the order, not an offset, so
// rows that change between requests do not shift the others.
func (q *Queue) List(query Query) (Page, error) {
	place, err := placer(query.Sort)
	if err != nil {
		return Page{}, err
	}
	after, err := parseCursor(query.Cursor)
	if err != nil {
		return Page{}, err
	}
	limit := min(cmp.Or(max(query.Limit, 0), defaultLimit), maxLimit)
	words := strings.Fields(strings.ToLower(query.Search))
	repository := strings.ToLower(strings.TrimSpace(query.Repository))

	page := Page{Rows: []Row{}, Counts: map[result.Status]int{}}
	// One more than a page is kept, which tells if another page follows.
	best := make([]*entry, 0, limit+2)
	q.mu.RLock()
	for _, e := range q.entries {
		if !strings.Contains(e.repository, repository) || query.Judged && e.Verdicts == 0 ||
			slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(e.text, w) }) {
			continue
		}
		page.Counts[e.Status]++
		if len(query.Statuses) > 0 && !slices.Contains(query.Statuses, e.Status) {
			continue
		}
		page.Total++
		at := place(e)
		if after != nil && at.compare(*after) <= 0 {
			page.Offset++
			continue
		}
		if len(best) > limit && at.compare(place(best[limit])) > 0 {
			continue
		}
		i, _ := slices.BinarySearchFunc(best, at, func(e *entry, p position) int { return place(e).compare(p) })
		best = slices.Insert(best, i, e)
		best = best[:min(len(best), limit+1)]
	}
	q.mu.RUnlock()

	if len(best) > limit {
		best = best[:limit]
		page.Next = place(best[limit-1]).cursor()
	}
	for _, e := range best {
		page.Rows = append(page.Rows, e.Row)
	}
	return page, nil
}

// position is a row's place in an order: highest value first, then highest id.
type position struct {
	value int64
	id    string
}

func (p position) compare(o position) int {
	return cmp.Or(cmp.Compare(o.value, p.value), strings.Compare(o.id, p.id))
}

func (p position) cursor() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", p.value, p.id))
}

// cursorOf returns the cursor of the rows after one, or "" for an unknown order.
func cursorOf(row Row, order string) string {
	place, err := placer(order)
	if err != nil {
		return ""
	}
	return place(&entry{Row: row}).cursor()
}

func parseCursor(cursor string) (*position, error) {
	if cursor == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	number, id, ok := strings.Cut(string(text), " ")
	value, numberErr := strconv.ParseInt(number, 10, 64)
	if err != nil || !ok || numberErr != nil {
		return nil, fmt.Errorf("%w: the cursor is not one that a page gave", ErrInvalid)
	}
	return &position{value, id}, nil
}

func placer(order string) (func(*entry) position, error) {
	switch order {
	case "", byUpdated:
		return func(e *entry) position { return position{e.Updated.UnixMicro(), e.ID} }, nil
	case byPublished:
		return func(e *entry) position { return position{e.Published.UnixMicro(), e.ID} }, nil
	case byConfidence:
		return func(e *entry) position { return position{int64(e.Confidence * 1e9), e.ID} }, nil
	}
	return nil, fmt.Errorf("%w: sort is %q; use updated, published or confidence", ErrInvalid, order)
}
