package web_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/result"
)

func (d desk) plainRecord() feedtest.Record {
	return feedtest.Record{ID: d.newID(), Description: "A flaw in a printer."}
}

func aPasteGivesAllThatIsGood(d desk) {
	pasted, known, filed := d.plainRecord(), d.plainRecord(), d.plainRecord()
	d.feeds.Put(feedtest.MITRE, known)
	file := filepath.Join(d.t.TempDir(), "more.jsonl")
	if err := os.WriteFile(file, []byte(d.asJSON(filed.CVE())+"\n{\"id\": 7}\n"), 0o600); err != nil {
		d.t.Fatal(err)
	}
	text := strings.Join([]string{`ished"}]}}}`, known.ID, "```json", d.asJSON(pasted.CVE()), "```"}, "\n")
	d.Open(d.url + "/submit")
	d.Fill("#text", text)
	d.Upload("#file", file)
	d.Click("#add")
	d.WaitText("#accepted", "3 advisories queued")
	d.WaitText("#problems li:nth-child(1)", "pasted text:1:")
	d.WaitText("#problems li:nth-child(2)", "more.jsonl:2:")
	for _, r := range []feedtest.Record{pasted, known, filed} {
		d.status(r.ID, result.NoRepository)
	}

	d.Fill("#text", known.ID)
	d.Click("#add")
	d.WaitText("h1", known.ID)
	d.Eval("history.back()")
	d.waitValue("#text", known.ID)
}

func aFailureIsShownAndRetried(d desk) {
	name := d.newName()
	flaw := d.flawIn(name)
	d.submit(flaw)
	reason := d.status(flaw.ID, result.Failed).Reason
	d.Open(d.url + "/status")
	d.WaitText("#failed-"+flaw.ID, reason)
	d.WaitText("#failed-"+flaw.ID+" [data-label]", "in ")
	d.waitFor("#backlog .alarm")

	page := d.anotherWindow()
	page.Open(d.url + "/advisories/" + flaw.ID)
	page.WaitText("#status", "failed")
	p := d.project(name)
	p.flaw = flaw
	p.fix()
	d.Click("#retry-" + flaw.ID)
	d.waitForNo("#failed-" + flaw.ID)
	page.WaitText("#subject", "Prevent path traversal")
}

// aSlowCloneIsExplained has a forge that lacks the project, then fails, and then keeps the daemon waiting.
func aSlowCloneIsExplained(d desk) {
	p, _ := d.fixed()
	var status atomic.Int32
	status.Store(http.StatusNotFound)
	gate, git := make(chan struct{}), p.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := int(status.Load()); code != http.StatusOK {
			http.Error(w, "no", code)
			return
		}
		select {
		case <-gate:
			git.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	d.t.Cleanup(server.Close)
	clones := &d.config.Tracer.Clones
	clones.Mirrors = append(clones.Mirrors, daemon.Mirror{Prefix: forge + p.name, Replacement: server.URL + "/" + p.name})
	d.open(d.t)
	id := d.review(p.flaw).ID
	d.WaitText("#status", "failed")

	status.Store(http.StatusInternalServerError)
	d.Press("t")
	d.WaitText("#delay", "500")
	d.WaitText("#status", "retrying")
	later := d.flawIn(p.name)
	d.submit(later)
	d.Press("q")
	d.WaitText("#line-"+id, "retrying")
	d.Open(d.url + "/?status=waiting&q=extractentry")
	d.waitRows(later.ID)

	d.Press("s")
	d.WaitText("#waiting-"+id, "500")
	d.WaitText("#waiting-"+later.ID+" [data-label]", " min")
	status.Store(http.StatusOK)
	d.Click("#retry-" + later.ID)
	d.WaitText("#work", id)
	close(gate)
	d.waitForNo("#waiting")
	d.result(id, "ranked", func(r result.Result) bool { return len(r.Candidates) > 0 })
}

func outagesAndFeedsThatAreOffAreSaid(d desk) {
	d.feeds.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "no", http.StatusBadRequest)
		return true
	})
	d.open(d.t)
	d.Open(d.url + "/status")
	d.WaitText("#feed-mitre", "failing")
	if err := d.daemon.Close(); err != nil {
		d.t.Fatal(err)
	}
	d.waitFor("#offline:not([hidden])")

	d.config.MITRE.Disabled = true
	d.open(d.t)
	d.waitFor("#offline[hidden]")
	d.WaitText("#feed-mitre .badge", "off")
	d.WaitText("#feeds", "Every feed is off")
	d.Press("q")
	d.WaitText("#state", "feeds off")
	d.waitForNo("#state .failed")
}

func signingOutEndsTheCookie(d desk) {
	d.config.Token = "let-me-in"
	d.open(d.t)
	jar, _ := cookiejar.New(nil) // it has no options to be wrong
	response, err := (&http.Client{Jar: jar}).PostForm(d.url+"/login", url.Values{"token": {d.config.Token}})
	if err != nil {
		d.t.Fatal(err)
	}
	_ = response.Body.Close()
	cookie := jar.Cookies(response.Request.URL)[0].String()
	record := d.plainRecord()
	text := d.asJSON(record.CVE())

	d.Open(d.url + "/")
	d.Eval("document.cookie = " + d.asJSON(cookie))
	d.Open(d.url + "/submit")
	d.Fill("#text", text)
	other := d.anotherWindow()
	other.Open(d.url + "/")
	other.Click("#sign-out")
	other.waitFor("#sign-in")
	if status, reply := d.request(http.MethodPost, "/v1/advisories", text, "Cookie: "+cookie); status != http.StatusUnauthorized {
		d.t.Errorf("the cookie still writes: %d %s", status, reply)
	}

	d.Click("#add")
	d.WaitText("[role=alert]", "nothing was saved")
	d.Press(d.config.Token + "\r")
	d.waitValue("#text", text)
	d.Click("#add")
	d.WaitText("h1", record.ID)
}
