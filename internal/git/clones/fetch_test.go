package clones

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// noise is n bytes that do not compress.
func noise(seed byte, n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func TestCloneFollowsItsRemote(t *testing.T) {
	bothIndexers(t, func(t *testing.T, choose func(*Store) *Store) {
		repo := newRepo(t)
		repo.Tag("v1")
		repo.Branch("old", "HEAD")
		repo.Git("update-ref", "refs/pull/1/head", repo.Commit("On a branch", gittest.Files{"b.txt": "b\n"}))
		repo.Checkout("main")
		f := newForge(t, repo.Handler())
		s := choose(f.open(t, t.TempDir(), Options{}))
		url := f.URL + "/o/r"

		for _, step := range []struct {
			name   string
			change func()
		}{
			{"clone", func() {}},
			{"nothing new", func() {}},
			{"commits", func() {
				repo.Commit("Two", gittest.Files{"a.txt": "two\n"})
				repo.Commit("Three", gittest.Files{"a.txt": "three\n"})
			}},
			{"a tag on an old commit", func() { repo.Git("tag", "light", "HEAD~1") }},
			{"a moved tag", func() { repo.Git("tag", "-d", "v1", "light"); repo.Tag("v1") }},
			{"a branch that became a folder", func() { repo.Git("branch", "-m", "old", "old/er") }},
			{"a force push", func() { repo.Git("commit", "--amend", "-m", "Three again") }},
			{"a reset", func() { repo.Git("reset", "--hard", "HEAD~1") }},
			{"a deleted branch", func() { repo.Git("branch", "-D", "old/er") }},
		} {
			t.Log(step.name)
			step.change()
			c := get(t, s, url)
			wantSame(t, c, repo)
			if pulls := git(t, c.Git, "for-each-ref", "refs/pull"); pulls != "" {
				t.Errorf("pull requests were fetched: %s", pulls)
			}
		}

		before := f.requests.Load()
		c, release, err := s.Get(t.Context(), url, false, false)
		check(t, err)
		release()
		if f.requests.Load() != before {
			t.Error("Get without fetch asked the remote")
		}
		if c.URL != url || c.IndexDir != filepath.Join(s.repos, c.Key, "index") || !exists(c.IndexDir) {
			t.Errorf("clone = %+v", c)
		}
	})
}

func TestForcePushFetchesOnlyWhatIsNew(t *testing.T) {
	repo := newRepo(t)
	repo.Commit("Large", gittest.Files{"large": noise(1, 200<<10)})
	repo.Commit("Small", gittest.Files{"a.txt": "two\n"})
	f := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{})
	get(t, s, f.URL+"/o/r")

	repo.Git("commit", "--amend", "-m", "Rewritten")
	repo.Git("reflog", "expire", "--expire=now", "--all")
	repo.Git("prune")
	c := get(t, s, f.URL+"/o/r")
	wantSame(t, c, repo)
	if size := diskUsage(c.Git); size > 300<<10 {
		t.Errorf("the clone has %d bytes: the large file came twice", size)
	}
}

func TestEmptyAndShallowRemotes(t *testing.T) {
	repo := gittest.New(t)
	f := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{})
	if refs := git(t, get(t, s, f.URL+"/o/r").Git, "for-each-ref"); refs != "" {
		t.Errorf("an empty repository has refs: %s", refs)
	}

	repo.Commit("Cut off", gittest.Files{"a": "1"})
	edge := repo.Commit("Kept", gittest.Files{"a": "2"})
	check(t, os.WriteFile(filepath.Join(repo.Dir, ".git", "shallow"), []byte(edge+"\n"), 0o600))
	c := get(t, s, f.URL+"/o/r")
	wantSame(t, c, repo)
	if got := git(t, c.Git, "rev-list", "HEAD"); got != edge {
		t.Errorf("history = %s, want only %s", got, edge)
	}
}

