package web

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

const (
	maxBody = 16 << 20
	// Each id is a request to every feed, and NVD allows five in 30 seconds.
	maxIDs      = 20
	maxProblems = 50
)

// receipt says what became of a submission.
type receipt struct {
	Accepted []string `json:"accepted"`
	Problems []string `json:"problems"`
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// parseIDs reads a list of ids: as text, or as {"ids": [...]}. It returns
// nothing for what should be read as records.
func parseIDs(body []byte) []string {
	var list struct {
		IDs []string `json:"ids"`
	}
	if decodeStrictly(body, &list) == nil && len(list.IDs) > 0 {
		return list.IDs
	}
	var words []string
	for word := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return isSeparator(r) || r == ';' }) {
		// A record starts with a bracket, or with YAML's key, comment or marker.
		if len(words) == 0 && (strings.ContainsAny(word[:1], "{[#-%") || strings.HasSuffix(word, ":")) {
			return nil
		}
		if words = append(words, strings.Trim(word, `"'`)); len(words) > maxIDs {
			break
		}
	}
	return words
}

// submit queues what can be read or found. It fails only if that is nothing.
func (s *server) submit(r *http.Request, body []byte) (receipt, error) {
	body, err := textfile.Decode(body)
	if err != nil {
		return receipt{}, invalid("%v", err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return receipt{}, invalid("give a CVE or GHSA id, or a record")
	}
	var records []advisory.Advisory
	var problems []error
	switch ids := parseIDs(body); {
	case len(ids) > maxIDs:
		return receipt{}, invalid("give records, or at most %d ids at a time; `patchtrace submit` takes any number", maxIDs)
	case len(ids) > 0:
		for _, id := range ids {
			found, err := s.lookup(r, id)
			if records = append(records, found...); err != nil {
				problems = append(problems, err)
			}
		}
	default:
		records, err = feeds.Parse("input", body)
		for _, problem := range feeds.Problems(err) {
			problems = append(problems, invalid("%.300v", problem))
		}
	}

	done, status := receipt{Accepted: []string{}, Problems: []string{}}, http.StatusBadRequest
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		code, text := s.explain(r, problem)
		done.Problems, status = append(done.Problems, text), max(status, code)
	}
	if more := len(problems) - maxProblems; more > 0 {
		done.Problems = append(done.Problems, fmt.Sprintf("and %d more", more))
	}
	switch {
	case len(records) == 0 && len(problems) == 0:
		return receipt{}, invalid("the input holds no record")
	case len(records) == 0:
		return receipt{}, refuse(status, "%s", strings.Join(done.Problems, "; "))
	}
	if err := s.backend.Submit(r.Context(), records); err != nil {
		return receipt{}, err
	}
	for _, a := range advisory.Group(records) {
		done.Accepted = append(done.Accepted, a.ID)
	}
	return done, nil
}

func (s *server) lookup(r *http.Request, text string) ([]advisory.Advisory, error) {
	id, ok := advisory.ParseID(text)
	if !ok {
		return nil, invalid("%.80q is not a CVE or GHSA id", text)
	}
	records, err := s.backend.Lookup(r.Context(), id)
	switch {
	case errors.Is(err, ErrNotFound) || err == nil && len(records) == 0:
		return nil, refuse(http.StatusNotFound, "no feed knows %s", id)
	case err != nil:
		status, text := s.explain(r, err)
		return records, refuse(status, "%s could not be looked up: %s", id, text)
	}
	return records, nil
}

type submitView struct {
	receipt
	// Text is kept if it failed, to be corrected.
	Text string
}

func (s *server) submitPage(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, http.StatusOK, "submit", "Add advisories", submitView{Text: r.URL.Query().Get("text")})
}

func (s *server) submitForm(w http.ResponseWriter, r *http.Request) error {
	// ParseMultipartForm would hide an error of a form that is not multipart.
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	if err := r.ParseMultipartForm(maxBody); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return unreadable(err)
	}
	view := submitView{Text: r.PostFormValue("text")}
	inputs := [][]byte{[]byte(view.Text)}
	if file, _, err := r.FormFile("file"); err == nil {
		defer func() { _ = file.Close() }()
		data, err := readBody(file)
		if err != nil {
			return err
		}
		inputs = slices.DeleteFunc(inputs, func(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 })
		inputs = append(inputs, data)
	}
	status := http.StatusOK
	for _, input := range inputs {
		done, err := s.submit(r, input)
		if err != nil {
			done.Problems = make([]string, 1)
			status, done.Problems[0] = s.explain(r, err)
		}
		view.Accepted, view.Problems = append(view.Accepted, done.Accepted...), append(view.Problems, done.Problems...)
	}
	if len(view.Problems) == 0 {
		view.Text = ""
		if len(view.Accepted) == 1 {
			if record, ok := s.await(r.Context(), view.Accepted[0], func(Record) bool { return true }); ok {
				return redirect(w, r, advisoryPath(record.Advisory.ID))
			}
		}
	}
	return s.render(w, r, status, "submit", "Add advisories", view)
}
