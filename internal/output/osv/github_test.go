package osv_test

import (
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
)

func TestAGHSAPageAmongTheReferencesGivesTheID(t *testing.T) {
	const ownID = "GHSA-2222-3333-4444"
	own := advisory.Reference{URL: "https://github.com/example/unpack/security/advisories/" + ownID}
	global := advisory.Reference{URL: "https://github.com/advisories/" + ownID}
	confirming := advisory.Reference{URL: own.URL, Tags: []string{"x_refsource_confirm"}}
	related := advisory.Reference{URL: "https://github.com/advisories/GHSA-5555-6666-7777"}
	for _, c := range []struct {
		references []advisory.Reference
		want       string
	}{
		{[]advisory.Reference{own, global}, ownID},
		{[]advisory.Reference{related, confirming}, ownID},
		{[]advisory.Reference{related, own}, ""},
		{[]advisory.Reference{{URL: "https://github.com/someone/" + ownID}}, ""},
	} {
		if got, _ := osv.GitHubID(advisory.Advisory{ID: "CVE-2026-1000", References: c.references}); got != c.want {
			t.Errorf("%v gives %q", c.references, got)
		}
	}
}

func TestGitHubPathFollowsTheDatabasesFolders(t *testing.T) {
	const head = `{"id": "GHSA-2222-3333-4444", "published": "2024-03-31T23:00:00Z", "modified": "2025-01-01T00:00:00Z"`
	for rest, folder := range map[string]string{
		`, "affected": [{}]}`: "github-reviewed",
		`, "affected": []}`:   "unreviewed",
		`, "affected": [{}], "database_specific": {"github_reviewed": false}}`: "unreviewed",
	} {
		got, err := osv.GitHubPath([]byte(head + rest))
		if err != nil || got != "advisories/"+folder+"/2024/03/GHSA-2222-3333-4444/GHSA-2222-3333-4444.json" {
			t.Errorf("%s goes to %s: %v", rest, got, err)
		}
	}
	if got, err := osv.GitHubPath([]byte(`{"id": "GHSA-../../x"}`)); err == nil {
		t.Errorf("a record chose the path %s", got)
	}
}
