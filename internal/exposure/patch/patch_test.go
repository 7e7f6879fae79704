package patch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/lineage"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/testkit/commitstest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixOf takes each change as hashes, separated by spaces.
func fixOf(t *testing.T, r *gittest.Repo, changes ...string) Fix {
	t.Helper()
	repo, err := objects.Open(r.Dir)
	must(t, err)
	t.Cleanup(func() { must(t, repo.Close()) })
	f := Fix{Reader: repo.NewReader(1 << 20), Log: commitstest.Read(t, r)}
	for _, hashes := range changes {
		var change lineage.Change
		for hash := range strings.FieldsSeq(hashes) {
			change = append(change, commitstest.Number(t, f.Log, hash))
		}
		f.Changes = append(f.Changes, change)
	}
	return f
}

func onto(t *testing.T, f Fix, hash string) result.Patch {
	t.Helper()
	target, err := f.Reader.Find(hash)
	must(t, err)
	p, err := f.Onto(t.Context(), target)
	must(t, err)
	return p
}

func upstream(t *testing.T, f Fix) result.Patch {
	t.Helper()
	p, err := f.Upstream(t.Context())
	must(t, err)
	return p
}

// am applies a patch at a commit, and returns the resulting tree.
func am(r *gittest.Repo, at string, p result.Patch) string {
	r.Git("checkout", "--quiet", "--detach", at)
	r.Pipe(string(p.Mailbox), "am", "--quiet")
	return r.Git("rev-parse", "HEAD^{tree}")
}

// numbered is a file of 30 lines, of which some are replaced.
func numbered(replaced map[int]string) string {
	var b strings.Builder
	for line := 1; line <= 30; line++ {
		if text, ok := replaced[line]; ok {
			b.WriteString(text + "\n")
		} else {
			fmt.Fprintf(&b, "step%d();\n", line)
		}
	}
	return b.String()
}

func TestGitAmRebuildsEveryKindOfChange(t *testing.T) {
	r := gittest.New(t)
	base := r.Commit("Start", gittest.Files{
		"crlf.c": "a = 1;\r\nb = 2;\r\n", "latin.c": "caf\xe9\n", "open.c": "no end", "logo.png": "\x00\x01old",
		"gone.c": "gone\n", "old/moved.c": numbered(nil), "run.sh": "true\n", "link": "plain\n", "nest": "file\n",
		"a name ü.c": "one\n", "sub": "",
	})
	r.Git("rm", "--quiet", "gone.c", "old/moved.c", "link", "nest")
	must(t, os.Symlink("run.sh", filepath.Join(r.Dir, "link")))
	must(t, os.Chmod(filepath.Join(r.Dir, "run.sh"), 0o755))
	const message = "Mend the café\n\nFrom: nobody\n--- a/run.sh\n+++ b/run.sh\n@@ -1 +1 @@\n-true\n+false\n\nThe end."
	r.Commit(message, gittest.Files{
		"crlf.c": "a = 1;\r\nb =3D 3;\r\n", "latin.c": "th\xe9\n", "open.c": "still no end", "logo.png": "\x00\x02new",
		"new/moved.c": numbered(map[int]string{9: "check();"}), "empty": "", "nest/inner.c": "inner\n",
		"a name ü.c": "two\n", "large.c": strings.Repeat("int x;\n", 200_000),
	})
	const author = "Zoë Example, Jr <1+zoe[bot]@example.org>"
	r.Git("commit", "--quiet", "--amend", "--no-edit", "--author", author)
	fix := r.Git("rev-parse", "HEAD")

	p := onto(t, fixOf(t, r, fix), base)
	if !p.Clean() || am(r, base, p) != r.Git("rev-parse", fix+"^{tree}") {
		t.Errorf("%v, %v; git am leaves\n%s", p.Conflicts, p.Omitted, r.Git("diff", "--stat", fix))
	}
	got := r.Git("log", "-1", "--format=%an <%ae> %at%n%B")
	for _, want := range []string{author + r.Git("log", "-1", "--format=x %at", fix)[1:], "Mend the café\n", "The end.", fix} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", gittest.Files{"a.c": "1\n"})
	fix := r.Commit("Fix", gittest.Files{"a.c": "2\n", "absent.bin": "\x00data"})
	f := fixOf(t, r, fix)
	blob := r.Git("rev-parse", "HEAD:absent.bin")
	must(t, os.Remove(filepath.Join(r.Dir, ".git", "objects", blob[:2], blob[2:])))
	p := upstream(t, f)
	if p.Clean() || !slices.Equal(p.Omitted, []string{"absent.bin"}) || !strings.Contains(string(p.Mailbox), "INCOMPLETE") {
		t.Errorf("omitted %v from\n%s", p.Omitted, p.Mailbox)
	}
}

