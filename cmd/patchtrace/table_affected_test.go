package main

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/result"
)

func TestTheTableShowsAffectedReleasesAndDoubts(t *testing.T) {
	affected := result.Span{State: result.ReleaseAffected, Releases: []string{"1.0.0", "1.0.1", "1.0.2"}, Count: 3}
	fixed := result.Span{State: result.ReleaseFixed, Releases: []string{"2.0.1"}, Count: 1}
	got := table(result.Result{
		Status: result.Found,
		Candidates: []result.Candidate{
			{Commit: "aaaa", Equivalents: []result.Equivalent{{Kind: result.Backport, Commit: "bbbb", Bundled: true}}},
			{Commit: "cccc", Doubt: &result.Note{Kind: result.DoubtNoCode, Text: "it is empty"}},
		},
		Affected: &result.Affected{
			Introduced:    &result.Start{Commit: "dddd", Subject: "Add notes", Releases: []string{"1.0.0"}, Confidence: 0.62},
			Lines:         []result.Line{{Name: "1.x", Spans: []result.Span{affected}}, {Name: "2.x", Spans: []result.Span{fixed}, Fixed: "2.0.1"}},
			Unfixed:       []string{"1.x"},
			Functions:     []result.Function{{Name: "read_note"}},
			Disagreements: []result.Disagreement{{Span: affected, Advisory: result.ReleaseNotAffected}},
		},
	}, false)
	for _, want := range []string{
		"Introduced  dddd Add notes (in 1.0.0; inferred, 62% sure)", "1.x  affected 1.0.0 to 1.0.2", "2.x  fixed 2.0.1",
		"Unfixed     1.x", "Functions   read_note", "1.0.0 to 1.0.2: affected by the code, not affected by the advisory",
		"= backport with other changes bbbb", "doubted  cccc", "- it is empty",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestTheTableClearsAReleaseOnlyAsSurelyAsTheStart(t *testing.T) {
	early := result.Span{State: result.ReleaseNotAffected, Releases: []string{"1.0.0"}, Count: 1}
	later := result.Span{State: result.ReleaseAffected, Releases: []string{"1.1.0"}, Count: 1}
	for words, start := range map[string]result.Start{
		"probably not affected": {Confidence: 0.8},
		"not affected":          {Confirmed: true},
	} {
		got := table(result.Result{Status: result.Linked, Candidates: []result.Candidate{{Commit: "aaaa"}}, Affected: &result.Affected{
			Introduced:    &start,
			Lines:         []result.Line{{Name: "1.x", Spans: []result.Span{early, later}}},
			Disagreements: []result.Disagreement{{Span: early, Advisory: result.ReleaseAffected}},
		}}, false)
		for _, want := range []string{"1.x  " + words + " 1.0.0;", "1.0.0: " + words + " by the code"} {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
}
