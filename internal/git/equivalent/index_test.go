package equivalent

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/testkit/commitstest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// code returns lines that no other name has.
func code(name string, lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "check(%s, %d);\n", name, i)
	}
	return text.String()
}

// start returns a repository with one commit, tagged "base".
func start(t *testing.T) *gittest.Repo {
	t.Parallel()
	r := gittest.New(t)
	r.Commit("Start", gittest.Files{"README": "widget"})
	r.Tag("base")
	return r
}

// wantGroups checks that each member of each group gives that group, in order.
func wantGroups(t *testing.T, r *gittest.Repo, groups ...[]string) (*commits.Log, *Index) {
	t.Helper()
	r.Checkout("main")
	log := commitstest.Read(t, r)
	x := New(log)
	for i, want := range groups {
		for _, hash := range want {
			var got []string
			for _, m := range x.Group(commitstest.Number(t, log, hash)) {
				got = append(got, log.Commits[m.Commit].Hash.String())
			}
			if !slices.Equal(got, want) {
				t.Errorf("group %d: %.7s is in %.7s; want %.7s", i, hash, got, want)
			}
		}
	}
	return log, x
}

func TestOnePatchOnThreeBranchesWithoutATrailer(t *testing.T) {
	r := start(t)
	var fixes []string
	var groups [][]string
	for i, line := range [][3]string{{"main", "10.0.2", "10.0.3"}, {"9.0.x", "9.0.43", "9.0.44"}, {"8.5.x", "8.5.63", "8.5.64"}} {
		if i > 0 {
			r.Branch(line[0], "base")
		}
		// The same subject on other changes, even to the same file.
		other := code(fmt.Sprint("other", i), 6)
		groups = append(groups, []string{r.Commit("Improve robustness", gittest.Files{"net/Engine.java": other})})
		r.Tag(line[1])
		fixes = append(fixes, r.Commit("Improve robustness", gittest.Files{"net/Engine.java": other + code("fix", 6)}))
		r.Commit("Tag "+line[2], gittest.Files{"build.properties": line[2]})
		r.Tag(line[2])
	}
	log, _ := wantGroups(t, r, append(groups, fixes)...)
	releases := release.New(log)
	var firsts []string
	for _, hash := range fixes {
		firsts = append(firsts, releases.Releases(commitstest.Number(t, log, hash))...)
	}
	if want := []string{"10.0.3", "9.0.44", "8.5.64"}; !slices.Equal(firsts, want) {
		t.Errorf("first released in %q; want %q", firsts, want)
	}
}

func TestEveryKindOfBackportLeadsToTheOthers(t *testing.T) {
	r := start(t)
	fix := code("fix", 30)
	group := []string{r.Commit("Limit the depth of nested lists (#12)", gittest.Files{"src/parse.c": fix})}
	for i, backport := range []struct {
		message string
		files   gittest.Files
	}{
		{"Reworded", gittest.Files{"src/parse.c": strings.ReplaceAll(fix, ", ", ",\t")}},
		{"[1.1.x] Limit the depth of nested lists (#12) (#15)", gittest.Files{"lib/parse.c": fix + code("adapted", 3), "NEWS": "1.1.4"}},
		{"Port the limit\n\nBackport of " + group[0][:10], gittest.Files{"old.c": code("rewritten", 9)}},
		{"Old parser\n\n(cherry picked from commit " + group[0] + ")", gittest.Files{"older.c": code("again", 9)}},
	} {
		r.Branch(fmt.Sprintf("1.%d.x", i), "base")
		group = append(group, r.Commit(backport.message, backport.files))
	}
	wantGroups(t, r, group)
}

func TestTheDefaultBranchLeadsAndATopicBranchTrails(t *testing.T) {
	r := start(t)
	r.Branch("draft", "base")
	draft := r.Commit("Fix", gittest.Files{"a.c": code("fix", 6)})
	r.Branch("release-1.0", "base")
	old := r.CherryPick(draft)
	r.Checkout("main")
	wantGroups(t, r, []string{r.CherryPick(draft), old, draft})
}

