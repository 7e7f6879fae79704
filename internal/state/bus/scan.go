package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// shortWalk is how many messages the server passes over in the time of a few requests.
	shortWalk = 2000
	// fewSubjects are read by name. More would have the server load its files in no order.
	fewSubjects = 64
)

// Scan yields, oldest first, the messages past a sequence that match a filter.
// It ends after an error. With a wildcard the server loads every file from
// that sequence to the stream's end, however few messages match.
func (s *Stream) Scan(ctx context.Context, filter string, after uint64) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		for {
			m, err := s.next(ctx, filter, after)
			if errors.Is(err, ErrNotFound) || !yield(m, err) || err != nil {
				return
			}
			after = m.Sequence
		}
	}
}

func (s *Stream) next(ctx context.Context, filter string, after uint64) (Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return stored(s.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(filter)))
}

// Values is [Stream.Scan] for a stream that keeps one message per subject. If
// few subjects match, its cost does not grow with the rest of the stream.
func (s *Stream) Values(ctx context.Context, filter string, after uint64) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		named, through, err := s.readByName(ctx, filter, after)
		if err != nil {
			yield(Message{}, fmt.Errorf("read %s: %w", filter, err))
			return
		}
		for _, m := range named {
			if !yield(m, nil) {
				return
			}
		}
		s.Scan(ctx, filter, through)(yield)
	}
}

// readByName returns, oldest first, the matching messages past one sequence and
// through another. It reads nothing where a scan is cheaper.
func (s *Stream) readByName(ctx context.Context, filter string, after uint64) (named []Message, through uint64, err error) {
	state, err := s.state(ctx)
	if err != nil || state.LastSeq < after+shortWalk {
		return nil, after, err
	}
	state, err = s.state(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil || len(state.Subjects) > fewSubjects {
		return nil, after, err
	}
	for subject := range state.Subjects {
		m, err := s.next(ctx, subject, after)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return nil, after, err
		}
		// A later one may follow a new subject's, which the list lacks.
		if m.Sequence <= state.LastSeq {
			named = append(named, m)
		}
	}
	slices.SortFunc(named, func(a, b Message) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return named, state.LastSeq, nil
}

func (s *Stream) state(ctx context.Context, options ...jetstream.StreamInfoOpt) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := s.stream.Info(ctx, options...)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return info.State, nil
}
