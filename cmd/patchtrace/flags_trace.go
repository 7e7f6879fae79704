package main

import (
	"context"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
)

// traceFlags are the settings of every command that traces advisories with no daemon.
type traceFlags struct {
	Repo    string `placeholder:"PATH|URL" help:"Look in this repository, whichever the advisories name. A folder is never written to."`
	NoFetch bool   `help:"Use clones as they are. A repository with no clone yet is still cloned."`

	Feeds  feedFlags   `embed:""`
	Tracer tracerFlags `embed:""`
}

// run lends use the library, and the advisories that the arguments hold.
func (f traceFlags) run(ctx context.Context, c *console, args []string, use func(*patchtrace.Tracer, []advisory.Advisory) error) error {
	options, err := f.Tracer.options()
	if err != nil {
		return err
	}
	// A first answer needs the vectors of few commits, and the built-in model is quick to make the rest later.
	if options.Embedder.Source == "" && options.Qdrant.Addr == "" {
		options.EmbedPool = true
	}
	warnOfWatches(c.log, options.Clones)
	records, complete, err := f.read(ctx, c, args)
	if err != nil {
		return err
	}
	if len(records) == 0 && !complete {
		return errReported
	}
	err = withLibrary(ctx, c, options, func(t *patchtrace.Tracer) error { return use(t, advisory.Group(records)) })
	if err == nil && !complete {
		return errReported
	}
	return err
}

func (f traceFlags) batch(c *console) patchtrace.Batch {
	return patchtrace.Batch{
		Repo:    f.Repo,
		NoFetch: f.NoFetch,
		Redact:  func(text string) string { return redact(text, c.secrets) },
	}
}

// read returns the good records of every argument, and whether there were no others.
func (f traceFlags) read(ctx context.Context, c *console, args []string) (records []advisory.Advisory, complete bool, err error) {
	args, err = distinct(args)
	if err != nil {
		return nil, false, err
	}
	sources, err := f.Feeds.open()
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
