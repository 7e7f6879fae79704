package ranking_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// newWiki builds a history whose messages say little, and whose later releases have no tags.
func newWiki(t *testing.T) *project {
	p := newProject(t)
	bump := func(version string) {
		delete(p.files, "package.json")
		p.commit("bump-"+version, "Ship it", gittest.Files{"package.json": lines("{", `  "version": "`+version+`"`, "}")})
	}
	p.commit("start", "Initial import", gittest.Files{"lib/a.js": "start()", "lib/b.js": "start()", "lib/feed.js": "function buildFeed() {"})
	p.release("1.0.0")
	p.commit("sql", "Small change", gittest.Files{"lib/a.js": "sql = db.prepare('SELECT * FROM pages WHERE id = ' + db.quote(id) + ' ORDER BY ' + db.escape(sort))"})
	p.commit("traversal", "Small change too", gittest.Files{"lib/b.js": "if (!path.resolve(dir, filename).startsWith(dir + path.sep)) return"})
	p.release("1.1.0")
	p.commit("fork", "Merge commit from fork", gittest.Files{"lib/c.js": "total = price * count"})
	p.commit("feed", "Let acme users limit the feed", gittest.Files{"lib/feed.js": "  if (maxItems > 100) maxItems = 100"})
	p.release("1.2.0")
	p.commit("cookie", "Tidy up", gittest.Files{"lib/d.js": "options.sameSite = 'strict'"})
	p.commit("test", "Add a test for CVE-2020-90013", gittest.Files{"test/d.test.js": "expect(forgedRequest).toFail()"})
	p.Now = p.Now.Add(-71 * time.Hour) // so that the next is made beside it
	p.commit("token", "Follow up", gittest.Files{"lib/e.js": "if (request.token !== session.token) return deny()"})
	bump("1.2.1")
	p.commit("redirect", "More work", gittest.Files{"lib/f.js": "if (!isLocalUrl(next)) next = '/'"})
	bump("1.2.2")
	for minor := 3; minor <= 7; minor++ {
		p.commit(fmt.Sprint("theme-", minor), "Restyle the theme", gittest.Files{"web/theme.css": fmt.Sprint("margin: ", minor)})
		p.release(fmt.Sprintf("1.%d.0", minor))
	}
	return p
}

func evidenceOf(c ranking.Candidate) string { return fmt.Sprint(c.Evidence) }

func TestMeaning(t *testing.T) {
	wiki := newWiki(t)
	wiki.view(t, func(v *tracer.View) {
		first := func(a advisory.Advisory) ranking.Candidate { return rank(t, v, ranking.Request{Advisory: a})[0] }
		feed := advisory.Advisory{
			ID: "CVE-2020-90014", Description: "Acme's wiki lets attackers exhaust memory through maxItems in the feed.",
			References: []advisory.Reference{{URL: "https://github.com/acme/wiki"}},
		}
		late := feed
		late.Ranges = []advisory.Range{{Fixed: "1.7.0"}}
		for name, c := range map[string]struct {
			advisory      advisory.Advisory
			fix, evidence string
		}{
			"an injection":       {advisory.Advisory{ID: "CVE-2020-90011", Description: "SQL injection before 1.1.0."}, "sql", "fixes of SQL injection"},
			"a traversal":        {advisory.Advisory{ID: "CVE-2020-90012", Description: "Path traversal before 1.1.0."}, "traversal", "fixes of path traversal"},
			"a test beside":      {advisory.Advisory{ID: "CVE-2020-90013", Description: "Forged requests are accepted."}, "token", "only tests or documents and names CVE"},
			"a sole identifier":  {feed, "feed", "the only candidate to change maxItems"},
			"a version too late": {late, "feed", "maxItems"},
			"a manifest's bump":  {advisory.Advisory{ID: "CVE-2020-90015", Description: "A flaw before 1.2.2."}, "redirect", "first released in 1.2.2"},
		} {
			got := first(c.advisory)
			if lead := wiki.members(v, got)[0]; lead != c.fix || !strings.Contains(evidenceOf(got), c.evidence) {
				t.Errorf("%s: %s leads, with %s; want %s, with %q", name, lead, evidenceOf(got), c.fix, c.evidence)
			}
		}
		if text := evidenceOf(first(feed)); strings.Contains(text, "Let") || strings.Contains(text, "acme") {
			t.Errorf("a plain word or the owner's name is given as evidence: %s", text)
		}
		unrelated := advisory.Advisory{ID: "CVE-2020-90016", Description: "XML entity expansion in the importer before 1.2.0."}
		if got := first(unrelated); got.Confidence >= result.FoundConfidence {
			t.Errorf("%v is found on %s", wiki.members(v, got), evidenceOf(got))
		}
	})
}

func TestRangesOverruleProse(t *testing.T) {
	a := advisory.Advisory{
		Description: "It was fixed in 11.0.0-M5, and is fixed in 9.0.75.",
		Ranges:      []advisory.Range{{Introduced: "11.0.0-M5", Fixed: "11.0.0-M6"}},
	}
	var fixed []string
	for _, b := range ranking.Bounds(a) {
		if b.Kind == release.Fixed {
			fixed = append(fixed, b.Version)
		}
	}
	if got := strings.Join(fixed, " "); got != "11.0.0-M6 9.0.75" {
		t.Errorf("fixed in %s", got)
	}
}
