package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/internal/testkit/browsertest"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

const forge = "https://github.com/"

// office is a daemon, with mock feeds and a folder that stands for every forge.
type office struct {
	config daemon.Config
	feeds  *feedtest.Feeds
	mirror string
	daemon *daemon.Daemon
	url    string
	// serial numbers the advisories and projects, so that tests share none.
	serial atomic.Int32
}

func newOffice(t *testing.T) *office {
	o := &office{feeds: &feedtest.Feeds{}, mirror: t.TempDir()}
	server := httptest.NewServer(o.feeds)
	t.Cleanup(server.Close)
	o.config = daemon.Config{
		Listen: "127.0.0.1:0", NATSListen: daemon.Off, Schedule: "@yearly",
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		MITRE:  daemon.Feed{URL: server.URL + feedtest.MITRE},
		NVD:    daemon.Feed{Disabled: true},
		GitHub: daemon.Feed{Disabled: true},
		// No test waits for a retry that it did not ask for.
		RetryDelay: time.Hour,
	}
	o.config.Tracer.Data = t.TempDir()
	o.config.Tracer.Clones.Mirrors = []daemon.Mirror{
		{Prefix: "https://", Replacement: t.TempDir() + "/"},
		{Prefix: forge, Replacement: o.mirror + "/"},
	}
	return o
}

// open starts the daemon. After a first time it listens where it did before.
func (o *office) open(t *testing.T) {
	t.Helper()
	d, err := daemon.Start(t.Context(), o.config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() }) // a test that closes it early checks the error
	o.daemon = d
	o.url = "http://" + d.Addr()
	o.config.Listen = d.Addr()
}

// desk is one test's window on an office.
type desk struct {
	*office
	*browsertest.Browser
	t *testing.T
}

// anotherWindow returns the desk of a second curator.
func (d desk) anotherWindow() desk { return desk{d.office, d.Window(d.t), d.t} }

func (d desk) request(method, path, body string, headers ...string) (int, string) {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, strings.NewReader(body))
	if err != nil {
		d.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		d.t.Fatal(err)
	}
	return response.StatusCode, string(reply)
}

func (d desk) asJSON(value any) string {
	d.t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		d.t.Fatal(err)
	}
	return string(data)
}

func (d desk) submit(records ...feedtest.Record) {
	d.t.Helper()
	var list []any
	for _, r := range records {
		list = append(list, r.CVE())
	}
	status, reply := d.request(http.MethodPost, "/v1/advisories", d.asJSON(list), "Authorization: Bearer "+d.config.Token)
	if status != http.StatusAccepted {
		d.t.Fatalf("submit: %d %s", status, reply)
	}
}

// judge gives a verdict through the API, and checks the reply's status. 202 counts as 200.
func (d desk) judge(want int, id string, verdict map[string]any) string {
	d.t.Helper()
	status, reply := d.request(http.MethodPost, "/v1/results/"+id+"/verdicts", d.asJSON(verdict))
	if status == http.StatusAccepted {
		status = http.StatusOK
	}
	if status != want {
		d.t.Fatalf("%v: %d %s", verdict, status, reply)
	}
	return reply
}

// result waits for an advisory's result to be as wanted.
func (d desk) result(id, what string, wanted func(result.Result) bool) (r result.Result) {
	d.t.Helper()
	natstest.Eventually(d.t, id+" to be "+what, func() bool {
		var err error
		r, err = d.daemon.Client().Result(d.t.Context(), id)
		return err == nil && wanted(r)
	})
	return r
}

func (d desk) status(id string, status result.Status) result.Result {
	d.t.Helper()
	return d.result(id, string(status), func(r result.Result) bool { return r.Status == status })
}

// review submits a record, and opens its page once it has a result.
func (d desk) review(record feedtest.Record) result.Result {
	d.t.Helper()
	d.submit(record)
	r := d.result(record.ID, "answered", func(result.Result) bool { return true })
	d.Open(d.url + "/advisories/" + record.ID)
	return r
}

func (d desk) search(text string) { d.Open(d.url + "/?q=" + url.QueryEscape(text)) }

// wantHistory checks the verdicts that are stored, each given as its decision and commit.
func (d desk) wantHistory(id string, want ...string) {
	d.t.Helper()
	d.Wait("true")
	var reply struct{ History []result.Verdict }
	_, text := d.request(http.MethodGet, "/v1/results/"+id+"/verdicts", "")
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		d.t.Fatal(err)
	}
	var got []string
	for _, v := range reply.History {
		got = append(got, strings.TrimSpace(v.Decision+" "+v.Commit))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.t.Fatalf("the history is %v, want %v", got, want)
	}
}

// wantFixed checks the commits at which the exported range ends.
func (d desk) wantFixed(id string, commits ...string) {
	d.t.Helper()
	_, exported := d.request(http.MethodGet, "/v1/results/"+id+"/osv", "")
	for _, commit := range commits {
		if !strings.Contains(exported, `{"fixed":"`+commit+`"}`) {
			d.t.Errorf("the range does not end at %s: %s", commit, exported)
		}
	}
	if strings.Count(exported, `{"fixed":"`) != len(commits) {
		d.t.Errorf("the range ends elsewhere too: %s", exported)
	}
}

func (d desk) waitFor(css string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf("document.querySelector(%q)", css))
}

func (d desk) waitForNo(css string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf("!document.querySelector(%q)", css))
}

func (d desk) waitValue(css, value string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf("document.querySelector(%q)?.value === %q", css, value))
}

func (d desk) waitFocus(id string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf("document.activeElement.id === %q", id))
}

