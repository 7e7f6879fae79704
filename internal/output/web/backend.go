// Package web serves the review page and the JSON API. It keeps no state of
// its own: everything comes from a [Backend]. Text from advisories and commits
// is treated as hostile, and is only ever shown as text.
package web

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

// Errors that a [Backend] wraps to blame the request. Their text is shown to
// the caller; the text of any other error is only logged.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = listing.ErrInvalid
)

// Undo is the decision that removes an earlier verdict on a commit.
const Undo = "undo"

// Backend is the daemon as the page and the API see it. Its methods are called
// concurrently.
type Backend interface {
	// Get finds an advisory by its id or any alias, or returns ErrNotFound.
	Get(ctx context.Context, id string) (Record, error)
	// List returns one page of results.
	List(ctx context.Context, q Query) (Page, error)
	// Lookup asks the feeds for the records of an id, and stores nothing. It
	// returns ErrNotFound if no feed knows the id.
	Lookup(ctx context.Context, id string) ([]advisory.Advisory, error)
	// Submit queues records as backfill, and returns once they are stored.
	Submit(ctx context.Context, records []advisory.Advisory) error
	// Judge stores a verdict on a full commit hash in place of any earlier one,
	// or removes that if the decision is Undo. It returns once the verdict is
	// on disk; the revision whose Verdicts show it may follow later.
	Judge(ctx context.Context, id string, v result.Verdict) error
	// Diff reads a commit, given in full or short, from the advisory's
	// repository. It returns ErrNotFound if the repository lacks it.
	Diff(ctx context.Context, id, commit string) (commits.Patch, error)
	// Status reports the feeds and the work under way.
	Status(ctx context.Context) (Status, error)
}

// Record is an advisory and its newest result.
type Record struct {
	Advisory advisory.Advisory
	// Result has Revision 0 while the advisory waits for its first ranking.
	Result result.Result
}

// Status is what the daemon is doing.
type Status struct {
	Feeds []FeedStatus `json:"feeds"`
	// Backlog counts what waits in each stage, in the pipeline's order.
	Backlog []Backlog `json:"backlog"`
	Work    []Work    `json:"work"`
}

// FeedStatus is the state of one feed's poller.
type FeedStatus struct {
	Name string `json:"name"`
	// LastPoll is the last attempt, and LastSuccess the last that worked.
	LastPoll    time.Time `json:"last_poll,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Records counts what the last successful poll brought.
	Records int `json:"records"`
	// Error is why the last attempt failed. It must hold no secret.
	Error string `json:"error,omitempty"`
}

// Backlog is the number of messages that a stage has not finished.
type Backlog struct {
	Stage   string `json:"stage"`
	Waiting int    `json:"waiting"`
}

// Work is one job under way.
type Work struct {
	Repository string `json:"repository"`
	Advisory   string `json:"advisory,omitempty"`
	Stage      string `json:"stage"`
	// Total is 0 if it is not known.
	Done    int       `json:"done"`
	Total   int       `json:"total"`
	Started time.Time `json:"started,omitzero"`
}
