package feeds

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

const (
	tries = 4
	// maxPause is the longest rate limit that a request waits out.
	maxPause = 30 * time.Second
	// maxLimit keeps one wrong header from silencing a feed for good.
	maxLimit = 2 * time.Hour
	// limitPause is what GitHub asks of a client that it throttled without saying for how long.
	limitPause = time.Minute
)

// service is what differs between the feeds' hosts.
type service struct {
	name, publicURL string
	// gap is the least time between two requests to the public host.
	gap               time.Duration
	keyHeader, scheme string
}

// transport paces and repeats a feed's requests. A reply that it returns has
// arrived whole and, if its status is 200, is well-formed JSON.
type transport struct {
	service
	Options
	lateness
	base   *url.URL
	public bool
	pace   *rate.Limiter

	mu           sync.Mutex
	limitedUntil time.Time
}

func newTransport(s service, o Options) (*transport, error) {
	o.Lookback, o.Timeout = cmp.Or(o.Lookback, DefaultLookback), cmp.Or(o.Timeout, 2*time.Minute)
	base, err := url.Parse(cmp.Or(o.URL, s.publicURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, fmt.Errorf("the %s feed's address is not an http(s) URL", s.name)
	}
	base.Path = cmp.Or(base.Path, "/")
	t := &transport{service: s, Options: o, base: base, pace: rate.NewLimiter(rate.Inf, 1)}
	if t.public = strings.HasPrefix(s.publicURL+"/", "https://"+base.Host+"/"); t.public {
		t.pace = rate.NewLimiter(rate.Every(s.gap), 1)
	}
	return t, nil
}

// Name implements [Feed].
func (t *transport) Name() string { return t.name }

func (t *transport) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if r.URL.Host != t.base.Host || r.URL.Scheme != t.base.Scheme || len(via) > 5 {
			return fmt.Errorf("refused a redirect to %s", quote(r.URL.Host))
		}
		return nil
	}}
}

// statusError is a reply that repeating the request at once would not change.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s %s", e.code, http.StatusText(e.code), e.message))
}

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == code
}

// get returns the body and ETag of a reply. With an ETag to match, the status may be 304.
func (t *transport) get(ctx context.Context, u *url.URL, etag string) ([]byte, string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, "", err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := t.client().Do(request)
	if err != nil {
		return nil, "", t.describe(u, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return body, response.Header.Get("ETag"), err
}

// describe names the request without its query or credentials.
func (t *transport) describe(u *url.URL, err error) error {
	return fmt.Errorf("%s: GET %s%s: %w", t.name, u.Host, u.Path, terse.WithoutURL(err))
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	pause := 50 * time.Millisecond
	if t.public {
		pause = max(time.Second, t.gap)
	}
	for try := 1; ; try, pause = try+1, 2*pause {
		if err := t.wait(request.Context()); err != nil {
			return nil, err
		}
		response, again, err := t.attempt(request)
		if err == nil || !again || try == tries {
			return response, err
		}
		if err := sleep(request.Context(), pause); err != nil {
			return nil, err
		}
	}
}

func (t *transport) wait(ctx context.Context) error {
	t.mu.Lock()
	until := t.limitedUntil
	t.mu.Unlock()
	if time.Until(until) > maxPause {
		return &LimitError{Until: until}
	}
	if err := sleep(ctx, time.Until(until)); err != nil {
		return err
	}
	return t.pace.Wait(ctx)
}

func (t *transport) attempt(request *http.Request) (_ *http.Response, again bool, _ error) {
	response, body, err := t.exchange(request)
	if err != nil {
		return nil, true, err
	}
	code := response.StatusCode
	switch {
	case code == http.StatusOK && !json.Valid(body):
		return nil, true, errors.New("the reply is empty, cut short or not JSON")
	case code == http.StatusOK, code/100 == 3 && code != http.StatusNotModified:
		response.Body = io.NopCloser(bytes.NewReader(body))
		return response, false, nil
	}
	// NVD gives its reasons in a header.
	message := cmp.Or(response.Header.Get("message"), strings.TrimSpace(string(body[:min(len(body), 256)])))
	if t.Key != "" {
		message = strings.ReplaceAll(message, t.Key, "[key]")
	}
	if message != "" {
		message = quote(message)
	}
	throttled := code == http.StatusForbidden || code == http.StatusTooManyRequests
	if throttled || code == http.StatusServiceUnavailable {
		t.noteLimit(response.Header, throttled)
	}
	return nil, throttled || code >= 500 || code == http.StatusRequestTimeout, &statusError{code, message}
}

func (t *transport) noteLimit(h http.Header, throttled bool) {
	var until time.Time
	if wait, ok := retry.After(h.Get("Retry-After")); ok {
		until = time.Now().Add(wait)
	} else if reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && h.Get("X-Ratelimit-Remaining") == "0" {
		until = time.Unix(reset, 0)
	} else if throttled && t.public {
		until = time.Now().Add(limitPause)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if until.After(t.limitedUntil) {
		t.limitedUntil = earliest(until, time.Now().Add(maxLimit))
	}
}

// exchange reads a whole reply, and gives up on one that stalls or drips.
func (t *transport) exchange(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	stall := time.AfterFunc(t.Timeout, func() { cancel(fmt.Errorf("the reply stalled for %v", t.Timeout)) })
	defer stall.Stop()
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "patchtrace")
	if t.Key != "" && t.keyHeader != "" {
		request.Header.Set(t.keyHeader, t.scheme+t.Key)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = response.Body.Close() }()
	var body bytes.Buffer
	for body.Len() <= MaxFileSize {
		stall.Reset(t.Timeout)
		if _, err := io.CopyN(&body, response.Body, 64<<10); errors.Is(err, io.EOF) {
			return response, body.Bytes(), nil
		} else if err != nil {
			return nil, nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil, nil, fmt.Errorf("the reply is larger than %d MiB", MaxFileSize>>20)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
