package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// RepositoryKey names a repository in subjects, however its URL is spelt.
func RepositoryKey(url string) string {
	sum := sha256.Sum256([]byte(advisory.RepositoryKey(url)))
	return fmt.Sprintf("%x", sum[:16])
}

// Repository is what the workers agree on about a repository. Only the holder
// of its lease writes it.
type Repository struct {
	Key string `json:"-"`
	URL string `json:"url"`
	// State changes whenever the branches or tags do.
	State string `json:"state,omitempty"`
	// Fetched is when the last fetch began that worked or was given up on.
	Fetched time.Time `json:"fetched,omitzero"`
	// Newest is the latest Received of its followers.
	Newest time.Time `json:"newest,omitzero"`
	// Queued is the Sequence up to which followers were sent for ranking.
	Queued uint64 `json:"queued,omitempty"`
	// Substance is like State, but most edits of documentation leave it alone.
	Substance string `json:"substance,omitempty"`
	// Changed is true from a change of Substance until every follower is sent again.
	Changed bool `json:"changed,omitempty"`
	// Stirred is the same for lesser changes, which concern only some followers.
	Stirred bool `json:"stirred,omitempty"`
	// Interest is the latest of its followers'.
	Interest
	// Idle is true once the last follower has expired.
	Idle bool `json:"idle,omitempty"`

	// Failures counts failed updates in a row, and RetryAt is the earliest next one.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	// FailingSince is when the first of those failed, and LastError why the last did.
	FailingSince time.Time `json:"failing_since,omitzero"`
	LastError    string    `json:"last_error,omitempty"`
	// Tries counts the failures that the followers now waiting have sat through.
	Tries int `json:"tries,omitempty"`
	// GaveUp is the last error, once advisories no longer wait for an update.
	GaveUp string `json:"gave_up,omitempty"`
	// Unwatched is true if that error is that no --watch pattern matches.
	Unwatched bool `json:"unwatched,omitempty"`

	sequence uint64
}

// Interest says for how long, and how often, a repository is polled.
type Interest struct {
	// Opened is when an advisory was news, and Touched when it was last edited.
	Opened  time.Time `json:"opened,omitzero"`
	Touched time.Time `json:"touched,omitzero"`
}

// CurrentInterest is Interest, also for what the first release stored.
func (r *Repository) CurrentInterest() Interest {
	if r.Opened.IsZero() {
		return Interest{Opened: r.Newest}
	}
	return r.Interest
}

// Repository returns a repository's state, which is zero if it was never updated.
func (l *Ledger) Repository(ctx context.Context, key string) (*Repository, error) {
	r := &Repository{Key: key}
	var err error
	r.sequence, err = l.state.Get(ctx, statePrefix+"repository."+key, r)
	return r, err
}

// SaveRepository stores a repository's state, unless it changed since it was read.
func (l *Ledger) SaveRepository(ctx context.Context, r *Repository) error {
	return l.swap(ctx, "repository."+r.Key, &r.sequence, r)
}

// RepositoriesAfter passes to fn the repositories that were saved after a
// position. One that is saved meanwhile comes up again.
func (l *Ledger) RepositoriesAfter(ctx context.Context, after Position, fn func(Repository)) error {
	return scan(ctx, l.state, statePrefix+"repository.*", after.State, func(r Repository, m bus.Message) {
		r.Key = lastToken(m.Subject)
		r.sequence = m.Sequence
		fn(r)
	})
}

// Follower is an advisory that is ranked again when its repository changes.
type Follower struct {
	ID       string    `json:"id"`
	URL      string    `json:"url"`
	Received time.Time `json:"received"`
	Lane     Lane      `json:"lane"`
	// Published and Backfill are the advisory's. Without them it is followed as news.
	Published time.Time `json:"published,omitzero"`
	Backfill  bool      `json:"backfill,omitempty"`
	// Sequence rises with every call of Follow.
	Sequence uint64 `json:"-"`
}

// Follow adds or renews a follower. The repository's next index job sends it for ranking.
func (l *Ledger) Follow(ctx context.Context, f Follower) error {
	return l.state.Put(ctx, followerPrefix(RepositoryKey(f.URL))+result.SubjectToken(f.ID), f)
}

// Unfollow removes a follower.
func (l *Ledger) Unfollow(ctx context.Context, url, id string) error {
	return l.state.Purge(ctx, followerPrefix(RepositoryKey(url))+result.SubjectToken(id), 0)
}

// Expire removes a follower that Followers gave, unless it was renewed since.
func (l *Ledger) Expire(ctx context.Context, f Follower) error {
	return l.state.Delete(ctx, f.Sequence)
}

// Followers lists, in order, a repository's followers past a sequence.
func (l *Ledger) Followers(ctx context.Context, key string, after uint64) ([]Follower, error) {
	var all []Follower
	err := scan(ctx, l.state, followerPrefix(key)+"*", after, func(f Follower, m bus.Message) {
		f.Sequence = m.Sequence
		all = append(all, f)
	})
	return all, err
}

// NewFollowers lists those that are yet to be sent for ranking. If there are none it
// raises Queued, so that the next look need not pass over the same messages again.
func (l *Ledger) NewFollowers(ctx context.Context, r *Repository) ([]Follower, error) {
	waiting, err := l.Followers(ctx, r.Key, r.Queued)
	if err == nil && len(waiting) == 0 {
		r.Queued = max(r.Queued, r.sequence)
	}
	return waiting, err
}

// Followed reports whether a repository has any follower.
func (l *Ledger) Followed(ctx context.Context, key string) (bool, error) {
	for _, err := range l.state.Scan(ctx, followerPrefix(key)+"*", 0) {
		return err == nil, err
	}
	return false, nil
}

func followerPrefix(key string) string { return statePrefix + "follower." + key + "." }

// Progress is how far the holder of a repository's lease has come.
type Progress struct {
	URL     string    `json:"url"`
	Stage   string    `json:"stage"`
	Done    int       `json:"done,omitempty"`
	Total   int       `json:"total,omitempty"`
	Started time.Time `json:"started"`
}

// HoldRepository runs fn as a repository's only writer, or returns [bus.ErrHeld].
func (l *Ledger) HoldRepository(ctx context.Context, key string, progress func() Progress, fn func(context.Context) error) error {
	return l.leases.Hold(ctx, leasePrefix+"repository."+key, func() any { return progress() }, fn)
}

// UnderWay lists the progress of every repository that is being updated.
func (l *Ledger) UnderWay(ctx context.Context) ([]Progress, error) {
	var all []Progress
	// A backfill leaves hundreds of freed leases, too many for a request each.
	err := l.leases.Replay(ctx, leasePrefix+"repository.*", false, func(m bus.Message) error {
		var lease bus.Lease[Progress]
		if m.Decode(&lease) == nil && lease.Holder != "" {
			all = append(all, lease.Note)
		}
		return nil
	})
	return all, err
}
