package bus_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func connect(t *testing.T) jetstream.JetStream {
	t.Parallel()
	return must(bus.JetStream(natstest.Connect(t, natstest.Start(t, server.Options{}).ClientURL())))
}

func stream(t *testing.T, js jetstream.JetStream, config jetstream.StreamConfig) *bus.Stream {
	config.Name, config.Subjects, config.MaxMsgsPerSubject = "S", []string{"s.>"}, 1
	return must(bus.Ensure(t.Context(), js, config))
}

func run(t *testing.T, fn func(context.Context)) {
	var wg sync.WaitGroup
	wg.Go(func() { fn(t.Context()) })
	t.Cleanup(wg.Wait)
}

func TestSwapRefusesAStaleWriter(t *testing.T) {
	s := stream(t, connect(t), jetstream.StreamConfig{})
	first := must(s.Swap(t.Context(), "s.a", 0, "one"))
	must(s.Swap(t.Context(), "s.a", first, "two"))
	for _, stale := range []uint64{0, first} {
		if _, err := s.Swap(t.Context(), "s.a", stale, "late"); !errors.Is(err, bus.ErrConflict) {
			t.Errorf("swap after %d: %v", stale, err)
		}
	}
	var got string
	if must(s.Get(t.Context(), "s.a", &got)); got != "two" {
		t.Errorf("stored %q", got)
	}
}

func TestValuesOverTheServersLimit(t *testing.T) {
	s := stream(t, connect(t), jetstream.StreamConfig{})
	text := strings.Repeat("a long description ", 200_000)
	must(s.Swap(t.Context(), "s.a", 0, text))
	var got string
	if must(s.Get(t.Context(), "s.a", &got)); got != text {
		t.Errorf("read %d bytes of %d", len(got), len(text))
	}
	noise := make([]byte, 2<<20)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	if err := s.Put(t.Context(), "s.b", noise); !errors.Is(err, bus.ErrTooLarge) {
		t.Errorf("a value that does not pack: %v", err)
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	js := connect(t)
	s := stream(t, js, jetstream.StreamConfig{})
	must(js.PublishMsg(t.Context(), &nats.Msg{Subject: "s.a", Header: nats.Header{"Patchtrace-Format": {"99"}}, Data: []byte("1")}))
	if _, err := s.Get(t.Context(), "s.a", new(int)); !errors.Is(err, bus.ErrNewer) {
		t.Errorf("a newer message: %v", err)
	}
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "NEW", Metadata: map[string]string{"patchtrace.format": "99"}}))
	if _, err := bus.Ensure(t.Context(), js, jetstream.StreamConfig{Name: "NEW"}); !errors.Is(err, bus.ErrNewer) {
		t.Errorf("a newer stream: %v", err)
	}
}

func TestALeaseOutlastsItsTTLOnlyWhileItsHolderLives(t *testing.T) {
	js := connect(t)
	const ttl = 3 * time.Second
	s := stream(t, js, jetstream.StreamConfig{MaxAge: ttl})
	take := func() error {
		return s.Hold(t.Context(), "s.lease", nil, func(context.Context) error { return nil })
	}
	err := s.Hold(t.Context(), "s.lease", nil, func(ctx context.Context) error {
		bus.Sleep(ctx, ttl*3/2)
		return take()
	})
	// On a starved machine the holder may miss its renewals, but must then know it.
	if !errors.Is(err, bus.ErrHeld) && !errors.Is(err, bus.ErrLeaseLost) {
		t.Fatalf("a second holder got %v", err)
	}
	if err := take(); err != nil {
		t.Fatalf("after its release: %v", err)
	}

	must(0, s.Put(t.Context(), "s.lease", bus.Lease[any]{Holder: "dead"}))
	if err := take(); !errors.Is(err, bus.ErrHeld) {
		t.Fatalf("before it expires: %v", err)
	}
	natstest.Eventually(t, "the dead holder's lease to expire", func() bool { return take() == nil })
}

func TestAHolderStopsWhenItsLeaseIsTaken(t *testing.T) {
	s := stream(t, connect(t), jetstream.StreamConfig{MaxAge: time.Second})
	err := s.Hold(t.Context(), "s.lease", nil, func(ctx context.Context) error {
		must(0, s.Put(ctx, "s.lease", bus.Lease[any]{Holder: "another"}))
		bus.Sleep(ctx, natstest.Patience)
		return nil
	})
	if !errors.Is(err, bus.ErrLeaseLost) {
		t.Errorf("got %v", err)
	}
}

func TestQueueOutcomes(t *testing.T) {
	s := stream(t, connect(t), jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy})
	q := must(s.Queue(t.Context(), jetstream.ConsumerConfig{Durable: "q", AckWait: 4 * time.Second}))
	want := map[string]int32{"panic": 1, "malformed": 1, "later": 3, "failing": 2, "slow": 1, "replaced": 2, "fine": 1, "continued": 2}
	calls := map[string]*atomic.Int32{}
	for name := range want {
		calls[name] = new(atomic.Int32)
		must(0, s.Put(t.Context(), "s."+name, name))
	}
	var poison atomic.Int32
	handle := func(ctx context.Context, m bus.Message) error {
		name := strings.TrimPrefix(m.Subject, "s.")
		switch n := calls[name].Add(1); {
		case name == "panic":
			panic("a bug")
		case name == "malformed":
			return m.Decode(new(int))
		case name == "later" && n < 3:
			return bus.Later(time.Millisecond)
		case name == "failing" && n < 2:
			return errors.New("a store is down")
		case name == "continued":
			return bus.Sequel{Wait: time.Millisecond, Run: func(context.Context) error {
				if n < 2 {
					return bus.Later(time.Millisecond)
				}
				return nil
			}}
		case name == "slow":
			bus.Sleep(ctx, 6*time.Second)
		case name == "replaced" && n < 2:
			return s.Put(ctx, m.Subject, "again")
		}
		return nil
	}
	for range 2 {
		run(t, func(ctx context.Context) {
			q.Work(ctx, handle, func(err error) {
				if bus.Poison(err) {
					poison.Add(1)
				}
			})
		})
	}
	natstest.Eventually(t, "an empty queue", func() bool { return must(q.Backlog(t.Context())) == 0 })
	for name, n := range want {
		if got := calls[name].Load(); got != n {
			t.Errorf("%s was handled %d times, want %d", name, got, n)
		}
	}
	if poison.Load() != 2 {
		t.Errorf("%d messages were reported as poison", poison.Load())
	}
}

func TestCalls(t *testing.T) {
	conn := connect(t).Conn()
	if _, err := bus.Call[int](t.Context(), conn, "double", 1); !errors.Is(err, bus.ErrNoServer) {
		t.Errorf("with no server: %v", err)
	}
	run(t, must(bus.Answer(conn, "double", func(_ context.Context, n int) (int, error) {
		if n < 0 {
			return 0, fmt.Errorf("%d: %w", n, bus.ErrNotFound)
		}
		return 2 * n * n / n, nil
	})))
	if _, err := bus.Call[int](t.Context(), conn, "double", -1); !errors.Is(err, bus.ErrNotFound) {
		t.Errorf("not found: %v", err)
	}
	if _, err := bus.Call[int](t.Context(), conn, "double", 0); err == nil || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("a panic: %v", err)
	}
	if got := must(bus.Call[int](t.Context(), conn, "double", 21)); got != 42 {
		t.Errorf("got %d", got)
	}
}
