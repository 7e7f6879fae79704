package main

import (
	"cmp"
	"context"
	"io"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// withLibrary runs use on the public library, which reports to the console.
func withLibrary(ctx context.Context, c *console, o tracer.Options, use func(*patchtrace.Tracer) error) error {
	t, err := patchtrace.Open(ctx, patchtrace.Options(reportingTo(c, o)))
	if err != nil {
		return err
	}
	return closeAfter(c, t, use(t))
}

// withTracer runs use on the pipeline itself, for what the library does not offer.
func withTracer(ctx context.Context, c *console, o tracer.Options, use func(*tracer.Tracer) error) error {
	t, err := tracer.Open(ctx, reportingTo(c, o))
	if err != nil {
		return err
	}
	return closeAfter(c, t, use(t))
}

func reportingTo(c *console, o tracer.Options) tracer.Options {
	o.Logger = c.log
	o.Progress = c.progress
	return o
}

// closeAfter closes the indexes, and returns the outcome of the work on them.
func closeAfter(c *console, indexes io.Closer, outcome error) error {
	if err := indexes.Close(); err != nil {
		c.say("close the indexes: %v", err)
		return cmp.Or(outcome, errReported)
	}
	return outcome
}
