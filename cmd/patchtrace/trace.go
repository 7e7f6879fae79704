package main

import (
	"context"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
)

type traceCommand struct {
	Advisories []string `arg:"" name:"advisory" help:"A CVE or GHSA id or its page's URL, a file, a folder of files, or - for standard input."`

	Output outputFlags `embed:""`
	Trace  traceFlags  `embed:""`
}

func (traceCommand) Help() string {
	return `An id is looked up in the feeds. A file holds CVE JSON 5, NVD 2.0, GitHub or OSV records, and no feed is asked about it. Records that share an id or alias are merged. Clones and indexes are kept for the next run.

Examples:

	patchtrace trace CVE-2021-41079 --repo https://github.com/apache/tomcat
	patchtrace trace --repo . --format json advisories/`
}

func (cmd *traceCommand) Run(ctx context.Context, c *console) error {
	return cmd.Trace.run(ctx, c, cmd.Advisories, func(t *patchtrace.Tracer, advisories []advisory.Advisory) error {
		return cmd.print(ctx, c, t, advisories)
	})
}

// print prints every advisory's result, and says each distinct trouble once.
func (cmd *traceCommand) print(ctx context.Context, c *console, t *patchtrace.Tracer, advisories []advisory.Advisory) error {
	out := printer{flags: cmd.Output, console: c}
	said := map[string]bool{}
	place := 0
	for r, failure := range t.TraceAll(ctx, advisories, cmd.Trace.batch(c)) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure != nil && !said[failure.Error()] {
			said[failure.Error()] = true
			c.say("%v", failure)
		}
		if err := out.print(advisories[place], r); err != nil {
			return err
		}
		place++
	}
	if len(said) > 0 || out.failed {
		return errReported
	}
	return nil
}
