package main

import (
	"context"
	"fmt"

	"github.com/patchtrace/patchtrace"
)

type indexCommand struct {
	Repo  string     `arg:"" help:"A work tree, a bare repository, or an http(s) URL. A folder is never written to."`
	Flags indexFlags `embed:""`
}

func (indexCommand) Help() string {
	return `Reads the commits of every branch and tag that the index lacks, and prints how many they were. trace and serve do this by themselves; index does it ahead of time.`
}

func (cmd *indexCommand) Run(ctx context.Context, c *console) error {
	options, err := cmd.Flags.options()
	if err != nil {
		return err
	}
	return withLibrary(ctx, c, options, func(t *patchtrace.Tracer) error {
		update, err := t.Index(ctx, cmd.Repo)
		if err != nil {
			return err
		}
		return c.print(fmt.Sprintf("%s, %d in all\n", count(update.New, "new commit"), update.Commits))
	})
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
