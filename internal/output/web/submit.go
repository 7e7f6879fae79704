package web

import (
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	maxBody = 16 << 20
	// Each id is a request to every feed, and NVD allows five in 30 seconds.
	maxIDs      = 20
	maxProblems = 100
)

// receipt says what became of a submission.
type receipt struct {
	Accepted []string `json:"accepted"`
	Problems []string `json:"problems"`
	// status is that of the weightiest problem.
	status int
}

// submit queues all that can be read or found, and names the rest.
func (s *server) submit(r *http.Request, pastes []paste) receipt {
	var records []advisory.Advisory
	var ids []string
	var problems []error
	for _, p := range pastes {
		records = append(records, p.records...)
		ids = append(ids, p.ids...)
		for _, problem := range p.problems {
			problems = append(problems, invalid("%.400v", problem))
		}
	}
	found, failures := s.lookupAll(r, ids)
	accepted, refusals := s.store(r, append(records, found...))
	problems = slices.Concat(problems, failures, refusals)
	if len(accepted)+len(problems) == 0 {
		problems = []error{invalid("give a CVE or GHSA id, or a record")}
	}

	done := receipt{Accepted: accepted, Problems: []string{}, status: http.StatusBadRequest}
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		status, text := s.explain(r, problem)
		done.Problems = append(done.Problems, text)
		done.status = max(done.status, status)
	}
	if more := len(problems) - maxProblems; more > 0 {
		done.Problems = append(done.Problems, fmt.Sprintf("and %d more", more))
	}
	return done
}

// store submits records one by one, so that one that is refused costs no other. It returns the ids of their advisories.
func (s *server) store(r *http.Request, records []advisory.Advisory) (accepted []string, problems []error) {
	// An advisory's records go together, so that it is seldom ranked on some of them.
	slices.SortStableFunc(records, func(a, b advisory.Advisory) int { return strings.Compare(a.ID, b.ID) })
	var stored []advisory.Advisory
	for i, record := range records {
		err := s.backend.Submit(r.Context(), []advisory.Advisory{record})
		if err == nil {
			stored = append(stored, record)
			continue
		}
		status, text := s.explain(r, err)
		if status >= http.StatusInternalServerError {
			problems = append(problems, refuse(status, "%s not stored: %s", count(len(records)-i, "record was", "records were"), text))
			break
		}
		problems = append(problems, err)
	}
	accepted = []string{}
	for _, a := range advisory.Group(stored) {
		accepted = append(accepted, a.ID)
	}
	return accepted, problems
}

func (s *server) lookupAll(r *http.Request, ids []string) (records []advisory.Advisory, problems []error) {
	asked := map[string]bool{}
	for _, id := range ids {
		if asked[id] {
			continue
		}
		if len(asked) == maxIDs {
			tooMany := invalid("%s and the ids after it were left out: give %d at a time, or use `patchtrace submit`", id, maxIDs)
			return records, append(problems, tooMany)
		}
		asked[id] = true
		found, err := s.lookup(r, id)
		records = append(records, found...)
		if err != nil {
			problems = append(problems, err)
		}
	}
	return records, problems
}

func (s *server) lookup(r *http.Request, id string) ([]advisory.Advisory, error) {
	records, err := s.backend.Lookup(r.Context(), id)
	switch {
	case errors.Is(err, ErrNotFound) || err == nil && len(records) == 0:
		if status, err := s.backend.Status(r.Context()); err == nil && status.FeedsOff() {
			return nil, refuse(http.StatusNotFound, "%s cannot be looked up, as every feed is off; give its record", id)
		}
		return nil, refuse(http.StatusNotFound, "no feed knows %s", id)
	case err != nil:
		status, text := s.explain(r, err)
		return records, refuse(status, "%s could not be looked up: %s", id, text)
	}
	return records, nil
}

func (s *server) postAdvisories(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	done := s.submit(r, []paste{readPaste("input", body)})
	if len(done.Accepted) == 0 {
		return refuse(done.status, "%s", strings.Join(done.Problems, "; "))
	}
	return writeJSON(w, http.StatusAccepted, done)
}

type submitView struct {
	receipt
	// Text is kept if any of it failed, to be corrected.
	Text string
}

func (s *server) renderSubmit(w http.ResponseWriter, r *http.Request, status int, v submitView) error {
	return s.render(w, r, frame{Page: "submit", Title: "Add advisories", Here: "/submit", Status: status, V: v})
}

func (s *server) submitPage(w http.ResponseWriter, r *http.Request) error {
	return s.renderSubmit(w, r, http.StatusOK, submitView{Text: r.URL.Query().Get("text")})
}

func (s *server) submitForm(w http.ResponseWriter, r *http.Request) error {
	pastes, err := readPastes(r)
	if err != nil {
		return err
	}
	view := submitView{receipt: s.submit(r, pastes)}
	if len(view.Problems) > 0 {
		view.Text = r.PostFormValue("text")
	}
	if len(view.Accepted) == 0 {
		return s.renderSubmit(w, r, view.status, view)
	}
	if len(view.Accepted) == 1 && len(view.Problems) == 0 {
		if record, ok := s.await(r.Context(), view.Accepted[0], func(Record) bool { return true }); ok {
			return redirect(w, r, advisoryPath(record.Advisory.ID))
		}
	}
	return s.renderSubmit(w, r, http.StatusOK, view)
}

// readPastes reads the form's text, and each of its files.
func readPastes(r *http.Request) ([]paste, error) {
	// ParseMultipartForm would hide an error of a form that is not multipart.
	if err := r.ParseForm(); err != nil {
		return nil, unreadable(err)
	}
	if err := r.ParseMultipartForm(maxBody); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, unreadable(err)
	}
	pastes := []paste{readPaste("pasted text", []byte(r.PostFormValue("text")))}
	if r.MultipartForm == nil {
		return pastes, nil
	}
	for _, header := range r.MultipartForm.File["file"] {
		data, err := readUpload(header)
		if err != nil {
			return nil, err
		}
		p := readPaste(header.Filename, data)
		if len(p.ids)+len(p.records)+len(p.problems) == 0 {
			p.fail(0, errors.New("is empty"))
		}
		pastes = append(pastes, p)
	}
	return pastes, nil
}

func readUpload(header *multipart.FileHeader) ([]byte, error) {
	file, err := header.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return readBody(file)
}
