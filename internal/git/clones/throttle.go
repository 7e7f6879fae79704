package clones

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/patchtrace/patchtrace/internal/retry"
)

const (
	// Each host is sent this many requests a second, after a burst.
	usualPace  = 2
	usualBurst = 20

	// A host that names no time is left alone for firstPause, and twice as long each time again.
	firstPause   = 2 * time.Second
	longestPause = 30 * time.Minute
	// longestAsked bounds the Retry-After that is obeyed.
	longestAsked = 24 * time.Hour

	// One Get waits for a host that long in all, and asks it that often.
	patience     = 2 * time.Minute
	patientTries = 6
)

// throttledError means that a host wants no request until some time.
type throttledError struct {
	host  string
	until time.Time
}

func (e *throttledError) Error() string {
	return fmt.Sprintf("%s is throttling clones: try again after %s, or see --clone-token",
		e.host, e.until.UTC().Format(time.RFC3339))
}

// Throttled reports whether err means that a host is throttling, and for how much longer.
func Throttled(err error) (time.Duration, bool) {
	throttled, ok := errors.AsType[*throttledError](err)
	if !ok {
		return 0, false
	}
	return max(time.Until(throttled.until), 0), true
}

// throttles reports whether a reply turns the client away for now, and not the repository for good.
func throttles(req *http.Request, resp *http.Response) bool {
	namesTime := resp.Header.Get("Retry-After") != ""
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusUnauthorized, http.StatusForbidden:
		// A download follows a good listing, so the repository is there and may be read.
		isDownload := req.Method == http.MethodPost
		return isDownload || namesTime || resp.Header.Get("X-RateLimit-Remaining") == "0"
	case http.StatusServiceUnavailable:
		return namesTime
	}
	return false
}

// throttlingWords tells throttling from a server's other errors within git's protocol, which has no codes.
var throttlingWords = regexp.MustCompile(`(?i)temporarily limiting|rate.?limit|too many requests|(try|retry)( again)? later`)

// host is how fast one server may be asked. All fetches from it share this.
type host struct {
	name string
	pace *rate.Limiter

	mu        sync.Mutex
	until     time.Time
	nextPause time.Duration
}

// hosts holds every host that was asked.
type hosts struct {
	pace       rate.Limit
	firstPause time.Duration
	byName     sync.Map
}

func (hs *hosts) get(name string) *host {
	fresh := &host{name: name, pace: rate.NewLimiter(hs.pace, usualBurst)}
	known, _ := hs.byName.LoadOrStore(name, fresh)
	return known.(*host)
}

// awaitTurn returns when a request may be sent, or at once if the host is throttling.
func (h *host) awaitTurn(ctx context.Context, paced bool) error {
	if err := h.paused(); err != nil || !paced {
		return err
	}
	if err := h.pace.Wait(ctx); err != nil {
		return err
	}
	return h.paused()
}

func (h *host) paused() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.until) {
		return &throttledError{h.name, h.until}
	}
	return nil
}

// pause notes that a host is throttling, with its Retry-After or "", and returns the error that says so.
func (hs *hosts) pause(name, retryAfter string) error {
	h := hs.get(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if now.Sub(h.until) > longestPause {
		h.nextPause = 0
	}
	wait, _ := retry.After(retryAfter)
	// A request that was under way when the pause began tells nothing new.
	if wait == 0 && now.After(h.until) {
		wait = max(h.nextPause, hs.firstPause)
		h.nextPause = min(2*wait, longestPause)
	}
	if until := now.Add(min(wait, longestAsked)); until.After(h.until) {
		h.until = until
	}
	return &throttledError{h.name, h.until}
}

// served notes a download. A listing proves nothing, since GitHub throttles downloads alone.
func (h *host) served() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.nextPause = 0
}

// patiently repeats clone while its host is throttling, unless that would take too long.
func (s *Store) patiently(ctx context.Context, clone func() (*folder, error)) (*folder, error) {
	var waited time.Duration
	for try := 1; ; try++ {
		f, err := clone()
		wait, throttled := Throttled(err)
		waited += wait
		if !throttled || s.options.NoWait || try == patientTries || waited > patience {
			return f, err
		}
		s.options.Logger.Warn("waiting for the host", "for", wait.Round(time.Second), "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
