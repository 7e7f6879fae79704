package objects

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, "line", i)
	}
	return text.String()
}

func TestPatchEqualsGits(t *testing.T) {
	r := gittest.New(t)
	old := numbered(60)
	edited := strings.NewReplacer("line 0\n", "", "line 20\n", "twenty\n", "line 27\n", "", "line 35\n", "line 35\nmore\n", "line 59\n", "line 59").Replace(old)
	hashes := r.Import("main",
		gittest.Draft{Files: gittest.Files{"a.c": old, "gone.c": "bye\n", "crlf.c": "a\r\nb\r\n"}},
		gittest.Draft{Files: gittest.Files{"a.c": edited, "new.c": "你好\n", "crlf.c": "a\r\nc\r\n"}, Remove: []string{"gone.c"}})
	declarations := regexp.MustCompile(`(?m)^(@@ .* @@).*$`)
	for _, hash := range hashes {
		p := must(openReader(t, r.Dir, 1<<20).Patch(t.Context(), strings.ToUpper(hash[:9])))
		var paths []string
		for _, f := range p.Files {
			paths = append(paths, f.Path)
			want := r.Git("show", "--format=", hash, "--", f.Path)
			want = declarations.ReplaceAllString(want[strings.Index(want, "@@"):], "$1")
			if got := strings.TrimSpace(f.Text); got != want {
				t.Errorf("%s:\n%s\nwant\n%s", f.Path, got, want)
			}
		}
		if want := strings.Fields(r.Git("show", "--format=", "--name-only", hash)); !slices.Equal(paths, want) || p.Commit != hash {
			t.Errorf("commit %s lists %q, want %q", p.Commit, paths, want)
		}
	}
}

func TestPatchSaysWhatItLeavesOut(t *testing.T) {
	r := gittest.New(t)
	hash := r.Import("main", gittest.Draft{Files: gittest.Files{"a.c": "\x00\x01", "b.c": numbered(20_000), "c.c": numbered(120_000)}})[0]
	reader := openReader(t, r.Dir, 1<<20)
	files := must(reader.Patch(t.Context(), hash)).Files
	if binary, long, huge := files[0], files[1], files[2]; !binary.Binary || binary.Text != "" ||
		!long.Truncated || len(long.Text) > maxFilePatch || !strings.HasSuffix(long.Text, "\n") || !huge.Truncated || huge.Text != "" {
		t.Errorf("got %.80v", files)
	}
	for _, prefix := range []string{"", "HEAD", "../../x", hash + "0", r.Git("rev-parse", "HEAD^{tree}")} {
		if _, err := reader.Patch(t.Context(), prefix); !errors.Is(err, ErrMissing) {
			t.Errorf("%q: %v", prefix, err)
		}
	}
}

func TestChanges(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", gittest.Files{"same.c": "same\n", "old/edited.c": "one\n", "x": "file\n", "x.c": "a\n", "run.sh": "true\n"})
	r.Git("mv", "same.c", "renamed.c")
	r.Git("rm", "--quiet", "old/edited.c", "x")
	r.Commit("Move", gittest.Files{"new/edited.c": "two\n", "x/y.c": "folder\n", "README.md": "hi\n", "a_test.go": "test\n"})
	r.Git("update-index", "--chmod=+x", "run.sh")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",module")
	r.Git("commit", "--quiet", "--amend", "--no-edit")

	reader := openReader(t, r.Dir, 1<<20)
	c := must(reader.Find(r.Git("rev-parse", "HEAD")))
	changes, count, err := reader.Changes(&c)
	type row struct {
		path    string
		status  commits.Status
		hasDiff bool
	}
	var got []row
	for _, c := range changes {
		got = append(got, row{c.Path, c.Status, c.HasDiff()})
	}
	want := []row{
		{"module", commits.Created, false}, {"new/edited.c", commits.Modified, true}, {"renamed.c", commits.Modified, false},
		{"run.sh", commits.Modified, false}, {"x", commits.Removed, true}, {"x/y.c", commits.Created, true},
		{"a_test.go", commits.Created, true}, {"README.md", commits.Created, true},
	}
	if err != nil || count != len(want) || !slices.Equal(got, want) {
		t.Errorf("got %v, %d, %v", got, count, err)
	}
}

func TestCommitText(t *testing.T) {
	r := gittest.New(t)
	tree := r.Pipe("", "mktree")
	for _, c := range []struct {
		name, headers, message, want string
		time                         int64
	}{
		{"declared charset", "committer C <c> 5 +0000\nencoding Shift_JIS\n", "\x8f\x43\x90\xb3", "修正", 5},
		{"undeclared Latin-1", "committer C <c> 4102444800 +0900\n", "s\xe9curit\xe9\n", "sécurité", 4102444800},
		{"unknown charset", "committer C <c> -5 +0000\nencoding nonsense\n", "Fix", "Fix", 0},
		{"signed", "committer C <c> 99999999999999999 +0000\ngpgsig a\n \n parent " + tree + "\n", "Fix", "Fix", 0},
		{"cut between characters", "committer C <c>\n", strings.Repeat("修", 9000), strings.Repeat("修", commits.MaxMessage/3), 0},
	} {
		hash := r.Pipe("tree "+tree+"\nauthor A <a> 1 +0000\n"+c.headers+"\n"+c.message, "hash-object", "-t", "commit", "-w", "--literally", "--stdin")
		got := must(openReader(t, r.Dir, 1).Commit(hashOf(hash)))
		if got.Message != c.want || got.CommitTime != c.time || got.Author != "A <a>" || got.Parents != nil {
			t.Errorf("%s: got %.60v", c.name, got)
		}
	}
}

func TestPatchCountsTheFilesThatItLeavesOut(t *testing.T) {
	const count = 461
	files := gittest.Files{}
	for i := range count {
		files[fmt.Sprintf("part%d.c", i)] = "one\ntwo\n"
	}
	r := gittest.New(t)
	hash := r.Import("main", gittest.Draft{Files: files})[0]
	p := must(openReader(t, r.Dir, 1<<20).Patch(t.Context(), hash))
	want := commits.Totals{Files: count, Added: 2 * count}
	if p.Totals != want || len(p.Files) != commits.MaxFiles || !p.Truncated {
		t.Errorf("%d files are shown, with the totals %+v", len(p.Files), p.Totals)
	}
}
