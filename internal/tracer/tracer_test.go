package tracer_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// project is a history with a fix on two release lines, and a namesake of the fix.
type project struct {
	*gittest.Repo
	fix, backport, namesake string
	flaw                    advisory.Advisory
}

const (
	unsafeCode = "def extract_entry(archive, entry, target):\n    path = join(target, entry.name)\n    write(path, archive.read(entry))\n"
	safeCode   = "def extract_entry(archive, entry, target):\n    path = realpath(join(target, entry.name))\n" +
		"    if not path.startswith(realpath(target)):\n        raise ValueError('entry is outside the target directory')\n    write(path, archive.read(entry))\n"
)

func newProject(t *testing.T) *project {
	p := &project{Repo: gittest.New(t)}
	chores := func(topics ...string) {
		for _, topic := range topics {
			p.Now = p.Now.Add(72 * time.Hour)
			p.Commit("Add the "+topic+" panel", gittest.Files{"ui/" + topic + ".py": fmt.Sprintf("def draw_%s(screen):\n    screen.show(%q)\n", topic, topic)})
		}
	}
	p.Commit("Start", gittest.Files{"crate/unpack.py": unsafeCode, "crate/clock.py": "ZONE = 'UTC'\n"})
	chores("colour", "font", "margin", "border")
	p.Tag("v1.0.0")
	chores("toolbar", "ruler", "palette")
	p.Tag("v2.0.0")
	p.namesake = p.Commit("Improve robustness", gittest.Files{"crate/clock.py": "ZONE = zone_or('UTC')\n"})
	p.fix = p.Commit("Improve robustness", gittest.Files{"crate/unpack.py": safeCode})
	chores("layer", "zoom")
	p.Tag("v2.0.1")
	p.Branch("1.0.x", "v1.0.0")
	p.backport = p.CherryPick(p.fix)
	p.Tag("v1.0.1")
	p.Checkout("main")
	p.flaw = advisory.Advisory{
		ID: "CVE-2020-90001", Reserved: p.Now.Add(-240 * time.Hour), Published: p.Now,
		Description: "Crate before 2.0.1 allows path traversal: extract_entry in unpack.py writes an archive entry outside the target directory.",
	}
	chores("grid", "history", "preview")
	return p
}

func open(t *testing.T, o tracer.Options) *tracer.Tracer {
	t.Helper()
	if o.Data == "" {
		o.Data = t.TempDir()
	}
	o.Logger = slog.New(slog.DiscardHandler)
	tr, err := tracer.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := tr.Close(); err != nil {
			t.Error(err)
		}
	})
	return tr
}

