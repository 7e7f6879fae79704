package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard decides who may ask, and who may write.
type guard struct {
	loopback bool
	token    string
	hosts    []string
	origins  http.CrossOriginProtection
	backend  Backend
}

func newGuard(backend Backend, o Options) (*guard, error) {
	listen, _, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen address: %w", err)
	}
	listen = hostname(listen)
	// A token read from a file ends in a newline, which no header can carry.
	g := &guard{loopback: isLoopback(listen), token: strings.TrimSpace(o.Token), hosts: []string{listen}, backend: backend}
	for _, host := range o.Hosts {
		if u, err := url.Parse(host); err == nil && u.Host != "" {
			host = u.Host
		}
		g.hosts = append(g.hosts, hostname(host))
	}
	return g, nil
}

func hostname(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[] "), "."))
}

func isLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && ip.Unmap().IsLoopback()
}

// admit checks a request before any route sees it.
func (g *guard) admit(r *http.Request) error {
	// A stranger's site can point its own name at this server, but not an address.
	name := hostname(r.Host)
	_, notAddress := netip.ParseAddr(name)
	if !isLoopback(name) && (name == "" || !slices.Contains(g.hosts, name)) && (g.loopback || notAddress != nil) {
		return refuse(http.StatusForbidden, "this server does not answer to the name %.80q; its operator can allow it with --http-host", name)
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	if g.origins.Check(r) != nil {
		return refuse(http.StatusForbidden, "writes from another origin are refused")
	}
	if g.token != "" && (r.URL.Path == loginPath || r.URL.Path == logoutPath) {
		return nil
	}
	allowed, err := g.mayWrite(r)
	switch {
	case allowed || err != nil:
		return err
	case g.token == "":
		return refuse(http.StatusForbidden, "beyond loopback, writes need a token, and the daemon was started without --token")
	}
	return refuse(http.StatusUnauthorized, "writes need the token: sign in, or send it as Authorization: Bearer")
}

func (g *guard) mayWrite(r *http.Request) (bool, error) {
	if g.token == "" {
		return g.loopback && isLoopback(hostname(r.Host)), nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return g.isToken(token), nil
	}
	current, ok := g.sessionOf(r)
	if !ok {
		return false, nil
	}
	ended, err := g.backend.SessionEnded(r.Context(), current.key)
	return err == nil && !ended, err
}

func (g *guard) isToken(given string) bool {
	// Digests have one length, so the comparison's time tells nothing of the token's.
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(g.token))
	return g.token != "" && hmac.Equal(a[:], b[:])
}

// protect sets the headers that would contain a slip in escaping.
func protect(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}
