// Package depsdev asks version 3 of the deps.dev API where a package's source is.
//
// Answers are cached and requests are paced. After a failure it asks nothing
// for a while, so that an outage delays one advisory and not each of them.
package depsdev

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/retry"
)

// DefaultURL is the public service.
const DefaultURL = "https://api.deps.dev"

const (
	// deadline is for both requests of one look-up.
	deadline = 3 * time.Second
	// lookupGap paces look-ups. The service publishes no limit.
	lookupGap = 200 * time.Millisecond
	// Rest is how long the service is left alone after a failure, unless it asks for longer.
	Rest    = time.Minute
	maxRest = time.Hour

	keepFound   = 24 * time.Hour
	keepMissing = time.Hour // a new package takes a while to appear
	maxCached   = 10_000
	maxReply    = 32 << 20
)

// systems gives the service's name for each of OSV's ecosystems that it covers.
var systems = map[string]string{
	"Go": "go", "Maven": "maven", "NuGet": "nuget", "PyPI": "pypi", "RubyGems": "rubygems", "crates.io": "cargo", "npm": "npm",
}

// Covers reports whether the service knows a package's registry.
func Covers(p advisory.Package) bool { return systems[p.Ecosystem] != "" }

// Source is where a package's source is said to be. Its URL is untrusted, and empty if nobody says.
type Source struct {
	URL string
	// Attested is true if more than the package's own metadata says so.
	Attested bool
}

// Client is safe for concurrent use.
type Client struct {
	base    string
	limiter *rate.Limiter

	mu        sync.Mutex
	cache     map[advisory.Package]cached
	restUntil time.Time
}

type cached struct {
	Source
	expires time.Time
}

// New returns a client of the service at a base URL, with or without its "/v3".
func New(base string) (*Client, error) {
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("the package look-up is an http(s) URL, or off")
	}
	return &Client{
		base:    strings.TrimSuffix(strings.TrimRight(base, "/"), "/v3") + "/v3",
		limiter: rate.NewLimiter(rate.Every(lookupGap), 1),
		cache:   map[advisory.Package]cached{},
	}, nil
}

// ErrResting is returned without a request, for a while after a failure.
var ErrResting = errors.New("the package look-up failed a moment ago")

var errUnknown = errors.New("unknown to the service")

// Source looks a package up. One that the service does not know is no error.
func (c *Client) Source(ctx context.Context, p advisory.Package) (Source, error) {
	if source, ok, err := c.recall(p); ok || err != nil {
		return source, err
	}
	if err := c.limiter.Wait(ctx); err != nil {
		return Source{}, err
	}
	// Another caller may have asked meanwhile.
	if source, ok, err := c.recall(p); ok || err != nil {
		return source, err
	}
	source, err := c.ask(ctx, p)
	if err != nil && !errors.Is(err, errUnknown) {
		if ctx.Err() == nil {
			c.rest(Rest)
		}
		return Source{}, fmt.Errorf("look up the package %.100q: %w", p.Name, err)
	}
	c.remember(p, source)
	return source, nil
}

func (c *Client) recall(p advisory.Package) (_ Source, ok bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.cache[p]; time.Now().Before(entry.expires) {
		return entry.Source, true, nil
	}
	if time.Now().Before(c.restUntil) {
		return Source{}, false, ErrResting
	}
	return Source{}, false, nil
}

func (c *Client) remember(p advisory.Package, source Source) {
	keep := keepFound
	if source.URL == "" {
		keep = keepMissing
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.cache) >= maxCached {
		clear(c.cache)
	}
	c.cache[p] = cached{source, time.Now().Add(keep)}
}

func (c *Client) rest(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := time.Now().Add(min(wait, maxRest)); until.After(c.restUntil) {
		c.restUntil = until
	}
}

// ask takes two requests, since only a version has a source.
func (c *Client) ask(ctx context.Context, p advisory.Package) (Source, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	address := c.base + "/systems/" + systems[p.Ecosystem] + "/packages/" + escape(p.Name)
	var pkg packageReply
	if err := c.get(ctx, address, &pkg); err != nil {
		return Source{}, err
	}
	name := pkg.currentVersion()
	if name == "" {
		return Source{}, errUnknown
	}
	var version versionReply
	if err := c.get(ctx, address+"/versions/"+escape(name), &version); err != nil {
		return Source{}, err
	}
	return version.source(), nil
}

// escape also escapes "@" and ":", as the service's examples do.
func escape(element string) string {
	return strings.ReplaceAll(url.QueryEscape(element), "+", "%20")
}

func (c *Client) get(ctx context.Context, address string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errUnknown // no URL can hold the name
	}
	request.Header.Set("User-Agent", "patchtrace")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the URL may hold a secret
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(reply)
	case http.StatusNotFound, http.StatusBadRequest:
		return errUnknown
	}
	if wait, ok := retry.After(response.Header.Get("Retry-After")); ok {
		c.rest(wait)
	}
	return fmt.Errorf("the service answered %d", response.StatusCode)
}
