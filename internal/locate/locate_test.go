package locate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/locate/inspect"
)

func product(vendor, name string) advisory.Advisory {
	return advisory.Advisory{ID: "CVE-2030-0001", Products: []advisory.Product{{Vendor: vendor, Name: name}}}
}

// choose answers as if no clone could be had.
func choose(a advisory.Advisory, lesson Lesson) string {
	q := Builtin().Ask(a)
	known := Known{Lessons: map[string]Lesson{}}
	for _, key := range q.Keys() {
		known.Lessons[key] = lesson
	}
	c, ok := q.decreed(known)
	if !ok {
		c = q.conclude(q.contest(known))
	}
	return strings.TrimPrefix(strings.ToLower(c.URL), "https://")
}

func TestTheBuiltInCatalog(t *testing.T) {
	redHat := advisory.Advisory{
		Assigner:    "redhat",
		Description: "A flaw was found in Keycloak. This issue may allow a user to bypass a check.",
		Products:    []advisory.Product{{Vendor: "Red Hat", Name: "Red Hat Enterprise Linux 9"}, {Vendor: "Red Hat", Name: "Red Hat OpenShift"}},
	}
	pillow := advisory.Advisory{Packages: []advisory.Package{{Ecosystem: "PyPI", Name: "Pillow"}}}
	django := advisory.Advisory{Description: "An issue was discovered in Django 5.0 before 5.0.7."}
	curl := advisory.Advisory{References: []advisory.Reference{{URL: "https://curl.se/docs/CVE-2030-0001.html"}}}
	onlyRedHat := redHat
	onlyRedHat.Description = "A flaw was found in a daemon."
	for name, c := range map[string]struct {
		advisory.Advisory
		want string
	}{
		"vendor and product": {product("Apache Software Foundation", "Apache HTTP Server"), "github.com/apache/httpd"},
		"a CPE":              {product("apache", "http_server"), "github.com/apache/httpd"},
		"a package":          {pillow, "github.com/python-pillow/pillow"},
		"a subject":          {django, "github.com/django/django"},
		"a site":             {curl, "github.com/curl/curl"},
		"outside GitHub":     {product("GitLab", "GitLab"), "gitlab.com/gitlab-org/gitlab"},
		"Red Hat's upstream": {redHat, "github.com/keycloak/keycloak"},
		"Red Hat's own list": {onlyRedHat, ""},
		"commerce":           {product("Quillmaker", "Commerce"), ""},
		"toolkit":            {advisory.Advisory{Description: "Toolkit before 1.2 allows XSS."}, ""},
		"a new product":      {product("Penworks", "Quillbox"), ""},
		"a shared name":      {product("", "json++"), ""},
		"a closed product":   {product("Cisco", "Cisco IOS XE Software"), ""},
	} {
		if got := choose(c.Advisory, Lesson{}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACollectionPointsToTheProject(t *testing.T) {
	a := product("nextcloud", "security-advisories")
	a.Assigner = "GitHub_M"
	a.Description = "Nextcloud Deck is a kanban tool. A user can read another's cards."
	a.References = []advisory.Reference{{URL: "https://github.com/nextcloud/security-advisories/security/advisories/GHSA-aaaa-bbbb-2222"}}
	// It is no product, so what one of its advisories teaches does not pass to all.
	if got := choose(a, taught("nextcloud/server")); got != "github.com/nextcloud/deck" {
		t.Errorf("got %q", got)
	}
}

// failing is a Cloner that can clone nothing.
type failing struct{ err error }

func (f failing) Inspect(context.Context, string, advisory.Advisory) (inspect.Report, error) {
	return inspect.Report{}, f.err
}

func TestASpeltAddressFallsIfItsHostDeniesIt(t *testing.T) {
	a := product("Jenkins Project", "Jenkins Quill Box Plugin")
	a.Assigner = "jenkins"
	a.Description = "Jenkins Quill Box Plugin 1.2 and earlier does not escape a name."
	q := Builtin().Ask(a)
	c, complete := q.Decide(t.Context(), Known{}, failing{ErrPassing})
	if c.URL != "https://github.com/jenkinsci/quill-box-plugin" || !c.Guess() || complete {
		t.Errorf("with the host out of reach: %+v, complete %v", c, complete)
	}
	c, complete = q.Decide(t.Context(), Known{}, failing{errors.Join(clones.ErrNotFound, ErrDenied)})
	if c.URL != "" || !complete {
		t.Errorf("with no such repository: %+v, complete %v", c, complete)
	}
}

// fitting is a Cloner to which every repository of one owner is a project, and there are no others.
type fitting struct{ owner string }

func (f fitting) Inspect(_ context.Context, url string, _ advisory.Advisory) (inspect.Report, error) {
	if !strings.Contains(url, "/"+f.owner+"/") {
		return inspect.Report{}, clones.ErrNotFound
	}
	return inspect.Report{Project: true, Findings: []inspect.Finding{{Text: "it has the tag", Factor: 10}}}, nil
}

func TestAFilesPathDoesNotWeakenTheRecordsOwnLink(t *testing.T) {
	const linked = "https://github.com/maker/unpack"
	q := Builtin().Ask(advisory.Advisory{
		ID:          "CVE-2030-0001",
		Description: "Path traversal in extractEntry in archive/extract.go before 1.0.1 allows attackers to overwrite files.",
		References:  []advisory.Reference{{URL: linked}},
	})
	known := Known{Lessons: map[string]Lesson{}}
	for _, key := range q.Keys() {
		known.Lessons[key] = taught("maker/other")
	}
	if c, _ := q.Decide(t.Context(), known, fitting{"maker"}); c.URL != linked || c.Guess() {
		t.Errorf("got %+v", c)
	}
	if c, _ := q.Decide(t.Context(), Known{}, failing{ErrPassing}); c.URL != linked {
		t.Errorf("with the host out of reach: %+v", c)
	}
}

func TestALearnedNameDoesNotReplaceALinkThatIsMissing(t *testing.T) {
	const linked = "https://github.com/newcomer/unpack"
	a := product("", "Quillbox")
	a.References = []advisory.Reference{{URL: linked}}
	q := Builtin().Ask(a)
	known := Known{Lessons: map[string]Lesson{q.Keys()[0]: taught("maker/quill")}}
	if c, _ := q.Decide(t.Context(), known, fitting{"maker"}); c.URL != linked {
		t.Errorf("got %+v", c)
	}
}

// taught is a lesson of one vote for each name, in their order.
func taught(names ...string) (l Lesson) {
	for i, name := range names {
		l.Cast(Vote{Advisory: fmt.Sprint("CVE-2029-", i), URL: "https://github.com/" + name})
	}
	return l
}

func TestLessons(t *testing.T) {
	const ours, theirs = "maker/quill", "stranger/quill"
	quill := product("Maker", "Quillbox")
	exception := Lesson{Votes: []Vote{{Advisory: "a", URL: "https://github.com/" + ours, Exception: true}}}
	exceptions := Lesson{Votes: append(exception.Votes, Vote{Advisory: "b", URL: exception.Votes[0].URL, Exception: true})}
	besieged := taught(append(slices.Repeat([]string{ours}, 4), slices.Repeat([]string{theirs}, 30)...)...)
	curated := taught(theirs, theirs, theirs)
	curated.Word = &Word{URL: "https://github.com/" + ours}
	for name, c := range map[string]struct {
		advisory.Advisory
		Lesson
		want string
	}{
		"one record teaches a new product":   {quill, taught(ours), ours},
		"two cannot redirect it":             {quill, taught(ours, theirs, theirs), ours},
		"three can, against one":             {quill, taught(theirs, ours, ours, ours), ours},
		"none can, against four":             {quill, besieged, ours},
		"one cannot redirect a built-in one": {product("Apache", "Tomcat"), taught(theirs), "apache/tomcat"},
		"nor open a closed one":              {product("Cisco", "Cisco IOS XE Software"), taught(theirs), ""},
		"a name alone needs the clone":       {product("", "Quillbox"), taught(ours), ""},
		"one exception teaches too little":   {quill, exception, ""},
		"two teach":                          {quill, exceptions, ours},
		"a curator's word wins":              {product("Apache", "Tomcat"), curated, ours},
	} {
		if got := strings.TrimPrefix(choose(c.Advisory, c.Lesson), "github.com/"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAdvisoryHasOneVote(t *testing.T) {
	var l Lesson
	vote := Vote{Advisory: "a", URL: "https://github.com/maker/quill"}
	if !l.Cast(vote) || l.Cast(vote) || l.Gist() == "" {
		t.Errorf("after two casts: %v", l)
	}
	if !l.Cast(Vote{Advisory: "a"}) || l.Gist() != "" {
		t.Errorf("after withdrawing: %v", l)
	}
}

func TestABadFileOfProductsIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"product: Quill": "want a list",
		"- {prodcut: Quill, repository: maker/quill}": "prodcut",
		"- {repository: maker/quill}":                 "entry 1: give a product",
		"- {product: Quill}":                          "entry 1: repository",
		"- {purl: quill, repository: maker/quill}":    "entry 1: purl",
		"- {cpe: quill, repository: maker/quill}":     "entry 1: cpe",
	} {
		path := filepath.Join(t.TempDir(), "products.yaml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := New(Options{Products: path}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	a := product("Apache Software Foundation", "Apache HTTP Server")
	a.Assigner = "apache"
	a.Summary = "Apache HTTP Server: a crafted request can crash the proxy"
	const sentence = "A null pointer dereference in mod_proxy in Apache HTTP Server before 2.4.60 lets an attacker crash it. "
	a.Description = strings.Repeat(sentence, 4)
	a.References = []advisory.Reference{
		{URL: "https://httpd.apache.org/security/vulnerabilities_24.html"},
		{URL: "https://www.openwall.com/lists/oss-security/2030/07/01/1"},
	}
	finder := Builtin()
	for b.Loop() {
		finder.Ask(a).Quick(Known{})
	}
}

func BenchmarkOpenTheCatalog(b *testing.B) {
	for b.Loop() {
		if _, err := New(Options{Catalog: "products/catalog.bin"}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