func TestTheFixIsChosenForItsBranch(t *testing.T) {
	r := gittest.New(t)
	edit := func(message string, replaced map[int]string) string {
		return r.Commit(message, gittest.Files{"a.c": numbered(replaced)})
	}
	ancient := edit("Start", map[int]string{9: "ancient();"})
	old := edit("Renew", map[int]string{9: "old();"})
	recent := edit("Renew again", nil)
	first := edit("Check", map[int]string{10: "check();"})
	second := edit("Check more", map[int]string{10: "check();", 25: "more();"})
	reverted := edit("Undo", nil)
	r.Branch("stable", old)
	backport := edit("Check here too", map[int]string{9: "old();", 10: "check();"})

	for _, c := range []struct {
		name, onto string
		changes    []string
		want       []string
	}{
		{"parts in order", recent, []string{second, first + " " + backport}, []string{first, second}},
		{"a backport", old, []string{first + " " + backport, second}, []string{backport, second}},
		{"a fix of its own", old, []string{first, backport}, []string{backport}},
		{"the missing part", first, []string{first, second}, []string{second}},
		{"nothing", second, []string{first, second}, nil},
		{"a reverted fix", reverted, []string{first}, []string{first}},
	} {
		p := onto(t, fixOf(t, r, c.changes...), c.onto)
		if !p.Clean() || !slices.Equal(p.Commits, c.want) {
			t.Errorf("%s: %v, want %v; %v %v", c.name, p.Commits, c.want, p.Conflicts, p.Notes)
		} else if len(c.want) > 0 {
			am(r, c.onto, p)
		}
	}

	conflicts := onto(t, fixOf(t, r, first+" "+backport, second), ancient).Conflicts
	if len(conflicts) != 1 || conflicts[0].Path != "a.c" || conflicts[0].Hunk != 1 {
		t.Errorf("conflicts: %v", conflicts)
	}
	if p := upstream(t, fixOf(t, r, second, backport, first)); !slices.Equal(p.Commits, []string{first, second}) || len(p.Notes) != 1 {
		t.Errorf("upstream: %v, %v", p.Commits, p.Notes)
	}
}

func TestAMergeGivesWayToTheCommitThatItBrought(t *testing.T) {
	r := gittest.New(t)
	r.Commit("Start", gittest.Files{"a.c": numbered(nil)})
	r.Branch("topic", "HEAD")
	fix := r.Commit("Check", gittest.Files{"a.c": numbered(map[int]string{10: "check();"})})
	r.Checkout("main")
	merge := r.Merge("topic", "Merge the topic")
	if p := upstream(t, fixOf(t, r, merge+" "+fix)); !slices.Equal(p.Commits, []string{fix}) {
		t.Errorf("got %v", p.Commits)
	}
}

func TestConflictsAreThoseThatGitFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	mutate := func(lines []string) []string {
		at := rng.IntN(len(lines))
		added := slices.Repeat([]string{fmt.Sprintln(rng.IntN(3))}, rng.IntN(3))
		return slices.Replace(slices.Clone(lines), at, at+rng.IntN(2), added...)
	}
	text := func(lines []string) version {
		return version{Node: objects.Node{Hash: objects.Hash{byte(rng.Int()), 1}, Mode: 0o100644}, path: "a", content: []byte(strings.Join(lines, ""))}
	}
	dir := t.TempDir()
	outcomes := map[bool]int{}
	for range 60 {
		base := slices.Collect(strings.Lines(numbered(nil)))
		f := file{before: text(base), after: text(mutate(mutate(base)))}
		target := text(mutate(mutate(base)))
		if len(f.hunks()) == 0 {
			continue
		}
		tried, err := workTree{patched: map[string]version{"a": target}}.try(&commit{}, []file{f})
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "a"), target.content, 0o600))
		git := exec.Command("git", "apply", "--check")
		git.Dir = dir
		git.Stdin = strings.NewReader(f.diff())
		applies := git.Run() == nil
		outcomes[applies]++
		if applies != (len(tried.conflicts) == 0) {
			t.Fatalf("conflicts %v, but git applies = %v:\n%s\n%s", tried.conflicts, applies, f.diff(), target.content)
		}
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the cases are all alike: %v", outcomes)
	}
}
