package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A value that is too large for one message, even packed, is stored in parts
// under SUBJECT.part.NAME.NUMBER. The subject's own message names them, and is
// written last, so a reader sees the whole of the old value or of the new.
const (
	partsHeader = "Patchtrace-Parts"
	partInfix   = ".part."
)

// SwapLarge is [Stream.Swap] for a value that may need several messages. The
// stream must keep them, and readers must use Get or [Stream.Read].
func (s *Stream) SwapLarge(ctx context.Context, subject string, last uint64, v any, headers ...Header) (uint64, error) {
	room := Room(s.js.Conn())
	head, err := pack(subject, v, room, headers...)
	if err != nil {
		return 0, err
	}
	expect := jetstream.WithExpectLastSequencePerSubject(last)
	if len(head.Data) <= room {
		return s.send(ctx, head, expect)
	}
	name := rand.Text()
	var sequences []uint64
	for data := range slices.Chunk(head.Data, room) {
		sequence, err := s.send(ctx, &nats.Msg{Subject: partSubject(subject, name, len(sequences)), Data: data})
		if err != nil {
			return 0, err
		}
		sequences = append(sequences, sequence)
	}
	head.Data = nil
	head.Header.Set(partsHeader, fmt.Sprint(name, " ", len(sequences)))
	sequence, err := s.send(ctx, head, expect)
	if err == nil && sequences[0] > 1 {
		// Earlier parts are of older values, or of writers that can now only lose.
		_ = s.Purge(ctx, subject+partInfix+">", sequences[0]-1) // else the next write does it
	}
	return sequence, err
}

// IsPart reports whether a subject is that of a part, not of a value.
func IsPart(subject string) bool { return strings.Contains(subject, partInfix) }

func partSubject(subject, name string, number int) string {
	return fmt.Sprint(subject, partInfix, name, ".", number)
}

// Read is [Message.Decode] for a value that may be in parts. It returns
// ErrConflict if a newer value has replaced those meanwhile.
func (s *Stream) Read(ctx context.Context, m Message, v any) error {
	var name string
	var count int
	if _, err := fmt.Sscan(m.Header.Get(partsHeader), &name, &count); err != nil {
		return m.Decode(v)
	}
	m.Data = nil
	for number := 0; number < count && len(m.Data) <= maxValue; number++ {
		part, err := s.Last(ctx, partSubject(m.Subject, name, number))
		if errors.Is(err, ErrNotFound) {
			return s.explainMissingPart(ctx, m)
		} else if err != nil {
			return fmt.Errorf("read %s: %w", m.Subject, err)
		}
		m.Data = append(m.Data, part.Data...)
	}
	return m.Decode(v)
}

func (s *Stream) explainMissingPart(ctx context.Context, m Message) error {
	newest, err := s.Last(ctx, m.Subject)
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", m.Subject, err)
	case newest.Sequence != m.Sequence:
		return fmt.Errorf("read %s: %w", m.Subject, ErrConflict)
	}
	return Malformed(m, "a part of it is missing")
}
