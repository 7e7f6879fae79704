package tracer_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/testkit/depsdevtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

const github = "https://github.com/"

// forge is a folder that stands for GitHub. No other host may be cloned from.
type forge struct {
	t       *testing.T
	dir     string
	options tracer.Options
}

func newForge(t *testing.T) *forge {
	f := &forge{t: t, dir: t.TempDir()}
	f.options.Clones = clones.Options{
		Mirrors:      []clones.Mirror{{Prefix: github, Replacement: f.dir + "/"}},
		AllowedHosts: []string{"nowhere.invalid"},
	}
	return f
}

// repository makes a repository of one commit with tags.
func (f *forge) repository(name string, files gittest.Files, tags ...string) *gittest.Repo {
	r := gittest.NewAt(f.t, filepath.Join(f.dir, name))
	r.Commit("Start", files)
	for _, tag := range tags {
		r.Tag(tag)
	}
	return r
}

func (f *forge) trace(a advisory.Advisory) result.Result {
	f.t.Helper()
	a.ID = "CVE-2020-90010"
	for r := range open(f.t, f.options).All(f.t.Context(), []advisory.Advisory{a}, tracer.Batch{}) {
		return r
	}
	f.t.Fatal("no result")
	return result.Result{}
}

func links(urls ...string) (references []advisory.Reference) {
	for _, url := range urls {
		references = append(references, advisory.Reference{URL: url})
	}
	return references
}

var someCode = gittest.Files{"main.go": "package main\n"}

func wantRepository(t *testing.T, r result.Result, want string, basis result.Basis) {
	t.Helper()
	if !strings.EqualFold(r.Repository, want) || r.RepositoryBasis != basis || r.RepositoryGuess {
		t.Errorf("got %q by %s at %v (%s%s), with %v; want %s",
			r.Repository, r.RepositoryBasis, r.RepositoryConfidence, r.RepositoryReason, r.Reason, r.RepositoryRunnersUp, want)
	}
}

func TestTagsTellOneVendorsRepositoriesApart(t *testing.T) {
	f := newForge(t)
	server := f.repository("mattermost/mattermost", someCode, "v5.9.0")
	server.Now = server.Now.AddDate(4, 0, 0)
	server.Commit("Go on", nil)
	server.Tag("v9.11.2")
	desktop := gittest.NewAt(t, filepath.Join(f.dir, "mattermost/desktop"))
	desktop.Now = server.Now
	desktop.Commit("Start", someCode)
	desktop.Tag("v5.9.0")

	a := advisory.Advisory{
		Assigner:    "Mattermost",
		Products:    []advisory.Product{{Vendor: "Mattermost", Name: "Mattermost"}},
		Published:   server.Now.Add(time.Hour),
		Description: "Mattermost Desktop App before 5.9.0 fails to validate a link.",
	}
	r := f.trace(a)
	if r.Repository != github+"mattermost/desktop" || !strings.Contains(r.RepositoryReason, "tag v5.9.0") {
		t.Errorf("got %s: %s; %v", r.Repository, r.RepositoryReason, r.RepositoryRunnersUp)
	}
	a.Description = "Mattermost before 9.11.2 fails to validate a link."
	wantRepository(t, f.trace(a), github+"mattermost/mattermost", result.ByCatalog)
}

func TestAReportersRepositoryOfTheSameNameIsNotTheProject(t *testing.T) {
	f := newForge(t)
	f.repository("a-reporter/quillbox", gittest.Files{"README.md": "How to break it", "poc.py": "print(1)"})
	f.repository("b-reporter/quillbox", gittest.Files{"README.md": "How to break it"})
	f.repository("maker/quillbox", someCode, "v2.3.4")
	a := advisory.Advisory{
		Description: "Quillbox before 2.3.4 allows XSS.",
		References:  links(github+"a-reporter/quillbox", github+"maker/quillbox"),
	}
	r := f.trace(a)
	wantRepository(t, r, github+"maker/quillbox", result.ByAdvisory)
	if len(r.RepositoryRunnersUp) != 1 || r.RepositoryRunnersUp[0].URL != github+"a-reporter/quillbox" {
		t.Errorf("the runners-up are %v", r.RepositoryRunnersUp)
	}

	a.References = links(github + "b-reporter/quillbox")
	if r := f.trace(a); r.Status != result.NoRepository || len(r.RepositoryRunnersUp) != 1 {
		t.Errorf("a write-up gave %s in %q, with %v", r.Status, r.Repository, r.RepositoryRunnersUp)
	}
}

