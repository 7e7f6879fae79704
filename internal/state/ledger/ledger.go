// Package ledger is everything that the daemon keeps in JetStream: its streams,
// their subjects and the values on them. Workers hold no other state that
// matters, so any of them can take over from any other.
package ledger

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// State and leases are laid out as key-value buckets, so that `nats kv` reads them.
const (
	statePrefix = "$KV.patchtrace-state."
	leasePrefix = "$KV.patchtrace-leases."
	workPrefix  = "patchtrace_internal.work."
)

// The subjects on which the daemon's processes answer calls.
const (
	LookupCall = "patchtrace_internal.call.lookup"
	DiffCall   = "patchtrace_internal.call.diff"
)

// DiffRequest is what [DiffCall] takes.
type DiffRequest struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
}

// revisionsKept is how many results, and records of one source, stay per advisory.
const revisionsKept = 16

// Ledger reads and writes the streams. It is safe for concurrent use.
type Ledger struct {
	conn                                     *nats.Conn
	advisories, results, work, state, leases *bus.Stream

	// losses is this process's copy, which every answer consults.
	losses        atomic.Pointer[Losses]
	editingLosses sync.Mutex
}

// Options shape the streams that [Create] makes.
type Options struct {
	// Replicas is the number of copies. 0 means one, and leaves existing streams alone.
	Replicas int
	// LeaseTTL is how long a dead worker keeps its leases and messages.
	LeaseTTL time.Duration
	// Alone is true for a server that is in no cluster. Reads then take a shorter way.
	Alone bool
}

// Create opens the ledger, and makes the streams that are missing.
func Create(ctx context.Context, conn *nats.Conn, o Options) (*Ledger, error) {
	return open(conn, o, func(js jetstream.JetStream, config jetstream.StreamConfig) (*bus.Stream, error) {
		config.Replicas = o.Replicas
		config.AllowDirect = o.Alone
		return bus.Ensure(ctx, js, config)
	})
}

// Open opens a ledger that a daemon has made, or returns [bus.ErrNotFound].
func Open(ctx context.Context, conn *nats.Conn) (*Ledger, error) {
	return open(conn, Options{}, func(js jetstream.JetStream, config jetstream.StreamConfig) (*bus.Stream, error) {
		return bus.Open(ctx, js, config.Name)
	})
}

func open(conn *nats.Conn, o Options, bind func(jetstream.JetStream, jetstream.StreamConfig) (*bus.Stream, error)) (*Ledger, error) {
	js, err := bus.JetStream(conn)
	if err != nil {
		return nil, err
	}
	l := &Ledger{conn: conn}
	for _, s := range []struct {
		into   **bus.Stream
		config jetstream.StreamConfig
	}{
		{&l.state, jetstream.StreamConfig{Name: "KV_patchtrace-state", Subjects: []string{statePrefix + ">"}, MaxMsgsPerSubject: 1}},
		{&l.results, jetstream.StreamConfig{Name: result.ResultsStream, Subjects: []string{result.AllResults}, MaxMsgsPerSubject: revisionsKept}},
		{&l.advisories, jetstream.StreamConfig{Name: result.AdvisoriesStream, Subjects: []string{result.AllAdvisories}, MaxMsgsPerSubject: revisionsKept}},
		// One message per subject: a job replaces the one that still waits, so
		// asking twice costs one run, and a job that comes mid-run is not lost.
		{&l.work, jetstream.StreamConfig{Name: "PATCHTRACE_WORK", Subjects: []string{workPrefix + ">"}, MaxMsgsPerSubject: 1, Retention: jetstream.WorkQueuePolicy}},
		{&l.leases, jetstream.StreamConfig{Name: "KV_patchtrace-leases", Subjects: []string{leasePrefix + ">"}, MaxMsgsPerSubject: 1, MaxAge: o.LeaseTTL}},
	} {
		if *s.into, err = bind(js, s.config); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Conn returns the connection, for calls.
func (l *Ledger) Conn() *nats.Conn { return l.conn }

// Probe checks that JetStream takes writes.
func (l *Ledger) Probe(ctx context.Context) error {
	return l.leases.Put(ctx, leasePrefix+"probe", struct{}{})
}

// Lead runs fn whenever this process holds the lease on a duty, until ctx ends.
func (l *Ledger) Lead(ctx context.Context, duty string, fn func(context.Context)) {
	l.leases.Lead(ctx, leasePrefix+"duty."+duty, fn)
}

// FreeLeases ends every lease, for a server that knows their holders are gone.
func (l *Ledger) FreeLeases(ctx context.Context) error {
	return l.leases.Purge(ctx, leasePrefix+">", 0)
}

// Feed is the state of one feed's poller.
type Feed struct {
	Cursor      string    `json:"cursor,omitempty"`
	LastPoll    time.Time `json:"last_poll,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Records counts what the last successful poll brought.
	Records int    `json:"records,omitempty"`
	Error   string `json:"error,omitempty"`
	// LimitedUntil is when the feed's last rate limit ends.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	// NextPoll is when the poller means to poll again.
	NextPoll time.Time `json:"next_poll,omitzero"`
	// Rewound is when the cursor was last taken back, after a loss.
	Rewound time.Time `json:"rewound,omitzero"`
	// Off is true if the last daemon that started to poll has this feed turned off.
	Off bool `json:"off,omitempty"`

	sequence uint64
}

// Feed returns a feed's state, which is zero before its first poll.
func (l *Ledger) Feed(ctx context.Context, name string) (f Feed, err error) {
	f.sequence, err = l.state.Get(ctx, statePrefix+"feed."+name, &f)
	return f, err
}

// SaveFeed stores a feed's state, unless another poller has done so since it was read.
func (l *Ledger) SaveFeed(ctx context.Context, name string, f *Feed) error {
	return l.swap(ctx, "feed."+name, &f.sequence, f)
}

// Memory reads into v what a sink remembers of an advisory, and reports whether there is any.
func (l *Ledger) Memory(ctx context.Context, sink, id string, v any) (bool, error) {
	sequence, err := l.state.Get(ctx, memorySubject(sink, id), v)
	return sequence > 0, err
}

// Remember stores what a sink remembers of an advisory.
func (l *Ledger) Remember(ctx context.Context, sink, id string, v any) error {
	return l.state.Put(ctx, memorySubject(sink, id), v)
}

func memorySubject(sink, id string) string {
	return statePrefix + "told." + sink + "." + result.SubjectToken(id)
}

func (l *Ledger) swap(ctx context.Context, key string, sequence *uint64, v any) error {
	next, err := l.state.Swap(ctx, statePrefix+key, *sequence, v)
	if err == nil {
		*sequence = next
	}
	return err
}

// scan decodes the messages past a sequence that match a filter. It passes over
// malformed ones, so that one cannot hide the rest.
func scan[T any](ctx context.Context, s *bus.Stream, filter string, after uint64, fn func(T, bus.Message)) error {
	for m, err := range s.Values(ctx, filter, after) {
		var v T
		if err == nil {
			err = m.Decode(&v)
		}
		if err == nil {
			fn(v, m)
		} else if !errors.Is(err, bus.ErrMalformed) {
			return err
		}
	}
	return nil
}

func lastToken(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }
