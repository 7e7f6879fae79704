package web

import (
	"bytes"
	"cmp"
	_ "embed" // for the OpenAPI file
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

//go:embed openapi.yaml
var openAPI string

func (s *server) apiRoutes() map[string]handler {
	return map[string]handler{
		"GET /v1/results":                s.listResults,
		"GET /v1/results/{id}":           s.getResult,
		"GET /v1/results/{id}/osv":       s.getOSV,
		"POST /v1/results/{id}/verdicts": s.postVerdict,
		"POST /v1/advisories":            s.postAdvisories,
		"GET /v1/advisories/{id}":        s.getAdvisory,
		"GET /v1/cases":                  s.getCases,
		"GET /v1/status":                 s.getStatus,
		"GET /v1/openapi.yaml":           document("application/yaml", openAPI),
		"GET /v1/result.schema.json":     document("application/schema+json", result.JSONSchema),
	}
}

func document(mediaType, text string) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		return write(w, http.StatusOK, mediaType, []byte(text))
	}
}

// write returns nil, for a handler to return: a client that has left cannot be told.
func write(w http.ResponseWriter, status int, mediaType string, body []byte) error {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(w, status, "application/json", append(body, '\n'))
}

// parseQuery reads the parameters that the queue and the API's list share.
func parseQuery(values url.Values) (q Query, err error) {
	q = Query{Repository: values.Get("repository"), Search: values.Get("q"), Sort: values.Get("sort"), Cursor: values.Get("cursor")}
	for name := range strings.FieldsFuncSeq(strings.Join(values["status"], ","), isSeparator) {
		status := result.Status(strings.ToLower(name))
		if !slices.Contains(result.Statuses(), status) {
			return Query{}, invalid("status is %.40q; use any of %v", name, result.Statuses())
		}
		q.Statuses = append(q.Statuses, status)
	}
	if text := values.Get("limit"); text != "" {
		if q.Limit, err = strconv.Atoi(text); err != nil || q.Limit < 1 || q.Limit > listing.MaxLimit {
			return Query{}, invalid("limit is %.40q; use a number from 1 to %d", text, listing.MaxLimit)
		}
	}
	q.Judged, err = parseSwitch(values, "judged")
	return q, err
}

func parseSwitch(values url.Values, name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(values.Get(name), "false"))
	if err != nil {
		return false, invalid("%s is %.40q; use true or false", name, values.Get(name))
	}
	return on, nil
}

func (s *server) listResults(w http.ResponseWriter, r *http.Request) error {
	q, err := parseQuery(r.URL.Query())
	if err != nil {
		return err
	}
	page, err := s.backend.List(r.Context(), q)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, page)
}

// answered is [server.record] for an advisory that must have a result.
func (s *server) answered(r *http.Request) (Record, error) {
	record, err := s.record(r)
	if err == nil && record.Result.Revision == 0 {
		err = refuse(http.StatusNotFound, "%s has no result yet", record.Advisory.ID)
	}
	return record, err
}

func (s *server) getResult(w http.ResponseWriter, r *http.Request) error {
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, record.Result)
}

func (s *server) getAdvisory(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, record.Advisory)
}

func (s *server) getOSV(w http.ResponseWriter, r *http.Request) error {
	variant := r.URL.Query().Get("variant")
	if !slices.Contains([]string{"", "osv", "github"}, variant) {
		return invalid("variant is %.40q; use osv or github", variant)
	}
	found, err := parseSwitch(r.URL.Query(), "found")
	if err != nil {
		return err
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	body, err := osv.Export(record.Advisory, record.Result, osv.Options{GitHub: variant == "github", Found: found})
	if errors.Is(err, osv.ErrNotGitHub) {
		return refuse(http.StatusConflict, "%v", err)
	} else if err != nil {
		return err
	}
	return write(w, http.StatusOK, "application/json", body)
}

func (s *server) postVerdict(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	var given ruling
	if err := decodeStrictly(body, &given); err != nil {
		return invalid(`the body is not like {"commit": HASH, "decision": "confirm"}: %.200v`, err)
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	v, err := s.judge(r.Context(), record, given)
	if err != nil {
		return err
	}
	if revised, ok := s.awaitVerdict(r.Context(), record, v); ok {
		return writeJSON(w, http.StatusOK, revised.Result)
	}
	return writeJSON(w, http.StatusAccepted, record.Result)
}

func readBody(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	return data, unreadable(err)
}

// unreadable blames the caller for a body that could not be read.
func unreadable(err error) error {
	if _, large := errors.AsType[*http.MaxBytesError](err); err == nil || large {
		return err
	}
	return invalid("the request cannot be read: %.200v", err)
}

func decodeStrictly(body []byte, value any) error {
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	d.DisallowUnknownFields()
	if err := d.Decode(value); err != nil {
		return err
	}
	if _, err := d.Token(); err != io.EOF {
		return errors.New("more follows the first value")
	}
	return nil
}

func (s *server) postAdvisories(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	receipt, err := s.submit(r, body)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, receipt)
}

func (s *server) getStatus(w http.ResponseWriter, r *http.Request) error {
	status, err := s.backend.Status(r.Context())
	if err != nil {
		return err
	}
	// Empty lists, not nulls.
	status.Feeds = append([]FeedStatus{}, status.Feeds...)
	status.Backlog = append([]Backlog{}, status.Backlog...)
	status.Work = append([]Work{}, status.Work...)
	return writeJSON(w, http.StatusOK, status)
}