func TestManifestsAndFilesDecide(t *testing.T) {
	f := newForge(t)
	f.repository("maker/first", gittest.Files{"package.json": `{"name": "other"}`, "node_modules/q/package.json": `{"name": "quillbox"}`})
	f.repository("maker/second", gittest.Files{"packages/q/package.json": `{"name": "quillbox"}`, "src/inkwell.c": "int a;"})
	both := links(github+"maker/first/issues/1", github+"maker/second/issues/1")
	for name, a := range map[string]advisory.Advisory{
		"manifest": {References: both, Packages: []advisory.Package{{Ecosystem: "npm", Name: "quillbox"}}},
		"file":     {References: both, Description: "There is an overflow in inkwell.c."},
	} {
		t.Run(name, func(t *testing.T) { wantRepository(t, f.trace(a), github+"maker/second", result.ByAdvisory) })
	}
	if r := f.trace(advisory.Advisory{References: both}); r.Status != result.NoRepository || len(r.RepositoryRunnersUp) != 2 {
		t.Errorf("a tie gave %s in %q, with %v", r.Status, r.Repository, r.RepositoryRunnersUp)
	}
}

func TestAProjectsSourceIsPreferredToItsSplit(t *testing.T) {
	f := newForge(t)
	manifest := `{"name": "maker/quill-mailer"}`
	f.repository("maker/quill-mailer", gittest.Files{"composer.json": manifest}, "v2.3.4")
	f.repository("maker/framework", gittest.Files{"src/Mailer/composer.json": manifest}, "v2.3.4")
	a := advisory.Advisory{
		Packages:     []advisory.Package{{Ecosystem: "Packagist", Name: "maker/quill-mailer"}},
		Repositories: []string{github + "maker/quill-mailer"},
		References:   links(github + "maker/framework/pull/7"),
	}
	wantRepository(t, f.trace(a), github+"maker/framework", result.ByAdvisory)

	// The catalog knows some splits without a link to the source.
	f.repository("symfony/symfony", someCode, "v7.1.7")
	a = advisory.Advisory{
		Packages:     []advisory.Package{{Ecosystem: "Packagist", Name: "symfony/http-foundation"}},
		Repositories: []string{github + "symfony/http-foundation"},
	}
	wantRepository(t, f.trace(a), github+"symfony/symfony", result.ByCatalog)
}

func TestAnAllowedMirrorStandsInForARefusedHost(t *testing.T) {
	f := newForge(t)
	a := advisory.Advisory{Repositories: []string{"https://git.ffmpeg.org/ffmpeg.git"}}
	if r := f.trace(a); r.Status != result.Failed || r.Repository != a.Repositories[0] {
		t.Errorf("with no mirror to be had, got %s in %q", r.Status, r.Repository)
	}
	f.repository("ffmpeg/ffmpeg", someCode)
	wantRepository(t, f.trace(a), github+"ffmpeg/ffmpeg", result.ByAdvisory)
}

