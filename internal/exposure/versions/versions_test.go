package versions

import (
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

// spans makes ranges of pairs: introduced, fixed.
func spans(p advisory.Package, bounds ...string) (ranges []advisory.Range) {
	for i := 0; i < len(bounds); i += 2 {
		ranges = append(ranges, advisory.Range{Package: p, Introduced: bounds[i], Fixed: bounds[i+1]})
	}
	return ranges
}

func TestEachEcosystemHasItsOwnOrder(t *testing.T) {
	for _, c := range []struct {
		ecosystem, version, fixed string
		want                      Standing
	}{
		{"npm", "6.9.0", "6.11.1", Affected},
		{"npm", "6.11.1-rc.1", "6.11.1", Affected},
		{"npm", "6.11.1+build", "6.11.1", Unaffected},
		{"npm", "^6.12.0", "6.11.1", Unknown},
		{"npm", "7.x", "6.11.1", Unknown},
		{"PyPI", "2.0.post1", "2.0", Unaffected},
		{"PyPI", "2.0.dev1", "2.0a1", Affected},
		{"PyPI", "1!0.1", "2.0", Unaffected},
		{"Maven", "5.3.0.RELEASE", "5.3", Unaffected},
		{"Maven", "1.0-sp1", "1.0", Unaffected},
		{"Maven", "9.0.0.M9", "9.0.0.M10", Affected},
		{"Maven", "2.9.10.7", "2.9.10.8", Affected},
		{"Maven", "${revision}", "1.0", Unknown},
		{"Go", "v0.0.0-20210101000000-abcdefabcdef", "0.17.0", Affected},
		{"Go", "v24.0.9+incompatible", "24.0.9", Unaffected},
		{"Go", "go1.21.3", "1.21.4", Affected},
		{"RubyGems", "7.0.0.rc1", "7.0.0", Affected},
		{"RubyGems", "6.1.7.10", "6.1.7.9", Unaffected},
		{"NuGet", "4.7.0.1", "4.7.0", Unaffected},
		{"crates.io", "0.10.9", "0.10.55", Affected},
		{"Packagist", "2.4.3", "2.4.3-p1", Affected},
		{"Packagist", "v3.0.0-RC10", "3.0.0-rc2", Unaffected},
		{"Packagist", "dev-main", "3.0.0", Unknown},
		{"", "1.2.11", "1.2.12", Affected},
		{"", "", "1.2.12", Unknown},
	} {
		ranges := spans(advisory.Package{Ecosystem: c.ecosystem, Name: "x"}, "", c.fixed)
		if got := Judge(c.ecosystem, c.version, ranges).Standing; got != c.want {
			t.Errorf("%s %q, fixed in %s: %s, want %s", c.ecosystem, c.version, c.fixed, got, c.want)
		}
	}
}

func TestJudge(t *testing.T) {
	undici := advisory.Package{Ecosystem: "npm", Name: "undici"}
	twoLines := spans(undici, "", "5.28.4", "6.0.0", "6.11.1")
	tested := []advisory.Range{{Package: advisory.Package{Name: "undici"}, Introduced: "6.1.0", LastAffected: "6.1.0"}}
	for _, c := range []struct {
		version string
		ranges  []advisory.Range
		want    Judgement
	}{
		{"6.11.0", twoLines, Judgement{Affected, "6.11.1"}},
		{"5.0.0", twoLines, Judgement{Affected, "5.28.4"}},
		{"5.28.4", twoLines, Judgement{Standing: Unaffected}},
		{"1.0.0", spans(undici, "", "1.5.0", "1.4.0", "2.0.0"), Judgement{Affected, "2.0.0"}},
		{"7.0.0", spans(undici, "6.0.0", ""), Judgement{Standing: Affected}},
		{"7.0.0", spans(undici, "6.0.0", "soon"), Judgement{Standing: Unknown}},
		{"7.0.0", nil, Judgement{Standing: Unknown}},
		{"6.1.0", tested, Judgement{Standing: Affected}},
		{"6.2.0", tested, Judgement{Standing: Unknown}},
	} {
		if got := Judge("npm", c.version, c.ranges); got != c.want {
			t.Errorf("%s in %v: %v, want %v", c.version, c.ranges, got, c.want)
		}
	}
}

func TestParsePURL(t *testing.T) {
	const zlib = "https://github.com/madler/zlib"
	in := func(ecosystem, name string) advisory.Package {
		return advisory.Package{Ecosystem: ecosystem, Name: name}
	}
	for text, want := range map[string]PURL{
		"pkg:npm/%40babel/core@7.0.0":     {Package: in("npm", "@babel/core"), Version: "7.0.0"},
		"pkg:npm/@babel/core":             {Package: in("npm", "@babel/core")},
		"pkg:maven/org.x/core@1?type=jar": {Package: in("Maven", "org.x:core"), Version: "1"},
		"pkg:golang/golang.org/x/net@v1":  {Package: in("Go", "golang.org/x/net"), Version: "v1"},
		"pkg:deb/debian/zlib@1.2-3":       {Package: in("", "zlib"), Version: "1.2-3", Rebuilt: true},
		"pkg:github/madler/zlib@v1.3":     {Package: in("", "zlib"), Version: "v1.3", Repository: zlib},

		"pkg:generic/zlib?vcs_url=git%2Bhttps://github.com/madler/zlib.git%40v1": {Package: in("", "zlib"), Repository: zlib},
	} {
		if got, err := ParsePURL(text); got != want || err != nil {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	if _, err := ParsePURL("pkg:undici"); err == nil {
		t.Error("a URL with no type was taken")
	}
}

func TestAQuestionFindsItsPackageInAnySpelling(t *testing.T) {
	for _, c := range []struct {
		asked, ecosystem, name string
		want                   bool
	}{
		{"Zope.Interface", "PyPI", "zope-interface", true},
		{"pkg:npm/undici", "", "Undici", true},
		{"pkg:pypi/undici", "npm", "undici", false},
		{"undici", "npm", "undici-types", false},
		{"golang.org/x/net", "Go", "golang.org/x/net/http2", true},
		{"pkg:golang/stdlib", "Go", "net/http", true},
		{"example.org/lib", "Go", "example.org/lib/v2/parse", false},
	} {
		p := advisory.Package{Ecosystem: c.ecosystem, Name: c.name}
		question, err := ParseQuestion(c.asked, "1.0.0")
		standing, named := question.Ask([]advisory.Package{p}, spans(p, "", "1.0.1"))
		if err != nil || named != c.want || (standing == Affected) != c.want {
			t.Errorf("%s of %v: %s, %v, %v", c.asked, p, standing, named, err)
		}
	}
}
