package clue

import (
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

func TestTheSubjectOfADescription(t *testing.T) {
	for description, want := range map[string]string{
		"Quill Box before 1.2 allows XSS.":                                        "Quill Box",
		"An issue was discovered in Quill Box v1.2.":                              "Quill Box",
		"A flaw was found in the quill-box. It leaks.":                            "quill-box",
		"In Quill Box, a user can leak.":                                          "Quill Box",
		"Quill Box is a library for pens.":                                        "Quill Box",
		"SQL injection vulnerability in 7-Quill allows a leak.":                   "7-Quill",
		"Leak vulnerability in Quill Box.This issue affects Quill Box: below 1.2": "Quill Box",
	} {
		if got := subjects("", description); len(got) == 0 || got[0] != want {
			t.Errorf("%s: got %q", description, got)
		}
	}
}

func TestSitesStopAtTheFirstNumber(t *testing.T) {
	got := sites("https://www.Bugs.example/jira/browse/NIB-12/page?x=1")
	want := []string{"bugs.example", "bugs.example/jira", "bugs.example/jira/browse", "bugs.example/jira/browse/nib-"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Quill (box) before 1.2: n/a")
	f.Add("example.org/v2")
	f.Fuzz(func(t *testing.T, text string) {
		p := Read(advisory.Advisory{
			Summary:     text,
			Description: text,
			Products:    []advisory.Product{{Vendor: text, Name: text}},
			Packages:    []advisory.Package{{Ecosystem: "Go", Name: text}},
			References:  []advisory.Reference{{URL: text}},
		})
		if slices.ContainsFunc(p.Clues, func(c Clue) bool { return c.Key == "" }) {
			t.Errorf("a clue has no key: %v", p.Clues)
		}
	})
}