func TestOneCloneForEverySpellingAndAMove(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{})
	old := get(t, s, f.URL+"/old/name")
	for _, path := range []string{"/Old/Name", "/old/name.git", "/old/name/"} {
		if c := get(t, s, f.URL+path); c.Git != old.Git {
			t.Errorf("%s has a clone of its own", path)
		}
	}

	f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/old/") {
			http.Redirect(w, r, "/new/name/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
			return
		}
		repo.Handler().ServeHTTP(w, r)
	}))
	moved, current := get(t, s, f.URL+"/old/name"), get(t, s, f.URL+"/new/name")
	if moved.Git != current.Git || moved.Key != current.Key || moved.URL != f.URL+"/old/name" {
		t.Errorf("old URL gives %+v, new URL %+v", moved, current)
	}
	if exists(old.Git) {
		t.Error("the clone under the old name was kept")
	}
	offline, release, err := s.Get(t.Context(), f.URL+"/old/name", false, false)
	check(t, err)
	release()
	if offline.Git != current.Git {
		t.Errorf("without a fetch the old URL gives %s", offline.Git)
	}

	// Another project takes the old name.
	other := gittest.New(t)
	other.Commit("Other", gittest.Files{"o": "o"})
	f.serve(other.Handler())
	wantSame(t, get(t, s, f.URL+"/old/name"), other)
	wantSame(t, current, repo)
}

func TestOverTheCap(t *testing.T) {
	repo := newRepo(t)
	repo.Commit("Large", gittest.Files{"large": noise(1, 100<<10)})
	f, data := newForge(t, repo.Handler()), t.TempDir()
	url := f.URL + "/o/r"
	for range 2 {
		if err := getError(t, f.open(t, data, Options{MaxSize: 50 << 10}), url, false); !errors.Is(err, ErrTooLarge) {
			t.Fatal(err)
		}
	}
	if n := f.requests.Load(); n != 2 {
		t.Errorf("%d requests, want one listing and one download: the refusal is remembered", n)
	}
	wantNoClone(t, data)

	s := f.open(t, data, Options{MaxSize: 150 << 10})
	wantSame(t, get(t, s, url), repo)
	repo.Commit("Larger", gittest.Files{"larger": noise(2, 100<<10)})
	if err := getError(t, s, url, false); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a clone that outgrows the cap: %v", err)
	}
}

// halfPack sends the first half of a pack and then calls rest.
func halfPack(repo *gittest.Repo, rest func(http.ResponseWriter, *http.Request)) http.Handler {
	backend := repo.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			backend.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		backend.ServeHTTP(whole, r)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		w.(http.Flusher).Flush()
		rest(w, r)
	})
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestBrokenRemotes(t *testing.T) {
	repo := newRepo(t)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for _, test := range []struct {
		name    string
		handler http.Handler
		options Options
		want    string
		absent  bool
	}{
		{"silent", http.HandlerFunc(hang), Options{StallTimeout: 100 * time.Millisecond}, "stalled", false},
		{"stalls in the pack", halfPack(repo, hang), Options{StallTimeout: 500 * time.Millisecond}, "stalled", false},
		{"too slow", halfPack(repo, hang), Options{Timeout: 200 * time.Millisecond}, "--clone-timeout", false},
		{"cut pack", halfPack(repo, func(http.ResponseWriter, *http.Request) {}), Options{}, "EOF", false},
		{"no git server", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte("<html>Welcome</html>"))
		}), Options{}, "web page", false},
		{"absent", status(404), Options{}, "404", true},
		{"private", status(401), Options{}, "401", true},
		{"forbidden", status(403), Options{}, "403", false},
		{"sign-in page", http.RedirectHandler("/login", http.StatusFound), Options{}, "sign-in", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			f, data := newForge(t, test.handler), t.TempDir()
			err := getError(t, f.open(t, data, test.options), f.URL+"/o/r", false)
			if !strings.Contains(err.Error(), test.want) || errors.Is(err, ErrNotFound) != test.absent {
				t.Errorf("error = %v, want %q", err, test.want)
			}
			wantNoClone(t, data)
			f.serve(repo.Handler())
			wantSame(t, get(t, f.open(t, data, Options{}), f.URL+"/o/r"), repo)
		})
	}
}

