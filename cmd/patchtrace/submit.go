package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"runtime/debug"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/feeds"
)

// submitMemory is the heap at which submit collects garbage eagerly. The table
// of a zip with every CVE takes half of it, and would otherwise be doubled.
const submitMemory = 200 << 20

type submitCommand struct {
	Advisories []string    `arg:"" name:"advisory" help:"A CVE or GHSA id or its page's URL, a file (also .gz or .zip, of any size), a folder of files, or - for standard input."`
	Repo       string      `placeholder:"URL" help:"Look for their fixes in this repository, whichever they name."`
	Client     clientFlags `embed:""`
}

func (submitCommand) Help() string {
	return `Returns once the daemon has stored the records; "results" prints the answers. The daemon looks ids up in its own feeds. What is submitted is backfill, and is not announced in chat. If it is interrupted, the same command goes on from where it was.`
}

func (cmd *submitCommand) Run(ctx context.Context, c *console) error {
	args, err := distinct(cmd.Advisories)
	if err != nil {
		return err
	}
	if _, err := advisory.NamedRepository(cmd.Repo); cmd.Repo != "" && err != nil {
		return usageError{fmt.Errorf("--repo: %w", err)}
	}
	client, err := cmd.Client.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(submitMemory))
	}
	s := submitter{console: c, client: client, repo: cmd.Repo}
	for i, arg := range args {
		c.progress("", "inputs", i, len(args))
		s.submit(ctx, arg)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	summary := count(s.total.Stored, "record") + " submitted"
	if s.total.Resumed > 0 {
		summary += fmt.Sprintf(", %d of them before an interruption", s.total.Resumed)
	}
	return cmp.Or(c.print(summary+"\n"), s.failure)
}

// submitter hands arguments to the daemon, and keeps count.
type submitter struct {
	console *console
	client  *daemon.Client
	// repo, unless empty, is named as every advisory's repository.
	repo  string
	total daemon.Receipt
	// failure is errReported once any record was not stored.
	failure error
}

func (s *submitter) submit(ctx context.Context, arg string) {
	report := func(err error) {
		s.failure = errReported
		if ctx.Err() == nil {
			s.console.say("%v", err)
		}
	}
	if id, ok := asID(arg); ok {
		err := s.nameRepository(ctx, id)
		if err == nil {
			err = s.client.SubmitID(ctx, id)
		}
		if err != nil {
			report(err)
			return
		}
		s.total.Stored++
		return
	}
	receipt, err := s.client.SubmitAll(ctx, s.read(ctx, arg, report), report)
	if err != nil {
		report(err)
	}
	s.total.Stored += receipt.Stored
	s.total.Resumed += receipt.Resumed
}

// nameRepository goes before an advisory's records, so that it is never answered from another repository.
func (s *submitter) nameRepository(ctx context.Context, id string) error {
	if s.repo == "" {
		return nil
	}
	return s.client.SetRepository(ctx, id, s.repo)
}

func (s *submitter) nameRepositories(ctx context.Context, record advisory.Advisory) error {
	for _, each := range record.PerCVE() {
		if err := s.nameRepository(ctx, each.ID); err != nil {
			return err
		}
	}
	return nil
}

// read yields an argument's good records, and reports the others.
func (s *submitter) read(ctx context.Context, arg string, report func(error)) iter.Seq[advisory.Advisory] {
	return func(yield func(advisory.Advisory) bool) {
		done := 0
		for record, err := range feeds.Stream(ctx, arg, interruptible{ctx, s.console.stdin}) {
			if err == nil {
				err = s.nameRepositories(ctx, record)
			}
			if err != nil {
				report(err)
				continue
			}
			if !yield(record) {
				return
			}
			done++
			s.console.progress(arg, "records", done, 0)
		}
	}
}
