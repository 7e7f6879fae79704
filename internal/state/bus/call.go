package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	callTimeout = 2 * time.Minute
	// maxCalls is how many calls on one subject a process answers at once.
	maxCalls = 8
)

// ErrNoServer is returned by [Call] if no process answers on the subject.
var ErrNoServer = errors.New("no process answers")

type reply[T any] struct {
	Value    T      `json:"value"`
	Error    string `json:"error,omitempty"`
	NotFound bool   `json:"not_found,omitempty"`
}

// remoteError is an error's text from another process.
type remoteError struct {
	text     string
	notFound bool
}

func (e remoteError) Error() string        { return e.text }
func (e remoteError) Is(target error) bool { return e.notFound && target == ErrNotFound }

// Call asks one of the processes that [Answer] a subject. Of its errors, only
// ErrNotFound keeps its identity.
func Call[Out any](ctx context.Context, conn *nats.Conn, subject string, in any) (Out, error) {
	var r reply[Out]
	request, err := encode(subject, in, Room(conn))
	if err != nil {
		return r.Value, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	m, err := conn.RequestMsgWithContext(ctx, request)
	if errors.Is(err, nats.ErrNoResponders) {
		return r.Value, ErrNoServer
	} else if err != nil {
		return r.Value, fmt.Errorf("ask the daemon: %w", err)
	}
	if err = (Message{Subject: subject, Header: m.Header, Data: m.Data}).Decode(&r); err == nil && r.Error != "" {
		err = remoteError{r.Error, r.NotFound}
	}
	return r.Value, err
}

// Answer subscribes to calls on a subject. The function that it returns answers
// them until its context ends.
func Answer[In, Out any](conn *nats.Conn, subject string, fn func(context.Context, In) (Out, error)) (func(context.Context), error) {
	requests := make(chan *nats.Msg, 1024)
	sub, err := conn.ChanQueueSubscribe(subject, "patchtrace", requests)
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	answer := func(ctx context.Context, m *nats.Msg) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		var r reply[Out]
		var response *nats.Msg
		err := Guard(func() (err error) {
			var in In
			if err = (Message{Subject: subject, Header: m.Header, Data: m.Data}).Decode(&in); err != nil {
				return err
			}
			if r.Value, err = fn(ctx, in); err == nil {
				response, err = encode(m.Reply, r, Room(conn))
			}
			return err
		})
		if err != nil {
			response, err = encode(m.Reply, reply[any]{Error: err.Error(), NotFound: errors.Is(err, ErrNotFound)}, Room(conn))
		}
		if err == nil {
			_ = conn.PublishMsg(response) // the caller has a deadline
		}
	}
	return func(ctx context.Context) {
		var wg sync.WaitGroup
		for range maxCalls {
			wg.Go(func() {
				for {
					select {
					case m := <-requests:
						answer(ctx, m)
					case <-ctx.Done():
						return
					}
				}
			})
		}
		wg.Wait()
		_ = sub.Unsubscribe() // fails only if the connection is closed already
	}, nil
}
