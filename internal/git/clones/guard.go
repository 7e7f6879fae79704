package clones

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// maxAdvertisement caps a remote's list of refs. The largest forges list two
// refs for every pull request, about 60 MiB in all.
const maxAdvertisement = 128 << 20

var (
	errStalled = errors.New("the remote stalled")

	// reserved lists the ranges, beyond those that netip knows, that are not the
	// public internet or that can carry an IPv4 address inside.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("168.63.129.16/32"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("2001::/23"),
		netip.MustParsePrefix("2001:db8::/32"), netip.MustParsePrefix("2002::/16"),
	}
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// public reports whether addr is on the public internet.
func public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	for _, prefix := range reserved {
		if prefix.Contains(addr) {
			return false
		}
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr))
}

// network holds the two ways out. They share no connections, so one that was
// opened for the operator never carries an advisory's request.
type network struct {
	open    *http.Transport // any address, and the environment's proxy
	guarded *http.Transport // only addresses that permit accepts
	permit  func(netip.Addr) bool
	hosts   hosts
}

func newNetwork() *network {
	n := &network{permit: public, hosts: hosts{pace: usualPace, firstPause: firstPause}}
	// Control sees the very address that is about to be connected to, so a name
	// that resolves differently the second time gains nothing.
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		ap, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return n.check(ap.Addr())
	}}
	n.open = &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	n.guarded = &http.Transport{DialContext: dialer.DialContext, IdleConnTimeout: time.Minute}
	return n
}

func (n *network) check(addr netip.Addr) error {
	if !n.permit(addr) {
		return fmt.Errorf("%w: %s is not a public address", ErrRefused, addr)
	}
	return nil
}

// untrusted returns the transport for a request that an advisory led to.
func (n *network) untrusted(req *http.Request) (*http.Transport, error) {
	if proxy, err := n.open.Proxy(req); err != nil || proxy == nil {
		return n.guarded, nil
	}
	// The proxy does the dialling, and may be alone in resolving outside names.
	addrs, _ := net.DefaultResolver.LookupNetIP(req.Context(), "ip", req.URL.Hostname())
	for _, addr := range addrs {
		if err := n.check(addr); err != nil {
			return nil, err
		}
	}
	return n.open, nil
}

// guard applies the rules to every request of one fetch, redirects included.
type guard struct {
	options Options
	network *network
	src     source
	// abort ends the fetch with a cause, which go-git's decoders would hide from errors.Is.
	abort context.CancelCauseFunc
}

func (g *guard) RoundTrip(original *http.Request) (*http.Response, error) {
	req := original.Clone(original.Context())
	transport, err := g.route(req)
	if err != nil {
		if req.Response != nil {
			err = fmt.Errorf("redirect: %w", err)
		}
		return nil, err
	}
	g.authorize(req)
	ownMirror := g.src.mirrored && g.operatorNamed(req.URL)
	if err := g.network.hosts.get(plainHost(req.URL.Host)).awaitTurn(req.Context(), !ownMirror); err != nil {
		return nil, err
	}
	stall := time.AfterFunc(g.options.StallTimeout, func() {
		g.abort(fmt.Errorf("%w: nothing came for %s", errStalled, g.options.StallTimeout))
	})
	resp, err := transport.RoundTrip(req)
	stall.Stop()
	if err != nil {
		return nil, err
	}
	if err := g.refusal(req, resp); err != nil {
		_ = resp.Body.Close() // unread: it might echo a credential
		return nil, err
	}
	body := &watchedBody{ReadCloser: resp.Body, guard: g, stall: stall, left: maxAdvertisement}
	if req.Method == http.MethodPost {
		body.left += g.options.MaxSize // the pack itself is capped where it is written
	}
	resp.Body = body
	return resp, nil
}

func (g *guard) operatorNamed(u *url.URL) bool { return g.src.trusted && sameOrigin(g.src.remote, u) }

// route picks req's transport. It lets plain http through only to an origin that the operator named.
func (g *guard) route(req *http.Request) (*http.Transport, error) {
	if g.operatorNamed(req.URL) {
		return g.network.open, nil
	}
	if err := g.options.admit(req.URL); err != nil {
		return nil, err
	}
	return g.network.untrusted(req)
}

// authorize gives a routed request the credentials of its own host, and no others.
func (g *guard) authorize(req *http.Request) {
	req.Header.Del("Authorization")
	if user := g.src.remote.User; user != nil && g.operatorNamed(req.URL) {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	} else if token, ok := g.options.tokenFor(req.URL); ok {
		req.SetBasicAuth(token.user(), token.Secret)
	}
}

// sameOrigin also accepts the usual move from http to https.
func sameOrigin(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

// refusal returns the error that a reply's status stands for, if any.
func (g *guard) refusal(req *http.Request, resp *http.Response) error {
	code := resp.StatusCode
	_, hasToken := g.options.tokenFor(req.URL)
	switch {
	case code < http.StatusBadRequest:
		return nil
	case throttles(req, resp):
		return g.network.hosts.pause(plainHost(req.URL.Host), resp.Header.Get("Retry-After"))
	case code == http.StatusUnauthorized && hasToken:
		return fmt.Errorf("%s refused its --clone-token (HTTP %d)", req.URL.Host, code)
	// To a client with no token, forges answer 401 for a repository that is private or absent.
	case code == http.StatusUnauthorized, code == http.StatusNotFound, code == http.StatusGone,
		code == http.StatusUnavailableForLegalReasons:
		return fmt.Errorf("%w, or it is private (HTTP %d)", ErrNotFound, code)
	}
	return httpError(code)
}

func httpError(code int) error { return fmt.Errorf("HTTP %d %s", code, http.StatusText(code)) }

// watchedBody ends the fetch if the remote goes quiet or never stops.
type watchedBody struct {
	io.ReadCloser
	guard *guard
	stall *time.Timer
	left  int64
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.stall.Reset(b.guard.options.StallTimeout)
	n, err := b.ReadCloser.Read(p)
	b.stall.Stop()
	if b.left -= int64(n); b.left < 0 {
		err = fmt.Errorf("%w: the remote's reply has no end", ErrTooLarge)
		b.guard.abort(err)
	}
	return n, err
}
