// Package servertest finds the real servers that .ci/servers starts. A test that
// needs an absent one is skipped, or fails if PATCHTRACE_TEST_REQUIRE lists it.
package servertest

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func need(t testing.TB, name, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	switch {
	case address != "":
	case slices.Contains(strings.Split(os.Getenv("PATCHTRACE_TEST_REQUIRE"), ","), name):
		t.Fatalf("PATCHTRACE_TEST_REQUIRE lists %s, but %s is not set", name, variable)
	default:
		t.Skipf("%s is not set: see .ci/run", variable)
	}
	return address
}

// Embeddings returns the URL of llama.cpp serving a small embedding model.
func Embeddings(t testing.TB) string { t.Helper(); return need(t, "llama", "LLAMA_EMBED_URL") }

// Chat returns the URL of llama.cpp serving a small chat model.
func Chat(t testing.TB) string { t.Helper(); return need(t, "llama", "LLAMA_CHAT_URL") }

// TokenizerIDs returns the path of what ".ci/tokenizer_ids.py published" printed.
func TokenizerIDs(t testing.TB) string { t.Helper(); return need(t, "tokenizers", "TOKENIZER_IDS") }

// Prefix returns a name that keeps one test's data apart on a shared server.
func Prefix() string { return "test" + strings.ToLower(rand.Text()[:12]) }

// Search is one test's share of Elasticsearch or OpenSearch: the indices that start with Prefix.
type Search struct {
	URL, Prefix string
	t           testing.TB
}

// NewSearch returns a share that is wiped when the test ends.
func NewSearch(t testing.TB) *Search {
	t.Helper()
	s := &Search{need(t, "search", "SEARCH_URL"), Prefix(), t}
	t.Cleanup(s.Wipe)
	return s
}

// Call sends a request that must succeed, and decodes the answer into reply unless that is nil.
func (s *Search) Call(method, path, body string, reply any) {
	s.t.Helper()
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && reply != nil {
		err = json.Unmarshal(answer, reply)
	}
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s %s: %v", method, path, response.Status, answer, err)
	}
}

// Indices lists the share's indices.
func (s *Search) Indices() (names []string) {
	s.t.Helper()
	var indices map[string]any
	s.Call(http.MethodGet, "/"+s.Prefix+"-*/_alias", "", &indices)
	for name := range indices {
		names = append(names, name)
	}
	return names
}

// Wipe deletes the share's indices.
func (s *Search) Wipe() {
	s.t.Helper()
	for _, name := range s.Indices() {
		s.Call(http.MethodDelete, "/"+name, "", nil)
	}
}

// CAFile saves the certificate of a TLS test server, for a client to trust.
func CAFile(t testing.TB, server *httptest.Server) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}
