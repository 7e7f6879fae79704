package tracer_test

import (
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

func TestALinkedMergeListsItsPartsInOrder(t *testing.T) {
	p := newProject(t)
	p.Branch("links", "HEAD")
	want := []string{
		p.Commit("Add a test for links", gittest.Files{"crate/paths.py": "def is_link(entry):\n    return entry.kind == LINK\n"}),
		p.Commit("Refuse links", gittest.Files{"crate/reader.py": "def read(entry):\n    if is_link(entry):\n        raise ValueError(entry)\n"}),
	}
	p.Checkout("main")
	merge := p.Merge("links", "Merge pull request #7 from example/links")

	a := p.linking(merge)
	a.Description = "Crate follows links in archives."
	first := p.rank(t, open(t, tracer.Options{}), a).Candidates[0]
	var got []string
	for _, part := range first.Parts {
		got = append(got, part.Commit)
	}
	if first.Commit != merge || !slices.Equal(got, want) || len(first.Equivalents) != 0 {
		t.Errorf("got %+v", first)
	}
}
