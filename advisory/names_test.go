package advisory_test

import (
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

func TestParsePURL(t *testing.T) {
	for purl, want := range map[string]advisory.Package{
		"pkg:maven/org.acme/widget@1.2?type=jar":  {Ecosystem: "Maven", Name: "org.acme:widget"},
		"pkg:npm/%40acme/widget@1.2":              {Ecosystem: "npm", Name: "@acme/widget"},
		"pkg:npm/@acme/widget":                    {Ecosystem: "npm", Name: "@acme/widget"},
		"pkg:golang/example.org/widget/v2#folder": {Ecosystem: "Go", Name: "example.org/widget/v2"},
		"pkg:deb/debian/widget":                   {},
		"pkg:pypi":                                {},
		"widget":                                  {},
	} {
		if got, ok := advisory.ParsePURL(purl); got != want || ok != (want.Name != "") {
			t.Errorf("%s: got %v, %v", purl, got, ok)
		}
	}
}

func TestParseCPE(t *testing.T) {
	for cpe, want := range map[string]advisory.Product{
		`cpe:2.3:a:acme:widget\+\+:1.2:*:*:*:*:*:*:*`: {Vendor: "acme", Name: "widget++"},
		"cpe:/a:acme:widget:8":                        {Vendor: "acme", Name: "widget"},
		"cpe:2.3:a:acme:*":                            {},
		"a:acme:widget":                               {},
	} {
		if got, ok := advisory.ParseCPE(cpe); got != want || ok != (want.Name != "") {
			t.Errorf("%s: got %v, %v", cpe, got, ok)
		}
	}
}

func TestACollectionIsNeverTheProject(t *testing.T) {
	for _, name := range []string{"security-advisories", "advisories", "security-research", "Security-Bulletins", ".github"} {
		collection := "https://github.com/acme/" + name
		a := linking(collection + "/security/advisories/GHSA-aaaa-bbbb-2222")
		a.Packages = []advisory.Package{{Name: name}}
		a.Repositories = []string{collection}
		if url, _, ok := a.Repository(); ok {
			t.Errorf("%s was chosen", url)
		}
		a.References = append(a.References, advisory.Reference{URL: "https://github.com/acme/server/pull/7"})
		if url, _, _ := a.Repository(); url != "https://github.com/acme/server" {
			t.Errorf("beside %s, got %q", name, url)
		}
	}
	for _, name := range []string{"security", "cve-search", "spring-security"} {
		tool := "https://github.com/acme/" + name
		if url, _, _ := linking(tool + "/security/advisories/GHSA-aaaa-bbbb-2222").Repository(); url != tool {
			t.Errorf("%s was taken for a collection", tool)
		}
	}
}
