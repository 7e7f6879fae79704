package clones

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

func realPath(t *testing.T, elements ...string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(filepath.Join(elements...))
	check(t, err)
	return path
}

func TestLocalRepositoriesAreReadInPlace(t *testing.T) {
	root := realPath(t, t.TempDir())
	repo := gittest.NewAt(t, filepath.Join(root, "tree"))
	repo.Commit("Start", gittest.Files{"sub/a": "a"})
	repo.Git("clone", "--bare", ".", "../bare.git")
	repo.Git("worktree", "add", "../linked")
	check(t, os.Remove(filepath.Join(root, "bare.git", "config")))
	before := snapshot(t, root)
	t.Chdir(root)

	s := open(t, t.TempDir(), Options{DiskBudget: 1})
	keys := map[string]bool{}
	for location, want := range map[string]string{
		"tree": "tree/.git", "tree/": "tree/.git", "tree/.git": "tree/.git", "tree.git": "tree/.git",
		"linked": "tree/.git", "bare": "bare.git", root + "/bare.git": "bare.git", "file://" + root + "/bare": "bare.git",
	} {
		c, release, err := s.Get(t.Context(), location, true, true)
		check(t, err)
		if c.Git != filepath.Join(root, want) || c.URL != filepath.Join(root, strings.TrimSuffix(want, "/.git")) {
			t.Errorf("Get(%q) = %+v", location, c)
		}
		if err := s.Discard(c); err == nil {
			t.Errorf("Discard accepted %s", c.Git)
		}
		check(t, os.WriteFile(filepath.Join(c.IndexDir, "postings"), []byte("evict me"), 0o600))
		release()
		keys[c.Key] = true
	}
	if len(keys) != 2 {
		t.Errorf("keys = %v, want one for each repository", keys)
	}
	if snapshot(t, root) != before {
		t.Error("a local repository was written to")
	}
	for _, location := range []string{"", "absent", "tree/sub"} {
		if err := getError(t, s, location, true); !errors.Is(err, ErrNotFound) {
			t.Errorf("Get(%q) = %v", location, err)
		}
	}
}

func TestLocalRepositoryShowsItsOrigin(t *testing.T) {
	repo := newRepo(t)
	s := open(t, t.TempDir(), Options{})
	for origin, want := range map[string]string{
		"https://user:token@example.com/o/r.git": "https://example.com/o/r",
		"git@example.com:o/r.git":                "https://example.com/o/r",
		"ssh://git@example.com:2222/o/r":         "https://example.com/o/r",
		"../elsewhere":                           realPath(t, repo.Dir),
	} {
		repo.Git("config", "remote.origin.url", origin)
		if src, err := s.resolve(repo.Dir, true); err != nil || src.shown != want {
			t.Errorf("origin %s is shown as %q, %v; want %s", origin, src.shown, err, want)
		}
	}
}

func TestMirrorFolder(t *testing.T) {
	root := realPath(t, t.TempDir())
	mirror := filepath.Join(root, "mirror")
	repo := gittest.NewAt(t, filepath.Join(mirror, "Org", "tree"))
	repo.Commit("Start", gittest.Files{"a": "a"})
	repo.Git("clone", "--bare", ".", "../bare.git")
	repo.Git("clone", "--bare", ".", filepath.Join(root, "outside"))
	check(t, os.Symlink(filepath.Join(root, "outside"), filepath.Join(repo.Dir, "link")))
	s := open(t, t.TempDir(), Options{Mirrors: []Mirror{
		{Prefix: "https://forge.invalid/", Replacement: mirror},
		{Prefix: "https://forge.invalid/one/project", Replacement: "file://" + repo.Dir},
		{Prefix: "https://unmounted.invalid/", Replacement: filepath.Join(root, "absent")},
	}})

	for path, want := range map[string]string{
		"Org/tree": "Org/tree/.git", "org/TREE.git": "Org/tree/.git", "Org/bare": "Org/bare.git",
		"Org/bare.git/": "Org/bare.git", "One/Project.git": "Org/tree/.git",
	} {
		url := "https://forge.invalid/" + path
		if c := get(t, s, url); c.Git != filepath.Join(mirror, want) || c.URL != strings.TrimSuffix(url, "/") {
			t.Errorf("Get(%q) = %+v", url, c)
		}
	}
	for _, path := range []string{
		"../outside", "Org/../../outside", "%2e%2e/outside", "..%2foutside", `..\outside`, "/" + root + "/outside",
		"Org/tree/link", "one/project/link", "...git", "Org/tree/.git", "one/project2", "Org/absent",
	} {
		if err := getError(t, s, "https://forge.invalid/"+path, false); !errors.Is(err, ErrRefused) && !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := getError(t, s, "https://unmounted.invalid/o/r", false); errors.Is(err, ErrNotFound) {
		t.Errorf("a missing mirror folder is final: %v", err)
	}
}

func TestMirrorURL(t *testing.T) {
	for _, test := range []struct{ mirror, location, want string }{
		{"https://forge.invalid/=http://mirror.invalid/f", "https://forge.invalid/o/r.git", "http://mirror.invalid/f/o/r.git"},
		{"forge.invalid=http://mirror.invalid", "git://Forge.invalid/o/r", "http://mirror.invalid/o/r"},
		{"https://forge.invalid/o/r.git=http://mirror.invalid/x.git", "https://forge.invalid/o/r", "http://mirror.invalid/x.git"},
		{"https://=http://mirror.invalid/", "https://forge.invalid/o/r", "http://mirror.invalid/forge.invalid/o/r"},
		{"https://=http://mirror.invalid/a", "https://../o/r", ""},
		{"https://forge.invalid=http://mirror.invalid", "https://forge.invalid.example.com/o/r", ""},
	} {
		m, err := ParseMirror(test.mirror)
		check(t, err)
		got := ""
		if src, err := open(t, t.TempDir(), Options{Mirrors: []Mirror{m}}).resolve(test.location, false); err == nil {
			got = src.remote.String()
		}
		if got != test.want {
			t.Errorf("with %s, %s is fetched from %q, want %q", test.mirror, test.location, got, test.want)
		}
	}
}
