package web_test

import (
	"fmt"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func markdownIsShownSafely(d desk) {
	record := d.plainRecord()
	record.Description = "### Impact\n\nSetting __proto__ in `mergeDeep` is **unsafe**, as in ..\\..\\win.ini.\n\n" +
		"- [the report](https://example.org/report)\n- [a trap](javascript:alert(1))\n- ![a pixel](https://example.org/p.png)\n\n" +
		"```js\nmergeDeep({}, input)\n```\n\n<img src=x onerror=\"document.title='run'\">\n\n" +
		"| Version | State |\n|---|---|\n| 1.0 | affected |\n"
	d.review(record)
	for css, text := range map[string]string{
		"h4":                    "Impact",
		"p":                     `Setting __proto__ in mergeDeep is unsafe, as in ..\..\win.ini.`,
		"strong":                "unsafe",
		"code .named":           "mergeDeep",
		"li a[href$=report]":    "the report",
		"li:nth-child(2)":       "a trap (javascript:alert(1))",
		"pre":                   "mergeDeep({}, input)",
		"pre + pre":             "<img src=x onerror",
		"tr:last-child td + td": "affected",
	} {
		d.WaitText(".document "+css, text)
	}
	d.waitForNo(`.document img, .document a:not([href^="https://"])`)
}

func aLargeCommitHasTrueTotals(d desk) {
	p := d.project(d.newName())
	files := gittest.Files{}
	for i := range 461 {
		files[fmt.Sprintf("parts/part%d.txt", i)] = "one\ntwo\n"
	}
	large := p.Import("main", gittest.Draft{Message: "Add the parts", Files: files})[0]
	d.review(p.flaw)
	d.Press("/" + large + "\r")
	d.WaitText("#size", "461 files +922 −0")
	d.WaitText("#diff", "361 more files are not shown")
}

func aPhoneShowsWhatMatters(d desk) {
	const width, height = 390, 700
	d.Resize(width, height)
	onScreen := func(css string) {
		d.t.Helper()
		box := fmt.Sprintf("document.querySelector(%q)?.getBoundingClientRect()", css)
		d.Wait(fmt.Sprintf("(r => r?.width > 0 && r.top >= -1 && r.bottom <= %d && r.right <= %d)(%s)", height+1, width, box))
		d.Wait(fmt.Sprint("document.documentElement.scrollWidth <= ", width))
	}
	p, _ := d.fixed()
	gone := d.flawIn("a-very-long-name-of-an-owner/and-an-even-longer-name-of-a-repository-that-is-gone")
	d.submit(gone)
	d.status(gone.ID, result.Failed)
	d.review(p.flaw)

	d.Press("j")
	onScreen("#confirm")
	onScreen("#subject")
	onScreen("#diff summary")
	d.Press("/0123abcd\r")
	onScreen("#problem")
	d.Open(d.url + "/advisories/" + gone.ID)
	onScreen("#reason")
	d.Open(d.url + "/?repository=" + p.name)
	onScreen("#rows .confidence")
	d.Press("s")
	d.WaitText("#failed", gone.ID)
	onScreen("#backlog")
}
