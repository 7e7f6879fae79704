package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/browsertest"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func TestAnAdvisoryFromUncertainToRetracted(t *testing.T) {
	const id = "CVE-2026-1001"
	browser, w := browsertest.Start(t), newWorld(t)
	p := w.project("unpack", 40)
	s := w.serve(w.chat("slack"))
	browser.Open(s.http)
	browser.WaitText(".empty", "No advisories yet")

	flaw := p.flaw(id)
	flaw.Description += ` <script>document.title = "run"</script> <!channel>`
	flaw.References = []string{"javascript:alert(1)"}
	w.Put(feedtest.MITRE, flaw)
	s.status(id, result.Uncertain)
	if _, body := s.request(http.MethodGet, "/v1/results/"+id+"/osv?found=true", ""); strings.Contains(body, `"GIT"`) {
		t.Errorf("an uncertain answer has a range: %s", body)
	}

	fix := p.fix(id)
	p.release("1.0.1")
	p.Branch("old", "v1.0.0~5")
	p.Tag("v0.9.0")
	backport := p.CherryPick(fix, "-x")
	p.Commit("Release 0.9.1", gittest.Files{"VERSION": "0.9.1"})
	p.Tag("v0.9.1")
	p.Checkout("main")
	s.result(id, "found, with its backport", func(r result.Result) bool {
		return r.Status == result.Found && r.Candidates[0].Holds(fix) && len(r.Candidates[0].AllReleases()) == 2
	})
	if message := w.awaitMessage(p.url + "/commit/"); strings.Contains(message, "<!channel>") || strings.Contains(message, `\u003c!channel`) {
		t.Errorf("the message pings: %s", message)
	}

	// The empty queue has filled by itself. From here on, only keys are used.
	browser.WaitText(".rows", id)
	browser.Press("j\r")
	browser.WaitText("#diff", "errTraversal")
	browser.WaitText("#evidence", id)
	browser.WaitText("#advisory", "<script>")
	if got := browser.Eval(`document.title + document.querySelectorAll('a[href^="javascript"]').length`); got != id+" · patchtrace0" {
		t.Errorf("the advisory's text took effect: %s", got)
	}
	browser.Press("c")
	browser.WaitText("#status", "confirmed")
	s.status(id, result.Confirmed)

	_, exported := s.request(http.MethodGet, browser.Eval(`document.querySelector("#osv").getAttribute("href")`), "")
	for _, want := range []string{`{"fixed":"` + fix + `"}`, `{"fixed":"` + backport + `"}`, `"FIX"`} {
		if !strings.Contains(exported, want) {
			t.Errorf("the export lacks %s: %s", want, exported)
		}
	}
	_, cases := s.request(http.MethodGet, "/v1/cases", "")
	if got := command(t, "", "eval", writeFile(t, "cases.jsonl", cases), "--data", t.TempDir(), "--repos", w.mirror+"/{owner}/{name}"); !strings.Contains(got.stdout, "mrr         1.000") {
		t.Errorf("eval on the exported verdict: %+v", got)
	}

	flaw.Rejected = true
	w.Put(feedtest.MITRE, flaw)
	s.status(id, result.Retracted)
	w.awaitMessage("retracted")
	if s.stop(); len(w.told(id)) != 2 || strings.Contains(s.log(), "s3cret-hook") {
		t.Errorf("messages: %q", w.told(id))
	}
}

func TestPastingRejectingAndSearchingInTheBrowser(t *testing.T) {
	const id = "CVE-2026-1002"
	browser, w := browsertest.Start(t), newWorld(t)
	p, fix := w.fixed("unpack", id, 20)
	s := w.serve("--token", "let-me-in", w.chat("discord"))
	browser.Open(s.http + "/submit")
	browser.Click("#sign-in")
	browser.Fill("#token", "let-me-in")
	browser.Press("\r")
	browser.Fill("#text", "{nonsense")
	browser.Click("#add")
	browser.WaitText("#problems", "JSON")
	browser.Fill("#text", asJSON(t, p.flaw(id).CVE()))
	browser.Click("#add")
	browser.WaitText("#subject", "Prevent path traversal")

	browser.Press("x")
	browser.WaitText("#verdicts", fix[:7])
	s.result(id, "without the rejected commit", func(r result.Result) bool { return !leads(fix)(r) })
	browser.Press("u")
	s.result(id, "as before", leads(fix))

	unplaced := p.flaw("CVE-2026-1003")
	unplaced.Repository = ""
	w.Put(feedtest.MITRE, unplaced)
	s.status(unplaced.ID, result.NoRepository)
	browser.Open(s.http + "/advisories/" + unplaced.ID)
	browser.Fill("#source", p.url)
	browser.Press("\r")
	browser.WaitText("#subject", "Prevent path traversal")

	browser.Open(s.http + "/?q=extractentry&repository=unpack")
	browser.WaitText(".rows", id)
	browser.Open(s.http + "/?status=failed")
	browser.WaitText(".empty", "Nothing matches")
	browser.Open(s.http + "/status")
	browser.WaitText("#feeds", "working")
}
