// Package bus gives JetStream the shapes that the daemon needs: streams of
// versioned JSON values with compare-and-swap, leases, work queues and calls.
// It knows nothing of advisories.
//
// Every read goes to a stream's leader. The key-value API would let any replica
// answer, and a worker could then miss a write that was already acknowledged.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Errors that callers tell apart.
var (
	ErrNotFound  = errors.New("not found")
	ErrConflict  = errors.New("changed by another writer")
	ErrMalformed = errors.New("malformed message")
	ErrTooLarge  = errors.New("too large for the NATS server")
	ErrNewer     = errors.New("written by a newer release of patchtrace; upgrade this one")
)

// requestTimeout bounds each request. It is long because writes wait for the disk.
const requestTimeout = 10 * time.Second

const formatKey = "patchtrace.format"

// JetStream opens JetStream on a connection.
func JetStream(conn *nats.Conn) (jetstream.JetStream, error) {
	return jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(requestTimeout))
}

// Stream is one JetStream stream.
type Stream struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	name   string
}

// Open binds to an existing stream, or returns ErrNotFound.
func Open(ctx context.Context, js jetstream.JetStream, name string) (*Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = ErrNotFound
	} else if err == nil {
		err = CheckFormat(stream.CachedInfo().Config.Metadata[formatKey])
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	return &Stream{js: js, stream: stream, name: name}, nil
}

// Ensure creates a stream if it is absent. Of an existing one it changes only
// the replica count and direct reads, and those only if config asks for them: the
// rest is the operator's to tune. Direct reads are off with several replicas.
func Ensure(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (*Stream, error) {
	s, err := Open(ctx, js, config.Name)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch {
	case errors.Is(err, ErrNotFound):
		config.Metadata = map[string]string{formatKey: Format}
		stream, err := js.CreateStream(ctx, config)
		if err != nil {
			return nil, fmt.Errorf("create stream %s: %w", config.Name, err)
		}
		return &Stream{js: js, stream: stream, name: config.Name}, nil
	case err != nil:
		return nil, err
	}
	was := s.stream.CachedInfo().Config
	next := was
	next.Replicas = cmp.Or(config.Replicas, was.Replicas)
	next.AllowDirect = (was.AllowDirect || config.AllowDirect) && next.Replicas <= 1
	if next.Replicas == was.Replicas && next.AllowDirect == was.AllowDirect {
		return s, nil
	}
	if s.stream, err = js.UpdateStream(ctx, next); err != nil {
		return nil, fmt.Errorf("update stream %s to %d replicas: %w", config.Name, next.Replicas, err)
	}
	return s, nil
}

// Last returns a subject's newest message, or ErrNotFound.
func (s *Stream) Last(ctx context.Context, subject string) (Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return stored(s.stream.GetLastMsgForSubject(ctx, subject))
}

// Get decodes a subject's newest message, and returns its sequence. If there is
// none it leaves v alone and returns 0, which is also what Swap then expects.
func (s *Stream) Get(ctx context.Context, subject string, v any) (uint64, error) {
	for {
		m, err := s.Last(ctx, subject)
		if errors.Is(err, ErrNotFound) {
			return 0, nil
		} else if err != nil {
			return 0, fmt.Errorf("read %s: %w", subject, err)
		}
		if err := s.Read(ctx, m, v); !errors.Is(err, ErrConflict) {
			return m.Sequence, err
		}
	}
}

func stored(raw *jetstream.RawStreamMsg, err error) (Message, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Message{}, ErrNotFound
	} else if err != nil {
		return Message{}, err
	}
	return Message{Subject: raw.Subject, Sequence: raw.Sequence, Time: raw.Time, Header: raw.Header, Data: raw.Data}, nil
}

// Put stores v as JSON, and returns once the stream has it.
func (s *Stream) Put(ctx context.Context, subject string, v any, headers ...Header) error {
	_, err := s.publish(ctx, subject, v, headers)
	return err
}

// Swap is Put if the subject's newest message still has the given sequence, and
// otherwise returns ErrConflict.
func (s *Stream) Swap(ctx context.Context, subject string, last uint64, v any, headers ...Header) (uint64, error) {
	return s.publish(ctx, subject, v, headers, jetstream.WithExpectLastSequencePerSubject(last))
}

func (s *Stream) publish(ctx context.Context, subject string, v any, headers []Header, options ...jetstream.PublishOpt) (uint64, error) {
	m, err := encode(subject, v, Room(s.js.Conn()), headers...)
	if err != nil {
		return 0, err
	}
	return s.send(ctx, m, options...)
}

func (s *Stream) send(ctx context.Context, m *nats.Msg, options ...jetstream.PublishOpt) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ack, err := s.js.PublishMsg(ctx, m, options...)
	var refusal *jetstream.APIError
	if errors.As(err, &refusal) && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
		err = ErrConflict
	}
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", m.Subject, err)
	}
	return ack.Sequence, nil
}

// Delete removes one message, unless it is gone already.
func (s *Stream) Delete(ctx context.Context, sequence uint64) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.stream.DeleteMsg(ctx, sequence)
	if err == nil {
		return nil
	}
	if _, readErr := s.stream.GetMsg(ctx, sequence); errors.Is(readErr, jetstream.ErrMsgNotFound) {
		return nil
	}
	return fmt.Errorf("remove message %d of %s: %w", sequence, s.name, err)
}

// Purge removes the messages that match a filter, up to and including a
// sequence if that is not 0.
func (s *Stream) Purge(ctx context.Context, filter string, through uint64) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := []jetstream.StreamPurgeOpt{jetstream.WithPurgeSubject(filter)}
	if through > 0 {
		options = append(options, jetstream.WithPurgeSequence(through+1))
	}
	if err := s.stream.Purge(ctx, options...); err != nil {
		return fmt.Errorf("remove %s: %w", filter, err)
	}
	return nil
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
