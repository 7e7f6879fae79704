package web_test

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func (d desk) waitRows(ids ...string) {
	d.t.Helper()
	d.Wait(fmt.Sprintf(`[...document.querySelectorAll(".open")].map((a) => a.textContent).join(" ") === %q`, strings.Join(ids, " ")))
}

func searchFindsEveryCommit(d desk) {
	p := d.project(d.newName())
	fix := p.fix()
	second := p.Commit("Check links too", gittest.Files{
		"archive/link.go": "package archive\n\nfunc safeLink(to string) bool { return isLocal(to) }\n",
	})
	p.release("1.0.1")
	backport := p.backport(fix)
	part := p.Git("rev-parse", "v1.0.0~9")
	p.flaw.References = []string{p.link(fix), p.link(second)}
	d.review(p.flaw)
	d.judge(http.StatusOK, p.flaw.ID, map[string]any{"commit": part, "decision": "confirm"})
	d.status(p.flaw.ID, result.Confirmed)
	for _, text := range []string{backport[:8], second, part[:12], p.link(fix) + ".patch"} {
		d.search(text)
		d.waitRows(p.flaw.ID)
	}
}

func aRepositoryIsMatchedWhole(d desk) {
	name := d.newName()
	own, similar := d.flawIn(name), d.flawIn(name+"-native")
	d.submit(own, similar)
	d.status(own.ID, result.Failed)
	d.status(similar.ID, result.Failed)
	d.Open(d.url + "/?sort=published&repository=" + strings.TrimPrefix(name, "example/") + "-")
	d.waitRows(similar.ID)
	d.Press("r" + forge + name + ".git\r")
	d.waitRows(own.ID)
	d.Open(d.url + "/?q=" + name)
	d.Click("#line-" + own.ID + " .source a")
	d.waitRows(own.ID)
}

func theQueueKeepsItsPlace(d desk) {
	word := fmt.Sprint("walrus", d.serial.Add(1), "s")
	add := func() string {
		r := feedtest.Record{ID: d.newID(), Description: "A flaw of " + word, Published: d.flawIn("").Published}
		d.submit(r)
		return r.ID
	}
	// The queue is opened while it is idle and not empty.
	ids := []string{add()}
	d.status(ids[0], result.NoRepository)
	d.Open(d.url + "/?sort=published&limit=3&status=no_repository&q=" + word)
	d.Press("j")
	for range 6 {
		ids = append([]string{add()}, ids...)
	}
	d.WaitText("#range", "of 7")
	d.Press("n")
	d.waitRows(ids[3:6]...)

	d.Press("jj\r")
	d.WaitText("h1", ids[4])
	d.Eval("history.back()")
	d.waitFocus("row-" + ids[4])
	d.Press("\rnq")
	d.waitFocus("row-" + ids[5])
	d.waitRows(ids[3:6]...)
	d.Press("sq")
	d.waitFocus("row-" + ids[5])
	d.waitValue("#search", word)

	add()
	d.WaitText("#range", "of 8")
	d.waitFocus("row-" + ids[5])
	d.Press("\rnq")
	d.waitFocus("row-" + ids[6])
}

func foundResultsAreConfirmedAtOnce(d desk) {
	owner := fmt.Sprint("team", d.serial.Add(1))
	var ids, fixes []string
	for _, name := range []string{"a", "b", "c"} {
		p := d.project(owner + "/" + name)
		fixes = append(fixes, p.fix())
		p.release("1.0.1")
		d.submit(p.flaw)
		ids = append(ids, d.status(p.flaw.ID, result.Found).ID)
	}
	open := d.project(owner + "/d").flaw
	d.submit(open)
	d.status(open.ID, result.Uncertain)
	d.Open(d.url + "/?sort=need&repository=github.com/" + owner)
	d.WaitText("#rows tbody tr", open.ID)

	// With no live update, the page cannot know of the rejection.
	d.Eval(`document.querySelector("#queue").removeAttribute("data-live")`)
	d.Press("M")
	d.judge(http.StatusOK, ids[0], map[string]any{"commit": fixes[0], "decision": "reject"})
	d.Press("c")
	d.WaitText("#saved", "2 results confirmed")
	d.WaitText("#problems", ids[0])
	d.wantHistory(ids[0], "reject "+fixes[0])
	d.wantHistory(ids[1], "confirm "+fixes[1])
	d.wantHistory(ids[2], "confirm "+fixes[2])
	d.wantHistory(open.ID)
}
