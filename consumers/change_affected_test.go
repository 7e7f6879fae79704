package consumers

import (
	"testing"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

func withAffected() result.Result {
	return result.Result{
		ID: "CVE-2026-1000", Revision: 1, Status: result.Linked,
		Candidates: []result.Candidate{{Commit: "aaaa", Equivalents: []result.Equivalent{{Commit: "bbbb"}}}},
		Affected: &result.Affected{
			Introduced: &result.Start{Commit: "cccc", Confidence: 0.5},
			Lines: []result.Line{{Name: "1.x", Spans: []result.Span{
				{State: result.ReleaseAffected, Releases: []string{"1.0"}, Count: 1},
				{State: result.ReleaseFixed, Releases: []string{"1.1"}, Count: 1},
			}}},
		},
	}
}

func TestWhatIsAffectedIsWorthARevision(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*result.Result)
		news bool
	}{
		"start":         {func(r *result.Result) { r.Affected.Introduced.Commit = "dddd" }, true},
		"confirmation":  {func(r *result.Result) { r.Affected.Introduced.Confirmed = true }, true},
		"affected":      {func(r *result.Result) { r.Affected.Lines[0].Spans[0].Count++ }, true},
		"first fixed":   {func(r *result.Result) { r.Affected.Lines[0].Spans[1].Releases[0] = "1.0.1" }, true},
		"unfixed":       {func(r *result.Result) { r.Affected.Unfixed = []string{"0.x"} }, true},
		"ranges":        {func(r *result.Result) { r.Affected.Ranges = []result.CommitRange{{}} }, true},
		"disagreement":  {func(r *result.Result) { r.Affected.Disagreements = []result.Disagreement{{}} }, true},
		"functions":     {func(r *result.Result) { r.Affected.Functions = []result.Function{{}} }, true},
		"stated":        {func(r *result.Result) { r.Stated = &result.Stated{PURLs: []string{"pkg:npm/a"}} }, true},
		"doubt":         {func(r *result.Result) { r.Candidates[0].Doubt = &result.Note{} }, true},
		"merged":        {func(r *result.Result) { r.Candidates[0].Equivalents[0].Unmerged = true }, true},
		"a safe one":    {func(r *result.Result) { r.Affected.Lines[0].Spans[1].Count++ }, false},
		"a small drift": {func(r *result.Result) { r.Affected.Introduced.Confidence += 0.01 }, false},
	} {
		next := withAffected()
		c.edit(&next)
		if got := change(withAffected(), next, ledger.RepositoryChanged); (got != "") != c.news {
			t.Errorf("%s: the change is %q", name, got)
		}
	}
}
