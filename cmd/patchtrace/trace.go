package main

import (
	"context"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
)

type traceCommand struct {
	Advisories []string `arg:"" name:"advisory" help:"A CVE or GHSA id or its page's URL, a file, a folder of files, or - for standard input."`

	Repo    string `placeholder:"PATH|URL" help:"Look in this repository, whichever the advisories name. A folder is never written to."`
	NoFetch bool   `help:"Use clones as they are. A repository with no clone yet is still cloned."`

	Output outputFlags `embed:""`
	Feeds  feedFlags   `embed:""`
	Tracer tracerFlags `embed:""`
}

func (traceCommand) Help() string {
	return `An id is looked up in the feeds. A file holds CVE JSON 5, NVD 2.0, GitHub or OSV records, and no feed is asked about it. Records that share an id or alias are merged. Clones and indexes are kept for the next run.

Examples:

	patchtrace trace CVE-2021-41079 --repo https://github.com/apache/tomcat
	patchtrace trace --repo . --format json advisories/`
}

func (cmd *traceCommand) Run(ctx context.Context, c *console) error {
	options, err := cmd.Tracer.options()
	if err != nil {
		return err
	}
	records, complete, err := cmd.read(ctx, c)
	if err != nil {
		return err
	}
	err = withLibrary(ctx, c, options, func(t *patchtrace.Tracer) error {
		return cmd.print(ctx, c, t, advisory.Group(records))
	})
	if err == nil && !complete {
		return errReported
	}
	return err
}

// print prints every advisory's result, and says each distinct trouble once.
func (cmd *traceCommand) print(ctx context.Context, c *console, t *patchtrace.Tracer, advisories []advisory.Advisory) error {
	batch := patchtrace.Batch{
		Repo:    cmd.Repo,
		NoFetch: cmd.NoFetch,
		Redact:  func(text string) string { return redact(text, c.secrets) },
	}
	out := printer{flags: cmd.Output, console: c}
	said := map[string]bool{}
	place := 0
	for r, failure := range t.TraceAll(ctx, advisories, batch) {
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

// read returns the good records of every argument, and whether there were no others.
func (cmd *traceCommand) read(ctx context.Context, c *console) (records []advisory.Advisory, complete bool, err error) {
	args, err := distinct(cmd.Advisories)
	if err != nil {
		return nil, false, err
	}
	sources, err := cmd.Feeds.open()
	if err != nil {
		return nil, false, err
	}
	complete = true
	for i, arg := range args {
		c.progress("", "inputs", i, len(args))
		more, ok := load(ctx, c, arg, sources)
		if ctx.Err() != nil {
			return nil, false, ctx.Err()
		}
		records = append(records, more...)
		complete = complete && ok
	}
	return records, complete, nil
}
