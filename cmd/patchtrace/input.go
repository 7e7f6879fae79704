package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
)

// asID returns the id that an argument spells, unless a file has that name.
func asID(arg string) (string, bool) {
	id, ok := advisory.ParseID(arg)
	if !ok {
		return "", false
	}
	info, err := os.Stat(arg)
	return id, err != nil || info.IsDir()
}

// load returns the good records of one ADVISORY argument, and says what is wrong
// with the rest. An id counts as complete if any feed knew it.
func load(ctx context.Context, c *console, arg string, sources []feeds.Feed) (records []advisory.Advisory, complete bool) {
	records, err := feeds.Load(ctx, arg, interruptible{ctx, c.stdin}, sources...)
	if _, isID := asID(arg); isID && len(records) > 0 && err != nil {
		c.log.Warn("going on without a feed", "advisory", arg, "error", err)
		return records, true
	}
	if ctx.Err() == nil {
		for _, problem := range feeds.Problems(err) {
			c.say("%v", problem)
		}
	}
	return records, err == nil
}

// interruptible is a reader that gives up when its context ends, which standard input itself cannot.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	const pipeSize = 64 << 10
	// A read that is abandoned must not write to p later.
	own := make([]byte, min(len(p), pipeSize))
	done := make(chan error, 1)
	go func() {
		n, err := r.source.Read(own)
		own = own[:n]
		done <- err
	}()
	select {
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	case err := <-done:
		return copy(p, own), err
	}
}

// distinct drops repeated arguments: standard input can be read only once.
func distinct(args []string) ([]string, error) {
	if slices.Contains(args, "") {
		return nil, usageError{errors.New("an argument is empty")}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		repeated := seen[arg]
		seen[arg] = true
		return repeated
	}), nil
}
