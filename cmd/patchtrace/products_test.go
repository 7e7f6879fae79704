package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/depsdevtest"
	"github.com/patchtrace/patchtrace/result"
)

// productRecord is a CVE record of a made-up product. It states a repository unless that is "".
func productRecord(id, product, repository string) string {
	return fmt.Sprintf(`{"cveMetadata": {"cveId": %q, "state": "PUBLISHED"}, "containers": {"cna": {
		"descriptions": [{"lang": "en", "value": "Path traversal in extractEntry before 1.0.1."}],
		"affected": [{"vendor": "Penworks", "product": %q, "repo": %q}]}}}`, id, product, repository)
}

func (s served) submitRecord(record string, flags ...string) {
	s.t.Helper()
	if got := command(s.t, record, append([]string{"submit", "--nats", s.nats, "-"}, flags...)...); got.code != exitDone {
		s.t.Fatalf("submit: %s", got.stderr)
	}
}

func (s served) inRepository(id, url string, basis result.Basis) result.Result {
	s.t.Helper()
	return s.result(id, "to be in "+url, func(r result.Result) bool {
		return r.Repository == url && r.RepositoryBasis == basis && len(r.Candidates) > 0
	})
}

func TestTheDaemonLearnsProductsAndRemembersThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, fix := w.fixed("quill", "CVE-2026-0001", 5)
	stranger, _ := w.fixed("stranger", "CVE-2026-0003", 5)
	s := w.serve("--feeds", "none")

	s.submitRecord(productRecord("CVE-2026-0001", "Quillbox", ""))
	s.status("CVE-2026-0001", result.NoRepository)
	s.submitRecord(productRecord("CVE-2026-0002", "Quillbox", p.url))
	waiting := s.inRepository("CVE-2026-0001", p.url, result.ByCatalog)
	if !leads(fix)(waiting) || waiting.Change != "a repository was found for the product" {
		t.Errorf("the waiting sibling got %+v", waiting)
	}

	// A record speaks for itself, but does not redirect the product.
	s.submitRecord(productRecord("CVE-2026-0003", "Quillbox", stranger.url))
	s.inRepository("CVE-2026-0003", stranger.url, result.ByAdvisory)
	s.idle()
	s.stop()
	s = w.serve("--feeds", "none")
	s.submitRecord(productRecord("CVE-2026-0004", "Quillbox", ""))
	s.inRepository("CVE-2026-0004", p.url, result.ByCatalog)
	s.idle()
	if again := s.inRepository("CVE-2026-0001", p.url, result.ByCatalog); again.Revision != waiting.Revision {
		t.Errorf("the sibling was revised again: %s", again.Change)
	}
}

func TestACuratorsWordWins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	right, fix := w.fixed("quill", "CVE-2026-0001", 5)
	wrong := w.project("other", 5)
	s := w.serve("--feeds", "none")
	name := func(want int, id, body string) {
		t.Helper()
		if status, reply := s.request(http.MethodPost, "/v1/results/"+id+"/repository", body); status != want {
			t.Fatalf("%s: %d %s", body, status, reply)
		}
	}
	s.submitRecord(productRecord("CVE-2026-0001", "Quillbox", wrong.url))
	s.submitRecord(productRecord("CVE-2026-0002", "Quillbox", ""))
	s.inRepository("CVE-2026-0002", wrong.url, result.ByCatalog)

	name(http.StatusNotFound, "CVE-2026-0009", `{"url": "example/quill"}`)
	name(http.StatusBadRequest, "CVE-2026-0001", `{"url": "/srv/quill"}`)
	name(http.StatusBadRequest, "CVE-2026-0001", `{"url": "example/quill", "scope": "world"}`)

	// For one advisory, it beats what the record states, and takes back what that had taught.
	name(http.StatusOK, "CVE-2026-0001", `{"url": "`+right.url+`"}`)
	r := s.inRepository("CVE-2026-0001", right.url, result.ByCurator)
	if !leads(fix)(r) || !strings.Contains(r.RepositoryReason, "curator") || r.Change != "a curator named the repository" {
		t.Errorf("got %+v", r)
	}
	s.status("CVE-2026-0002", result.NoRepository)

	name(http.StatusOK, "CVE-2026-0001", `{"url": "example/quill", "scope": "product"}`)
	s.inRepository("CVE-2026-0002", right.url, result.ByCurator)
	s.submitRecord(productRecord("CVE-2026-0003", "Quillbox", wrong.url))
	s.inRepository("CVE-2026-0003", right.url, result.ByCurator)

	s.submitRecord(productRecord("CVE-2026-0004", "Quillbox", right.url), "--repo", wrong.url)
	if r := s.inRepository("CVE-2026-0004", wrong.url, result.ByCurator); r.Revision != 1 {
		t.Errorf("submit --repo took %d revisions", r.Revision)
	}
}

func TestTheDaemonUsesTheLookUpAndANewFileOfProducts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, _ := w.fixed("quill", "CVE-2026-0001", 5)
	service := depsdevtest.Start(t, depsdevtest.Package{System: "NPM", Name: "quillbox", Project: "github.com/example/quill"})
	s := w.serve("--feeds", "none", "--packages-url", service.URL)
	s.submitRecord(`{"id": "CVE-2026-0001", "modified": "2026-01-01T00:00:00Z", "details": "Path traversal before 1.0.1.",
		"affected": [{"package": {"ecosystem": "npm", "name": "quillbox"}}]}`)
	s.inRepository("CVE-2026-0001", p.url, result.ByLookup)
	s.submitRecord(productRecord("CVE-2026-0002", "Inkwell", ""))
	s.status("CVE-2026-0002", result.NoRepository)
	s.stop()

	file := writeFile(t, "products.yaml", "- {vendor: Penworks, product: Inkwell, repository: example/quill}")
	s = w.serve("--feeds", "none", "--packages-url", service.URL, "--products", file)
	s.inRepository("CVE-2026-0002", p.url, result.ByOperator)
}