func (p *project) rank(t *testing.T, tr *tracer.Tracer, a advisory.Advisory, verdicts ...result.Verdict) result.Result {
	t.Helper()
	src := tracer.Source{URL: p.Dir, Operator: true}
	if _, err := tr.Update(t.Context(), src); err != nil {
		t.Fatal(err)
	}
	r, err := tr.Rank(t.Context(), a, src, verdicts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func members(c result.Candidate) []string {
	all := []string{c.Commit}
	for _, e := range c.Equivalents {
		all = append(all, e.Commit)
	}
	return all
}

func kinds(notes []result.Note) (all []string) {
	for _, n := range notes {
		all = append(all, n.Kind)
	}
	return all
}

func (p *project) linking(hash string) advisory.Advisory {
	a := p.flaw
	a.References = []advisory.Reference{{URL: "https://github.com/example/crate/commit/" + hash}}
	return a
}

func TestBestFindsASilentFix(t *testing.T) {
	p, tr := newProject(t), open(t, tracer.Options{})
	undated := p.flaw
	undated.Reserved, undated.Published = time.Time{}, time.Time{}
	for _, a := range []advisory.Advisory{p.flaw, undated} {
		r := p.rank(t, tr, a)
		first := r.Candidates[0]
		if got := members(first); !slices.Equal(got, []string{p.fix, p.backport}) {
			t.Fatalf("first candidate = %v, want the fix and then its backport", got)
		}
		if !slices.Equal(first.Releases, []string{"2.0.1"}) || !slices.Equal(first.Equivalents[0].Releases, []string{"1.0.1"}) {
			t.Errorf("releases = %v and %v", first.Releases, first.Equivalents[0].Releases)
		}
		for _, kind := range []string{"release", "file", "code"} {
			if !slices.Contains(kinds(first.Evidence), kind) {
				t.Errorf("evidence %v lacks the kind %s", first.Evidence, kind)
			}
		}
		total := 0.0
		for i, c := range r.Candidates {
			if total += c.Confidence; i > 0 && c.Confidence > r.Candidates[i-1].Confidence {
				t.Errorf("candidate %d is surer than the one before it", i)
			}
		}
		if len(r.Candidates) != tracer.DefaultTop || first.Confidence < 0.5 || total > 3 {
			t.Errorf("%d candidates, the first at %v, all at %v", len(r.Candidates), first.Confidence, total)
		}
	}
}

func TestThePapersRankersOfferTheFix(t *testing.T) {
	p := newProject(t)
	for ranker, top := range map[string]int{ranking.Prerank: 5, ranking.Paper: 2} {
		r := p.rank(t, open(t, tracer.Options{Ranker: ranker, Top: top}), p.flaw)
		if r.Ranker != ranker || !slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool { return slices.Contains(members(c), p.fix) }) {
			t.Errorf("%s does not have the fix among its first %d", ranker, top)
		}
	}
}

func TestAFlawWithNoFixIsUncertain(t *testing.T) {
	p := newProject(t)
	a := advisory.Advisory{ID: "CVE-2020-90002", Published: p.Now, Description: "Crate through 2.0.1 allows SQL injection in the login form."}
	if r := p.rank(t, open(t, tracer.Options{}), a); r.Status != result.Uncertain || len(r.Candidates) == 0 {
		t.Errorf("status = %s with %d candidates", r.Status, len(r.Candidates))
	}
}

func TestAVersionIsNeverAFilter(t *testing.T) {
	p := newProject(t)
	a := p.flaw
	a.Description = strings.Replace(a.Description, "2.0.1", "2.0.0", 1)
	r := p.rank(t, open(t, tracer.Options{Top: 3}), a)
	if !slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool { return slices.Contains(members(c), p.fix) }) {
		t.Error("a wrong version hid the fix")
	}
}

func TestLinks(t *testing.T) {
	p, tr := newProject(t), open(t, tracer.Options{})
	r := p.rank(t, tr, p.linking(p.backport[:8]))
	if r.Status != result.Linked || !slices.Equal(members(r.Candidates[0]), []string{p.backport, p.fix}) || len(r.Warnings) != 0 {
		t.Errorf("a linked backport gives %s, %v, %v", r.Status, members(r.Candidates[0]), r.Warnings)
	}

	stated := p.flaw
	stated.Description += " The patch is named " + p.fix + "."
	if r := p.rank(t, tr, stated); r.Status != result.Linked || r.Candidates[0].Commit != p.fix {
		t.Errorf("a fix stated in prose gives %s", r.Status)
	}

	if r := p.rank(t, tr, p.linking(p.Git("rev-parse", "HEAD"))); !slices.Equal(kinds(r.Warnings), []string{"release"}) {
		t.Errorf("a link that the fixed release lacks gives the warnings %v", r.Warnings)
	}

	orphan := p.Git("commit-tree", "-m", "Abandoned", "HEAD^{tree}")
	r = p.rank(t, tr, p.linking(orphan))
	if r.Status == result.Linked || r.Candidates[0].Commit != p.fix || !slices.Equal(kinds(r.Warnings), []string{"unreachable"}) {
		t.Errorf("a link on no branch gives %s and %v", r.Status, r.Warnings)
	}
}

func TestVerdicts(t *testing.T) {
	p, tr := newProject(t), open(t, tracer.Options{})
	r := p.rank(t, tr, p.flaw, result.Verdict{Commit: p.backport, Decision: result.Reject}, result.Verdict{Commit: p.namesake, Decision: result.Confirm})
	if r.Status != result.Confirmed || r.Candidates[0].Commit != p.namesake {
		t.Errorf("status = %s, first = %s", r.Status, r.Candidates[0].Subject)
	}
	for _, c := range r.Candidates {
		if slices.Contains(members(c), p.fix) {
			t.Error("an equivalent of a rejected commit is offered")
		}
	}
}

