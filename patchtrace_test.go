package patchtrace_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

const (
	wikiURL = "https://github.com/example/wiki"
	goneURL = "https://github.com/example/gone"
)

// openOnWiki returns a tracer for which wikiURL is the only repository on any host.
func openOnWiki(t *testing.T) (tracer *patchtrace.Tracer, repo string) {
	t.Helper()
	repo, data, remove := wikiProject()
	t.Cleanup(remove)
	tracer, err := patchtrace.Open(t.Context(), patchtrace.Options{
		Data:   data,
		Logger: slog.New(slog.DiscardHandler),
		Clones: patchtrace.CloneOptions{Mirrors: []patchtrace.Mirror{
			{Prefix: "https://", Replacement: t.TempDir() + "/"},
			{Prefix: wikiURL, Replacement: repo},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := tracer.Close(); err != nil {
			t.Error(err)
		}
	})
	return tracer, repo
}

func flawIn(id, repository string) advisory.Advisory {
	return advisory.Advisory{ID: id, Description: "renderAuthor allows cross-site scripting.", Repositories: []string{repository}}
}

func TestTraceAllAnswersInOrderPastFailures(t *testing.T) {
	tracer, _ := openOnWiki(t)
	linked := flawIn("CVE-2030-10004", goneURL)
	linked.References = []advisory.Reference{{URL: goneURL + "/commit/" + strings.Repeat("ab", 20)}}
	advisories := []advisory.Advisory{
		flawIn("CVE-2030-10001", wikiURL),
		flawIn("CVE-2030-10002", goneURL),
		{ID: "CVE-2030-10003", Description: "A flaw."},
		linked,
		{ID: "CVE-2030-10005", Rejected: true},
		flawIn("CVE-2030-10006", wikiURL),
	}
	ranked := []result.Status{result.Found, result.Uncertain}
	want := [][]result.Status{ranked, {result.Failed}, {result.NoRepository}, {result.Linked}, {result.Retracted}, ranked}

	place := 0
	for r, err := range tracer.TraceAll(t.Context(), advisories, patchtrace.Batch{}) {
		if r.ID != advisories[place].ID || !slices.Contains(want[place], r.Status) {
			t.Errorf("answer %d is %s, %s; want %s, %v", place, r.ID, r.Status, advisories[place].ID, want[place])
		}
		if failed := r.Status == result.Failed; failed != (err != nil) {
			t.Errorf("%s is %s, with the error %v", r.ID, r.Status, err)
		}
		place++
	}
	if place != len(advisories) {
		t.Errorf("%d answers to %d advisories", place, len(advisories))
	}
}

func TestTraceReportsANamedRepositoryThatIsMissing(t *testing.T) {
	tracer, _ := openOnWiki(t)
	r, err := tracer.Trace(t.Context(), flawIn("CVE-2030-10001", wikiURL), filepath.Join(t.TempDir(), "none"))
	if err == nil || r.Status != result.Failed {
		t.Errorf("status %s, error %v", r.Status, err)
	}
}

func TestTraceEndsWithItsContext(t *testing.T) {
	tracer, repo := openOnWiki(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tracer.Trace(ctx, flawIn("CVE-2030-10001", wikiURL), repo); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestIndexCountsNewCommitsOnce(t *testing.T) {
	tracer, repo := openOnWiki(t)
	for _, want := range []patchtrace.Indexed{{New: 4, Commits: 4}, {New: 0, Commits: 4}} {
		if got, err := tracer.Index(t.Context(), repo); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestOpenRefusesOptionsThatCannotWork(t *testing.T) {
	for _, o := range []patchtrace.Options{{}, {Data: t.TempDir(), Top: -1}, {Data: t.TempDir(), Ranker: "fastest"}} {
		if _, err := patchtrace.Open(t.Context(), o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
