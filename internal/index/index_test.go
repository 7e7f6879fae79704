package index_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

func open(t *testing.T, dir, git string) *index.Index {
	t.Helper()
	x, err := index.Open(t.Context(), index.Options{Dir: dir, Git: git})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func update(t *testing.T, x *index.Index) int {
	t.Helper()
	added, err := x.Update(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return added
}

// scores returns the live commits that match, by hash.
func scores(t *testing.T, x *index.Index, field lexical.Field, text string) map[string]float32 {
	t.Helper()
	all, err := x.Search(t.Context(), x.Log(), field, token.Terms(text))
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]float32{}
	for c, score := range all {
		if score > 0 && x.Log().Live[c] {
			found[x.Log().Commits[c].Hash.String()] = score
		}
	}
	return found
}

func TestAnIncrementalIndexEqualsAFreshOne(t *testing.T) {
	random, r, dir := rand.New(rand.NewPCG(5, 6)), gittest.New(t), t.TempDir()
	const vocabulary = "parser buffer socket header cookie token escape limit"
	words := strings.Fields(vocabulary)
	word := func() string { return words[random.IntN(len(words))] }
	var known []string
	for range 12 {
		var drafts []gittest.Draft
		for range 1 + random.IntN(8) {
			d := gittest.Draft{Message: word() + " " + word(), Files: gittest.Files{word() + ".c": "void " + word() + "() {\n" + word() + "();\n}\n", "docs/" + word() + ".md": word()}}
			if len(known) > 0 && random.IntN(5) == 0 {
				d.Merge = known[random.IntN(len(known))]
			}
			drafts = append(drafts, d)
		}
		known = append(known, r.Import([]string{"main", "stable"}[random.IntN(2)], drafts...)...)
		x := open(t, dir, r.Dir)
		if added := update(t, x); added != len(drafts) || x.Close() != nil {
			t.Fatalf("read %d commits, of %d new", added, len(drafts))
		}
	}
	grown, fresh := open(t, dir, r.Dir), open(t, t.TempDir(), r.Dir)
	update(t, fresh)
	for _, field := range []lexical.Field{lexical.Message, lexical.Diff, lexical.Paths, lexical.Hunks} {
		if got, want := scores(t, grown, field, vocabulary), scores(t, fresh, field, vocabulary); !reflect.DeepEqual(got, want) {
			t.Errorf("field %d: got %v, want %v", field, got, want)
		}
	}
	for _, hash := range known {
		a, _ := grown.Log().Find(hash)
		b, _ := fresh.Log().Find(hash)
		got, err := grown.Change(grown.Log(), a)
		want, _ := fresh.Change(fresh.Log(), b)
		if err != nil || !reflect.DeepEqual(got, want) || grown.Log().Commits[a].Patch != fresh.Log().Commits[b].Patch {
			t.Errorf("%s: got %+v, want %+v (%v)", hash, got, want, err)
		}
	}
}

func TestUnusualContent(t *testing.T) {
	r := gittest.New(t)
	binary := r.Commit("Add a logo", gittest.Files{"logo.dat": "\x00\x01 walrus", "vendor/lib.min.js": "walrus"})
	chinese := r.Commit("修复路径穿越漏洞", gittest.Files{"a.c": "/* caf\xe9 */ int narwhal;\n"})
	lost := r.Commit("Lose a blob", gittest.Files{"gone.c": "int dodo;\n", "kept.c": "int puffin;\n"})
	blob := r.Git("rev-parse", "HEAD:gone.c")
	if err := os.Remove(filepath.Join(r.Dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	x := open(t, t.TempDir(), r.Dir)
	update(t, x)
	for _, c := range []struct {
		field      lexical.Field
		text, want string
	}{{lexical.Paths, "logo", binary}, {lexical.Message, "路径穿越", chinese}, {lexical.Diff, "narwhal walrus", chinese}, {lexical.Diff, "puffin", lost}} {
		if got := scores(t, x, c.field, c.text); len(got) != 1 || got[c.want] == 0 {
			t.Errorf("%q finds %v", c.text, got)
		}
	}
}

func TestForcePushesAndTagsOffBranches(t *testing.T) {
	r := gittest.New(t)
	x := open(t, t.TempDir(), r.Dir)
	if update(t, x) != 0 {
		t.Error("an empty repository has commits")
	}
	r.Commit("Start", nil)
	tagged := r.Commit("Walrus one", nil)
	r.Tag("v1")
	r.Commit("Walrus two", nil)
	update(t, x)
	r.Git("reset", "--quiet", "--hard", "HEAD~2")
	if added, got := update(t, x), scores(t, x, lexical.Message, "walrus"); added != 0 || len(got) != 1 || got[tagged] == 0 {
		t.Errorf("added %d, and found %v", added, got)
	}
}

func TestAShallowCloneThatIsDeepened(t *testing.T) {
	r := gittest.New(t)
	for i := range 5 {
		r.Commit(fmt.Sprint("Step ", i), gittest.Files{"a.c": fmt.Sprintf("int walrus = %d;\n", i)})
	}
	shallow := filepath.Join(t.TempDir(), "shallow")
	r.Git("clone", "--quiet", "--depth=2", "file://"+r.Dir, shallow)
	x := open(t, t.TempDir(), shallow)
	if added := update(t, x); added != 2 {
		t.Errorf("added %d", added)
	}
	r.Git("-C", shallow, "fetch", "--quiet", "--unshallow")
	if update(t, x); len(scores(t, x, lexical.Diff, "walrus")) != 5 {
		t.Errorf("found %v", scores(t, x, lexical.Diff, "walrus"))
	}
}

func TestASecondOpenIsRefused(t *testing.T) {
	dir, r := t.TempDir(), gittest.New(t)
	open(t, dir, r.Dir)
	if _, err := index.Open(t.Context(), index.Options{Dir: dir, Git: r.Dir, LockWait: time.Millisecond}); !errors.Is(err, index.ErrLocked) {
		t.Errorf("got %v", err)
	}
}
