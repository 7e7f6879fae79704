package consumers

import (
	"context"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/chat"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// notifyFor is how long a message that a service will not take is tried.
	notifyFor = 24 * time.Hour
	// maxNotifyDelay caps the wait between two tries, unless the service asks for more.
	maxNotifyDelay = 5 * time.Minute
)

// notifier is the state of one sink's worker.
type notifier struct {
	*Workers
	sink *chat.Sink
	// since is when the sink was first added.
	since time.Time
	// failures counts failed sends in a row, and retryAt is the earliest next one.
	failures int
	retryAt  time.Time
}

// Notify tells a sink about results until ctx ends. One process at a time does
// so, which keeps the service's pace and the order of messages.
func (w *Workers) Notify(ctx context.Context, sink *chat.Sink, q *bus.Queue) {
	for _, outcome := range []string{"sent", "dropped"} {
		w.o.Metrics.Notifications.WithLabelValues(sink.Kind(), outcome)
	}
	n := &notifier{Workers: w, sink: sink, since: q.Created()}
	w.o.Ledger.Lead(ctx, ledger.Notify+"."+sink.Name(), func(ctx context.Context) {
		group := workerGroup{Workers: w}
		group.start(ctx, ledger.Notify, q, 1, n.handle)
		group.Wait()
	})
}

func (n *notifier) handle(ctx context.Context, m bus.Message) error {
	r, err := ledger.DecodeResult(m)
	if err != nil {
		return err
	}
	memory, err := n.recall(ctx, m, r)
	if err != nil {
		return err
	}
	news, next := n.sink.Consider(memory, r, chat.Stake{})
	if news != nil {
		sent, err := n.send(ctx, m, *news)
		if err != nil {
			return err
		}
		if !sent {
			next = memory
			next.Revision = r.Revision
		}
	}
	// What was sent is remembered even during a shutdown, or it would be sent again.
	return n.o.Ledger.Remember(context.WithoutCancel(ctx), n.sink.Name(), r.ID, next)
}

// recall finds what the sink knows of an advisory, under any of its ids. An
// answer that is older than the sink counts as known: otherwise each new tag
// would announce an old fix.
func (n *notifier) recall(ctx context.Context, m bus.Message, r result.Result) (memory chat.Memory, err error) {
	for i, id := range append([]string{r.ID}, r.Aliases...) {
		if i > 0 && (advisory.IsCVE(id) || r.Revision == 1) {
			continue
		}
		if known, err := n.o.Ledger.Memory(ctx, n.sink.Name(), id, &memory); known || err != nil {
			return memory, err
		}
	}
	if previous, ok := ledger.PreviousOf(m); ok && (previous.Backfill || previous.Stored.Before(n.since)) {
		old := r
		old.Revision = r.Revision - 1
		old.Status = previous.Status
		old.Backfill = true
		old.Candidates = nil
		if previous.Commit != "" {
			old.Candidates = []result.Candidate{{Commit: previous.Commit}}
		}
		_, memory = n.sink.Consider(memory, old, chat.Stake{})
	}
	return memory, nil
}

// send reports false if the message is given up on.
func (n *notifier) send(ctx context.Context, m bus.Message, news chat.News) (bool, error) {
	// While the service is down, one message at a time finds out whether it is back.
	if wait := time.Until(n.retryAt); wait > 0 {
		return false, bus.Later(wait)
	}
	err := n.sink.Send(ctx, news)
	if err == nil {
		n.failures = 0
		n.o.Metrics.Notifications.WithLabelValues(n.sink.Kind(), "sent").Inc()
		return true, nil
	}
	if ctx.Err() != nil {
		return false, err
	}
	n.o.Metrics.Failures.WithLabelValues(ledger.Notify).Inc()
	if chat.Permanent(err) || time.Since(m.Time) > notifyFor {
		n.o.Metrics.Notifications.WithLabelValues(n.sink.Kind(), "dropped").Inc()
		n.o.Logger.Error("dropped a chat message", "sink", n.sink.Name(), "id", news.Result.ID, "error", err)
		return false, nil
	}
	n.failures++
	if n.failures == 1 {
		n.o.Logger.Warn("could not send a chat message; trying again", "sink", n.sink.Name(), "id", news.Result.ID, "error", err)
	}
	wait := max(min(n.delay(n.failures), maxNotifyDelay), chat.RetryAfter(err))
	n.retryAt = time.Now().Add(wait)
	// The others go first, in case the fault lies with this message.
	return false, bus.Later(wait + n.o.RetryDelay)
}
