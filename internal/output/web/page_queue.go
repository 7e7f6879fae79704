package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// filters returns the parameters that define a queue. They follow a curator
// from page to page, so that "next" and "back" stay within it.
func filters(values url.Values, more ...string) url.Values {
	kept := url.Values{}
	for _, name := range append(more, "status", "repository", "q", "sort", "judged") {
		if values.Has(name) {
			kept[name] = values[name]
		}
	}
	return kept
}

type queueView struct {
	Page
	Query   Query
	Status  string
	Tabs    []tab
	Rows    []queueRow
	Work    Status
	Waiting int
	// Filtered tells an empty queue from a filter that matches nothing.
	Filtered bool
	// Finished is set for a curator who has passed the last advisory.
	Finished bool
	// Unknown is an id that was searched for and can be added.
	Unknown           string
	First, Last       int
	FirstURL, NextURL string
}

type tab struct {
	Name, URL string
	Count     int
	Current   bool
}

type queueRow struct {
	Row
	URL, RepositoryURL string
}

func (s *server) queuePage(w http.ResponseWriter, r *http.Request) error {
	values := r.URL.Query()
	q, err := parseQuery(values)
	if err != nil {
		return err
	}
	id, isID := advisory.ParseID(q.Search)
	if isID {
		if record, err := s.backend.Get(r.Context(), id); err == nil {
			return redirect(w, r, advisoryPath(record.Advisory.ID))
		}
	}
	page, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	kept := filters(values)
	v := queueView{
		Page: page, Query: q, Status: strings.Join(values["status"], ","), Tabs: tabs(kept, q, page), Unknown: id,
		Filtered: address("", kept, "sort", "") != "" || q.Cursor != "", Finished: values.Has("finished"),
		First: page.Offset + 1, Last: page.Offset + len(page.Rows), FirstURL: address("/", kept),
	}
	if page.Next != "" {
		v.NextURL = address("/", filters(values, "limit"), "cursor", page.Next)
	}
	for _, row := range page.Rows {
		v.Rows = append(v.Rows, queueRow{row, rowURL(row, kept), address("/", kept, "repository", advisory.RepositoryKey(row.Repository))})
	}
	// The queue is of use without it, and the status page shows the error.
	v.Work, _ = s.backend.Status(r.Context())
	for _, b := range v.Work.Backlog {
		v.Waiting += b.Waiting
	}
	return s.render(w, r, http.StatusOK, "queue", "Queue", v)
}

// rowURL opens a row, and notes its place: a verdict moves it, but "next" must not follow.
func rowURL(row Row, kept url.Values) string {
	return address(advisoryPath(row.ID), kept, "cursor", row.Cursor)
}

func tabs(kept url.Values, q Query, page Page) []tab {
	var list []tab
	add := func(name string, statuses ...result.Status) {
		t := tab{Name: name, Current: slices.Equal(statuses, q.Statuses)}
		var names []string
		for _, status := range statuses {
			names = append(names, string(status))
		}
		for status, n := range page.Counts {
			if len(statuses) == 0 || slices.Contains(statuses, status) {
				t.Count += n
			}
		}
		t.URL = address("/", kept, "status", strings.Join(names, ","))
		list = append(list, t)
	}
	add("all")
	add("to review", result.Uncertain, result.Found)
	for _, status := range result.Statuses() {
		add(label(status), status)
	}
	return list
}

func (s *server) nextAdvisory(w http.ResponseWriter, r *http.Request) error {
	q, err := parseQuery(r.URL.Query())
	if err != nil {
		return err
	}
	q.Limit = 2
	page, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	kept := filters(r.URL.Query())
	for _, row := range page.Rows {
		if row.ID != r.PathValue("id") {
			return redirect(w, r, rowURL(row, kept))
		}
	}
	return redirect(w, r, address("/", kept, "finished", "true"))
}

func (s *server) statusPage(w http.ResponseWriter, r *http.Request) error {
	status, err := s.backend.Status(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, http.StatusOK, "status", "Activity", status)
}