func TestFailedFetchKeepsTheClone(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{})
	before := git(t, get(t, s, f.URL+"/o/r").Git, "rev-parse", "main")
	repo.Commit("Two", gittest.Files{"a.txt": "two\n"})
	f.serve(halfPack(repo, func(http.ResponseWriter, *http.Request) {}))
	_ = getError(t, s, f.URL+"/o/r", false)

	c, release, err := s.Get(t.Context(), f.URL+"/o/r", false, false)
	check(t, err)
	defer release()
	git(t, c.Git, "fsck")
	if got := git(t, c.Git, "rev-parse", "main"); got != before {
		t.Errorf("main = %s, want %s", got, before)
	}
}

func TestCorruptCloneIsMadeAgain(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, repo.Handler())
	var log logBuffer
	s := f.open(t, t.TempDir(), Options{Logger: log.logger()})
	c := get(t, s, f.URL+"/o/r")
	later := time.Now().Add(time.Hour)
	for _, test := range []struct {
		name   string
		damage func(pack string) error
		sound  bool
	}{
		{"torn pack", func(pack string) error { return os.Truncate(pack, 40) }, false},
		{"flipped bit", func(pack string) error {
			data, err := os.ReadFile(pack)
			data[len(data)/2] ^= 1
			return errors.Join(err, os.WriteFile(pack, data, 0o600), os.Chtimes(pack, later, later))
		}, false},
		{"lost pack", os.Remove, false},
		{"empty index", func(pack string) error { return os.Truncate(indexPath(pack), 0) }, false},
		{"torn refs", func(string) error { return os.Truncate(filepath.Join(c.Git, "packed-refs"), 60) }, false},
		{"empty HEAD", func(string) error { return os.Truncate(filepath.Join(c.Git, "HEAD"), 0) }, false},
		{"torn state", func(string) error { return os.Truncate(filepath.Join(c.Git, "..", stateFile), 9) }, false},
		{"discarded", func(string) error { return s.Discard(c) }, false},
		{"restored from a backup", func(pack string) error { return os.Chtimes(pack, later, later) }, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			check(t, test.damage(packs(t, c)[0]))
			before := f.requests.Load()
			again, release, err := s.Get(t.Context(), c.URL, false, false)
			check(t, err)
			release()
			wantSame(t, again, repo)
			if cloned := f.requests.Load() > before; cloned == test.sound {
				t.Errorf("cloned again: %v", cloned)
			}
		})
	}
	if !strings.Contains(log.String(), "clone is corrupt") {
		t.Errorf("log = %q", log.String())
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	f := newForge(t, newRepo(t).Handler())
	s := f.open(t, t.TempDir(), Options{DiskBudget: 1})
	c := get(t, s, f.URL+"/o/r")
	check(t, os.WriteFile(filepath.Join(c.Git, "..", stateFile), []byte(`{"format":2,"files":[]}`), 0o600))
	if err := getError(t, s, c.URL, false); !errors.Is(err, storage.ErrNewer) {
		t.Error(err)
	}
	get(t, s, f.URL+"/o/other")
	if !exists(c.Git) {
		t.Error("the newer clone was deleted")
	}
}

func TestStoresShareOneClone(t *testing.T) {
	repo := newRepo(t)
	backend := repo.Handler()
	var downloads atomic.Int64
	f := newForge(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			downloads.Add(1)
		}
		backend.ServeHTTP(w, r)
	}))
	data := t.TempDir()
	var group sync.WaitGroup
	for i := range 6 {
		s := f.open(t, data, Options{})
		group.Go(func() {
			c, release, err := s.Get(t.Context(), f.URL+"/o/r", false, i%2 == 0)
			if err != nil || !exists(filepath.Join(c.Git, "packed-refs")) {
				t.Errorf("Get = %+v, %v", c, err)
				return
			}
			release()
		})
	}
	group.Wait()
	if n := downloads.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
}

