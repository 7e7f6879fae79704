package web_test

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"strings"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func aSecondCuratorIsTold(d desk) {
	p, fix := d.fixed()
	id := p.flaw.ID
	seen := d.review(p.flaw)
	second := d.anotherWindow()
	second.Open(d.url + "/advisories/" + id)

	d.Fill("#curator", "First")
	d.Press("\riChecked against the test.\rc")
	d.WaitText("#status", "confirmed")
	second.Fill("#curator", "Second")
	second.slowDown()
	// Going on at once must not hide that the verdict was refused.
	second.Press("\riOnly a part.\rxn")
	second.WaitText("#problem", "confirmed by First (Checked against the test.)")
	second.waitValue("#comment", "Only a part.")
	d.wantHistory(id, "confirm "+fix)

	// Once told, the second may overrule.
	second.Press("x")
	second.WaitText("#verdicts li:first-child", "Second, just now: Only a part.")
	second.WaitText("#verdicts li.replaced", "First, just now: Checked against the test.")
	d.wantHistory(id, "confirm "+fix, "reject "+fix)

	d.judge(http.StatusConflict, id, map[string]any{"commit": fix, "decision": "undo", "revision": seen.Revision})
	d.judge(http.StatusOK, id, map[string]any{"commit": seen.Candidates[1].Commit, "decision": "reject", "revision": seen.Revision})
	now := d.result(id, "revised", func(r result.Result) bool { return len(r.History) == 3 })
	d.judge(http.StatusOK, id, map[string]any{"commit": fix, "decision": "undo", "revision": now.Revision})
}

func aBackportsVerdictReplacesTheFixs(d desk) {
	p, fix := d.fixed()
	backport := p.backport(fix)
	d.review(p.flaw)
	d.Press("x/" + backport[:9] + "\r")
	d.WaitText("#size", "rejected")
	d.Press("c")
	d.WaitText("#status", "confirmed")
	if r := d.status(p.flaw.ID, result.Confirmed); len(r.Verdicts) != 1 {
		d.t.Errorf("these stand: %+v", r.Verdicts)
	}
	d.wantFixed(p.flaw.ID, fix, backport)
}

func aConfirmedFixReplacesAWrongLink(d desk) {
	p := d.project(d.newName())
	fix := p.fix()
	wrong := p.Commit("Check the menu's width", gittest.Files{"ui/menu.go": "package ui\n\nfunc fits(width int) bool { return width > 0 }\n"})
	p.release("1.0.1")
	p.flaw.References = []string{p.link(wrong)}
	d.review(p.flaw)
	d.Press("/" + fix + "\rc")
	d.WaitText("#status", "confirmed")
	d.wantFixed(p.flaw.ID, fix)
	d.Press("/" + wrong + "\r")
	d.WaitText("#doubt", "is not the fix that a curator confirmed")
}

func aSquashedCommitLeadsToItsMerge(d desk) {
	p := d.project(d.newName())
	p.Branch("topic", "main")
	own := p.Commit("Try a check", gittest.Files{"archive/extract.go": fmt.Sprintf(extractor, traversalTest)})
	p.Commit("Log the name", gittest.Files{"archive/log.go": "package archive\n\nfunc logEntry(name string) { println(name) }\n"})
	p.Checkout("main")
	p.Git("merge", "--quiet", "--squash", "topic")
	merged := p.Commit("Harden the extraction (#7)", nil)
	p.release("1.0.1")
	p.Git("update-ref", "refs/pull/7/head", "topic")
	p.Git("branch", "--quiet", "-D", "topic")
	d.review(p.flaw)

	// The second hash is in no clone, so only its pull request tells.
	for _, asked := range []string{own, forge + p.name + "/pull/7/commits/" + strings.Repeat("ab", 20)} {
		reply := d.judge(http.StatusConflict, p.flaw.ID, map[string]any{"commit": asked, "decision": "confirm"})
		if !strings.Contains(reply, merged) {
			d.t.Errorf("%s: the merged commit is not offered: %s", asked, reply)
		}
	}
	d.Press("/" + own + "\r")
	d.WaitText("#instead", own[:10])
	d.WaitText("#subject", "Harden the extraction")
	d.Press("c")
	d.WaitText("#status", "confirmed")
	d.wantFixed(p.flaw.ID, merged)
}

