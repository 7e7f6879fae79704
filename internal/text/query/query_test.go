package query

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

func has(terms []token.Term, word string) bool {
	t, _ := Whole(word)
	return slices.Contains(terms, t)
}

func TestRead(t *testing.T) {
	q := NewReader().Read(advisory.Advisory{
		Description: "Quill is a wiki engine. Quill before 2.1.0 allows remote attackers to inject web script through the " +
			"preview endpoint, since renderMarkup() in lib/page.js trusts NIO2 input. See https://example.org/notes.",
		CWEs: []string{"CWE-22"},
	}, []string{"draftStore"})
	for _, want := range []string{"renderMarkup", "lib/page.js", "NIO2", "preview", "draftStore"} {
		if !slices.Contains(q.Entities, want) {
			t.Errorf("entities %q lack %q", q.Entities, want)
		}
	}
	for word, want := range map[string]bool{"preview": true, "markup": true, "wiki": false, "quill": false, "attackers": false, "example": false} {
		if has(q.Terms, word) != want {
			t.Errorf("%q is a term: %v, want %v", word, !want, want)
		}
	}
	if !has(q.Weakness, "xss") || !has(q.Remedy, "sanitize") || !has(q.Weakness, "traversal") || has(q.Weakness, "csrf") {
		t.Error("want the weakness of the prose and that of the CWE, and no other")
	}
}

func TestAStopWordLeavesNoParts(t *testing.T) {
	q := NewReader().Read(advisory.Advisory{Description: "Code injection in GitHub repository example/notes. See the PoC for hookRunner."}, nil)
	for word, want := range map[string]bool{"git": false, "hub": false, "po": false, "hook": true} {
		if has(q.Terms, word) != want || has(q.Headline, word) != want {
			t.Errorf("%q is a term: %v, want %v", word, !want, want)
		}
	}
}

func TestCitations(t *testing.T) {
	for text, want := range map[string]string{
		"Fix cve-2021-41079 (#12)":                     "CVE-2021-41079 #12",
		"See ghsa-59g9-7gfx-c72p, [SECURITY-144]":      "GHSA-59G9-7GFX-C72P SECURITY-144",
		"show_bug.cgi?id=6512, Bug: 77, pull/31, gh-4": "#6512 #77 #31 #4",
		"UTF-8, SHA-256, release-1.2, colour #12ab":    "",
	} {
		var got []string
		Citations(text, func(key string) { got = append(got, key) })
		if strings.Join(got, " ") != want {
			t.Errorf("Citations(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestStatedFixes(t *testing.T) {
	for text, want := range map[string]string{
		"This has been addressed in commit `7a79b43`.":  "7a79b43",
		"The patch is named 0123456789abcdef. Upgrade.": "0123456789abcdef",
		"Quill prior to commit 5d1d643a overflows.":     "5d1d643a",
		"Quill commit 5d1d643 was found to overflow.":   "",
		"Introduced in commit 5d1d643, fixed in 1.2.3.": "",
	} {
		if got := strings.Join(StatedFixes(text), " "); got != want {
			t.Errorf("StatedFixes(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("XSS in `a.b()` before 1.2, CVE-2020-1 #3 GHSA-aaaa-bbbb-cccc fixed in 1234abc")
	reader := NewReader()
	f.Fuzz(func(t *testing.T, text string) {
		if q := reader.Read(advisory.Advisory{Description: text}, nil); len(q.Terms) > maxTerms || len(q.Entities) > maxEntities {
			t.Fatalf("%d terms and %d entities", len(q.Terms), len(q.Entities))
		}
		Citations(text, func(key string) {
			if key == "" {
				t.Fatal("an empty citation")
			}
		})
	})
}
