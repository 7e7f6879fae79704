package index_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/vectorstore"
)

func openWithVectors(t *testing.T, git string) *index.Index {
	t.Helper()
	o := index.Options{Dir: t.TempDir(), Git: git}
	embedder, err := embedding.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	o.Embedder = embedder
	if o.Vectors, err = vectorstore.OpenFile(o.Dir, embedder.Name()); err != nil {
		t.Fatal(err)
	}
	x, err := index.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = x.Close() })
	return x
}

// answers is what the stores say of the last commit.
func answers(t *testing.T, x *index.Index) []any {
	t.Helper()
	embedder, _ := embedding.Builtin() // openWithVectors has checked it
	query, err := embedder.Queries(t.Context(), []string{"escape the cookie"})
	if err != nil {
		t.Fatal(err)
	}
	cosines, err := x.Similarity(t.Context(), x.Log(), query[0], []int32{x.Log().Head})
	if err != nil {
		t.Fatal(err)
	}
	return []any{scores(t, x, lexical.Diff, "cookie"), cosines}
}

func cookieHistory(t *testing.T, commits int) *gittest.Repo {
	r := gittest.New(t)
	var drafts []gittest.Draft
	for i := range commits {
		code := strings.Repeat(fmt.Sprintf("escape(cookie, %d)\n", i), 10)
		drafts = append(drafts, gittest.Draft{Message: "Change", Files: gittest.Files{"src/main.c": code}})
	}
	r.Import("main", drafts...)
	return r
}

func TestAPartialCloneIsIndexedAgainOnceFilledIn(t *testing.T) {
	const commits = 5
	origin := cookieHistory(t, commits)
	whole := openWithVectors(t, origin.Dir)
	update(t, whole)
	for _, filter := range []string{"blob:none", "blob:limit=100", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			clone := origin.PartialClone(filter)
			x := openWithVectors(t, clone.Dir)
			update(t, x)
			if again := update(t, x); !x.Partial() || again != 0 {
				t.Errorf("partial: %v, and %d commits were read again for nothing", x.Partial(), again)
			}

			clone.Git("fetch", "--quiet", "--refetch", "--no-filter")
			if again := update(t, x); x.Partial() || again != commits {
				t.Errorf("filled in, but partial: %v, and %d commits were read again", x.Partial(), again)
			}
			if got, want := answers(t, x), answers(t, whole); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestAFewBlobsAreNoReasonToIndexAgain(t *testing.T) {
	clone := cookieHistory(t, 30).PartialClone("blob:none")
	x := open(t, t.TempDir(), clone.Dir)
	update(t, x)
	clone.Git("show", "main")
	if again := update(t, x); !x.Partial() || again != 0 {
		t.Errorf("partial: %v, and %d commits were read again", x.Partial(), again)
	}
}

func TestACloneThatLacksOneLargeFileIsNotCalledPartial(t *testing.T) {
	origin := cookieHistory(t, 30)
	origin.Import("main",
		gittest.Draft{Message: "Add data", Files: gittest.Files{"data.c": strings.Repeat("large\n", 1000)}},
		gittest.Draft{Message: "Add nothing", Files: gittest.Files{"empty.c": ""}})
	x := open(t, t.TempDir(), origin.PartialClone("blob:limit=1k").Dir)
	if update(t, x); x.Partial() {
		t.Error("it is")
	}
}

func TestFilesWithoutLinesDoNotMakeACloneLookPartial(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Add", gittest.Files{"empty.c": "", "binary.c": "\x00", "a.c": "text\n"})
	r.Git("mv", "a.c", "b.c")
	r.Commit("Move", nil)
	x := open(t, t.TempDir(), r.Dir)
	update(t, x)
	if again := update(t, x); x.Partial() || again != 0 {
		t.Errorf("partial: %v, and %d commits were read again", x.Partial(), again)
	}
}
