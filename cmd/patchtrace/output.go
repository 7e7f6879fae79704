package main

import (
	"bytes"
	"encoding/json"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

// outputFlags say how results are printed.
type outputFlags struct {
	Format    string `group:"Output" placeholder:"FORMAT" enum:"text,json,osv" default:"text" help:"text (a table), json (a result per line) or osv (an OSV record per line). Default: ${default}."`
	Explain   bool   `group:"Output" help:"In text, give the reasons for every candidate, not just the leading ones."`
	OSVFound  bool   `group:"Output" name:"osv-found" help:"In osv, also give a range to a fix that only the ranker vouches for."`
	OSVGitHub bool   `group:"Output" name:"osv-github" help:"In osv, write the file for a pull request to GitHub's advisory database."`
}

// printer writes results to standard output, one at a time.
type printer struct {
	flags   outputFlags
	console *console
	started bool
	// failed is true once a result had no form in the format.
	failed bool
}

// print returns only the errors after which no more can be printed. The
// advisory matters to OSV alone.
func (p *printer) print(a advisory.Advisory, r result.Result) error {
	text, err := p.render(a, r)
	if err != nil {
		p.console.say("%s: %v", r.ID, err)
		p.failed = true
		return nil
	}
	if p.started && p.flags.Format == "text" {
		text = "\n" + text
	}
	p.started = true
	return p.console.print(text)
}

func (p *printer) render(a advisory.Advisory, r result.Result) (string, error) {
	switch p.flags.Format {
	case "json":
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(r)
		return line.String(), err
	case "osv":
		record, err := osv.Export(a, r, osv.Options{GitHub: p.flags.OSVGitHub, Found: p.flags.OSVFound})
		return string(record), err
	}
	return table(r, p.flags.Explain), nil
}
