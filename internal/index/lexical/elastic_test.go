package lexical_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// guarded is the real server behind TLS and a password. A fault may answer first.
func guarded(t *testing.T, fault func(http.ResponseWriter, *http.Request) bool) lexical.ElasticOptions {
	t.Helper()
	search := servertest.NewSearch(t)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(search.URL)))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !fault(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return lexical.ElasticOptions{URL: server.URL, Username: "patchtrace", Password: "s3cret", CAFile: servertest.CAFile(t, server), Prefix: search.Prefix}
}

// refuseItems answers a bulk request with one status for each item.
func refuseItems(w http.ResponseWriter, r *http.Request, status string) {
	item := `{"create": {"status": ` + status + `, "error": {"type": "refused", "reason": "by the test"}}},`
	body := must(io.ReadAll(r.Body))
	if bytes.HasPrefix(body, []byte(`{"index"`)) {
		item = strings.Replace(item, "create", "index", 1)
	}
	_, _ = io.WriteString(w, `{"errors": true, "items": [`+strings.TrimSuffix(strings.Repeat(item, bytes.Count(body, []byte("\n"))/2), ",")+`]}`)
}

func TestABusyServerIsWaitedOut(t *testing.T) {
	var bulks atomic.Int32
	o := guarded(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/_bulk") {
			return false
		}
		switch bulks.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			refuseItems(w, r, "429")
		default:
			return false
		}
		return true
	})
	log, docs := history(3, 20)
	elastic := must(lexical.DialElastic(t.Context(), o))
	// Two workers may write the same commits.
	first, second := elastic.Index("a"), elastic.Index("a")
	add(t, first, log, docs)
	add(t, second, log, docs)
	expectBM25(t, first, log, docs)

	o.Password = "wrong"
	if _, err := lexical.DialElastic(t.Context(), o); err == nil {
		t.Error("a wrong password went unnoticed")
	}
}

func TestAWriteOfManyRequestsArrivesWhole(t *testing.T) {
	var bulks atomic.Int32
	o := guarded(t, func(w http.ResponseWriter, r *http.Request) bool {
		busy := strings.HasSuffix(r.URL.Path, "/_bulk") && bulks.Add(1) == 3
		if busy {
			refuseItems(w, r, "429")
		}
		return busy
	})
	log, docs := history(9, 40)
	for i := range docs {
		// Lucene keeps a length of 24 plus a power of two exactly.
		docs[i].Hunks = []lexical.Count{{Term: term(i % 12), N: 24 + 1<<15}}
	}
	x := must(lexical.DialElastic(t.Context(), o)).Index("a")
	add(t, x, log, docs)
	expectBM25(t, x, log, docs)
	if bulks.Load() < 7 {
		t.Errorf("only %d requests were sent", bulks.Load())
	}
}

func TestARefusedItemIsAnError(t *testing.T) {
	o := guarded(t, func(w http.ResponseWriter, r *http.Request) bool {
		bulk := strings.HasSuffix(r.URL.Path, "/_bulk")
		if bulk {
			refuseItems(w, r, "400")
		}
		return bulk
	})
	log, docs := history(4, 5)
	x := must(lexical.DialElastic(t.Context(), o)).Index("a")
	err := x.Add(t.Context(), log, docs)
	if err == nil {
		err = x.Flush(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), "by the test") {
		t.Errorf("got %v", err)
	}
	if _, err := x.Search(t.Context(), log, lexical.Query{Field: lexical.Message, Terms: []token.Term{term(0)}}); err == nil {
		t.Error("an index with commits missing answers")
	}
}

func TestOneFailedSearchFailsThemAllUnlessTheServerWasBusy(t *testing.T) {
	var status atomic.Int32
	o := guarded(t, func(w http.ResponseWriter, _ *http.Request) bool {
		code := status.Swap(0)
		if code != 0 {
			_, _ = fmt.Fprintf(w, `{"responses": [{"status": 200}, {"status": %d, "error": {"reason": "by the test"}}]}`, code)
		}
		return code != 0
	})
	log, docs := history(7, 5)
	x := must(lexical.DialElastic(t.Context(), o)).Index("a")
	add(t, x, log, docs)
	for code, fails := range map[int32]bool{http.StatusTooManyRequests: false, http.StatusInternalServerError: true} {
		status.Store(code)
		_, err := x.Search(t.Context(), log, lexical.Query{Terms: []token.Term{term(int(code))}})
		if (err != nil) != fails {
			t.Errorf("status %d gives %v", code, err)
		}
	}
}

func TestARepeatedSearchIsSentOnlyAfterAWrite(t *testing.T) {
	var requests atomic.Int32
	o := guarded(t, func(http.ResponseWriter, *http.Request) bool {
		requests.Add(1)
		return false
	})
	log, docs := history(8, 5)
	x := must(lexical.DialElastic(t.Context(), o)).Index("a")
	for range 2 {
		add(t, x, log, docs)
		requests.Store(0)
		query := lexical.Query{Terms: []token.Term{term(0), term(1), term(2)}}
		first := must(x.Search(t.Context(), log, query))
		second := must(x.Search(t.Context(), log, query))
		if requests.Load() != 1 || !slices.Equal(first[0], second[0]) {
			t.Errorf("%d requests gave %v and %v", requests.Load(), first, second)
		}
	}
}
