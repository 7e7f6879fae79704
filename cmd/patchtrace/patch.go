package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

type patchCommand struct {
	Advisory string `arg:"" help:"A CVE or GHSA id or its page's URL, a file, a folder of files, or - for standard input."`

	Onto   string `placeholder:"REF" help:"Choose the backport that applies to this tag, branch or commit."`
	Commit string `placeholder:"HASH" help:"Take this candidate of trace's as the fix."`

	Trace traceFlags `embed:""`
}

func (patchCommand) Help() string {
	return `Prints the fix's parts in order, each with its author and hash. If nothing applies to --onto, it prints the closest, names the hunks that conflict, and exits 1.

Example:

	patchtrace patch CVE-2024-30260 --onto v5.28.3 | git am`
}

func (cmd *patchCommand) Run(ctx context.Context, c *console) error {
	return cmd.Trace.run(ctx, c, []string{cmd.Advisory}, func(t *patchtrace.Tracer, advisories []advisory.Advisory) error {
		if len(advisories) != 1 {
			return usageError{fmt.Errorf("patch takes one advisory, and the input holds %d", len(advisories))}
		}
		p, err := t.Patch(ctx, advisories[0], cmd.Trace.batch(c), patchtrace.PatchOptions{Onto: cmd.Onto, Commit: cmd.Commit})
		if errors.Is(err, patchtrace.ErrNoFix) {
			return fmt.Errorf("%w\n`patchtrace trace` lists any candidates, and --commit takes one", err)
		}
		if err != nil {
			return err
		}
		return printPatch(c, p)
	})
}

func printPatch(c *console, p result.Patch) error {
	if err := c.printExact(p.Mailbox); err != nil {
		return err
	}
	for _, note := range p.Notes {
		c.say("%s", note)
	}
	for _, conflict := range p.Conflicts {
		c.say("conflict in %s, commit %s: %s", conflict.Path, terse.Hash(conflict.Commit), conflict.Reason)
	}
	for _, path := range p.Omitted {
		c.say("the patch lacks %s, which is too large or absent from the clone", path)
	}
	if !p.Clean() {
		return errReported
	}
	return nil
}
