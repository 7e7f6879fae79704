package ledger

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// Lane is a queue with workers of its own, so that no amount of work in one
// lane delays another.
type Lane string

// The lanes.
const (
	News Lane = "news" // recent CVEs from the feeds, their late fixes, and verdicts
	Bulk Lane = "bulk" // submitted records, old CVEs that a feed touched, and fetches on schedule for them
	Poll Lane = "poll" // fetches on schedule for recent CVEs, and rankings of the others for new commits
)

// NewsFor is how long after its publication an advisory is recent.
const NewsFor = 30 * 24 * time.Hour

// The stages of the pipeline, which also begin the names of their consumers.
const (
	Merge  = "merge"
	Index  = "index"
	Rank   = "rank"
	Notify = "notify"
)

// Stages lists the stages in the pipeline's order.
func Stages() []string { return []string{Merge, Index, Rank, Notify} }

// Cause is what a rank job was queued for.
type Cause string

// The causes.
const (
	AdvisoryChanged   Cause = "advisory"
	RepositoryChanged Cause = "repository"
	SiblingChanged    Cause = "sibling"
	Judged            Cause = "verdict"
)

// IndexJob asks for a repository to be brought up to date for its followers.
type IndexJob struct {
	URL string `json:"url"`
	// Poll asks for a fetch even if no follower is waiting for one.
	Poll bool `json:"poll,omitempty"`
}

// RankJob asks for an advisory's answer to be brought up to date. It carries
// nothing that ranking reads, so a late job cannot bring back an old answer.
type RankJob struct {
	ID    string `json:"id"`
	Lane  Lane   `json:"lane"`
	Cause Cause  `json:"cause"`
	// Failures counts the attempts that failed, and RetryAt is the earliest next one.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
	// Error is why the last attempt failed.
	Error string `json:"error,omitempty"`
}

// VerdictJob is a verdict that the first release left on its way into a dossier.
type VerdictJob struct {
	ID      string         `json:"id"`
	Verdict result.Verdict `json:"verdict"`
	// Undo removes the verdict on the commit.
	Undo bool `json:"undo,omitempty"`
}

// QueueIndex queues an index job.
func (l *Ledger) QueueIndex(ctx context.Context, lane Lane, url string) error {
	return l.work.Put(ctx, indexSubject(lane, url), IndexJob{URL: url, Poll: lane == Poll})
}

// QueuePoll queues a poll of a repository, unless a job is waiting: replacing
// that would send it to the back of the queue at every tick.
func (l *Ledger) QueuePoll(ctx context.Context, lane Lane, url string) error {
	waiting, err := l.work.Get(ctx, indexSubject(lane, url), &IndexJob{})
	if err != nil || waiting > 0 {
		return err
	}
	return l.work.Put(ctx, indexSubject(lane, url), IndexJob{URL: url, Poll: true})
}

func indexSubject(lane Lane, url string) string {
	return workPrefix + "index." + string(lane) + "." + RepositoryKey(url)
}

// QueueRank queues a rank job.
func (l *Ledger) QueueRank(ctx context.Context, job RankJob) error {
	return l.work.Put(ctx, rankSubject(job), job)
}

func rankSubject(job RankJob) string {
	// A job for new commits must not replace one for an edit, which is compared more closely.
	return workPrefix + "rank." + string(job.Lane) + "." + result.SubjectToken(job.ID) + "." + string(job.Cause)
}

// Queues are the durable consumers that every daemon shares.
type Queues struct {
	// Records has a queue per source, so that one source's flood delays no other.
	Records     map[string]*bus.Queue
	Verdicts    *bus.Queue
	Routes      *bus.Queue
	Choose      map[Lane]*bus.Queue
	Index, Rank map[Lane]*bus.Queue
}

// Queues creates the consumers that are missing.
func (l *Ledger) Queues(ctx context.Context) (q Queues, err error) {
	create := func(s *bus.Stream, name, filter string, maxPending int) (queue *bus.Queue) {
		if err == nil {
			queue, err = s.Queue(ctx, jetstream.ConsumerConfig{
				Durable: name, FilterSubject: filter, AckWait: l.leases.TTL(), MaxAckPending: maxPending,
			})
		}
		return queue
	}
	q = Queues{Records: map[string]*bus.Queue{}, Index: map[Lane]*bus.Queue{}, Rank: map[Lane]*bus.Queue{}}
	for _, source := range append(Feeds(), Submitted) {
		q.Records[source] = create(l.advisories, Merge+"-"+source, recordPrefix(source)+">", 0)
	}
	// One at a time, so that a verdict and its undoing keep their order.
	q.Verdicts = create(l.work, Merge+"-verdicts", workPrefix+"verdict.>", 1)
	q.Routes = create(l.work, Merge+"-routes", workPrefix+"route.>", 0)
	q.Choose = map[Lane]*bus.Queue{}
	for _, lane := range []Lane{News, Bulk} {
		q.Choose[lane] = create(l.work, Index+"-choose-"+string(lane), workPrefix+"choose."+string(lane)+".>", 0)
	}
	for _, lane := range []Lane{News, Bulk, Poll} {
		q.Index[lane] = create(l.work, Index+"-"+string(lane), workPrefix+"index."+string(lane)+".>", 0)
		q.Rank[lane] = create(l.work, Rank+"-"+string(lane), workPrefix+"rank."+string(lane)+".>", 0)
	}
	return q, err
}

// SinkQueue creates a sink's consumer of results. A new one starts at the next
// result, and one that is left unused is removed in the end.
func (l *Ledger) SinkQueue(ctx context.Context, sink string) (*bus.Queue, error) {
	return l.results.Queue(ctx, jetstream.ConsumerConfig{
		Durable: Notify + "-" + sink, FilterSubject: result.AllResults, AckWait: l.leases.TTL(),
		DeliverPolicy: jetstream.DeliverNewPolicy, InactiveThreshold: 7 * 24 * time.Hour,
	})
}
