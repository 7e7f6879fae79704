package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "patchtrace_session"
	sessionLength = 7 * 24 * time.Hour
	loginPath     = "/login"
)

// guard decides who may ask, and who may write.
type guard struct {
	loopback bool
	token    string
	hosts    []string
	origins  http.CrossOriginProtection
}

func newGuard(o Options) (*guard, error) {
	listen, _, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen address: %w", err)
	}
	listen = hostname(listen)
	// A token read from a file ends in a newline, which no header can carry.
	g := &guard{loopback: isLoopback(listen), token: strings.TrimSpace(o.Token), hosts: []string{listen}}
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
	switch {
	case g.mayWrite(r) || r.URL.Path == loginPath && g.token != "":
		return nil
	case g.token == "":
		return refuse(http.StatusForbidden, "beyond loopback, writes need a token, and the daemon was started without --token")
	}
	return refuse(http.StatusUnauthorized, "writes need the token: sign in, or send it as Authorization: Bearer")
}

func (g *guard) mayWrite(r *http.Request) bool {
	if g.token == "" {
		return g.loopback && isLoopback(hostname(r.Host))
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.isToken(token)
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false
	}
	stamp, _, _ := strings.Cut(cookie.Value, ".")
	expiry, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && time.Now().Unix() < expiry && hmac.Equal([]byte(cookie.Value), []byte(g.session(time.Unix(expiry, 0))))
}

func (g *guard) isToken(given string) bool {
	// Digests have one length, so the comparison's time tells nothing of the token's.
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(g.token))
	return g.token != "" && hmac.Equal(a[:], b[:])
}

// session proves that its holder knew the token. It needs no storage, so every
// web process accepts it, and changing the token ends it.
func (g *guard) session(expiry time.Time) string {
	stamp := strconv.FormatInt(expiry.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(g.token))
	mac.Write([]byte("session " + stamp))
	return stamp + "." + hex.EncodeToString(mac.Sum(nil))
}

// setCookie stores a value for a while, or removes an empty one.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Lax, so that a link from chat arrives signed in.
		SameSite: http.SameSiteLaxMode,
		Secure:   r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// protect sets the headers that would contain a slip in escaping.
func protect(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

type loginView struct {
	Back  string
	Wrong bool
}

func (s *server) loginPage(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, http.StatusOK, "login", "Sign in", loginView{Back: localPath(r.FormValue("back"))})
}

func (s *server) login(w http.ResponseWriter, r *http.Request) error {
	back := localPath(r.PostFormValue("back"))
	if !s.guard.isToken(r.PostFormValue("token")) {
		return s.render(w, r, http.StatusForbidden, "login", "Sign in", loginView{Back: back, Wrong: true})
	}
	setCookie(w, r, sessionCookie, s.guard.session(time.Now().Add(sessionLength)), sessionLength)
	return redirect(w, r, back)
}

func (s *server) logout(w http.ResponseWriter, r *http.Request) error {
	setCookie(w, r, sessionCookie, "", 0)
	return redirect(w, r, "/")
}

// localPath keeps an address only if no browser could read it as another site's.
func localPath(address string) string {
	if _, err := url.Parse(address); err != nil || !strings.HasPrefix(address, "/") ||
		strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}
