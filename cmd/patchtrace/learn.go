package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/patchtrace/patchtrace/internal/locate/learn"
)

type learnCommand struct {
	Records []string `arg:"" name:"records" help:"Files of JSON records, or folders of them."`
	Out     string   `required:"" type:"path" placeholder:"FILE" help:"Where to write the catalog."`
	Before  string   `placeholder:"DATE" help:"Use only the records published before this day, such as 2024-05-01."`
}

func (learnCommand) Help() string {
	return `Reads CVE JSON 5, NVD 2.0, GitHub and OSV records, and the Ubuntu CVE Tracker's in JSON. It asks no feed and clones nothing. --catalog then uses the file. docs/products.md names the public sources.`
}

func (cmd *learnCommand) Run(ctx context.Context, c *console) error {
	var corpus learn.Corpus
	if cmd.Before != "" {
		before, err := time.Parse(time.DateOnly, cmd.Before)
		if err != nil {
			return usageError{errors.New("--before is a day, such as 2024-05-01")}
		}
		corpus.Before = before
	}
	for i, path := range cmd.Records {
		c.progress("", "inputs", i, len(cmd.Records))
		if err := corpus.Read(ctx, path); err != nil {
			return err
		}
	}
	file, s, err := learn.Catalog(ctx, corpus.Records)
	if err != nil {
		return err
	}
	if err := os.WriteFile(cmd.Out, file, 0o644); err != nil {
		return err
	}
	return c.print(fmt.Sprintf("%d records read, %d unreadable; %d flaws, %d of them in %d known repositories; %d clues\n",
		len(corpus.Records), corpus.Skipped, s.Flaws, s.Resolved, s.Repositories, s.Clues))
}
