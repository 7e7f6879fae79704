package consumers

import (
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

func answer() result.Result {
	return result.Result{
		ID: "CVE-2024-1000", Revision: 3, Status: result.Uncertain, Severity: "low", Repository: "https://github.com/acme/app",
		Warnings:   []result.Note{{Kind: stale, Text: "dial 127.0.0.1:4001"}},
		Candidates: []result.Candidate{{Commit: "aaa", Confidence: 0.6}, {Commit: "bbb", Confidence: 0.02}, {Commit: "ccc", Confidence: 0.01}},
	}
}

func TestWhatMakesARevision(t *testing.T) {
	swap := func(i, j int) func(*result.Result) {
		return func(r *result.Result) { r.Candidates[i], r.Candidates[j] = r.Candidates[j], r.Candidates[i] }
	}
	const edit, push = ledger.AdvisoryChanged, ledger.RepositoryChanged
	for _, c := range []struct {
		name   string
		cause  ledger.Cause
		change func(*result.Result)
		want   string
	}{
		{"nothing", edit, func(*result.Result) {}, ""},
		{"a score", edit, func(r *result.Result) { r.Severity = "high" }, ""},
		{"the spelling of the repository", edit, func(r *result.Result) { r.Repository = "https://github.com/Acme/App" }, ""},
		{"the words of an error", push, func(r *result.Result) { r.Warnings[0].Text = "dial 127.0.0.1:4002" }, ""},
		{"drift", push, func(r *result.Result) { r.Candidates[0].Confidence = 0.61 }, ""},
		{"the tail's order after a push", push, swap(1, 2), ""},
		{"the tail's order after an edit", edit, swap(1, 2), "the advisory changed: another order of candidates"},
		{"a jump", push, func(r *result.Result) { r.Candidates[0].Confidence = 0.8 }, "the repository changed: another confidence of aaa"},
		{"a new leader", push, swap(0, 1), "the repository changed: bbb is now the first candidate"},
		{"a force push", push, func(r *result.Result) { r.Candidates = r.Candidates[1:] }, "the repository changed: bbb replaces aaa, which is no longer a candidate"},
		{"a new candidate", push, func(r *result.Result) { r.Candidates[2].Commit = "ddd" }, "the repository changed: other candidates"},
		{"a tag", push, func(r *result.Result) { r.Candidates[0].Releases = []string{"1.1"} }, "the repository changed: other releases of aaa"},
		{"a backport", push, func(r *result.Result) { r.Candidates[0].Equivalents = []result.Equivalent{{Commit: "eee"}} }, "the repository changed: other equivalents of aaa"},
		{"recovery", push, func(r *result.Result) { r.Warnings = nil }, "a new attempt worked: other warnings"},
		{"a rejection", edit, func(r *result.Result) { r.Status = result.Retracted }, "the CVE was rejected"},
		{"a verdict", push, func(r *result.Result) { r.Verdicts = []result.Verdict{{Commit: "bbb", Decision: result.Reject}} }, "a curator rejected bbb"},
	} {
		next := answer()
		c.change(&next)
		if got := change(answer(), next, c.cause); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRepositoriesArePolledLessAsTheirAdvisoriesAge(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	w := New(Options{FollowFor: 365 * day})
	for _, c := range []struct {
		age, sinceFetch time.Duration
		want            bool
	}{
		{time.Hour, time.Second, true},
		{7 * day, time.Hour, false},
		{7 * day, 3 * time.Hour, true},
		{300 * day, 5 * day, false},
		{300 * day, 6 * day, true},
	} {
		repo := ledger.Repository{Newest: now.Add(-c.age), Fetched: now.Add(-c.sinceFetch)}
		if got := w.isDue(&repo); got != c.want {
			t.Errorf("%v old, fetched %v ago: due is %v", c.age, c.sinceFetch, got)
		}
		if repo.RetryAt = now.Add(time.Minute); w.isDue(&repo) {
			t.Errorf("%v old: due while it backs off", c.age)
		}
	}
}
