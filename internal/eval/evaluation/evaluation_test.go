package evaluation

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

func noRecord([]byte) (advisory.Advisory, error) {
	return advisory.Advisory{}, errors.New("unreadable")
}

// newSuite has one case, whose fix names it and is followed by a release.
func newSuite(t *testing.T) *Suite {
	root := t.TempDir()
	repo := gittest.NewAt(t, filepath.Join(root, "example", "shop"))
	for _, topic := range []string{"basket", "invoice", "search"} {
		repo.Commit("Add the "+topic+" page", gittest.Files{topic + ".js": "render(" + topic + ")\n"})
	}
	repo.Tag("v1.0")
	fix := repo.Commit("Escape the search term (CVE-2020-90001)", gittest.Files{"search.js": "render(escapeHtml(search))\n"})
	repo.Commit("Prepare 1.1", gittest.Files{"VERSION": "1.1\n"})
	repo.Tag("v1.1")
	line := fmt.Sprintf(`{"id":"CVE-2020-90001","repo":"example/shop","published":"2020-01-03","description":"XSS in the search page before 1.1.","fixes":[%q]}`, fix)
	cases, errs := ReadCases("cases", []byte(line), noRecord)
	tr, err := tracer.Open(t.Context(), tracer.Options{Data: t.TempDir(), Top: Depth, Logger: slog.New(slog.DiscardHandler)})
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := tr.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Suite{Tracer: tr, Cases: cases, Repos: filepath.Join(root, "{owner}", "{name}"), Progress: func(string, string, int, int) {}}
}

func TestMeasure(t *testing.T) {
	s := newSuite(t)
	for history, mrr := range map[string]float64{"whole": 1, "fresh": 1, "unfixed": 0, "skipped": 0} {
		outcomes, err := s.Measure(t.Context(), Condition{Setting: Text, History: history})
		if got := Summarize(outcomes); err != nil || got.Cases != 1 || got.MRR != mrr || got.Recall100 != mrr || got.Unanswered != 0 {
			t.Errorf("%s: %+v, %v", history, got, err)
		}
	}
	gone := s.Cases[0]
	gone.Repo = "example/gone"
	s.Cases = slices.Insert(s.Cases, 0, gone)
	if outcomes, err := s.Measure(t.Context(), Condition{}); len(outcomes) != 1 || err == nil || !strings.Contains(err.Error(), "example/gone") {
		t.Errorf("with a missing repository: %d outcomes, %v", len(outcomes), err)
	}
}

func TestSiblingsDoNotSeeLabels(t *testing.T) {
	s := newSuite(t)
	sibling := s.Cases[0]
	sibling.ID = "CVE-2020-90002"
	sibling.text.ID = sibling.ID
	confidence := func(othersFixes []string) float64 {
		other := s.Cases[0]
		other.Fixes = othersFixes
		pair := *s
		pair.Cases = []Case{sibling, other}
		outcomes, err := pair.Measure(t.Context(), Condition{Setting: Text})
		if err != nil {
			t.Fatal(err)
		}
		return outcomes[0].Confidence
	}
	labelled := confidence(s.Cases[0].Fixes)
	if mislabelled := confidence([]string{strings.Repeat("a", 40)}); mislabelled != labelled {
		t.Errorf("a sibling's label moves the confidence from %v to %v", labelled, mislabelled)
	}
	s.Cases = []Case{sibling}
	if alone, err := s.Measure(t.Context(), Condition{Setting: Text}); err != nil || alone[0].Confidence == labelled {
		t.Errorf("a sibling changes nothing: %v, %v", alone, err)
	}
}

func TestReadCasesNamesEachBadLine(t *testing.T) {
	good := `{"id":"CVE-2020-1000","repo":"a/b","fixes":["` + strings.Repeat("A", 40) + `"]`
	cases, errs := ReadCases("f", []byte(strings.Join([]string{
		good + "}\r", "", "{", `{"id":"CVE-2020-1001","repo":"a/b","fixes":["abc"]}`, good + `,"reserved":"soon"}`, good + `,"osv":{}}`,
	}, "\n")), noRecord)
	if len(cases) != 1 || cases[0].Fixes[0] != strings.Repeat("a", 40) || len(errs) != 4 {
		t.Fatalf("%+v, %v", cases, errs)
	}
	for i, cause := range []string{"JSON", "full commit hash", "soon", "unreadable"} {
		if text := errs[i].Error(); !strings.HasPrefix(text, fmt.Sprint("f: line ", i+3)) || !strings.Contains(text, cause) {
			t.Errorf("error %q lacks its line or %q", text, cause)
		}
	}
}

func readLines[T any](t *testing.T, dir, name string) (values []T) {
	for line := range strings.Lines(readFile(t, dir, name)) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			t.Fatal(err)
		}
		values = append(values, v)
	}
	return values
}

func readFile(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestExport(t *testing.T) {
	s, dir := newSuite(t), t.TempDir()
	if err := s.Export(t.Context(), dir, "best", []string{"best", "best-confidence"}); err != nil {
		t.Fatal(err)
	}
	rows := 0
	var exported []string
	for _, table := range readLines[table](t, dir, "best.jsonl") {
		rows += len(table.Labels)
		exported = append(exported, table.Variant)
		right := slices.Index(table.Labels, 1)
		if unfixed := table.Variant == Unfixed || table.Variant == Skipped; unfixed != (right < 0) {
			t.Errorf("%s: the labels are %v", table.Variant, table.Labels)
		} else if !unfixed && table.Commits[right] != s.Cases[0].Fixes[0] {
			t.Errorf("%s: the wrong row is labelled", table.Variant)
		}
	}
	if size, names := len(readFile(t, dir, "best.f32")), len(strings.Fields(readFile(t, dir, "best.names"))); rows == 0 || size != 4*rows*names {
		t.Errorf("%d bytes for %d rows of %d features", size, rows, names)
	}
	confidence := readLines[table](t, dir, "best-confidence.jsonl")
	if len(confidence) != len(exported) || confidence[0].Labels[0] != 1 || confidence[0].Language != "JavaScript" {
		t.Errorf("confidence tables: %+v", confidence)
	}
}

func TestExportCorpus(t *testing.T) {
	s, dir := newSuite(t), t.TempDir()
	if err := s.ExportCorpus(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	roles, terms := map[string]int{}, 0
	for _, d := range readLines[document](t, dir, "corpus.jsonl") {
		roles[d.Role]++
		for _, n := range d.Passages {
			terms += n
		}
	}
	// The root commit has no parent to differ from, and the fix is never an ordinary commit.
	if roles["advisory"] != 2 || roles["fix"] != 1 || roles["ordinary"] != 2 || roles["security"] != 0 {
		t.Errorf("roles = %v", roles)
	}
	if size := len(readFile(t, dir, "corpus.u32")); size != 4*terms {
		t.Errorf("%d bytes for %d terms", size, terms)
	}
	if words := readFile(t, dir, "corpus.words"); !strings.Contains(words, "escap\tescape\n") || !strings.Contains(words, "escapehtml\tescape html\n") {
		t.Errorf("words lack their spellings:\n%s", words)
	}
}
