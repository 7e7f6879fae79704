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

const (
	// fewMessages are read with a request each; more are worth a consumer.
	fewMessages = 16
	// readAhead is how many messages a reader asks for at once.
	readAhead = 64
)

// Between passes to fn, oldest first, the messages past one sequence and up to
// another. It takes no filter, which would cost the server a walk over every subject.
func (s *Stream) Between(ctx context.Context, after, through uint64, fn func(Message) error) error {
	if after >= through {
		return nil
	}
	if through-after > fewMessages {
		return s.readMany(ctx, after, through, fn)
	}
	for m, err := range s.Scan(ctx, ">", after) {
		if err != nil || m.Sequence > through {
			return err
		}
		if err := fn(m); err != nil {
			return err
		}
	}
	return nil
}

// readMany goes on from where it was if the server stalls, as long as each try gets further.
func (s *Stream) readMany(ctx context.Context, after, through uint64, fn func(Message) error) error {
	for {
		start := after
		config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: start + 1}
		err := s.consume(ctx, config, through, func(m Message) error {
			err := fn(m)
			if err == nil {
				after = m.Sequence
			}
			return err
		})
		if !errors.Is(err, nats.ErrTimeout) || after == start {
			return err
		}
	}
}

// The sequences at which a reader stops that follows a stream, and one that reads until it has caught up.
const (
	forever  = ^uint64(0)
	caughtUp = forever - 1
)

// Everything passes all messages to fn, oldest first, and those that come meanwhile.
func (s *Stream) Everything(ctx context.Context, fn func(Message) error) error {
	return s.Between(ctx, 0, caughtUp, fn)
}

// Replay passes each subject's newest message to fn, oldest first. With follow
// it then passes every new message until ctx ends.
func (s *Stream) Replay(ctx context.Context, filter string, follow bool, fn func(Message) error) error {
	through := forever
	if !follow {
		through = caughtUp
	}
	config := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, DeliverPolicy: jetstream.DeliverLastPerSubjectPolicy}
	return s.consume(ctx, config, through, fn)
}

// consume passes on messages up to a sequence. Unless that is forever, it also
// stops when there are no more.
func (s *Stream) consume(ctx context.Context, config jetstream.OrderedConsumerConfig, through uint64, fn func(Message) error) error {
	config.InactiveThreshold = time.Minute
	consumer, err := s.stream.OrderedConsumer(ctx, config)
	if err != nil {
		return fmt.Errorf("read stream %s: %w", s.name, err)
	}
	defer s.discard(ctx, consumer)
	follow := through == forever
	if !follow && consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(readAhead))
	if err != nil {
		return fmt.Errorf("read stream %s: %w", s.name, err)
	}
	defer messages.Stop()
	for {
		wait := []jetstream.NextOpt{jetstream.NextContext(ctx)}
		if !follow {
			wait = []jetstream.NextOpt{jetstream.NextMaxWait(requestTimeout)}
		}
		raw, err := messages.Next(wait...)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return fmt.Errorf("read stream %s: %w", s.name, err)
		}
		m, pending, err := delivered(raw)
		if err != nil || m.Sequence > through {
			return err
		}
		if err := fn(m); err != nil || !follow && pending == 0 {
			return err
		}
	}
}

// discard removes a reader's consumer, which every write would otherwise wake until it expires.
func (s *Stream) discard(ctx context.Context, consumer jetstream.Consumer) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if info := consumer.CachedInfo(); info != nil {
		_ = s.stream.DeleteConsumer(ctx, info.Name) // it expires anyway
	}
}
