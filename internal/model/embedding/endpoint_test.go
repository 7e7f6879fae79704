package embedding

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
)

func TestEndpointBatchesRetriesAndCuts(t *testing.T) {
	var mu sync.Mutex
	var requests int
	var inputs []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		switch requests++; {
		case r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer k3y" || len(request.Input) > 2:
			w.WriteHeader(http.StatusBadRequest)
		case requests == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case slices.ContainsFunc(request.Input, func(s string) bool { return len(s) > 400 }):
			http.Error(w, "input is too large to process", http.StatusInternalServerError)
		default:
			var data []any
			for i, input := range slices.Backward(request.Input) {
				data, inputs = append(data, map[string]any{"index": i, "embedding": []int{strings.Count(input, "walrus"), strings.Count(input, "puffin")}}), append(inputs, input)
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
		}
	}))
	defer server.Close()
	e, err := Open(t.Context(), Options{Source: server.URL, Model: "GritLM-7B", APIKey: "k3y", BatchSize: 2})
	if err != nil {
		t.Fatal(err)
	}
	got, err := e.Changes(t.Context(), []commits.Change{{Message: "Fix", Files: []commits.FileChange{{Path: "a.c", Diff: "+walrus"}, {Path: "b.c", Diff: strings.Repeat("+puffin\n", 500)}}}})
	if err != nil || !slices.Equal(got[0].Files[0], []float32{1, 0}) || math.Abs(float64(got[0].Files[1][1])-1) > 1e-6 {
		t.Fatalf("got %v, %v", got, err)
	}
	if _, err := e.Queries(t.Context(), []string{"A flaw."}); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(inputs[0], gritChange+"Commit message: Fix, Diff code: ") || inputs[len(inputs)-1] != gritQuery+"A flaw." {
		t.Errorf("sent %q", inputs)
	}
}

func TestEndpointOnLlamaCpp(t *testing.T) {
	e, err := Open(t.Context(), Options{Source: servertest.Embeddings(t), MaxTokens: 4000})
	if err != nil {
		t.Fatal(err)
	}
	query, err := e.Queries(t.Context(), []string{"Cross-site scripting in comments"})
	if err != nil {
		t.Fatal(err)
	}
	// The second is longer than the server takes.
	got, err := e.Changes(t.Context(), []commits.Change{
		{Message: "Escape scripts in HTML comments"},
		{Message: "Update the logo", Files: []commits.FileChange{{Path: "logo.svg", Diff: strings.Repeat("+1 2 3\n", 400)}}},
	})
	if err != nil || Dot(query[0], got[0].Commit) <= Dot(query[0], got[1].Commit) {
		t.Errorf("the fix is no nearer than the logo: %v", err)
	}
}
