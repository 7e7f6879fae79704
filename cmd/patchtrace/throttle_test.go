package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/result"
)

// throttlingForge lists a project, but answers the first anonymous downloads with 401, as GitHub does.
type throttlingForge struct {
	t          *testing.T
	backend    http.Handler
	retryAfter time.Duration

	mu       sync.Mutex
	refusals int
	until    time.Time
}

func (f *throttlingForge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.until) {
		f.t.Errorf("%s %s came before its Retry-After", r.Method, r.URL)
	}
	_, token, _ := r.BasicAuth()
	if r.Method == http.MethodGet || token == "s3cret-token" || f.refusals == 0 {
		f.backend.ServeHTTP(w, r)
		return
	}
	f.refusals--
	f.until = time.Now().Add(f.retryAfter).Truncate(time.Second)
	w.Header().Set("Retry-After", f.until.UTC().Format(http.TimeFormat))
	w.WriteHeader(http.StatusUnauthorized)
}

// throttle returns the flag that clones p from a throttling forge, and that forge's host.
func throttle(t *testing.T, p project, refusals int, retryAfter time.Duration) (flag, host string) {
	server := httptest.NewServer(&throttlingForge{t: t, backend: p.Handler(), refusals: refusals, retryAfter: retryAfter})
	t.Cleanup(server.Close)
	return "--mirror=" + p.url + "=" + server.URL + "/r", server.Listener.Addr().String()
}

func TestTraceMeetsThrottling(t *testing.T) {
	const id = "CVE-2026-2101"
	w := newWorld(t)
	p, fix := w.fixed("unpack", id, 5)
	w.Put(feedtest.MITRE, p.flaw(id))

	long, host := throttle(t, p, 1, time.Hour)
	if got := w.trace("", long, id); got.code != exitFailed || !strings.Contains(got.stdout, host+" is throttling") {
		t.Errorf("a long wait gives %+v", got)
	}
	anonymous, host := throttle(t, p, 1, time.Hour)
	if r := w.trace("", anonymous, "--data", t.TempDir(), "--clone-token", host+"=s3cret-token", id).only(t); !leads(fix)(r) {
		t.Errorf("a token gives %+v", r)
	}
	short, _ := throttle(t, p, 1, 2*time.Second)
	if r := w.trace("", short, id).only(t); !leads(fix)(r) {
		t.Errorf("a short wait gives %+v", r)
	}
}

func TestTheDaemonMeetsThrottling(t *testing.T) {
	const brief, lasting = "CVE-2026-2102", "CVE-2026-2103"
	w := newWorld(t)
	first, fix := w.fixed("unpack", brief, 5)
	second := w.project("unzip", 5)
	briefly, _ := throttle(t, first, 2, 2*time.Second)
	forAnHour, _ := throttle(t, second, 1, time.Hour)
	s := w.serve(briefly, forAnHour, "--attempts", "1", "--index-workers", "1")
	news := second.flaw(lasting)
	news.Published = time.Now() // a backfill would wait out the hour
	w.Put(feedtest.MITRE, news)
	w.Put(feedtest.MITRE, first.flaw(brief))

	if r := s.status(lasting, result.Failed); !strings.Contains(r.Reason, "throttling") {
		t.Errorf("the reason is %q", r.Reason)
	}
	if r := s.result(brief, "answered", leads(fix)); r.Revision != 1 {
		t.Errorf("the answer is revision %d: the advisory did not wait for the host", r.Revision)
	}
}
