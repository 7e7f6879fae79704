package clones

import (
	"bytes"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/time/rate"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// forge is an https server on loopback that stands for a public one.
type forge struct {
	*httptest.Server
	requests atomic.Int64
	handler  atomic.Pointer[http.Handler]
}

func newForge(t *testing.T, h http.Handler) *forge {
	t.Helper()
	f := &forge{}
	f.serve(h)
	f.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		(*f.handler.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *forge) serve(h http.Handler) { f.handler.Store(&h) }
func (f *forge) host() string         { return f.Listener.Addr().String() }

// open returns a store that allows f, and takes loopback for a public address.
func (f *forge) open(t *testing.T, data string, o Options) *Store {
	t.Helper()
	o.AllowedHosts = append(o.AllowedHosts, f.host())
	s := open(t, data, o)
	s.network.permit = netip.Addr.IsLoopback
	trust := f.Client().Transport.(*http.Transport).TLSClientConfig
	s.network.open.TLSClientConfig, s.network.guarded.TLSClientConfig = trust, trust
	return s
}

func open(t *testing.T, data string, o Options) *Store {
	t.Helper()
	s, err := Open(data, o)
	check(t, err)
	s.network.hosts.pace = rate.Inf
	return s
}

// bothIndexers runs test with the git program and with go-git alone.
func bothIndexers(t *testing.T, test func(t *testing.T, choose func(*Store) *Store)) {
	t.Run("git", func(t *testing.T) { test(t, func(s *Store) *Store { return s }) })
	t.Run("go-git", func(t *testing.T) { test(t, func(s *Store) *Store { s.git = ""; return s }) })
}

func newRepo(t *testing.T) *gittest.Repo {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{"a.txt": "one\n"})
	return repo
}

// get fetches an advisory's URL and releases it at once.
func get(t *testing.T, s *Store, url string) Clone {
	t.Helper()
	c, release, err := s.Get(t.Context(), url, false, true)
	check(t, err)
	release()
	return c
}

func getError(t *testing.T, s *Store, location string, operator bool) error {
	t.Helper()
	c, release, err := s.Get(t.Context(), location, operator, true)
	if err == nil {
		release()
		t.Fatalf("Get(%q) = %+v, want an error", location, c)
	}
	return err
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"--git-dir", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// wantSame has git itself check the clone, and compare it with its origin.
func wantSame(t *testing.T, c Clone, repo *gittest.Repo) {
	t.Helper()
	git(t, c.Git, "fsck", "--full", "--no-dangling")
	list := []string{"show-ref", "--dereference", "--heads", "--tags"}
	if got, want := git(t, c.Git, list...), repo.Git(list...); got != want {
		t.Errorf("refs of the clone:\n%s\nwant:\n%s", got, want)
	}
}

// snapshot describes every file and folder under dir.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	var b strings.Builder
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			b.WriteString(path + " " + info.ModTime().String() + "\n")
		}
		return err
	}))
	return b.String()
}

func packs(t *testing.T, c Clone) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(packDir(c.Git), "*.pack"))
	check(t, err)
	return names
}

func wantNoClone(t *testing.T, data string) {
	t.Helper()
	check(t, filepath.WalkDir(data, func(path string, entry os.DirEntry, err error) error {
		if err == nil && (entry.Name() == "git" || strings.HasPrefix(entry.Name(), scratchPrefix)) {
			t.Errorf("%s was left behind", path)
		}
		return err
	}))
}

type logBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Buffer.Write(p)
}

func (l *logBuffer) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
