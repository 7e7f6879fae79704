package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// maxListed bounds the ranges and the references that are shown.
const maxListed = 100

type advisoryView struct {
	Record
	Texts      [][]element
	Ranges     []advisory.Range
	References []advisory.Reference
	Releases   *releasesView
	GitHubID   string

	Commit *commitView
	// Problem is why a form was refused, or why the commit that was asked for cannot be shown.
	Problem string
	// Suggestions are the commits that may have been meant.
	Suggestions []string

	// History is newest first.
	History          []actView
	Curator, Comment string
	// Unpublished is true while no revision shows the last verdict.
	Unpublished bool
	Prospect    Prospect
	Work        []Work

	// Place holds the queue's filters and this advisory's place in it.
	Place url.Values
}

// actView is an entry of the history.
type actView struct {
	verdicts.Act
	// Undo is the decision that takes it back, if it still stands.
	Undo string
}

// URL returns an address under this advisory that keeps its place in the queue.
func (v advisoryView) URL(suffix string, changes ...string) string {
	return address(advisoryPath(v.Advisory.ID)+suffix, v.Place, changes...)
}

// QueueURL leads back to this advisory's page and row of the queue.
func (v advisoryView) QueueURL() string {
	return address("/", filters(v.Place), cursorParam, v.Place.Get(pageParam)) + "#row-" + url.PathEscape(v.Advisory.ID)
}

// Shown returns the hash of the commit on show, or "".
func (v advisoryView) Shown() string {
	if v.Commit == nil {
		return ""
	}
	return v.Commit.Hash
}

// Waiting is true while there is no answer but the one on its way.
func (v advisoryView) Waiting() bool {
	return v.Result.Revision == 0 || v.Moving() || v.Prospect.Waiting && len(v.Result.Candidates) == 0
}

// Live is true while the page expects to change.
func (v advisoryView) Live() bool {
	return v.Waiting() || v.Result.Status == result.Failed || v.Prospect.Waiting || v.Unpublished
}

// IsCVE reports whether there is a CVE record to export for.
func (v advisoryView) IsCVE() bool { return advisory.IsCVE(v.Advisory.ID) }

func (s *server) advisoryPage(w http.ResponseWriter, r *http.Request) error {
	return s.showAdvisory(w, r, nil)
}

// onAdvisory serves a form of the advisory's page. If it is refused, that page says why, and shows how things now stand.
func (s *server) onAdvisory(form func(http.ResponseWriter, *http.Request, Record) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := r.ParseForm(); err != nil {
			return unreadable(err)
		}
		record, err := s.record(r)
		if err != nil {
			return err
		}
		if err := form(w, r, record); err != nil {
			return s.showAdvisory(w, r, err)
		}
		return nil
	}
}

func (s *server) showAdvisory(w http.ResponseWriter, r *http.Request, refused error) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	a := record.Advisory
	marks := newMarker(s.reader.Read(a, nil))
	v := advisoryView{
		Record: record, Place: placeOf(r), Texts: texts(a, marks), Releases: newReleasesView(record.Result.Affected),
		Ranges: a.Ranges[:min(len(a.Ranges), maxListed)], References: a.References[:min(len(a.References), maxListed)],
		History: historyOf(record.Book), Curator: curatorOf(r), Comment: r.PostForm.Get("comment"),
		Unpublished: !record.Book.ShownBy(record.Result),
	}
	v.GitHubID, _ = osv.GitHubID(a)
	s.readProgress(r, &v)

	asked := r.FormValue("commit")
	v.Commit, err = s.selectCommit(r, record, asked, marks)
	f := frame{Page: "advisory", Title: a.ID, Here: v.URL("", "commit", asked)}
	if problem := cmp.Or(refused, err); problem != nil {
		var status int
		status, v.Problem = s.explain(r, problem)
		if refused != nil {
			f.Status = status
		}
		if offer, ok := errors.AsType[suggestion](problem); ok {
			v.Suggestions = offer.commits
		}
	}
	f.V = &v
	return s.render(w, r, f)
}

// readProgress says what an advisory waits for. The page is of use without that, so errors are left to Activity.
func (s *server) readProgress(r *http.Request, v *advisoryView) {
	v.Prospect, _ = s.backend.Prospect(r.Context(), v.Advisory.ID)
	if !v.Waiting() {
		return
	}
	status, _ := s.backend.Status(r.Context())
	for _, work := range status.Work {
		if sameRepository(work.Repository, v.Prospect.Repository) {
			v.Work = append(v.Work, work)
		}
	}
}

func texts(a advisory.Advisory, marks marker) [][]element {
	var list [][]element
	if text := strings.TrimSpace(a.Description); text != "" {
		fromCVE := slices.Contains(a.Sources, advisory.MITRE) || slices.Contains(a.Sources, advisory.NVD)
		list = append(list, marks.document(text, !fromCVE))
	}
	if text := strings.TrimSpace(a.Details); text != "" {
		list = append(list, marks.document(text, true))
	}
	return list
}

func historyOf(book verdicts.Book) []actView {
	var history []actView
	for _, act := range slices.Backward(book.Acts()) {
		view := actView{Act: act}
		isThis := func(v result.Verdict) bool { return verdicts.Same(v, act.Verdict) }
		switch {
		case slices.ContainsFunc(book.Verdicts, isThis):
			view.Undo = result.Undo + ":" + act.Commit
		case book.Conclusion != nil && book.Conclusion.Decision == act.Decision && book.Conclusion.Time.Equal(act.Time):
			view.Undo = result.Undo + ":"
		case act.Decision == result.ConfirmStart && act.Commit == book.Start:
			view.Undo = result.UndoStart + ":"
		}
		history = append(history, view)
	}
	return history
}

// UndoChoice returns the verdict that "undo" takes back: that on the commit on show, or else the last, if it stands.
func (v advisoryView) UndoChoice() *actView {
	for i, act := range v.History {
		if v.Commit != nil && verdicts.Same(act.Verdict, v.Commit.Verdict) {
			return &v.History[i]
		}
	}
	if len(v.History) > 0 && v.History[0].Undo != "" {
		return &v.History[0]
	}
	return nil
}