func TestKilledCloneLeavesNothingHalfMade(t *testing.T) {
	if url := os.Getenv("CLONES_TEST_URL"); url != "" {
		_, _, err := open(t, os.Getenv("CLONES_TEST_DATA"), Options{}).Get(t.Context(), url, true, true)
		t.Fatalf("the child was not killed: %v", err)
	}
	repo, data := newRepo(t), t.TempDir()
	midway := make(chan struct{})
	stalling, backend := halfPack(repo, func(w http.ResponseWriter, r *http.Request) { close(midway); hang(w, r) }), repo.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-midway:
			backend.ServeHTTP(w, r)
		default:
			stalling.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	url := server.URL + "/o/r"
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "CLONES_TEST_URL="+url, "CLONES_TEST_DATA="+data)
	check(t, child.Start())
	defer func() { _ = child.Process.Kill() }()
	select {
	case <-midway:
	case <-time.After(2 * time.Minute):
		t.Fatal("the child never asked for the pack")
	}

	s := open(t, data, Options{})
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, _, err := s.Get(brief, url, true, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while another process clones, Get = %v, want it to wait", err)
	}
	check(t, child.Process.Kill())
	_ = child.Wait()

	c, release, err := s.Get(t.Context(), url, true, false)
	check(t, err)
	defer release()
	wantSame(t, c, repo)
	if left, _ := filepath.Glob(filepath.Join(c.Git, "..", scratchPrefix+"*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPacksAreMergedWhenNobodyReads(t *testing.T) {
	bothIndexers(t, func(t *testing.T, choose func(*Store) *Store) {
		repo := newRepo(t)
		f := newForge(t, repo.Handler())
		s := choose(f.open(t, t.TempDir(), Options{}))
		c, release, err := s.Get(t.Context(), f.URL+"/o/r", false, true)
		check(t, err)
		for i := range maxPacks + 1 {
			text := noise(byte(i), 2000) // two like files make a delta
			repo.Commit(fmt.Sprint("Change ", i), gittest.Files{"a": text, "b": text + "b"})
			get(t, s, c.URL)
		}
		if n := len(packs(t, c)); n != maxPacks+2 {
			t.Errorf("%d packs while the clone is held, want %d", n, maxPacks+2)
		}
		release()
		wantSame(t, get(t, s, c.URL), repo)
		if n := len(packs(t, c)); n != 2 {
			t.Errorf("%d packs, want 2", n)
		}
	})
}

func TestEviction(t *testing.T) {
	repo := newRepo(t)
	repo.Commit("Large", gittest.Files{"large": noise(1, 100<<10)})
	f := newForge(t, repo.Handler())
	s := f.open(t, t.TempDir(), Options{DiskBudget: 350 << 10})
	held, release, err := s.Get(t.Context(), f.URL+"/o/held", false, true)
	check(t, err)
	a, b := get(t, s, f.URL+"/o/a"), get(t, s, f.URL+"/o/b")
	get(t, s, a.URL)
	c := get(t, s, f.URL+"/o/c")
	present := func() string {
		return fmt.Sprint(exists(held.Git), exists(a.Git), exists(b.Git) || exists(b.IndexDir), exists(c.Git))
	}
	if got := present(); got != "true true false true" {
		t.Errorf("held, a, b, c present: %s; want only b, the least recently used, gone", got)
	}

	// An index counts, once it is released.
	check(t, os.WriteFile(filepath.Join(held.IndexDir, "postings"), make([]byte, 100<<10), 0o600))
	release()
	if got := present(); got != "true false false true" {
		t.Errorf("held, a, b, c present: %s; want a gone too", got)
	}
	wantSame(t, get(t, s, b.URL), repo)
}
