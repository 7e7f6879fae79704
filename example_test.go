package patchtrace_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
)

func Example() {
	repo, data, remove := wikiProject() // a git repository, and an empty folder
	defer remove()

	ctx := context.Background()
	t, err := patchtrace.Open(ctx, patchtrace.Options{Data: data})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = t.Close() }()

	flaw := advisory.Advisory{
		ID:          "CVE-2030-10001",
		Description: "Cross-site scripting in Wiki before 1.0.1: renderAuthor does not escape a comment's author.",
	}
	r, err := t.Trace(ctx, flaw, repo)
	if err != nil {
		log.Fatal(err)
	}
	fix := r.Candidates[0]
	fmt.Println(fix.Subject, fix.Releases)
	// Output: Escape the author of a comment [1.0.1]
}

// Records in any feed's format are read, joined by their ids, and traced in the
// repositories that they name. Here a mirror stands in for the forge.
func ExampleTracer_TraceAll() {
	repo, data, remove := wikiProject()
	defer remove()

	const file = `
{"id": "GHSA-2222-3333-4444", "aliases": ["CVE-2030-10001"], "modified": "2030-01-01T00:00:00Z",
 "details": "renderAuthor does not escape a comment's author, which allows cross-site scripting.",
 "references": [{"type": "PACKAGE", "url": "https://github.com/example/wiki"}]}`
	records, err := feeds.Read("records.json", strings.NewReader(file))
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	mirror := patchtrace.Mirror{Prefix: "https://github.com/example/wiki", Replacement: repo}
	t, err := patchtrace.Open(ctx, patchtrace.Options{
		Data: data,
		Clones: patchtrace.CloneOptions{
			Mirrors:      []patchtrace.Mirror{mirror},
			AllowedHosts: []string{"nowhere.invalid"}, // so that nothing else is cloned
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = t.Close() }()

	for r, err := range t.TraceAll(ctx, advisory.Group(records), patchtrace.Batch{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.ID, r.Repository)
		fmt.Println(r.Candidates[0].Subject)
	}
	// Output:
	// CVE-2030-10001 https://github.com/example/wiki
	// Escape the author of a comment
}
