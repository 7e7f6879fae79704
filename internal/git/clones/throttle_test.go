package clones

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

func replying(code int, headers ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(code)
	})
}

// saying answers with an error within git's protocol.
func saying(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "%04xERR %s", len(text)+len("0000ERR "), text)
	})
}

// onDownload lists a repository, and hands the first downloads to refuse.
func onDownload(times int64, refuse, backend http.Handler) http.Handler {
	var downloads atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && downloads.Add(1) <= times {
			refuse.ServeHTTP(w, r)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

func TestWhatCountsAsThrottling(t *testing.T) {
	const limiting = "GitHub is temporarily limiting some unauthenticated downloads."
	backend := newRepo(t).Handler()
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for name, test := range map[string]struct {
		handler http.Handler
		pause   time.Duration // zero if it is not throttling
	}{
		"401 after a good listing": {onDownload(1, replying(401), backend), 10 * time.Minute},
		"403 after a good listing": {onDownload(1, replying(403, "Retry-After: 1200"), backend), 20 * time.Minute},
		"words after a listing":    {onDownload(1, saying(limiting), backend), 10 * time.Minute},
		"words for a listing":      {saying(limiting), 10 * time.Minute},
		"429 with a date":          {replying(429, "Retry-After: "+inAnHour), time.Hour},
		"429 for a year":           {replying(429, "Retry-After: 31536000"), longestAsked},
		"403 with no quota left":   {replying(403, "X-RateLimit-Remaining: 0"), 10 * time.Minute},
		"503 with a time":          {replying(503, "Retry-After: 1200"), 20 * time.Minute},
		"503":                      {replying(503), 0},
		"403 for one repository":   {replying(403), 0},
		"other words":              {onDownload(1, saying("not our ref"), backend), 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForge(t, test.handler)
			s := f.open(t, t.TempDir(), Options{})
			s.network.hosts.firstPause = 10 * time.Minute // longer than Get waits
			err := getError(t, s, f.URL+"/o/r", false)
			wait, _ := Throttled(err)
			if wait.Round(10*time.Minute) != test.pause || errors.Is(err, ErrNotFound) {
				t.Errorf("a wait of %s, for: %v", wait, err)
			}
		})
	}
}

func TestAThrottlingHostIsLeftAloneAndOthersAreNot(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, repo.Handler())
	other := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{NoWait: true, AllowedHosts: []string{other.host()}})
	get(t, s, f.URL+"/o/cloned")
	f.serve(replying(429, "Retry-After: 100"))
	before := f.requests.Load()
	for _, path := range []string{"/o/first", "/o/second", "/o/cloned"} {
		if _, ok := Throttled(getError(t, s, f.URL+path, false)); !ok {
			t.Errorf("%s was not throttled", path)
		}
	}
	if n := f.requests.Load() - before; n != 1 {
		t.Errorf("%d requests, want only the one that was refused", n)
	}
	wantSame(t, get(t, s, other.URL+"/o/r"), repo)
	_, release, err := s.Get(t.Context(), f.URL+"/o/cloned", false, false)
	check(t, err)
	release()
}

func TestGetWaitsOutAShortThrottleButNotAnEndlessOne(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, onDownload(2, replying(401), repo.Handler()))
	s := f.open(t, t.TempDir(), Options{})
	s.network.hosts.firstPause = time.Millisecond
	wantSame(t, get(t, s, f.URL+"/o/r"), repo)
	if pause := s.network.hosts.get(f.host()).nextPause; pause != 0 {
		t.Errorf("after a download the next pause is still %s", pause)
	}

	f.serve(replying(429))
	if _, ok := Throttled(getError(t, s, f.URL+"/o/r", false)); !ok {
		t.Error("Get gave up for another reason")
	}
}

func TestPausesDoubleOnceForEachRefusal(t *testing.T) {
	hs := &hosts{firstPause: 10 * time.Minute}
	for _, want := range []time.Duration{10 * time.Minute, 20 * time.Minute, longestPause, longestPause} {
		_ = hs.pause("h", "")
		wait, _ := Throttled(hs.pause("h", "")) // another worker's request, refused at the same time
		if wait.Round(time.Minute) != want {
			t.Errorf("the pause is %s, want %s", wait, want)
		}
		hs.get("h").until = time.Now().Add(-time.Second)
	}
}

func TestRequestsArePacedExceptToAMirror(t *testing.T) {
	f := newForge(t, newRepo(t).Handler())
	s := f.open(t, t.TempDir(), Options{Mirrors: []Mirror{{Prefix: "https://forge.invalid/", Replacement: f.URL}}})
	s.network.hosts.pace = rate.Every(24 * time.Hour)
	s.network.hosts.get(f.host()).pace.SetBurst(2)
	get(t, s, f.URL+"/o/first")
	_ = getError(t, s, f.URL+"/o/second", false) // its turn lies past the timeout
	if n := f.requests.Load(); n != 2 {
		t.Errorf("%d requests, want the two of the burst", n)
	}
	get(t, s, "https://forge.invalid/o/r")
}
