package main

import (
	"bytes"
	"encoding/json"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/adp"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

// outputFlags say how results are printed.
type outputFlags struct {
	Format    string `group:"Output" placeholder:"FORMAT" enum:"text,json,osv,cve" default:"text" help:"text (a table), or one a line: json (results), osv (OSV records) or cve (CVE JSON 5 ADP containers). Default: ${default}."`
	Out       string `group:"Output" placeholder:"DIR" help:"Write a file per advisory there, and print its path."`
	Explain   bool   `group:"Output" help:"In text, give the reasons for every candidate, not just the leading ones."`
	OSVFound  bool   `group:"Output" name:"osv-found" help:"In osv, also give a range to a fix that only the ranker vouches for, and use the traced start."`
	OSVGitHub bool   `group:"Output" name:"osv-github" help:"In osv, write the file for a pull request to GitHub's advisory database."`
	CVEOrg    cveOrg `group:"Output" name:"cve-org" placeholder:"UUID" help:"In cve, your organization's id in the CVE Program. Default: a placeholder."`
}

type cveOrg string

// Validate is called by the parser.
func (o cveOrg) Validate() error { return adp.CheckOrg(string(o)) }

// printer writes results to standard output or to files, one at a time.
type printer struct {
	flags   outputFlags
	console *console
	started bool
	// failed is true once a result had no form in the format.
	failed bool
	// owners maps each file that was written to its advisory.
	owners map[string]string
}

func (p *printer) skip(id string, why error) {
	p.console.say("%s: %v", id, why)
	p.failed = true
}

// print returns only the errors after which no more can be printed. The
// advisory matters to OSV alone.
func (p *printer) print(a advisory.Advisory, r result.Result) error {
	text, err := p.render(a, r)
	if err != nil {
		p.skip(r.ID, err)
		return nil
	}
	if p.flags.Out != "" {
		return p.save(r.ID, text)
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
	case "cve":
		container, err := adp.Export(r, string(p.flags.CVEOrg))
		return string(container), err
	}
	return table(r, p.flags.Explain), nil
}
