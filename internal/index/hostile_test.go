package index_test

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// memoryCap bounds all that indexing may allocate for one such commit, and so its peak.
const memoryCap = 256 << 20

// racing reports the race detector, under which sync.Pool drops items and so allocates more.
func racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// tree returns a tree that holds one object under each of n names.
func tree(r *gittest.Repo, n int, kind, object string) string {
	var entries strings.Builder
	for i := range n {
		fmt.Fprintf(&entries, "%s %s\tf%d.c\n", map[string]string{"blob": "100644 blob", "tree": "040000 tree"}[kind], object, i)
	}
	return r.Pipe(entries.String(), "mktree")
}

func endless(r *gittest.Repo, leaf string) string {
	for range 40 {
		leaf = tree(r, 10, "tree", leaf)
	}
	return leaf
}

func TestAHistoryOfEndlessTreesIsRefused(t *testing.T) {
	r := gittest.New(t)
	empty := r.Pipe("", "mktree")
	roots := []string{tree(r, 300, "tree", tree(r, 100, "blob", r.Pipe("", "hash-object", "-w", "--stdin"))), empty}
	tip := r.Pipe("Start", "commit-tree", empty)
	for i := range 70 {
		tip = r.Pipe("Again", "commit-tree", roots[i%2], "-p", tip)
	}
	r.Git("update-ref", "refs/heads/main", tip)
	if _, err := open(t, t.TempDir(), r.Dir).Update(t.Context()); !errors.Is(err, objects.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestHostileCommits(t *testing.T) {
	small := func(r *gittest.Repo) string { return r.Pipe("int a;\n", "hash-object", "-w", "--stdin") }
	one := func(r *gittest.Repo) string { return tree(r, 1, "blob", small(r)) }
	for name, build := range map[string]func(*gittest.Repo) (tree, message string){
		"100,000 files": func(r *gittest.Repo) (string, string) { return tree(r, 100_000, "blob", small(r)), "" },
		"a 200 MB blob": func(r *gittest.Repo) (string, string) {
			return tree(r, 1, "blob", r.Pipe(strings.Repeat("int a = 1;\n", 200<<20/11), "-c", "core.compression=1", "hash-object", "-w", "--stdin")), ""
		},
		"a tree without end":   func(r *gittest.Repo) (string, string) { return endless(r, one(r)), "" },
		"empty trees likewise": func(r *gittest.Repo) (string, string) { return endless(r, r.Pipe("", "mktree")), "" },
		"a 10 MB message":      func(r *gittest.Repo) (string, string) { return one(r), strings.Repeat("word ", 2<<20) },
		"a date in 1970": func(r *gittest.Repo) (string, string) {
			r.Now = time.Unix(0, 0)
			return one(r), ""
		},
		"a date in 2100": func(r *gittest.Repo) (string, string) {
			r.Now = time.Date(2100, 6, 1, 0, 0, 0, 0, time.UTC)
			return one(r), ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := gittest.New(t)
			first := r.Commit("Start", gittest.Files{"a.c": "int walrus;\n"})
			root, message := build(r)
			hostile := r.Pipe("Hostile "+message, "commit-tree", root, "-p", first)
			last := r.Pipe("Undo", "commit-tree", first+"^{tree}", "-p", hostile)
			r.Git("update-ref", "refs/heads/main", last)

			x := open(t, t.TempDir(), r.Dir)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			added := update(t, x)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; added != 3 || used > memoryCap && !racing() {
				t.Errorf("added %d commits, and allocated %d MiB", added, used>>20)
			}
			n, _ := x.Log().Find(hostile)
			if c := x.Log().Commits[n]; len(c.Files) > commits.MaxFiles || len(c.Message) > commits.MaxMessage || c.CommitTime != r.Now.Unix() {
				t.Errorf("kept %d files, %d bytes of message, and the time %d", len(c.Files), len(c.Message), c.CommitTime)
			}
			if _, err := x.Patch(t.Context(), hostile); err != nil || scores(t, x, lexical.Diff, "walrus")[first] == 0 {
				t.Errorf("the history cannot be read: %v", err)
			}
		})
	}
}
