package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Extent says which stream this is, and how far it reaches.
type Extent struct {
	Created time.Time `json:"-"`
	// Last is the highest sequence that was ever given, and LastTime when.
	Last     uint64    `json:"last"`
	LastTime time.Time `json:"last_time,omitzero"`
	Subjects uint64    `json:"subjects"`
}

// Name is the stream's.
func (s *Stream) Name() string { return s.name }

// Extent asks the stream's leader.
func (s *Stream) Extent(ctx context.Context) (Extent, error) {
	fresh, err := Open(ctx, s.js, s.name)
	if err != nil {
		return Extent{}, err
	}
	info := fresh.stream.CachedInfo()
	if info.Cluster != nil && info.Cluster.Leader == "" && len(info.Cluster.Replicas) > 0 {
		return Extent{}, fmt.Errorf("stream %s has no leader: %w", s.name, context.DeadlineExceeded)
	}
	return Extent{Created: info.Created, Last: info.State.LastSeq, LastTime: info.State.LastTime, Subjects: info.State.NumSubjects}, nil
}

// Consumers describes the durable consumers.
func (s *Stream) Consumers(ctx context.Context) ([]*jetstream.ConsumerInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var durable []*jetstream.ConsumerInfo
	list := s.stream.ListConsumers(ctx)
	for info := range list.Info() {
		if info.Config.Durable != "" {
			durable = append(durable, info)
		}
	}
	if err := list.Err(); err != nil {
		return nil, fmt.Errorf("list the consumers of %s: %w", s.name, err)
	}
	return durable, nil
}

// Restart makes a consumer anew, so that it forgets what it has delivered.
func (s *Stream) Restart(ctx context.Context, consumer *jetstream.ConsumerInfo) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.stream.DeleteConsumer(ctx, consumer.Name)
	if err == nil || errors.Is(err, jetstream.ErrConsumerNotFound) {
		_, err = s.stream.CreateOrUpdateConsumer(ctx, consumer.Config)
	}
	if err != nil {
		return fmt.Errorf("restart consumer %s: %w", consumer.Name, err)
	}
	return nil
}