func TestAMergeJoinsOnlyTheOneChangeItCarries(t *testing.T) {
	r := start(t)
	r.Branch("one", "main")
	fix := r.Commit("Escape names", gittest.Files{"a.c": code("fix", 6)})
	r.Branch("two", "main")
	first := r.Commit("Add lists", gittest.Files{"b.c": code("lists", 6)})
	second := r.Commit("Add maps", gittest.Files{"c.c": code("maps", 6)})
	r.Checkout("main")
	single, double := r.Merge("one", "Merge pull request #1"), r.Merge("two", "Merge pull request #2")
	r.Branch("1.x", "base")
	squashed := r.Commit("Add lists and maps", gittest.Files{"b.c": code("lists", 6), "c.c": code("maps", 6)})

	log, x := wantGroups(t, r, []string{fix, single}, []string{first}, []string{second}, []string{squashed, double})
	number := func(hash string) int32 { return commitstest.Number(t, log, hash) }
	if got := commitstest.Subjects(log, x.Brought(number(double))); got != "Add lists, Add maps" {
		t.Errorf("the merge brought %q", got)
	}
	if merge, ok := x.MergedBy(number(first)); !ok || merge != number(double) {
		t.Errorf("MergedBy = %d, %v", merge, ok)
	}
	if _, ok := x.MergedBy(number(single)); ok {
		t.Error("a commit made on the default branch was merged")
	}
	for hash, want := range map[string][2]bool{fix: {true, false}, single: {true, true}, squashed: {false, true}} {
		if got := [2]bool{x.OnDefault(number(hash)), x.Mainline(number(hash))}; got != want {
			t.Errorf("%.7s: OnDefault, Mainline = %v; want %v", hash, got, want)
		}
	}
}

func TestUnrelatedCommitsStayApart(t *testing.T) {
	r := start(t)
	var alone [][]string
	commit := func(message string, files gittest.Files) string {
		hash := r.Commit(message, files)
		alone = append(alone, []string{hash})
		return hash
	}
	a := commit("Add a cache", gittest.Files{"cache.c": code("cache", 9)})
	commit("Revert the cache", gittest.Files{"cache.c": ""})
	commit("Add a cache", gittest.Files{"cache.c": code("cache", 9)})
	b := commit("Include a header", gittest.Files{"b.c": "#include <stdio.h>\n"})
	commit("Empty", nil)
	r.Branch("1.x", "base")
	commit("Include a header", gittest.Files{"c.c": "#include <stdio.h>\n"})
	commit("Empty", nil)
	commit("Several\n\n(cherry picked from commit "+a+")\n(cherry picked from commit "+b+")", gittest.Files{"d.c": code("several", 9)})
	wantGroups(t, r, alone...)
}

// answers lists all that an index says of each live commit, by hash.
func answers(log *commits.Log) []string {
	x := New(log)
	var lines []string
	for c := range int32(len(log.Commits)) {
		if !log.Live[c] {
			continue
		}
		related := x.Brought(c)
		if merge, ok := x.MergedBy(c); ok {
			related = append(related, merge)
		}
		for _, m := range x.Group(c) {
			related = append(related, m.Commit)
		}
		line := fmt.Sprint(log.Commits[c].Hash, x.OnDefault(c), x.Mainline(c))
		for _, other := range related {
			line += " " + log.Commits[other].Hash.String()
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func TestAnswersIgnoreNumberingAndDeadCommits(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		log := commitstest.Cut(commitstest.Random(rng, 400), 300)
		if !slices.Equal(answers(log), answers(commitstest.Renumber(log, rng))) {
			t.Errorf("seed %d: the answers differ", seed)
		}
	}
}

func TestEveryMemberHasTheSameGroup(t *testing.T) {
	log := commitstest.Random(rand.New(rand.NewPCG(1, 0)), 3000)
	x, grouped := New(log), 0
	for c := range int32(len(log.Commits)) {
		group := x.Group(c)
		if !slices.ContainsFunc(group, func(m Member) bool { return m.Commit == c }) {
			t.Fatalf("commit %d is not in its group", c)
		}
		for _, m := range group[1:] {
			if grouped++; !slices.Equal(x.Group(m.Commit), group) {
				t.Fatalf("commits %d and %d differ on their group", c, m.Commit)
			}
		}
	}
	if grouped == 0 {
		t.Error("nothing was grouped")
	}
}

func BenchmarkNew(b *testing.B) {
	log := commitstest.Random(rand.New(rand.NewPCG(1, 0)), 86_000)
	for b.Loop() {
		New(log)
	}
}
