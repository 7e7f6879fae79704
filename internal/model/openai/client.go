// Package openai calls servers that speak OpenAI's HTTP API, such as vLLM and
// llama.cpp. Its errors hold no secret and no control character.
package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

const maxReply = 256 << 20

// Client calls one operation of one server. It is safe for concurrent use.
type Client struct {
	base      url.URL
	operation string
	key       string
	http      http.Client
}

// New returns a client for an operation such as "embeddings". The address may
// be the operation's own, the API's root, or the bare server, which implies /v1.
func New(address, operation, key string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, in case it holds a secret.
		return nil, fmt.Errorf("the URL for %s must be like http://HOST:8000/v1", operation)
	}
	if u.Path = strings.TrimRight(u.Path, "/"); u.Path == "" {
		u.Path = "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/"+operation)
	return &Client{base: *u, operation: operation, key: key, http: http.Client{
		Timeout: 10 * time.Minute, // a large model on a CPU is slow
		// Following a redirect could hand the key or the text to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Host is the server's host and port.
func (c *Client) Host() string { return c.base.Host }

// Error is a server's refusal.
type Error struct {
	Status int
	Body   string
}

func (e *Error) Error() string { return fmt.Sprintf("status %d: %.300q", e.Status, e.Body) }

// Mentions reports whether the reply holds any of the lower-case phrases.
func (e *Error) Mentions(phrases ...string) bool {
	body := strings.ToLower(e.Body)
	for _, phrase := range phrases {
		if strings.Contains(body, phrase) {
			return true
		}
	}
	return false
}

// TooLong reports that the input must be shorter. No status says so reliably:
// llama.cpp answers 500.
func (e *Error) TooLong() bool {
	return e.Status == http.StatusRequestEntityTooLarge || e.Status != http.StatusTooManyRequests && e.Mentions(
		"too large", "too long", "context length", "context size", "max_tokens_per_request", "max allowed tokens", "maximum input length", "must have less than")
}

// Post runs the operation, and waits out a server that is busy or still loading.
func (c *Client) Post(ctx context.Context, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodPost, c.operation, body, reply)
}

// Model returns the name of the server's only model, or "" if it lists none.
func (c *Client) Model(ctx context.Context) (string, error) {
	var reply json.RawMessage
	var refusal *Error
	var notJSON *json.SyntaxError
	err := c.call(ctx, http.MethodGet, "models", nil, &reply)
	if errors.As(err, &notJSON) || errors.As(err, &refusal) && !refusal.busy() && refusal.Status != http.StatusUnauthorized {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var list struct{ Data []struct{ ID string } }
	_ = json.Unmarshal(reply, &list) // any other shape is a server without this list
	switch len(list.Data) {
	case 0:
		return "", nil
	case 1:
		return list.Data[0].ID, nil
	}
	return "", fmt.Errorf("%s serves %d models, such as %.80q: name the one to use", c.Host(), len(list.Data), list.Data[0].ID)
}

func (e *Error) busy() bool {
	return e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout ||
		e.Status >= 500 && e.Status != http.StatusNotImplemented && !e.TooLong()
}

func (c *Client) call(ctx context.Context, method, path string, body []byte, reply any) error {
	err := retry.Do(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
		if err != nil {
			return terse.WithoutURL(err)
		}
		request.Header.Set("Content-Type", "application/json")
		if c.key != "" {
			request.Header.Set("Authorization", "Bearer "+c.key)
		}
		response, err := c.http.Do(request)
		if errors.Is(err, io.EOF) {
			return retry.Later(terse.WithoutURL(err), "") // the server dropped the connection
		} else if err != nil {
			return terse.WithoutURL(err)
		}
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
		if err != nil {
			return retry.Later(err, "")
		}
		if response.StatusCode == http.StatusOK {
			return json.Unmarshal(answer, reply)
		}
		refusal := &Error{response.StatusCode, c.redact(string(answer))}
		if refusal.busy() {
			return retry.Later(refusal, response.Header.Get("Retry-After"))
		}
		return refusal
	})
	if err != nil {
		return fmt.Errorf("ask %s for %s: %w", c.Host(), path, err)
	}
	return nil
}

// redact is for servers that quote what they refuse.
func (c *Client) redact(text string) string {
	password, _ := c.base.User.Password()
	for _, secret := range []string{c.key, password, c.base.RawQuery} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}