func TestAGuessIsNeverFound(t *testing.T) {
	p := newProject(t)
	tr := open(t, tracer.Options{})
	rank := func(a advisory.Advisory, confidence float64) result.Result {
		r, err := tr.Rank(t.Context(), a, tracer.Source{URL: p.Dir, Operator: true, Basis: result.ByCatalog, Confidence: confidence}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	if r := rank(p.flaw, 0.9); r.Status != result.Found || r.RepositoryGuess {
		t.Fatalf("in a sure repository the fix is %s", r.Status)
	}
	if r := rank(p.flaw, 0.89); r.Status != result.Uncertain || !r.RepositoryGuess || r.Candidates[0].Confidence > 0.89 {
		t.Errorf("in a guess it is %s at %v", r.Status, r.Candidates[0].Confidence)
	}
	if r := rank(p.linking(p.fix), 0.5); r.Status != result.Linked || r.RepositoryGuess {
		t.Errorf("a linked fix left it %s, and a guess: %v", r.Status, r.RepositoryGuess)
	}
}

func TestTheLookUpFindsAPackageThatTheCatalogLacks(t *testing.T) {
	f := newForge(t)
	service := depsdevtest.Start(t, depsdevtest.Package{System: "NPM", Name: "@maker/quillbox", Project: "github.com/maker/tools"})
	f.options.Locate.PackagesURL = service.URL
	f.repository("maker/tools", someCode, "v2.3.4")
	a := advisory.Advisory{Packages: []advisory.Package{{Ecosystem: "npm", Name: "@maker/quillbox"}}, Description: "Fixed in 2.3.4."}
	wantRepository(t, f.trace(a), github+"maker/tools", result.ByLookup)

	asked := service.Requests()
	known := f.trace(advisory.Advisory{Packages: []advisory.Package{{Ecosystem: "PyPI", Name: "Django"}}})
	if known.Repository != github+"django/django" || service.Requests() != asked {
		t.Errorf("a known package gave %q, after %d more requests", known.Repository, service.Requests()-asked)
	}

	service.Break(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	if r := f.trace(a); r.Status != result.NoRepository {
		t.Errorf("with the service down, got %s", r.Status)
	}
}

func TestTheOperatorsFileOverridesTheCatalog(t *testing.T) {
	f := newForge(t)
	f.options.Locate = locate.Options{Products: filepath.Join(t.TempDir(), "products.yaml")}
	err := os.WriteFile(f.options.Locate.Products, []byte(`
- {purl: "pkg:pypi/django", repository: ours/django}
- {vendor: Maker Inc., product: Quill Box, repository: "https://github.com/maker/one"}
- {cpe: "cpe:2.3:a:maker:inkwell", repository: maker/two}
- {cna: maker, product: Blotter, repository: maker/three}
- {site: bugs.maker.example/browse/NIB, repository: maker/four}
- {product: Keycloak, repository: none}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		advisory.Advisory
		want string
	}{
		{advisory.Advisory{Packages: []advisory.Package{{Ecosystem: "PyPI", Name: "Django"}}}, "ours/django"},
		{advisory.Advisory{Products: []advisory.Product{{Vendor: "maker", Name: "quill_box"}}}, "maker/one"},
		{advisory.Advisory{Products: []advisory.Product{{Vendor: "Maker", Name: "Maker Inkwell"}}}, "maker/two"},
		{advisory.Advisory{Assigner: "Maker", Description: "Blotter before 1.2 leaks."}, "maker/three"},
		{advisory.Advisory{Assigner: "other", Description: "Blotter before 1.2 leaks."}, ""},
		{advisory.Advisory{References: links("https://bugs.maker.example/browse/NIB-12")}, "maker/four"},
		{advisory.Advisory{Description: "A flaw was found in Keycloak."}, ""},
	} {
		if r := f.trace(c.Advisory); strings.TrimPrefix(r.Repository, github) != c.want {
			t.Errorf("got %q, want %q", r.Repository, c.want)
		}
	}
}

func TestWatchAppliesToWhatTheCatalogFinds(t *testing.T) {
	f := newForge(t)
	f.repository("django/django", someCode, "5.0.7")
	a := advisory.Advisory{Description: "An issue was discovered in Django before 5.0.7."}
	f.options.Clones.Watch = []string{"github.com/django/*"}
	if r := f.trace(a); !slices.Contains([]result.Status{result.Found, result.Uncertain}, r.Status) {
		t.Errorf("watched, it is %s: %s", r.Status, r.Reason)
	}
	f.options.Clones.Watch = []string{"github.com/other/*"}
	if r := f.trace(a); r.Status != result.Failed || !strings.Contains(r.Reason, "--watch") {
		t.Errorf("not watched, it is %s: %s", r.Status, r.Reason)
	}
}
