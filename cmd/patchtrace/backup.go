package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/patchtrace/patchtrace/daemon"
)

type backupCommand struct {
	File   string      `arg:"" type:"path" help:"Where to write it. An earlier file is replaced only once the new one is whole."`
	Client clientFlags `embed:""`
}

func (backupCommand) Help() string {
	return `Saves records, verdicts and results as gzipped JSON Lines, while the daemon goes on. Clones and indexes are left out: they refill themselves.`
}

func (cmd *backupCommand) Run(ctx context.Context, c *console) error {
	if info, err := os.Stat(cmd.File); err == nil && !info.Mode().IsRegular() || cmd.File == "-" {
		return usageError{fmt.Errorf("%s is not a plain file; name one to write", cmd.File)}
	}
	client, err := cmd.Client.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	file, err := os.CreateTemp(filepath.Dir(cmd.File), filepath.Base(cmd.File)+".part*")
	if err != nil {
		return fmt.Errorf("create the backup: %w", err)
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone if all went well
	tally, err := client.Backup(ctx, file)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("back up: %w", err)
	}
	if err := os.Rename(file.Name(), cmd.File); err != nil {
		return err
	}
	return c.print("saved " + describeTally(tally))
}

type restoreCommand struct {
	File   string      `arg:"" type:"path" help:"A file that backup wrote."`
	Client clientFlags `embed:""`
}

func (restoreCommand) Help() string {
	return `Gives a running daemon, new or not, what the backup has and it lacks. Nothing newer is undone, and nothing is announced in chat.`
}

func (cmd *restoreCommand) Run(ctx context.Context, c *console) error {
	file, err := os.Open(cmd.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	client, err := cmd.Client.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	tally, err := client.Restore(ctx, file)
	if err != nil {
		return fmt.Errorf("restore %s: %w", cmd.File, err)
	}
	return c.print("restored " + describeTally(tally))
}

func describeTally(t daemon.Tally) string {
	return fmt.Sprintf("%s and %s; advisories: %d\n", count(t.Verdicts, "verdict"), count(t.Results, "revision"), t.Advisories)
}
