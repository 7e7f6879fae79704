// Package web serves the review page and the JSON API. It keeps no state of
// its own: everything comes from a [Backend]. Text from advisories and commits
// is treated as hostile: none of its markup reaches the browser.
package web

import (
	"context"
	"errors"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// Errors that a [Backend] wraps to blame the request. Their text is shown to
// the caller; the text of any other error is only logged.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = listing.ErrInvalid
)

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

	// Judge enters a ruling, or returns one of package verdicts' errors. It returns
	// once the verdict is on disk; the revision that shows it follows later.
	Judge(ctx context.Context, id string, r verdicts.Ruling) error
	// SetRepository stores a curator's word on an advisory's repository, for one of
	// package result's scopes. The revision that shows it follows later.
	SetRepository(ctx context.Context, id, url, scope, curator string) error
	// Diff reads a commit. It returns ErrNotFound if there is no clone that holds it.
	Diff(ctx context.Context, repository, commit string) (commits.Patch, error)
	// Inspect looks up a hash, full or short, that was linked under a pull request
	// or under 0. It returns ErrNotFound if there is no clone.
	Inspect(ctx context.Context, repository, commit string, pull int) (commits.Standing, error)
	Fixes

	// Status reports the feeds and the work under way.
	Status(ctx context.Context) (Status, error)
	// Waiting lists the advisories that are next in line.
	Waiting(ctx context.Context) ([]Prospect, error)
	Prospect(ctx context.Context, id string) (Prospect, error)
	// Retry has an advisory's repository fetched, and the advisory ranked, without delay.
	Retry(ctx context.Context, id string) error

	// EndSession makes SessionEnded true for a key, in every process, at least until it expires.
	EndSession(ctx context.Context, key string, expiry time.Time) error
	SessionEnded(ctx context.Context, key string) (bool, error)
}

// Record is an advisory, its newest result and its verdicts.
type Record struct {
	Advisory advisory.Advisory
	// Result has Revision 0 while the advisory waits for its first ranking.
	Result result.Result
	// Book may be ahead of Result.
	Book verdicts.Book
	// Named is the repository that a curator named, if any. It too may be ahead of Result.
	Named string
}

// Moving reports whether the result is still from before a curator named its repository.
func (r Record) Moving() bool {
	answered := r.Result.Repository
	if r.Result.Concluded() == result.WrongProject {
		answered = r.Result.Conclusion.Repository
	}
	return r.Named != "" && r.Result.Status != result.Retracted && !sameRepository(r.Named, answered)
}

func sameRepository(a, b string) bool { return advisory.RepositoryKey(a) == advisory.RepositoryKey(b) }