func backShowsTheTrueState(d desk) {
	p, fix := d.fixed()
	id := p.flaw.ID
	d.review(p.flaw)
	d.Press("c")
	d.WaitText("#status", "confirmed")
	confirmedAt := d.Eval("location.href")
	d.Press("s")
	d.waitFor("#activity")
	d.judge(http.StatusOK, id, map[string]any{"commit": fix, "decision": "undo"})
	d.status(id, result.Found)

	d.Eval("history.back()")
	d.WaitText("#saved", "undone")
	d.WaitText("#status", "found")
	d.Press("cu")
	d.wantHistory(id, "confirm "+fix, "undo "+fix, "confirm "+fix, "undo "+fix)
	d.Open(confirmedAt + "&saved=confirm-" + fix)
	d.WaitText("#saved", "undone")
	d.waitFor("#confirm")
}

func quickKeysKeepTheirOrder(d desk) {
	p, _ := d.fixed()
	r := d.review(p.flaw)
	d.slowDown()
	// The comment holds the keys of other verdicts, and is typed before its field has the focus.
	d.Press("jjjia fix, of course\rc")
	d.WaitText("#verdicts", "a fix, of course")
	d.wantHistory(p.flaw.ID, "confirm "+r.Candidates[3].Commit)
}

func anUnknownHashHasNoVerdict(d desk) {
	p, fix := d.fixed()
	prefix := p.addTwins()
	d.review(p.flaw)
	d.slowDown()
	d.Press("/0123abcd\rkjc")
	d.WaitText("#problem", "has no commit 0123abcd")
	d.waitForNo("#confirm")
	d.Press("c/" + prefix + "\r")
	d.WaitText("#problem", "2 commits start with "+prefix)
	d.Click("#problem a")
	d.WaitText("#subject", "Twin")

	d.Press("?")
	d.waitFor("#keys:popover-open")
	d.Press("cxfw?")
	d.waitForNo("#keys:popover-open")
	d.wantHistory(p.flaw.ID)
	d.Press("jc")
	d.wantHistory(p.flaw.ID, "confirm "+fix)
}

// addTwins adds two commits whose hashes start alike, and returns that prefix.
func (p project) addTwins() string {
	const signature = "Test <test@example.com> 1767300000 +0000"
	tree, parent := p.Git("rev-parse", "HEAD^{tree}"), p.Git("rev-parse", "HEAD")
	head := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n", tree, parent, signature)
	seen := map[string]string{}
	for n := 0; ; n++ {
		object := fmt.Sprintf("%sTwin %d\n", head, n)
		prefix := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "commit %d\x00%s", len(object), object)))[:7]
		if seen[prefix] == "" {
			seen[prefix] = object
			continue
		}
		for i, twin := range []string{seen[prefix], object} {
			p.Git("branch", fmt.Sprint("twin", i), p.Pipe(twin, "hash-object", "-w", "-t", "commit", "--stdin"))
		}
		return prefix
	}
}

func anUnverifiedLinkTakesAVerdict(d desk) {
	flaw := d.flawIn(d.newName())
	flaw.References = []string{flaw.Repository + "/commit/5f18bcb"}
	d.review(flaw)
	d.WaitText("#ranked", "unverified link")
	d.Press("c")
	d.WaitText("#status", "confirmed")
	d.wantFixed(flaw.ID)
	d.Press("u")
	d.WaitText("#status", "linked")
}

