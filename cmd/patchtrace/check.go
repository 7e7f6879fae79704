package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/findings"
	"github.com/patchtrace/patchtrace/result"
)

// errVulnerable ends a check that has printed a vulnerable finding.
var errVulnerable = errors.New("some code is vulnerable")

type checkCommand struct {
	Advisories []string `arg:"" name:"advisory" help:"A CVE or GHSA id or its page's URL, a file, a folder of files, or - for standard input."`

	Tree string `placeholder:"DIR" help:"Check a folder: a fork, a tarball's content, or a program that holds a copy. It is never written to."`
	Ref  string `placeholder:"REF" help:"Check a tag, branch or commit of the project."`

	Format  string `group:"Output" placeholder:"FORMAT" enum:"text,json,sarif,openvex,vex" default:"text" help:"text, json (a finding per line), sarif or openvex. Default: ${default}."`
	Product string `group:"Output" placeholder:"PURL" help:"In openvex, what was checked. Default: a generic package URL with the folder's or the project's name."`

	Trace traceFlags `embed:""`
}

func (checkCommand) Help() string {
	return `Finds each advisory's fix as trace does, and compares the code with it. The state is vulnerable, fixed, not_affected or unknown. The exit status is 3 if anything is vulnerable.

Examples:

	patchtrace check CVE-2024-30260 --ref v6.11.0
	patchtrace check advisories/ --tree . --format sarif`
}

func (cmd *checkCommand) Run(ctx context.Context, c *console) error {
	if (cmd.Tree == "") == (cmd.Ref == "") {
		return usageError{errors.New("give either --tree or --ref")}
	}
	if product, err := url.Parse(cmd.Product); cmd.Product != "" && (err != nil || !product.IsAbs()) {
		return usageError{errors.New("--product is a package URL, such as pkg:npm/shop@1.0.0, or another URL")}
	}
	return cmd.Trace.run(ctx, c, cmd.Advisories, func(t *patchtrace.Tracer, advisories []advisory.Advisory) error {
		return cmd.check(ctx, c, t, advisories)
	})
}

func (cmd *checkCommand) check(ctx context.Context, c *console, t *patchtrace.Tracer, advisories []advisory.Advisory) error {
	if len(advisories) == 0 {
		return errors.New("the input holds no advisory")
	}
	found, failure := t.Check(ctx, advisories, cmd.Trace.batch(c), patchtrace.Target{Tree: cmd.Tree, Ref: cmd.Ref})
	if len(found) == 0 {
		return failure
	}
	text, err := cmd.render(c, found, failure == nil)
	if err != nil {
		return err
	}
	if err := c.print(string(text)); err != nil {
		return err
	}
	if failure != nil {
		sayEachOnce(c, failure)
	}
	switch {
	case slices.ContainsFunc(found, func(f result.Finding) bool { return f.State == result.Vulnerable }):
		return errVulnerable
	case failure != nil:
		return errReported
	}
	return nil
}

// sayEachOnce reports joined errors, of which advisories that failed together share one.
func sayEachOnce(c *console, joined error) {
	said := map[string]bool{}
	for line := range strings.SplitSeq(joined.Error(), "\n") {
		if !said[line] {
			said[line] = true
			c.say("%s", line)
		}
	}
}

func (cmd *checkCommand) render(c *console, found []result.Finding, complete bool) ([]byte, error) {
	switch cmd.Format {
	case "json":
		return jsonLines(found)
	case "sarif":
		return findings.SARIF(found, complete)
	case "openvex", "vex":
		return findings.OpenVEX(found, findings.VEXOptions{Product: cmd.Product, Tree: cmd.Tree, Ref: cmd.Ref, Time: c.now()})
	}
	var p page
	for i, f := range found {
		if i > 0 {
			p.line("")
		}
		p.finding(f)
	}
	return []byte(p.String()), nil
}

func jsonLines(found []result.Finding) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, f := range found {
		if err := encoder.Encode(f); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// finding renders a finding for people. Its layout is no promise to scripts.
func (p *page) finding(f result.Finding) {
	const shownPlaces = 5
	p.line("%s: %s", f.ID, f.State)
	p.wrap("  Summary  ", f.Summary)
	p.wrap("  Reason   ", f.Reason)
	for _, place := range f.Evidence[:min(len(f.Evidence), shownPlaces)] {
		p.line("  %-7s  %s%s", place.Kind, findings.Where(place), inBrackets(place.Function))
		if place.Text != "" {
			p.line("             %s", strings.ReplaceAll(place.Text, "\t", " "))
		}
	}
	for _, commit := range f.Fix {
		p.line("  Fix      %s", commit)
	}
	if f.State == result.Vulnerable {
		p.wrap("  Remedy   ", findings.Remedy(f))
	}
}
