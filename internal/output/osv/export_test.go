package osv_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

const (
	repository = "https://github.com/o/r"
	record     = `{"id": "GHSA-aaaa-bbbb-2222", "modified": "2026-01-01T00:00:00Z", "aliases": ["CVE-2026-1000"], "details": "A <flaw>.",
		"references": [{"type": "PACKAGE", "url": "` + repository + `"}], "database_specific": {"kept": 1.50}}`
)

func hash(digit string) string { return strings.Repeat(digit, 40) }

// answer has a fix on two branches, the merge that brought it, and a lesser candidate.
func answer(status result.Status) result.Result {
	fix := result.Candidate{Commit: hash("a"), URL: repository + "/commit/" + hash("a"), Linked: status == result.Linked, Confirmed: status == result.Confirmed}
	for digit, kind := range map[string]string{"b": result.Backport, "c": result.Merge} {
		fix.Equivalents = append(fix.Equivalents, result.Equivalent{Kind: kind, Commit: hash(digit), URL: repository + "/commit/" + hash(digit)})
	}
	return result.Result{ID: "CVE-2026-1000", Revision: 1, Status: status, Repository: repository, Candidates: []result.Candidate{fix, {Commit: hash("d")}}}
}

func export(t *testing.T, r result.Result, o osv.Options) (string, advisory.Advisory) {
	t.Helper()
	records, err := feeds.Parse("record", []byte(record))
	if err != nil {
		t.Fatal(err)
	}
	data, err := osv.Export(advisory.Merge(records...), r, o)
	if err == nil {
		records, err = feeds.Parse("export", data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data), records[0]
}

func TestARangeNeedsMoreThanAGuess(t *testing.T) {
	unverified := answer(result.Linked)
	unverified.Candidates[0].Unverified = true
	for _, c := range []struct {
		result.Result
		found, ranged bool
	}{
		{answer(result.Confirmed), false, true}, {answer(result.Linked), false, true}, {unverified, true, false},
		{answer(result.Found), false, false}, {answer(result.Found), true, true}, {answer(result.Uncertain), true, false},
	} {
		text, _ := export(t, c.Result, osv.Options{Found: c.found})
		want := `"events":[{"introduced":"0"},{"fixed":"` + hash("a") + `"},{"fixed":"` + hash("b") + `"}]`
		if strings.Contains(text, want) != c.ranged || strings.Contains(text, `"GIT"`) != c.ranged || strings.Contains(text, hash("d")) {
			t.Errorf("%s, found %v: %s", c.Status, c.found, text)
		}
	}
}

func TestTheGitHubVariantOnlyAddsLinks(t *testing.T) {
	text, a := export(t, answer(result.Confirmed), osv.Options{GitHub: true})
	if len(a.FixLinks()) != 2 || strings.Count(text, `"WEB"`) != 2 || strings.Contains(text, "patchtrace") || !strings.Contains(text, `"kept": 1.50`) || !strings.Contains(text, "<flaw>") {
		t.Errorf("got %s", text)
	}
	if _, err := osv.Export(advisory.Advisory{}, answer(result.Found), osv.Options{GitHub: true}); !errors.Is(err, osv.ErrNotGitHub) {
		t.Errorf("without a GHSA id: %v", err)
	}
}

func TestARetractionIsAWithdrawal(t *testing.T) {
	if text, a := export(t, result.Result{ID: "CVE-2026-1000", Status: result.Retracted}, osv.Options{}); !a.Withdrawn {
		t.Errorf("got %s", text)
	}
}

func TestExportsOfRealRecordsFitTheSchema(t *testing.T) {
	const samples = "../../../../shared/samples"
	names, _ := filepath.Glob(samples + "/*/*")
	if len(names) == 0 {
		t.Skip("there are no samples beside the work tree")
	}
	schema := jsonschema.NewCompiler().MustCompile(samples + "/osv-schema.json")
	for _, name := range names {
		data, _ := os.ReadFile(name)
		records, _ := feeds.Parse(name, data) // the feeds' own test checks these
		for _, a := range advisory.Group(records) {
			for _, o := range []osv.Options{{}, {GitHub: true}} {
				exported, err := osv.Export(a, answer(result.Confirmed), o)
				if errors.Is(err, osv.ErrNotGitHub) {
					continue
				}
				value, parseErr := jsonschema.UnmarshalJSON(bytes.NewReader(exported))
				if err := errors.Join(err, parseErr, schema.Validate(value)); err != nil {
					t.Errorf("%s, %s: %v", name, a.ID, err)
				}
			}
		}
	}
}
