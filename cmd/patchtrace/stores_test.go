package main

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/internal/testkit/qdranttest"
	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
	"github.com/patchtrace/patchtrace/result"
)

// gritLM answers as vLLM does, with vectors that count words.
type gritLM struct {
	mu     sync.Mutex
	inputs []string
}

func (g *gritLM) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	_ = json.NewDecoder(r.Body).Decode(&request) // no input gives no vectors
	var data []map[string]any
	for i, input := range request.Input {
		vector := make([]float32, 4096)
		_, text, _ := strings.Cut(input, "<|embed|>\n")
		for word := range strings.FieldsSeq(strings.ToLower(text)) {
			h := fnv.New32a()
			_, _ = h.Write([]byte(word))
			vector[h.Sum32()%4096]++
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	g.mu.Lock()
	g.inputs = append(g.inputs, request.Input...)
	g.mu.Unlock()
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func (g *gritLM) take() (inputs []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	inputs, g.inputs = g.inputs, nil
	return inputs
}

func TestServeOnOutsideStores(t *testing.T) {
	search, qdrant, model, w := servertest.NewSearch(t), qdranttest.Start(t, qdranttest.Options{}), &gritLM{}, newWorld(t)
	endpoint := httptest.NewServer(model)
	defer endpoint.Close()
	p := w.project("unpack", 20)
	s := w.serve("--elasticsearch", search.URL, "--elasticsearch-prefix", search.Prefix, "--qdrant", qdrant.Addr, "--qdrant-prefix", qdrant.Prefix,
		"--embedder", endpoint.URL, "--embedder-model", "parasail-ai/GritLM-7B-vllm", "--repository-schedule", "@yearly", "--attempts", "50")
	written := func() int {
		var stats struct {
			All struct {
				Primaries struct {
					Indexing struct {
						Total int `json:"index_total"`
					}
				}
			} `json:"_all"`
		}
		search.Call(http.MethodGet, "/"+search.Prefix+"-*/_stats/indexing", "", &stats)
		return stats.All.Primaries.Indexing.Total
	}
	w.Put(feedtest.MITRE, p.flaw("CVE-2026-9000"))
	s.status("CVE-2026-9000", result.Uncertain)
	s.idle()
	before, _, _ := written(), qdrant.Upserts(), model.take()

	fix := p.fix("CVE-2026-9001")
	w.Put(feedtest.MITRE, p.flaw("CVE-2026-9001"))
	if r := s.result("CVE-2026-9001", "led by the fix", leads(fix)); !strings.Contains(r.Embedder, "gritlm") {
		t.Errorf("the embedder is %q", r.Embedder)
	}
	var paths []string
	for _, point := range qdrant.Upserts() {
		if commit := point.Payload["commit"].GetStringValue(); commit != fix {
			t.Errorf("Qdrant was sent %s again", commit)
		}
		paths = append(paths, point.Payload["path"].GetStringValue())
	}
	if slices.Sort(paths); !slices.Equal(paths, []string{"", "archive/extract.go", "archive/extract_test.go"}) {
		t.Errorf("Qdrant was sent vectors for %q", paths)
	}
	var held struct{ Count int }
	search.Call(http.MethodPost, "/"+search.Prefix+"-*/_count", `{"query": {"term": {"commit": "`+fix+`"}}}`, &held)
	if held.Count == 0 || written()-before != held.Count {
		t.Errorf("the search server holds %d documents of the commit, and was sent %d", held.Count, written()-before)
	}
	for _, input := range model.take() {
		if !strings.HasPrefix(input, "<|user|>\n") || !strings.Contains(strings.ToLower(input), "path traversal") {
			t.Errorf("the embedder was sent %q", input)
		}
	}

	// While a store is down there is no answer. It comes back wiped, as does the other.
	s.idle()
	qdrant.Fail(func(context.Context, string) error { return status.Error(codes.Internal, "down") })
	search.Wipe()
	qdrant.Wipe()
	w.Put(feedtest.MITRE, p.flaw("CVE-2026-9002"))
	natstest.Eventually(t, "a failure", func() bool { return strings.Contains(s.log(), "trying again") })
	if code, body := s.request(http.MethodGet, "/v1/results/CVE-2026-9002", ""); code != http.StatusNotFound {
		t.Errorf("with Qdrant down: %s", body)
	}
	qdrant.Fail(nil)
	s.result("CVE-2026-9002", "led by the fix", leads(fix))
}

func TestTraceWithLlamaCpp(t *testing.T) {
	const id = "CVE-2026-9100"
	embeddings, chat, w := servertest.Embeddings(t), servertest.Chat(t), newWorld(t)
	p, fix := w.fixed("unpack", id, 10)
	r := w.trace(asJSON(t, p.flaw(id).CVE()), "-", "--embedder", embeddings, "--embedder-preset", "gritlm", "--embed-pool", "--entities", chat).only(t)
	if !leads(fix)(r) || !strings.HasPrefix(r.Embedder, "endpoint:") {
		t.Errorf("got %+v", r)
	}
}
