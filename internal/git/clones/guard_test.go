package clones

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPublic(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "140.82.112.3 172.32.0.1 2606:4700::1 ::ffff:140.82.112.3 64:ff9b::8c52:7003",
		false: "127.0.0.1 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 " +
			"224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 " +
			"64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2001::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := public(netip.MustParseAddr(addr)); got != want {
				t.Errorf("public(%s) = %v", addr, got)
			}
		}
	}
}

// The rules are applied before any connection, so this test makes none.
func TestAdvisoryLocations(t *testing.T) {
	s := open(t, t.TempDir(), Options{AllowedHosts: []string{"default", "*.Example.org"}})
	for _, location := range []string{
		"https://github.com/o/r", "https://GitHub.com:443/o/r.git/", "https://go.googlesource.com/net",
		"https://git.sr.ht/~o/r", "https://git.example.org/r", "https://user:secret@github.com/o/r",
	} {
		if src, err := s.resolve(location, false); err != nil || src.trusted || src.remote.User != nil {
			t.Errorf("resolve(%q) = %+v, %v", location, src, err)
		}
	}
	local := newRepo(t).Dir
	for _, location := range []string{
		"", local, "file://" + local, "file://github.com" + local, "../r", "--upload-pack=x", "ext::sh -c x",
		"http://github.com/o/r", "git://github.com/o/r", "git@github.com:o/r", "https://github.com:8443/o/r",
		"https://example.com/o/r", "https://github.com.example.com/o/r", "https://github.com@example.com/o/r",
		"https://example.org/r", "https://github.com/o/../r", "https://github.com/o/%2e%2e/r",
		"https://github.com/o/r?x=y", "https://github.com/o/r%0a", "https://github.com/o/\x1b[2J",
	} {
		if _, err := s.resolve(location, false); !errors.Is(err, ErrRefused) {
			t.Errorf("resolve(%q) = %v, want a refusal", location, err)
		}
	}
}

func TestWatch(t *testing.T) {
	s := open(t, t.TempDir(), Options{Watch: []string{"github.com/Apache", "https://gitlab.com/g/*-core.git", "nodejs/*"}})
	for location, want := range map[string]bool{
		"https://github.com/apache/Tomcat.git":    true,
		"https://gitlab.com/g/web-core":           true,
		"https://codeberg.org/nodejs/undici":      true,
		"https://github.com/apache-fans/tomcat":   false,
		"https://gitlab.com/g/web":                false,
		"https://gitlab.com/github.com/apache/to": false,
	} {
		if _, err := s.resolve(location, false); want && err != nil || !want && !errors.Is(err, ErrNotWatched) {
			t.Errorf("resolve(%q) = %v", location, err)
		}
		if _, err := s.resolve(location, true); err != nil {
			t.Errorf("the operator's %q: %v", location, err)
		}
	}
}

func TestAllowedHostAtAPrivateAddress(t *testing.T) {
	f := newForge(t, newRepo(t).Handler())
	s := f.open(t, t.TempDir(), Options{})
	s.network.permit = public
	if err := getError(t, s, f.URL+"/o/r", false); !errors.Is(err, ErrRefused) || f.requests.Load() != 0 {
		t.Errorf("error = %v after %d requests", err, f.requests.Load())
	}

	// The operator may name it, and that opens no door for an advisory.
	_, release, err := s.Get(t.Context(), f.URL+"/o/r", true, true)
	check(t, err)
	release()
	if err := getError(t, s, f.URL+"/o/r", false); !errors.Is(err, ErrRefused) {
		t.Error(err)
	}

	// Nor does a proxy.
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the proxy was asked") }))
	defer proxy.Close()
	s.network.open.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	if err := getError(t, s, f.URL+"/o/r", false); !errors.Is(err, ErrRefused) {
		t.Error(err)
	}
}

func redirectTo(target string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target+r.URL.RequestURI(), http.StatusFound)
	})
}

func TestRedirectToAHostThatIsNotAllowed(t *testing.T) {
	other := newForge(t, newRepo(t).Handler())
	f := newForge(t, redirectTo(other.URL))
	for _, operator := range []bool{false, true} {
		err := getError(t, f.open(t, t.TempDir(), Options{}), f.URL+"/o/r", operator)
		if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "redirect") || other.requests.Load() != 0 {
			t.Errorf("error = %v after %d requests to the other host", err, other.requests.Load())
		}
	}

	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("https was left") }))
	defer plain.Close()
	f.serve(redirectTo(plain.URL))
	s := f.open(t, t.TempDir(), Options{AllowedHosts: []string{plain.Listener.Addr().String()}})
	_ = getError(t, s, f.URL+"/o/r", false)
}

func TestTokensGoOnlyToTheirHost(t *testing.T) {
	const token = "s3cr3t"
	repo := newRepo(t)
	backend := repo.Handler()
	other := newForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("a credential followed the redirect")
		}
		backend.ServeHTTP(w, r)
	}))
	f := newForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		switch {
		case user != token:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "moved"):
			redirectTo(other.URL).ServeHTTP(w, r)
		case strings.Contains(r.URL.Path, "broken"):
			http.Error(w, "bad user "+user, http.StatusInternalServerError)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	secret := "https://" + token + "@" + f.host()
	var log logBuffer
	data := t.TempDir()
	s := f.open(t, data, Options{
		AllowedHosts: []string{other.host()},
		Mirrors:      []Mirror{{Prefix: "https://forge.invalid/", Replacement: secret + "/mirror"}},
		Logger:       log.logger(),
		Progress:     func(repo, _ string, _, _ int) { _, _ = log.WriteString(repo) },
	})
	for location, operator := range map[string]bool{
		secret + "/o/r": true, secret + "/o/moved": true,
		"https://forge.invalid/o/r": false, "https://forge.invalid/o/moved": false,
	} {
		c, release, err := s.Get(t.Context(), location, operator, true)
		check(t, err)
		release()
		wantSame(t, c, repo)
		_, _ = log.WriteString(c.URL + c.Key)
	}
	for location, operator := range map[string]bool{
		secret + "/o/broken": true, "https://forge.invalid/o/broken": false, secret + "/o/private": false,
		secret + "/o/r?token=" + token: true, secret + ":port/o/r": true, "https://u:a/" + token + "@" + f.host(): true,
	} {
		_, _ = log.WriteString(getError(t, s, location, operator).Error())
	}
	_, err := ParseMirror("https://forge.invalid/=ssh://u:" + token + "@mirror.invalid")
	_, _ = log.WriteString(err.Error())
	check(t, filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		_, _ = log.WriteString(path + string(content))
		return err
	}))
	if before, _, found := strings.Cut(log.String(), token); found {
		t.Errorf("the token follows %q", before[max(0, len(before)-100):])
	}
}

func TestInvalidOptions(t *testing.T) {
	for _, o := range []Options{
		{MaxSize: -1}, {AllowedHosts: []string{"https://github.com"}}, {AllowedHosts: []string{"["}},
		{Watch: []string{"a/["}}, {Watch: []string{"/"}}, {Mirrors: []Mirror{{Prefix: "https://github.com/"}}},
		{Mirrors: []Mirror{{Prefix: "https://github.com/", Replacement: "https://"}}},
	} {
		if _, err := Open(t.TempDir(), o); err == nil {
			t.Errorf("Open accepted %+v", o)
		}
	}
}
