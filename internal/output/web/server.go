package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// Options configure [New].
type Options struct {
	// Listen is the address that the server listens on. Unless it is a
	// loopback address, writes need Token, and are refused if there is none.
	Listen string
	// Token, if set, is needed for every write.
	Token string
	// Hosts are the names that requests may use in their Host header, besides
	// localhost, Listen's own name and IP addresses. A request under such a name
	// comes from beyond loopback, through a proxy, so its writes need Token too.
	Hosts []string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

type server struct {
	backend Backend
	guard   *guard
	log     *slog.Logger
	pages   map[string]*template.Template
	reader  *query.Reader
	// patience is how long a write waits for its effect to show.
	patience time.Duration
}

// handler writes a reply, or returns an error before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

// New returns the handler for the page and for /v1. Mount it at "/".
func New(backend Backend, o Options) (http.Handler, error) {
	s, err := newServer(backend, o)
	if err != nil {
		return nil, err
	}
	return s.routes(), nil
}

func newServer(backend Backend, o Options) (*server, error) {
	g, err := newGuard(backend, o)
	if err != nil {
		return nil, err
	}
	pages, err := parsePages()
	if err != nil {
		return nil, fmt.Errorf("parse the page's templates: %w", err)
	}
	return &server{
		backend: backend, guard: g, log: cmp.Or(o.Logger, slog.Default()), pages: pages,
		reader: query.NewReader(), patience: 5 * time.Second,
	}, nil
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, routes := range []map[string]handler{s.pageRoutes(), s.apiRoutes()} {
		for pattern, h := range routes {
			mux.Handle(pattern, s.serve(h))
			method, path, _ := strings.Cut(pattern, " ")
			methods[path] = append(methods[path], method)
		}
	}
	// The mux's own 404 and 405 are plain text, which suits neither a page nor the API.
	for path, allowed := range methods {
		mux.Handle(path, s.serve(func(w http.ResponseWriter, r *http.Request) error {
			w.Header()["Allow"] = allowed
			return refuse(http.StatusMethodNotAllowed, "this address does not take %.20s", r.Method)
		}))
	}
	mux.Handle("/", s.serve(func(http.ResponseWriter, *http.Request) error {
		return refuse(http.StatusNotFound, "nothing is served at this address")
	}))
	return s.serve(func(w http.ResponseWriter, r *http.Request) error {
		protect(w.Header())
		if err := s.guard.admit(r); err != nil {
			return err
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		mux.ServeHTTP(w, r)
		return nil
	})
}

// refusal is an error whose text is for the caller.
type refusal struct {
	status int
	text   string
}

func (e *refusal) Error() string { return e.text }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

// explain returns the status and the words for an error, and logs one that is not the caller's fault.
func (s *server) explain(r *http.Request, err error) (int, string) {
	if e, ok := errors.AsType[*refusal](err); ok {
		return e.status, e.text
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over %d MiB; use `patchtrace submit` for more", maxBody>>20)
	}
	switch {
	case errors.Is(err, ErrNotFound):
		return http.StatusNotFound, err.Error()
	case errors.Is(err, ErrInvalid):
		return http.StatusBadRequest, err.Error()
	case errors.Is(err, verdicts.ErrOvertaken), errors.Is(err, verdicts.ErrConfirmed), errors.Is(err, verdicts.ErrFull):
		return http.StatusConflict, err.Error()
	case r.Context().Err() == nil:
		s.log.Error("a request failed", "route", r.Pattern, "error", err)
	}
	return http.StatusServiceUnavailable, "the daemon cannot answer now; its log says why"
}

func (s *server) serve(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := h(w, r)
		if err == nil {
			return
		}
		status, text := s.explain(r, err)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			err = writeJSON(w, status, map[string]string{"error": text})
		} else {
			err = s.renderError(w, r, status, text)
		}
		if err != nil {
			http.Error(w, text, status)
		}
	})
}

// record reads the advisory that the path names, in any letter case.
func (s *server) record(r *http.Request) (Record, error) {
	id := r.PathValue("id")
	if parsed, ok := advisory.ParseID(id); ok {
		id = parsed
	}
	record, err := s.backend.Get(r.Context(), id)
	if errors.Is(err, ErrNotFound) {
		return Record{}, refuse(http.StatusNotFound, "no advisory is known as %.80q", id)
	}
	return record, err
}

// await reads an advisory until it is as wanted, or patience runs out.
func (s *server) await(ctx context.Context, id string, wanted func(Record) bool) (Record, bool) {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if record, err := s.backend.Get(ctx, id); err == nil && wanted(record) {
			return record, true
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return Record{}, false
		}
	}
}
