package advisory_test

import (
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

func TestAPackagesURL(t *testing.T) {
	for p, want := range map[advisory.Package]string{
		{Ecosystem: "npm", Name: "@acme/notes"}:            "pkg:npm/%40acme/notes",
		{Ecosystem: "Maven", Name: "org.acme:notes-core"}:  "pkg:maven/org.acme/notes-core",
		{Ecosystem: "PyPI", Name: "Acme_Notes"}:            "pkg:pypi/acme-notes",
		{Ecosystem: "Go", Name: "example.com/acme/notes"}:  "pkg:golang/example.com/acme/notes",
		{Ecosystem: "GitHub Actions", Name: "acme/action"}: "",
		{Name: "notes"}: "",
	} {
		if got := p.PURL(); got != want {
			t.Errorf("%v: got %q, want %q", p, got, want)
		}
	}
}
