package main

import (
	"context"
	"errors"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

type resultsCommand struct {
	IDs    []string    `arg:"" optional:"" name:"id" help:"Ids or aliases. Default: every advisory."`
	Follow bool        `short:"f" help:"Go on printing new revisions."`
	Filter filterFlags `embed:""`
	Output outputFlags `embed:""`
	Client clientFlags `embed:""`
}

func (cmd *resultsCommand) Run(ctx context.Context, c *console) error {
	if cmd.Follow && len(cmd.IDs) > 0 {
		return usageError{errors.New("--follow takes no ids")}
	}
	wanted, err := cmd.Filter.filter()
	if err != nil {
		return err
	}
	client, err := cmd.Client.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	p := printer{flags: cmd.Output, console: c}
	show := func(r result.Result) (err error) {
		if !wanted(r) {
			return nil
		}
		var a advisory.Advisory
		if cmd.Output.Format == "osv" {
			if a, err = client.Advisory(ctx, r.ID); err != nil {
				return err
			}
		}
		return p.print(a, r)
	}
	if len(cmd.IDs) == 0 {
		err = client.Results(ctx, cmd.Follow, show)
	}
	for _, id := range cmd.IDs {
		if r, err := client.Result(ctx, id); err != nil {
			c.say("%v", err)
			p.failed = true
		} else if err := show(r); err != nil {
			return err
		}
	}
	if err == nil && p.failed {
		return errReported
	}
	return err
}
