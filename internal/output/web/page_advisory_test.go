package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/result"
)

// oneRecord is a backend with a result that no small repository would give.
type oneRecord struct {
	Backend
	record Record
}

func (b *oneRecord) Get(context.Context, string) (Record, error)        { return b.record, nil }
func (b *oneRecord) Prospect(context.Context, string) (Prospect, error) { return Prospect{}, nil }
func (b *oneRecord) Status(context.Context) (Status, error)             { return Status{}, nil }

func (b *oneRecord) Diff(context.Context, string, string) (commits.Patch, error) {
	return commits.Patch{}, ErrNotFound
}

func (b *oneRecord) SetRepository(_ context.Context, _, url, _, _ string) error {
	b.record.Named = url
	return nil
}

func TestThePageSaysHowSureEachPartOfAnAnswerIs(t *testing.T) {
	const id, runnerUp = "CVE-2026-1000", "https://github.com/example/desktop"
	fix := strings.Repeat("a", 40)
	early := result.Span{State: result.ReleaseNotAffected, Releases: []string{"0.9"}, Count: 1}
	later := result.Span{State: result.ReleaseAffected, Releases: []string{"1.0", "1.4"}, Count: 5}
	backend := &oneRecord{record: Record{Advisory: advisory.Advisory{ID: id}, Result: result.Result{
		ID: id, Revision: 1, Status: result.Uncertain,
		Repository: "https://github.com/example/server", RepositoryGuess: true, RepositoryConfidence: 0.6,
		RepositoryRunnersUp: []result.RunnerUp{{URL: runnerUp, Confidence: 0.3}},
		Judge:               &result.Opinion{Model: "small", Commit: fix, Reason: "<b>Confirm this.</b>"},
		Candidates: []result.Candidate{{Commit: fix, Parts: []result.Part{
			{Commit: strings.Repeat("b", 40), Subject: "Add the check"}, {Commit: fix, Subject: "Call the check"},
		}}},
		Affected: &result.Affected{
			Introduced: &result.Start{Commit: strings.Repeat("c", 40), Confidence: 0.4},
			Lines:      []result.Line{{Name: "0.x", Spans: []result.Span{early}}},
			Disagreements: []result.Disagreement{
				{Span: early, Advisory: result.ReleaseAffected},
				{Span: later, Advisory: result.ReleaseNotAffected},
			},
		},
	}}}
	s, err := newServer(backend, Options{Listen: "127.0.0.1:80"})
	if err != nil {
		t.Fatal(err)
	}
	s.patience = 0
	want := func(method, path string, texts ...string) {
		t.Helper()
		request := httptest.NewRequest(method, "http://localhost/advisories/"+id+path, strings.NewReader("url=&runner-up="+runnerUp))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		reply := httptest.NewRecorder()
		s.routes().ServeHTTP(reply, request)
		for _, text := range texts {
			if !strings.Contains(reply.Body.String(), text) {
				t.Errorf("the page lacks %s:\n%s", text, reply.Body)
			}
		}
	}
	want(http.MethodGet, "",
		"a guess", "60% sure", `name="runner-up" value="`+runnerUp+`"`,
		"A language model, small, picked", "<q>&lt;b&gt;Confirm this.", "Add the check",
		"0.9</b>: the code says probably not affected", "1 other line probably never had the flaw",
		"1.0 to 1.4</b>: the code says affected, but the advisory says not affected", "rests on a fix that is not confirmed")
	want(http.MethodPost, "/repository")
	want(http.MethodGet, "", "Waiting for the ranking in example/desktop")
}

func TestNestedMarkdownIsFlattenedNotLost(t *testing.T) {
	for _, opening := range []string{"> ", "- ", "*a ", "["} {
		var depth int
		var text strings.Builder
		var walk func(elements []element, level int)
		walk = func(elements []element, level int) {
			for _, e := range elements {
				depth = max(depth, level)
				for _, s := range e.Spans {
					text.WriteString(s.Text)
				}
				walk(e.Children, level+1)
			}
		}
		walk(marker{}.document(strings.Repeat(opening, 2000)+"the flaw", true), 0)
		if depth > maxNesting || !strings.Contains(text.String(), "the flaw") {
			t.Errorf("%q: %d deep, ending in %q", opening, depth, text.String()[max(text.Len()-20, 0):])
		}
	}
}
