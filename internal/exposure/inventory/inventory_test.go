package inventory

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	cycloneDX = `{"bomFormat": "CycloneDX", "specVersion": "1.6", "components": [
		{"type": "application", "name": "shop", "components": [
			{"type": "library", "name": "undici", "purl": "pkg:npm/undici@%s"}]}]}`
	spdxDocument = `{"spdxVersion": "SPDX-2.3", "SPDXID": "SPDXRef-DOCUMENT", "packages": [
		{"SPDXID": "SPDXRef-1", "name": "npm:undici", "versionInfo": "%s", "externalRefs": [
			{"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": "pkg:npm/undici"}]}]}`
	undiciRepository = "https://github.com/nodejs/undici"
)

func flawIn(ecosystem, name string) advisory.Advisory {
	p := advisory.Package{Ecosystem: ecosystem, Name: name}
	return advisory.Advisory{
		Packages: []advisory.Package{p},
		Ranges:   []advisory.Range{{Package: p, Introduced: "6.0.0", Fixed: "6.11.1"}},
	}
}

func open(o Options) (*Inventory, error) {
	o.Logger = slog.New(slog.DiscardHandler)
	o.Locate = func(p advisory.Package) string {
		if p.Ecosystem == "npm" && strings.HasPrefix(p.Name, "undici") {
			return undiciRepository
		}
		return ""
	}
	return Open(o)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func standings(v *Inventory, a advisory.Advisory, repository string) string {
	var words []string
	for _, use := range v.Now().Stake(a, repository).Uses {
		words = append(words, use.Name, string(use.Standing), use.Upgrade)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestAnSBOMIsReadAgainWhenItChanges(t *testing.T) {
	for _, format := range []string{cycloneDX, spdxDocument, "\ufeff" + `{"sbom": ` + spdxDocument + "}"} {
		path := filepath.Join(t.TempDir(), "sbom.json")
		write(t, path, fmt.Sprintf(format, "6.11.0"))
		v, err := open(Options{SBOMs: []string{path}})
		if err != nil {
			t.Fatal(err)
		}
		expect := func(when, want string) {
			t.Helper()
			if got := standings(v, flawIn("npm", "undici"), ""); got != want {
				t.Errorf("%.30s, %s: %q, want %q", format, when, got, want)
			}
		}
		first := v.Now().Digest()
		expect("at first", "undici affected 6.11.1")
		write(t, path, format[:20])
		expect("half written", "undici affected 6.11.1")
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		expect("removed", "undici affected 6.11.1")
		write(t, path, fmt.Sprintf(format, "6.11.1"))
		expect("upgraded", "undici unaffected")
		if v.Now().Digest() == first {
			t.Error("an upgrade kept the digest")
		}
	}
}

func TestWhatIsNoSBOMIsRefusedWithAdvice(t *testing.T) {
	for content, advice := range map[string]string{
		`{"lockfileVersion": 3, "packages": {}}`: "syft",
		"undici@^6:\n  version 6.11.0\n":         "syft",
		`{"@context": "x", "@graph": []}`:        "SPDX 2.3",
	} {
		path := filepath.Join(t.TempDir(), "file")
		write(t, path, content)
		if _, err := open(Options{SBOMs: []string{path}}); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestWhichPackagesAnAdvisoryConcerns(t *testing.T) {
	const elsewhere = "https://github.com/other/undici"
	for _, c := range []struct {
		name, purl string
		advisory   advisory.Advisory
		repository string
		want       string
	}{
		{"a CVE's product, by repository", "pkg:npm/undici@6.1.0", flawIn("", "Undici client"), undiciRepository, "undici affected 6.11.1"},
		{"a namesake product", "pkg:npm/undici@6.1.0", flawIn("", "undici"), elsewhere, ""},
		{"a sibling in one repository", "pkg:npm/undici-types@6.1.0", flawIn("npm", "undici"), undiciRepository, ""},
		{"another registry's numbers", "pkg:npm/undici@7.0.0", flawIn("Maven", "x:undici"), undiciRepository, "undici unknown"},
		{"no versions", "pkg:npm/undici@7.0.0", advisory.Advisory{}, undiciRepository, "undici unknown"},
		{"no version in use", "pkg:npm/undici", flawIn("npm", "undici"), "", "undici unknown"},
		{"a forge's project", "pkg:github/nodejs/undici@v6.1.0", flawIn("npm", "undici"), undiciRepository, "undici affected 6.11.1"},
		{"a forge's namesake", "pkg:github/nodejs/undici@v6.1.0", flawIn("", "undici"), elsewhere, ""},
		{"a C library", "pkg:generic/zlib@6.1", flawIn("", "Zlib"), "", "zlib affected 6.11.1"},
		{"a distribution's build", "pkg:deb/debian/zlib@6.1-2", flawIn("", "zlib"), "", "zlib unknown"},
	} {
		v, err := open(Options{Watch: []string{c.purl}})
		if err != nil {
			t.Fatal(err)
		}
		if got := standings(v, c.advisory, c.repository); got != c.want {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAWatchedRepositoryIsFollowedBesideThePackages(t *testing.T) {
	v, err := open(Options{Watch: []string{"pkg:npm/undici", "github.com/apache"}})
	if err != nil {
		t.Fatal(err)
	}
	for repository, unrelated := range map[string]bool{
		"https://github.com/apache/tomcat": false,
		undiciRepository:                   false,
		"https://github.com/other/thing":   true,
		"":                                 true,
	} {
		if got := v.Now().Stake(advisory.Advisory{}, repository); got.Unrelated != unrelated {
			t.Errorf("%q: %+v", repository, got)
		}
	}
}
