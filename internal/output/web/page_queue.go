package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

type queueView struct {
	Page
	// Filters are as the curator typed them.
	Filters url.Values
	Tabs    []tab
	Rows    []queueRow
	Work    Status
	Jobs    int
	// Filtered tells an empty queue from a filter that matches nothing.
	Filtered bool
	// Finished is set for a curator who has passed the last advisory.
	Finished bool
	// Unknown is an id that was searched for and can be added.
	Unknown           string
	First, Last       int
	FirstURL, NextURL string

	// ConfirmURL takes the marked rows.
	ConfirmURL string
	Outcome    bulkOutcome
	Curator    string
}

// Carried returns the filters that the search form has no field for.
func (v queueView) Carried() url.Values {
	carried := filters(v.Filters)
	for _, name := range []string{"q", "repository", "sort"} {
		carried.Del(name)
	}
	return carried
}

// HasFound reports whether any row can be marked.
func (v queueView) HasFound() bool {
	return slices.ContainsFunc(v.Rows, func(row queueRow) bool { return row.Mark != "" })
}

type tab struct {
	Name, URL string
	Count     int
	Current   bool
}

type queueRow struct {
	Row
	URL, RepositoryURL string
	// Mark is set on a row that can be confirmed from the queue.
	Mark string
	// Retrying is true for a failed result that is being tried again.
	Retrying bool
}

// parseQueue is [parseQuery] for the page, which also lists what has no result yet.
func parseQueue(values url.Values) (Query, error) {
	q, err := parseQuery(values)
	q.Waiting = true
	return q, err
}

func (s *server) queuePage(w http.ResponseWriter, r *http.Request) error {
	if id, ok := advisory.ParseID(r.URL.Query().Get("q")); ok {
		if record, err := s.backend.Get(r.Context(), id); err == nil {
			return redirect(w, r, advisoryPath(record.Advisory.ID))
		}
	}
	return s.showQueue(w, r, bulkOutcome{})
}

func (s *server) showQueue(w http.ResponseWriter, r *http.Request, outcome bulkOutcome) error {
	values := r.URL.Query()
	q, err := parseQueue(values)
	if err != nil {
		return err
	}
	page, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	kept := filters(values)
	v := queueView{
		Page: page, Filters: kept, Outcome: outcome, Curator: curatorOf(r),
		Filtered: address("", kept, "sort", "") != "" || q.Cursor != "", Finished: values.Has("finished"),
		First: page.Offset + 1, Last: page.Offset + len(page.Rows),
		FirstURL: address("/", kept), ConfirmURL: address("/verdicts", kept, cursorParam, q.Cursor),
	}
	v.Unknown, _ = advisory.ParseID(q.Search)
	if page.Next != "" {
		v.NextURL = address("/", kept, cursorParam, page.Next)
	}
	retrying := s.retrying(r.Context(), page.Rows)
	for _, row := range page.Rows {
		shown := newQueueRow(row, kept, q.Cursor)
		shown.Retrying = row.Status == result.Failed && retrying[row.ID]
		v.Rows = append(v.Rows, shown)
	}
	v.Tabs, err = s.tabs(r.Context(), kept, q, page)
	if err != nil {
		return err
	}
	// The queue is of use without it, and Activity shows the error.
	v.Work, _ = s.backend.Status(r.Context())
	for _, b := range v.Work.Backlog {
		v.Jobs += b.Waiting
	}
	return s.render(w, r, frame{Page: "queue", Title: "Queue", Here: address("/", kept, cursorParam, q.Cursor), V: v})
}

func newQueueRow(row Row, kept url.Values, page string) queueRow {
	shown := queueRow{
		Row: row, URL: rowURL(row, kept, page),
		RepositoryURL: address("/", kept, "repository", advisory.RepositoryKey(row.Repository)),
	}
	if row.Status == result.Found {
		shown.Mark = markOf(row)
	}
	return shown
}

// retrying tells which advisories are next in line, if any of the rows has failed.
// Asking for each row would have NATS load a file of 4 MB for each.
func (s *server) retrying(ctx context.Context, rows []Row) map[string]bool {
	if !slices.ContainsFunc(rows, func(row Row) bool { return row.Status == result.Failed }) {
		return nil
	}
	prospects, _ := s.backend.Waiting(ctx) // in doubt, they have failed
	waiting := map[string]bool{}
	for _, p := range prospects {
		waiting[p.ID] = p.Waiting
	}
	return waiting
}

// rowURL opens a row, and notes its place: a verdict moves it, but "next" must not follow.
func rowURL(row Row, kept url.Values, page string) string {
	return address(advisoryPath(row.ID), kept, cursorParam, row.Cursor, pageParam, page)
}

// tabs counts the rows of each status. What is to review leaves out what a curator has concluded.
func (s *server) tabs(ctx context.Context, kept url.Values, q Query, page Page) ([]tab, error) {
	opposite := q
	opposite.Open = !q.Open
	opposite.Limit = 1
	other, err := s.backend.List(ctx, opposite)
	if err != nil {
		return nil, err
	}
	countsIfOpen := map[bool]map[result.Status]int{q.Open: page.Counts, !q.Open: other.Counts}

	newTab := func(name string, open bool, statuses ...result.Status) tab {
		t := tab{Name: name, Current: slices.Equal(statuses, q.Statuses)}
		for status, n := range countsIfOpen[open] {
			if len(statuses) == 0 || slices.Contains(statuses, status) {
				t.Count += n
			}
		}
		var names []string
		for _, status := range statuses {
			names = append(names, string(status))
		}
		var openText string
		if open {
			openText = "true"
		}
		t.URL = address("/", kept, "status", strings.Join(names, ","), "open", openText)
		return t
	}
	list := []tab{newTab("all", false), newTab("to review", true, result.Uncertain, result.Found)}
	for _, status := range append(result.Statuses(), listing.Waiting) {
		list = append(list, newTab(label(status), false, status))
	}
	return list, nil
}

func (s *server) nextAdvisory(w http.ResponseWriter, r *http.Request) error {
	values := r.URL.Query()
	q, err := parseQueue(values)
	if err != nil {
		return err
	}
	after, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	kept := filters(values)
	i := slices.IndexFunc(after.Rows, func(row Row) bool { return row.ID != r.PathValue("id") })
	if i < 0 {
		return redirect(w, r, address("/", kept, "finished", "true"))
	}
	next := after.Rows[i]

	// The way back leads to the page that the curator came from, for as long as that lists the advisory.
	q.Cursor = values.Get(pageParam)
	origin, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	page := values.Get(cursorParam)
	if slices.ContainsFunc(origin.Rows, func(row Row) bool { return row.ID == next.ID }) {
		page = q.Cursor
	}
	return redirect(w, r, rowURL(next, kept, page))
}