func TestRewrittenHistoryWithdrawsCandidates(t *testing.T) {
	p, tr := newProject(t), open(t, tracer.Options{Top: 50})
	last := p.Git("rev-parse", "HEAD")
	offered := func() bool {
		return slices.ContainsFunc(p.rank(t, tr, p.flaw).Candidates, func(c result.Candidate) bool { return c.Commit == last })
	}
	if !offered() {
		t.Fatal("the newest commit is not among 50 candidates")
	}
	if p.Git("reset", "--hard", "HEAD~1"); offered() {
		t.Error("a commit on no branch is offered")
	}
}

func TestAnswersDoNotDependOnHowTheIndexGrew(t *testing.T) {
	p, grown := newProject(t), open(t, tracer.Options{})
	p.rank(t, grown, p.flaw)
	p.Checkout("1.0.x")
	p.Commit("Describe the archive entry format", gittest.Files{"docs/archive.md": "An entry has a path.\n"})
	p.Checkout("main")
	want := p.rank(t, open(t, tracer.Options{}), p.flaw)
	for name, tr := range map[string]*tracer.Tracer{"incremental": grown, "embedded on demand": open(t, tracer.Options{EmbedPool: true})} {
		if got := p.rank(t, tr, p.flaw); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n%+v\nwant\n%+v", name, got, want)
		}
	}
}

func TestAResultStaysSmall(t *testing.T) {
	p := newProject(t)
	for i := range 12 {
		files := gittest.Files{}
		for j := range 12 {
			files[fmt.Sprintf("%s/archive%d_%d.py", strings.Repeat("<", 240), i, j)] = unsafeCode + fmt.Sprintln("#", i, j)
		}
		p.Commit(strings.Repeat("archive entry <path> ", 2000), files)
	}
	a := p.flaw
	a.Summary = strings.Repeat("<long> ", 50000)
	data, err := json.Marshal(p.rank(t, open(t, tracer.Options{}), a))
	if err != nil || len(data) > 64<<10 {
		t.Errorf("%d bytes, %v", len(data), err)
	}
}

func TestRefittedModels(t *testing.T) {
	p, dir := newProject(t), t.TempDir()
	constant := func(feature string) {
		model := "version=v4\nnum_tree_per_iteration=1\nfeature_names=" + feature + "\nTree=0\nleaf_value=0\nend of trees\n"
		if err := os.WriteFile(filepath.Join(dir, "best-confidence.txt"), []byte(model), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	constant("order.score")
	if r := p.rank(t, open(t, tracer.Options{Model: dir}), p.flaw); r.Candidates[0].Confidence != 0.5 {
		t.Errorf("confidence = %v, want the refitted model's 0.5", r.Candidates[0].Confidence)
	}
	constant("order.unheard_of")
	_, err := open(t, tracer.Options{Model: dir}).Rank(t.Context(), p.flaw, tracer.Source{URL: p.Dir, Operator: true}, nil)
	if err == nil || !strings.Contains(err.Error(), "order.unheard_of") {
		t.Errorf("a model with an unknown feature gives %v", err)
	}
}

func TestAnswersWithoutARepository(t *testing.T) {
	a := advisory.Advisory{ID: "CVE-2020-90003"}
	src, cause := tracer.Source{URL: "https://github.com/example/huge"}, fmt.Errorf("over the size cap")
	if r := tracer.Unreachable(a, src, cause); r.Status != result.Failed || r.Reason != cause.Error() {
		t.Errorf("an unread repository gives %s: %s", r.Status, r.Reason)
	}
	a.References = []advisory.Reference{{URL: src.URL + "/commit/" + strings.Repeat("1a", 20)}}
	if r := tracer.Unreachable(a, src, cause); r.Status != result.Linked || !r.Candidates[0].Unverified {
		t.Errorf("a link into an unread repository gives %+v", r)
	}
}