// slowDown makes each request of the page take longer than any keystroke.
func (d desk) slowDown() {
	d.Wait("true")
	d.Eval(`(real => window.fetch = async (...args) => {
		await new Promise((wake) => setTimeout(wake, 200))
		return real(...args)
	})(fetch)`)
}

// project is a made-up archiver, released as 1.0.0 with a path traversal, and its advisory.
type project struct {
	*gittest.Repo
	name string
	flaw feedtest.Record
}

const (
	extractor     = "package archive\n\nfunc extractEntry(dir, name string) error {\n%s\treturn writeFile(join(dir, name))\n}\n"
	traversalTest = "\tif !isLocal(name) {\n\t\treturn errTraversal\n\t}\n"
)

func (d desk) newID() string { return fmt.Sprint("CVE-2026-", 1000+d.serial.Add(1)) }

func (d desk) newName() string { return fmt.Sprint("example/unpack", d.serial.Add(1)) }

// flawIn returns a new advisory of the traversal, in a project that need not exist.
func (d desk) flawIn(name string) feedtest.Record {
	return feedtest.Record{
		ID: d.newID(), Repository: forge + name, Fixed: "1.0.1", Published: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC),
		Description: "Path traversal in extractEntry in archive/extract.go before 1.0.1 " +
			"allows attackers to overwrite files through a crafted entry name.",
	}
}

func (d desk) project(name string) project {
	p := project{Repo: gittest.NewAt(d.t, filepath.Join(d.mirror, name)), name: name, flaw: d.flawIn(name)}
	p.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	drafts := []gittest.Draft{{Message: "Start " + name, Files: gittest.Files{"archive/extract.go": fmt.Sprintf(extractor, "")}}}
	parts := []string{"menu", "theme", "toolbar", "printing", "icons", "sorting", "help"}
	for i := range 2 * len(parts) {
		part := parts[i%len(parts)]
		drafts = append(drafts, gittest.Draft{
			Message: fmt.Sprintf("Tidy the %s, step %d", part, i),
			Files:   gittest.Files{"ui/" + part + ".go": fmt.Sprintf("package ui\n\nconst %sWidth = %d\n", part, i)},
		})
	}
	p.Import("main", drafts...)
	p.Git("reset", "--quiet", "--hard")
	p.Tag("v1.0.0")
	return p
}

func (p project) fix() string {
	message := "Prevent path traversal in extractEntry\n\nReject an entry name that leaves the folder. Fixes " + p.flaw.ID + "."
	return p.Commit(message, gittest.Files{
		"archive/extract.go":      fmt.Sprintf(extractor, traversalTest),
		"archive/extract_test.go": "package archive\n\nfunc TestPathTraversal() { mustFail(extractEntry(\"out\", \"../evil\")) }\n",
	})
}

func (p project) release(version string) {
	p.Commit("Release "+version, gittest.Files{"VERSION": version})
	p.Tag("v" + version)
}

// backport releases a fix on an older branch too.
func (p project) backport(fix string) string {
	p.Branch("0.9", "v1.0.0~5")
	p.Tag("v0.9.0")
	backport := p.CherryPick(fix, "-x")
	p.release("0.9.1")
	p.Checkout("main")
	return backport
}

func (p project) link(commit string) string { return forge + p.name + "/commit/" + commit }

// fixed returns a new project whose flaw has a released fix.
func (d desk) fixed() (p project, fix string) {
	p = d.project(d.newName())
	fix = p.fix()
	p.release("1.0.1")
	return p, fix
}

// TestInTheBrowser shares one browser and one daemon among all that need none of their own.
func TestInTheBrowser(t *testing.T) {
	browser := browsertest.Start(t)
	shared := newOffice(t)
	shared.open(t)
	scenarios := map[string]func(desk){
		"a second curator is told":             aSecondCuratorIsTold,
		"a backport's verdict replaces":        aBackportsVerdictReplacesTheFixs,
		"a wrong link gives way":               aConfirmedFixReplacesAWrongLink,
		"a squashed commit leads to its merge": aSquashedCommitLeadsToItsMerge,
		"back shows the true state":            backShowsTheTrueState,
		"quick keys keep their order":          quickKeysKeepTheirOrder,
		"an unknown hash has no verdict":       anUnknownHashHasNoVerdict,
		"an unverified link takes a verdict":   anUnverifiedLinkTakesAVerdict,
		"no fix yet is reopened":               noFixYetIsReopenedByNewCommits,
		"not this project's":                   theWrongProjectIsChanged,
		"the start is confirmed":               theStartIsConfirmed,
		"a comment survives":                   aCommentSurvivesOtherCandidates,
		"search finds every commit":            searchFindsEveryCommit,
		"a repository is matched whole":        aRepositoryIsMatchedWhole,
		"the queue keeps its place":            theQueueKeepsItsPlace,
		"found results are confirmed at once":  foundResultsAreConfirmedAtOnce,
		"a paste gives all that is good":       aPasteGivesAllThatIsGood,
		"a failure is shown and retried":       aFailureIsShownAndRetried,
		"markdown is shown safely":             markdownIsShownSafely,
		"a large commit has true totals":       aLargeCommitHasTrueTotals,
		"a phone shows what matters":           aPhoneShowsWhatMatters,
	}
	// They share a daemon, so a fixed order keeps a failure repeatable.
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		t.Run(name, func(t *testing.T) { scenarios[name](desk{shared, browser.For(t), t}) })
	}
	for name, test := range map[string]func(desk){
		"signing out ends the cookie": signingOutEndsTheCookie,
		"a slow clone is explained":   aSlowCloneIsExplained,
		"an outage is said":           outagesAndFeedsThatAreOffAreSaid,
	} {
		t.Run(name, func(t *testing.T) { test(desk{newOffice(t), browser.For(t), t}) })
	}
}
