// Package chat tells Slack, Discord, Mattermost or a signed webhook about
// results. It decides what is news, words it, and delivers it at the service's
// pace. Remembering what was said, and retrying, are the caller's jobs.
//
// A sink's URL is a secret: no error or String of this package holds it.
package chat

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Options hold what every sink shares.
type Options struct {
	// Filter applies unless the sink's URL has its own; see [New].
	Filter Filter
	// Secret signs the requests of a webhook sink. Without it they go unsigned.
	Secret string
	// ReviewURL is the public address of the review page, to link to. Optional.
	ReviewURL string
}

// Sink is one destination. It is safe for concurrent use.
type Sink struct {
	kind      string
	service   service
	url       string
	name      string
	filter    Filter
	secret    string
	reviewURL string
	client    *http.Client

	// turn holds the earliest time of the next request. Taking it is the
	// right to send, so requests go one at a time.
	turn chan time.Time
}

// service is what differs between kinds of sink.
type service struct {
	// gap is the least time between two requests.
	gap     time.Duration
	payload func(s *Sink, n News) any
}

func serviceOf(kind string) (service, bool) {
	switch kind {
	case "slack":
		return service{time.Second, slackPayload}, true
	case "discord":
		return service{2 * time.Second, discordPayload}, true
	case "mattermost":
		return service{time.Second, mattermostPayload}, true
	case "webhook":
		return service{0, webhookPayload}, true
	}
	return service{}, false
}

// New parses KIND=URL. The URL's fragment, which is never sent, may replace
// parts of the shared filter: #status=confirmed&severity=high&repository=github.com/apache.
func New(spec string, o Options) (*Sink, error) {
	kind, address, _ := strings.Cut(strings.TrimSpace(spec), "=")
	kind = strings.ToLower(kind)
	svc, ok := serviceOf(kind)
	if !ok {
		return nil, errors.New("chat sink: write KIND=URL, where KIND is slack, discord, mattermost or webhook")
	}
	// The parser's own error would quote the URL.
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) {
		return nil, fmt.Errorf("%s sink: the address is not an http(s) URL", kind)
	}
	filter, err := o.Filter.override(u.EscapedFragment())
	if err == nil {
		err = filter.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s sink: %w", kind, err)
	}
	if o.ReviewURL != "" && link(o.ReviewURL) == "" {
		return nil, errors.New("chat sink: the review page's address is not an http(s) URL")
	}
	u.Fragment, u.RawFragment = "", ""
	sum := sha256.Sum256([]byte(u.String()))
	if kind == "discord" {
		// Without wait, Discord reports success for a message that it did not save.
		query := u.Query()
		query.Set("wait", "true")
		u.RawQuery = query.Encode()
	}
	s := &Sink{
		kind: kind, service: svc, url: u.String(), name: fmt.Sprintf("%s-%x", kind, sum[:6]),
		filter: filter, secret: o.Secret, reviewURL: strings.TrimRight(o.ReviewURL, "/"),
		turn: make(chan time.Time, 1),
		client: &http.Client{
			Timeout: 20 * time.Second,
			// A redirect would hand the URL, as Referer, and the signature to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	s.turn <- time.Time{}
	return s, nil
}

// Name identifies the sink in logs, metrics and consumer names, like
// "slack-1a2b3c4d5e6f". It depends on the kind and the URL, not on the filter.
func (s *Sink) Name() string { return s.name }

// Kind is slack, discord, mattermost or webhook.
func (s *Sink) Kind() string { return s.kind }

// String returns the name, so that printing a sink cannot show its URL.
func (s *Sink) String() string { return s.name }

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