func noFixYetIsReopenedByNewCommits(d desk) {
	p := d.project(d.newName())
	id := p.flaw.ID
	d.review(p.flaw)
	d.Press("f")
	d.WaitText("#status", "no fix yet")
	toReview := d.url + "/?status=uncertain,found&open=true&repository=" + p.name
	d.Open(toReview)
	d.WaitText(".empty", "Nothing matches")

	fix := p.fix()
	p.release("1.0.1")
	d.request(http.MethodPost, "/v1/results/"+id+"/retry", "")
	d.WaitText("#rows", "found")
	d.Press("j\r")
	d.WaitText("#reopened", "found no fix")
	d.Press("c")
	d.waitForNo("#reopened")
	d.wantHistory(id, "no_fix", "confirm "+fix)
	d.judge(http.StatusConflict, id, map[string]any{"decision": "no_fix"})
}

func theWrongProjectIsChanged(d desk) {
	wrong := d.project(d.newName())
	right := d.project(d.newName())
	right.flaw.ID = wrong.flaw.ID
	fix := right.fix()
	right.release("1.0.1")
	d.review(wrong.flaw)
	d.Press("w")
	d.WaitText("#status", "not this project's")
	d.WaitText("#reason", "is not in "+forge+wrong.name)
	d.status(wrong.flaw.ID, result.NoRepository)
	d.Press("u")
	d.WaitText("#chosen", wrong.name)

	d.Press("wr" + wrong.name + "\r")
	d.WaitText("#chosen", "curator")
	d.wantHistory(wrong.flaw.ID, "wrong_project", "undo", "wrong_project", "undo")
	d.Press("rno such thing\r")
	d.waitFor("#problem")

	d.Press("r" + right.name + "\r")
	d.WaitText("#chosen", right.name)
	d.WaitText("#size", fix[:10])
}

func aCommentSurvivesOtherCandidates(d desk) {
	p, _ := d.fixed()
	d.review(p.flaw)
	const comment = "See the second too."
	d.Press("i" + comment + "\rjk")
	d.waitValue("#comment", comment)
	d.Press("s")
	d.waitFor("#activity")
	d.Eval("history.back()")
	d.waitValue("#comment", comment)
	d.Press("c")
	d.WaitText("#verdicts", comment)
	d.waitValue("#comment", "")
}

func theStartIsConfirmed(d desk) {
	p := d.project(d.newName())
	const unsafeLink = "package archive\n\nfunc extractLink(dir, target string) error {\n%s\treturn symlink(join(dir, target))\n}\n"
	start := p.Commit("Extract links", gittest.Files{"archive/link.go": fmt.Sprintf(unsafeLink, "")})
	p.release("1.1.0")
	p.release("1.1.1")
	const check = "\tif !isLocal(target) {\n\t\treturn errTraversal\n\t}\n"
	fix := p.Commit("Check a link's target", gittest.Files{"archive/link.go": fmt.Sprintf(unsafeLink, check)})
	p.release("1.1.2")
	p.flaw.Description = "Path traversal in extractLink before 1.1.2."
	p.flaw.Fixed = "1.1.2"
	p.flaw.References = []string{p.link(fix)}
	d.review(p.flaw)
	d.WaitText(".lines", "1.1.0 to 1.1.1; fixed in 1.1.2")
	d.waitFor(".lines rect.affected + rect.fixed")
	d.WaitText("#start", start[:10])

	exportsStart := func() bool {
		_, exported := d.request(http.MethodGet, "/v1/results/"+p.flaw.ID+"/osv", "")
		return strings.Contains(exported, `{"introduced":"`+start+`"}`)
	}
	if exportsStart() {
		d.t.Error("an inferred start is exported")
	}
	d.Press("b")
	d.WaitText("#start", "start confirmed")
	d.result(p.flaw.ID, "revised", func(r result.Result) bool { return len(r.History) == 1 })
	if !exportsStart() {
		d.t.Error("the confirmed start is not exported")
	}
	d.Press("u")
	d.waitFor("#confirm-start")

	_, patch := d.request(http.MethodGet, d.Eval(`document.querySelector("#patch").getAttribute("href")`), "")
	if !strings.Contains(patch, "+\tif !isLocal(target) {") {
		d.t.Errorf("the patch is %s", patch)
	}
}
