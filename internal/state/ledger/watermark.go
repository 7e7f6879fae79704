package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

// Watermark is how far the streams reached at some time. Kept outside them, it
// shows a loss that they cannot: a stream that is cut short looks merely younger.
type Watermark struct {
	At      time.Time             `json:"at"`
	Streams map[string]bus.Extent `json:"streams"`
}

// lasting are the streams whose messages matter: all but the leases.
func (l *Ledger) lasting() []*bus.Stream {
	return []*bus.Stream{l.advisories, l.results, l.work, l.state}
}

// Watermark returns the present one.
func (l *Ledger) Watermark(ctx context.Context) (Watermark, error) {
	mark := Watermark{At: time.Now().UTC(), Streams: map[string]bus.Extent{}}
	for _, stream := range l.lasting() {
		extent, err := stream.Extent(ctx)
		if err != nil {
			return Watermark{}, err
		}
		mark.Streams[stream.Name()] = extent
	}
	return mark, nil
}

// Symptoms say, by stream, how a loss shows.
type Symptoms map[string]string

// Shortfall adds the streams that end before they did at an earlier watermark.
func (s Symptoms) Shortfall(earlier, now Watermark) {
	for name, extent := range now.Streams {
		if was := earlier.Streams[name].Last; extent.Last < was {
			s[name] = fmt.Sprintf("ends at message %d, but had reached %d", extent.Last, was)
		}
	}
}

// FindOverruns adds the streams that end before messages which their own queues have delivered.
func (l *Ledger) FindOverruns(ctx context.Context, s Symptoms) error {
	for _, stream := range l.lasting() {
		_, overrun, err := ownConsumers(ctx, stream)
		if err != nil {
			return err
		}
		for _, consumer := range overrun {
			s[stream.Name()] = fmt.Sprintf("ends before message %d, which it had delivered", consumer.Delivered.Stream)
		}
	}
	return nil
}

// ownConsumers lists the daemon's queues on a stream, and those among them that are past its end.
func ownConsumers(ctx context.Context, stream *bus.Stream) (all, overrun []*jetstream.ConsumerInfo, err error) {
	consumers, err := stream.Consumers(ctx)
	if err != nil {
		return nil, nil, err
	}
	extent, err := stream.Extent(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, consumer := range consumers {
		if _, own := stageOf(consumer.Name); !own {
			continue
		}
		all = append(all, consumer)
		if consumer.Delivered.Stream > extent.Last {
			overrun = append(overrun, consumer)
		}
	}
	return all, overrun, nil
}

// ReportSymptoms is [Ledger.ReportLoss] for what has gone since a watermark, if anything has.
func (l *Ledger) ReportSymptoms(ctx context.Context, s Symptoms, earlier, now Watermark) error {
	var loss Loss
	var findings []string
	for _, stream := range l.lasting() {
		if symptom, ok := s[stream.Name()]; ok {
			loss.Streams = append(loss.Streams, stream.Name())
			findings = append(findings, stream.Name()+" "+symptom)
		}
	}
	if len(findings) == 0 {
		return nil
	}
	loss.What = strings.Join(findings, "; ")
	if loss.hit(l.advisories.Name(), l.state.Name()) {
		// The feeds' cursors are lost, or have passed records that are.
		times := []time.Time{now.At, earlier.At, now.Streams[l.advisories.Name()].LastTime}
		loss.RecordsSince = slices.MinFunc(slices.DeleteFunc(times, time.Time.IsZero), time.Time.Compare)
	}
	wholeAt := earlier.At
	if wholeAt.IsZero() {
		wholeAt = now.At
	}
	return l.ReportLoss(ctx, loss, wholeAt)
}
