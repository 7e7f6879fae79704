package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

const (
	// A short wait after a 429 is sat out inside Send, a few times. A longer one
	// goes back to the caller, whose queue can wait without holding a worker.
	maxPatience = 5 * time.Second
	maxAttempts = 3
	// defaultWait is for a 429 that names no time; maxWait caps one that does.
	defaultWait = 30 * time.Second
	maxWait     = time.Hour
)

// deliveryError is a reply other than success.
type deliveryError struct {
	sink   string
	status int
	wait   time.Duration
}

func (e *deliveryError) Error() string {
	// The reply's body is left out: some services echo the URL in it.
	text := fmt.Sprintf("send to %s: HTTP %d %s", e.sink, e.status, http.StatusText(e.status))
	if e.wait > 0 {
		text += fmt.Sprintf("; asked to wait %s", e.wait.Round(time.Millisecond))
	}
	return text
}

// Permanent reports whether sending the same news again cannot work: the
// service refused the message, or the webhook is gone or has moved.
func Permanent(err error) bool {
	var e *deliveryError
	return errors.As(err, &e) && e.status < 500 && e.status != http.StatusTooManyRequests &&
		e.status != http.StatusRequestTimeout && e.status != http.StatusTooEarly
}

// RetryAfter returns how long the service asked to be left alone, or 0.
func RetryAfter(err error) time.Duration {
	var e *deliveryError
	if errors.As(err, &e) {
		return e.wait
	}
	return 0
}

// Send delivers one message, waiting for its turn and sitting out short rate
// limits. After an error that is not [Permanent], try again later, and no
// sooner than [RetryAfter].
func (s *Sink) Send(ctx context.Context, n News) error {
	body, err := json.Marshal(s.service.payload(s, n))
	if err != nil {
		return fmt.Errorf("encode %s for %s: %w", n.Result.ID, s.name, err)
	}
	var next time.Time
	select {
	case next = <-s.turn:
		defer func() { s.turn <- next }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for attempt := 1; ; attempt++ {
		wait := time.Until(next)
		if wait > maxPatience || attempt > maxAttempts {
			return &deliveryError{s.name, http.StatusTooManyRequests, max(wait, time.Second)}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
		status, wait, err := s.post(ctx, n, body)
		next = time.Now().Add(max(wait, s.service.gap))
		switch {
		case err != nil:
			return fmt.Errorf("send to %s: %w", s.name, err)
		case status/100 == 2:
			return nil
		case status != http.StatusTooManyRequests:
			return &deliveryError{s.name, status, wait}
		}
	}
}

// post makes one request, and returns how long to leave the service alone after it.
func (s *Sink) post(ctx context.Context, n News, body []byte) (status int, wait time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return 0, 0, terse.WithoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "patchtrace")
	if s.kind == "webhook" {
		sign(req.Header, s.secret, fmt.Sprintf("%s_%d", identifier(n.Result.ID), n.Result.Revision), body)
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return 0, 0, terse.WithoutURL(err)
	}
	defer func() { _ = resp.Body.Close() }()
	// The status decides; a reply that is cut short only loses a hint.
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return resp.StatusCode, askedWait(resp, reply), nil
}

func askedWait(resp *http.Response, reply []byte) time.Duration {
	wait, asked := retry.After(resp.Header.Get("Retry-After"))
	if resp.Header.Get("X-RateLimit-Remaining") == "0" {
		// Discord says when its bucket refills, which spares the 429.
		refill, _ := retry.After(resp.Header.Get("X-RateLimit-Reset-After"))
		wait = max(wait, refill)
	}
	if resp.StatusCode == http.StatusTooManyRequests && wait == 0 {
		var discord struct {
			RetryAfter json.Number `json:"retry_after"`
		}
		if json.Unmarshal(reply, &discord) == nil {
			wait, _ = retry.After(discord.RetryAfter.String())
		}
		if wait == 0 && !asked {
			return defaultWait
		}
	}
	return min(wait, maxWait)
}
