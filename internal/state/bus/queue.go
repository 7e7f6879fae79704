package bus

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

const (
	// pullWait bounds how long a request that a restarting server forgot can idle a worker.
	pullWait = 5 * time.Second
	// troubleDelay is the wait after an error that is no fault of the message.
	troubleDelay = 2 * time.Second
	// maxSequels is how many of them one worker may have waiting.
	maxSequels = 256
)

// Queue is a durable consumer that any number of workers share. It delivers a
// message until a worker finishes it: JetStream cannot tell a crash from a
// failure, so counting failures is left to the handlers.
type Queue struct {
	stream   *Stream
	config   jetstream.ConsumerConfig
	consumer jetstream.Consumer
}

// Queue creates or updates a durable consumer. Its AckWait is how long a dead
// worker keeps a message.
func (s *Stream) Queue(ctx context.Context, config jetstream.ConsumerConfig) (*Queue, error) {
	config.AckPolicy = jetstream.AckExplicitPolicy
	config.MaxDeliver = -1
	if config.MaxAckPending == 0 {
		// Messages that wait to be retried count as pending, and must not block the rest.
		config.MaxAckPending = -1
	}
	q := &Queue{stream: s, config: config}
	var err error
	q.consumer, err = q.create(ctx)
	return q, err
}

func (q *Queue) create(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := q.stream.js.CreateOrUpdateConsumer(ctx, q.stream.name, q.config)
	if err != nil {
		return nil, fmt.Errorf("create consumer %s: %w", q.config.Durable, err)
	}
	return consumer, nil
}

// Created is when the consumer was first created, by the server's clock.
func (q *Queue) Created() time.Time { return q.consumer.CachedInfo().Created }

// Backlog counts the messages that the consumer has not finished.
func (q *Queue) Backlog(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Info on the shared handle would race with the workers that use it.
	consumer, err := q.stream.js.Consumer(ctx, q.stream.name, q.config.Durable)
	if err != nil {
		return 0, fmt.Errorf("read consumer %s: %w", q.config.Durable, err)
	}
	return Unfinished(consumer.CachedInfo()), nil
}

// Unfinished counts the messages that a consumer has not finished.
func Unfinished(info *jetstream.ConsumerInfo) int { return int(info.NumPending) + info.NumAckPending }

// Later is the error by which a handler asks for the message again after that long.
type Later time.Duration

func (l Later) Error() string { return "try again in " + time.Duration(l).String() }

// Poison reports whether a handler's error means that its message can never be handled.
func Poison(err error) bool {
	var panicked *panicError
	return errors.Is(err, ErrMalformed) || errors.Is(err, ErrTooLarge) || errors.As(err, &panicked)
}

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("internal error: %v", e.value) }

// Stack returns the stack behind an error from [Guard] that was a panic, or "".
func Stack(err error) string {
	var panicked *panicError
	if errors.As(err, &panicked) {
		return string(panicked.stack)
	}
	return ""
}

// Guard turns a panic in fn into an error. Otherwise one bad message would stop
// the daemon, and again after every restart.
func Guard(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return fn()
}

// Sequel is the error by which a handler says that the rest of its work is due
// after a short wait. The worker goes on to other messages, and this one stays
// unfinished until Run returns, as the handler would have. That is far cheaper
// than a job in another queue, and as safe.
type Sequel struct {
	Wait time.Duration
	Run  func(context.Context) error
}

func (s Sequel) Error() string { return "to be continued in " + s.Wait.String() }

// Work handles messages one at a time until ctx ends, and tells JetStream while
// it is busy. A message is acknowledged if handle returns nil, dropped if the
// error is [Poison], and otherwise delivered again. Errors other than [Later]
// and [Sequel] go to report.
func (q *Queue) Work(ctx context.Context, handle func(context.Context, Message) error, report func(error)) {
	var sequels errgroup.Group
	sequels.SetLimit(maxSequels)
	defer func() { _ = sequels.Wait() }() // they report their own errors
	for raw := range q.deliveries(ctx) {
		// Replies to JetStream go unchecked: if one is lost, the message comes again.
		stop := every(q.config.AckWait/4, func() { _ = raw.InProgress() })
		m, _, err := delivered(raw)
		if err == nil {
			err = Guard(func() error { return handle(ctx, m) })
		}
		sequel, continues := errors.AsType[Sequel](err)
		if !continues {
			stop()
			q.settle(ctx, raw, err, report)
			continue
		}
		sequels.Go(func() error {
			Sleep(ctx, sequel.Wait)
			err := Guard(func() error { return sequel.Run(ctx) })
			stop()
			q.settle(ctx, raw, err, report)
			return nil
		})
	}
}

// deliveries asks for one message at a time, so that none waits while another worker is idle.
func (q *Queue) deliveries(ctx context.Context) iter.Seq[jetstream.Msg] {
	return func(yield func(jetstream.Msg) bool) {
		for ctx.Err() == nil {
			wait, cancel := context.WithTimeout(ctx, pullWait)
			raw, err := q.consumer.Next(jetstream.FetchContext(wait))
			cancel()
			switch {
			case err == nil:
				if !yield(raw) {
					return
				}
			case errors.Is(err, nats.ErrTimeout):
			case Sleep(ctx, troubleDelay/4):
				// The server may have lost the consumer. If it is down, the health check says so.
				_, _ = q.create(ctx)
			}
		}
	}
}

// settle tells JetStream what came of a message.
func (q *Queue) settle(ctx context.Context, raw jetstream.Msg, err error, report func(error)) {
	var later Later
	switch {
	case err == nil:
		_ = raw.Ack()
	case errors.As(err, &later):
		_ = raw.NakWithDelay(time.Duration(later))
	case ctx.Err() != nil, errors.Is(err, ErrConflict):
		_ = raw.Nak()
	case Poison(err):
		report(err)
		_ = raw.Term()
	case errors.Is(err, ErrNewer):
		// During an upgrade, a newer worker will take it.
		report(err)
		_ = raw.NakWithDelay(q.config.AckWait)
	default:
		report(err)
		_ = raw.NakWithDelay(troubleDelay)
	}
}
