package ranking_test

import (
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
)

// project is a made-up repository whose commits go by short names.
type project struct {
	*gittest.Repo
	hashes map[string]string
	files  gittest.Files
}

func newProject(t *testing.T) *project {
	return &project{Repo: gittest.New(t), hashes: map[string]string{}, files: gittest.Files{}}
}

// commit adds lines to the end of files, three days after the commit before.
func (p *project) commit(name, message string, added gittest.Files) {
	changed := gittest.Files{}
	for path, lines := range added {
		p.files[path] += lines + "\n"
		changed[path] = p.files[path]
	}
	p.Now = p.Now.AddDate(0, 0, 3)
	p.hashes[name] = p.Commit(message, changed)
}

func (p *project) release(version string) {
	p.commit("release-"+version, "Release "+version, gittest.Files{"CHANGELOG.md": "\n## " + version})
	p.Tag("v" + version)
}

// view indexes the project, and calls use with it.
func (p *project) view(t *testing.T, use func(*tracer.View)) {
	t.Helper()
	tr, err := tracer.Open(t.Context(), tracer.Options{Data: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tr.Close() }()
	err = tr.With(t.Context(), tracer.Source{URL: p.Dir, Operator: true}, func(v *tracer.View) error {
		use(v)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// name returns the short name of a commit of the view.
func (p *project) name(v *tracer.View, commit int32) string {
	for name, hash := range p.hashes {
		if hash == v.Log().Commits[commit].Hash.String() {
			return name
		}
	}
	return "unnamed"
}

func lines(text ...string) string { return strings.Join(text, "\n") }

// newShop builds a web shop's history, in which each flaw of [shopFlaws] is tied to its fix in another way.
func newShop(t *testing.T) *project {
	p := newProject(t)
	p.commit("start", "Initial import", gittest.Files{"README.md": "A web shop.", "CHANGELOG.md": "# Changes"})
	p.commit("search", "Add the search page", gittest.Files{
		"web/search.js": lines("function renderResults(term) {", "  page.innerHTML = 'Results for ' + term"),
	})
	p.commit("download", "Support downloads of invoices", gittest.Files{
		"web/download.js": lines("function sendInvoice(name) {", "  return readFile(folder + name)"),
	})
	p.commit("orders", "Implement the list of orders", gittest.Files{
		"db/orders.js": lines("function listOrders(sort) {", "  return query('SELECT * FROM orders ORDER BY ' + sort)"),
	})
	p.commit("thumbnail", "Add thumbnails", gittest.Files{
		"native/thumbnail.c": lines("int scale_row(char *row, int width) {", "  memcpy(buffer, row, width);"),
	})
	p.commit("login", "Add the login form", gittest.Files{"web/login.js": lines("function login(next) {", "  redirect(next)")})
	p.release("1.0.0")

	p.commit("paging", "Show twenty search results a page", gittest.Files{"web/search.js": "  results.slice(0, 20)"})
	p.commit("xss", "Escape the term before showing it\n\nFixes #12", gittest.Files{
		"web/search.js":       lines("  // The term comes from the URL.", "  if (term) term = escapeHtml(term)"),
		"test/search.test.js": "expect(renderResults('<script>')).not.toContain('<script>')",
	})
	p.commit("typo", "Fix a typo in the readme", gittest.Files{"README.md": "Search for products."})
	p.release("1.1.0")
	p.Branch("1.0.x", "v1.0.0")
	p.hashes["xss-backport"] = p.Commit("Escape the term before showing it\n\n(cherry picked from commit "+p.hashes["xss"]+")", gittest.Files{
		"web/search.js": strings.Replace(p.files["web/search.js"], "  results.slice(0, 20)\n", "", 1),
	})
	p.Tag("v1.0.1")
	p.Checkout("main")

	p.Branch("names", "main")
	p.commit("traversal", "Keep to the invoice folder", gittest.Files{
		"web/download.js": "  if (!realpath(name).startsWith(folder)) throw new Error('outside the directory')",
	})
	p.commit("logging", "Log refused requests", gittest.Files{"web/log.js": "function refused(request) { log.warn(request) }"})
	p.Checkout("main")
	p.hashes["traversal-merge"] = p.Merge("names", "Merge pull request #20 from shop/names\n\nStricter file names")
	p.commit("sorting", "Sort orders by date by default", gittest.Files{"db/orders.js": "  sort = sort || 'date'"})
	p.commit("sql", "SHOP-31 Accept only known columns", gittest.Files{"db/orders.js": "  if (!columns.includes(sort)) throw new Error('invalid')"})
	p.commit("notes", "Update the changelog", gittest.Files{"CHANGELOG.md": "- CVE-2020-90003: see SHOP-31"})
	p.release("1.2.0")

	p.commit("redirect", "Merge pull request from GHSA-2222-3333-4444", gittest.Files{"web/login.js": "  if (!isRelativeUrl(next)) next = '/'"})
	p.commit("remember", "Remember the user after login", gittest.Files{"web/login.js": "  cookie.set('user', user)"})
	p.commit("overflow", "Check the width of a row", gittest.Files{"native/thumbnail.c": "  if (width > sizeof(buffer)) return -1;"})
	p.commit("faster", "Refactor thumbnails for speed", gittest.Files{"native/cache.c": "static char *thumbnail_cache;"})
	p.release("1.3.0")
	p.commit("bump", "Bump the linter", gittest.Files{"package.json": `{"devDependencies": {"linter": "2.0.0"}}`})
	return p
}

// flaw is an advisory of the shop, with the names of its fix and of a commit that only resembles one.
type flaw struct {
	name, fix, decoy string
	advisory         advisory.Advisory
}

func date(month time.Month, day int) time.Time {
	return time.Date(2020, month, day, 0, 0, 0, 0, time.UTC)
}

func shopFlaws() []flaw {
	const site = "https://github.com/example/shop"
	return []flaw{
		{"ticket", "xss", "paging", advisory.Advisory{
			ID: "CVE-2020-90001", Reserved: date(time.January, 24), Published: date(time.February, 6),
			Description: "Cross-site scripting in the search results page of Shop lets attackers inject HTML through the search term.",
			Ranges:      []advisory.Range{{Fixed: "1.0.1"}, {Introduced: "1.1.0-rc1", Fixed: "1.1.0"}},
			References:  []advisory.Reference{{URL: site + "/issues/12"}},
		}},
		{"merge", "traversal-merge", "traversal", advisory.Advisory{
			ID: "CVE-2020-90002", Published: date(time.February, 25), CWEs: []string{"CWE-22"},
			Description: "Shop before 1.2.0 lets a customer read arbitrary files when downloading an invoice.",
			References:  []advisory.Reference{{URL: site + "/pull/20"}},
		}},
		{"changelog", "sql", "sorting", advisory.Advisory{
			ID: "CVE-2020-90003", Reserved: date(time.February, 10), Published: date(time.February, 26),
			Description: "SQL injection in Shop through 1.1.0 via the sort parameter of the list of orders.",
		}},
		{"alias", "redirect", "remember", advisory.Advisory{
			ID: "CVE-2020-90004", Aliases: []string{"GHSA-2222-3333-4444"},
			Summary: "Open redirect after login", Description: "The next parameter may name any site.",
		}},
		{"file", "overflow", "faster", advisory.Advisory{
			ID: "CVE-2020-90005", Reserved: date(time.March, 1), Published: date(time.March, 12),
			Description: "Shop 1.2.0 has a buffer overflow in scale_row in native/thumbnail.c via a wide image.",
		}},
	}
}

func shopFlaw(name string) flaw {
	flaws := shopFlaws()
	return flaws[slices.IndexFunc(flaws, func(f flaw) bool { return f.name == name })]
}

func loadModels(t *testing.T, refitted fs.FS) *ranking.Models {
	t.Helper()
	static, err := embedding.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	models, err := ranking.Load(refitted, static)
	if err != nil {
		t.Fatal(err)
	}
	return models
}
