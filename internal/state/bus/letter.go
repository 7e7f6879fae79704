package bus

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// inFlight is how many letters wait for the server's disk at once.
const inFlight = 100

// Letter is a value that is ready to be stored.
type Letter struct{ *nats.Msg }

// Seal encodes v as Put would.
func (s *Stream) Seal(subject string, v any, headers ...Header) (Letter, error) {
	m, err := encode(subject, v, Room(s.js.Conn()), headers...)
	return Letter{m}, err
}

// PutAll stores letters in their order, and returns once the stream has them all.
func (s *Stream) PutAll(ctx context.Context, letters []Letter) error {
	for group := range slices.Chunk(letters, inFlight) {
		var replies []jetstream.PubAckFuture
		for _, letter := range group {
			reply, err := s.js.PublishMsgAsync(letter.Msg)
			if err != nil {
				return fmt.Errorf("write %s: %w", letter.Subject, err)
			}
			replies = append(replies, reply)
		}
		for _, reply := range replies {
			if err := await(ctx, reply); err != nil {
				return fmt.Errorf("write %s: %w", reply.Msg().Subject, err)
			}
		}
	}
	return nil
}

func await(ctx context.Context, reply jetstream.PubAckFuture) error {
	select {
	case <-reply.Ok():
		return nil
	case err := <-reply.Err():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
