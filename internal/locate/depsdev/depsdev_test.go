package depsdev

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/depsdevtest"
)

func newClient(t *testing.T, base string) *Client {
	t.Helper()
	c, err := New(base)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSourcesAreFoundAndCached(t *testing.T) {
	t.Parallel()
	service := depsdevtest.Start(t,
		depsdevtest.Package{System: "NPM", Name: "@maker/quill", Project: "github.com/maker/quill", Provenance: "SLSA_ATTESTATION"},
		depsdevtest.Package{System: "MAVEN", Name: "org.maker:quill", Project: "gitlab.com/maker/quill"},
		depsdevtest.Package{System: "CARGO", Name: "quill", Link: "git+https://codeberg.org/maker/quill.git"},
		depsdevtest.Package{System: "PYPI", Name: "quill", Link: "file:///srv/quill"},
	)
	c := newClient(t, service.URL+"/v3/")
	cases := map[advisory.Package]Source{
		{Ecosystem: "npm", Name: "@maker/quill"}:      {URL: "https://github.com/maker/quill", Attested: true},
		{Ecosystem: "Maven", Name: "org.maker:quill"}: {URL: "https://gitlab.com/maker/quill"},
		{Ecosystem: "crates.io", Name: "quill"}:       {URL: "https://codeberg.org/maker/quill"},
		{Ecosystem: "PyPI", Name: "quill"}:            {},
		{Ecosystem: "NuGet", Name: "unknown"}:         {},
	}
	for range 2 {
		for p, want := range cases {
			if got, err := c.Source(t.Context(), p); got != want || err != nil {
				t.Errorf("%v: got %v, %v", p, got, err)
			}
		}
	}
	if got, want := service.Requests(), 2*4+1; got != want {
		t.Errorf("%d requests, want %d", got, want)
	}
}

func TestAfterAFailureNothingIsAsked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		outage http.HandlerFunc
		rest   time.Duration
	}{
		"silent":  {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, Rest},
		"garbled": {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }, Rest},
		"limited": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := depsdevtest.Start(t, depsdevtest.Package{System: "NPM", Name: "quill", Project: "github.com/maker/quill"})
			service.Break(c.outage)
			client := newClient(t, service.URL)
			quill := advisory.Package{Ecosystem: "npm", Name: "quill"}
			began := time.Now()
			if _, err := client.Source(t.Context(), quill); err == nil || client.restUntil.Before(began.Add(c.rest)) {
				t.Fatalf("got %v, and a rest until %v", err, client.restUntil)
			}
			if _, err := client.Source(t.Context(), quill); !errors.Is(err, ErrResting) || service.Requests() != 1 {
				t.Errorf("got %v after %d requests", err, service.Requests())
			}

			service.Break(nil)
			client.restUntil = time.Time{}
			if got, err := client.Source(t.Context(), quill); got.URL == "" {
				t.Errorf("the failure was cached: %v", err)
			}
		})
	}
}
