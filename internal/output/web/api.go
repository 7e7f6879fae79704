package web

import (
	"bytes"
	_ "embed" // for the OpenAPI file
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/patchtrace/patchtrace/internal/output/adp"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

//go:embed openapi.yaml
var openAPI string

func (s *server) apiRoutes() map[string]handler {
	return map[string]handler{
		"GET /v1/results":                  s.listResults,
		"GET /v1/results/{id}":             s.getResult,
		"GET /v1/results/{id}/osv":         s.getOSV,
		"POST /v1/results/{id}/verdicts":   s.postVerdict,
		"GET /v1/results/{id}/verdicts":    s.getVerdicts,
		"GET /v1/results/{id}/cve":         s.getCVE,
		"GET /v1/results/{id}/check":       s.getCheck,
		"GET /v1/results/{id}/patch":       s.getPatch,
		"POST /v1/results/{id}/retry":      s.postRetry,
		"POST /v1/results/{id}/repository": s.postRepository,
		"POST /v1/advisories":              s.postAdvisories,
		"GET /v1/advisories/{id}":          s.getAdvisory,
		"GET /v1/cases":                    s.getCases,
		"GET /v1/status":                   s.getStatus,
		"GET /v1/openapi.yaml":             document("application/yaml", openAPI),
		"GET /v1/result.schema.json":       document("application/schema+json", result.JSONSchema),
		"GET /v1/finding.schema.json":      document("application/schema+json", result.FindingSchema),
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

func (s *server) getCVE(w http.ResponseWriter, r *http.Request) error {
	org := r.URL.Query().Get("org")
	if err := adp.CheckOrg(org); err != nil {
		return invalid("org: %v", err)
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	body, err := adp.Export(record.Result, org)
	if errors.Is(err, adp.ErrNotCVE) {
		return refuse(http.StatusConflict, "%v", err)
	} else if err != nil {
		return err
	}
	return write(w, http.StatusOK, "application/json", body)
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
