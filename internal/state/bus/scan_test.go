package bus_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

func subjectsOf(t *testing.T, s *bus.Stream, filter string, after uint64) []string {
	var subjects []string
	for m, err := range s.Values(t.Context(), filter, after) {
		subjects = append(subjects, must(m, err).Subject)
	}
	return subjects
}

// pad stores enough other values that a walk over them is worth avoiding.
func pad(t *testing.T, s *bus.Stream) {
	var letters []bus.Letter
	for i := range 2500 {
		letters = append(letters, must(s.Seal(fmt.Sprint("s.other.", i), i)))
	}
	if err := s.PutAll(t.Context(), letters); err != nil {
		t.Fatal(err)
	}
}

func TestValuesComeOldestFirst(t *testing.T) {
	for _, count := range []int{0, 5, 100} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			s := stream(t, connect(t), jetstream.StreamConfig{})
			var want []string
			for i := count; i > 0; i-- {
				want = append(want, fmt.Sprint("s.wanted.", i))
				must(s.Swap(t.Context(), want[len(want)-1], 0, i))
			}
			pad(t, s)
			if got := subjectsOf(t, s, "s.wanted.*", 0); !slices.Equal(got, want) {
				t.Errorf("from the start: %v", got)
			}
			if got := subjectsOf(t, s, "s.wanted.*", 1); !slices.Equal(got, want[min(count, 1):]) {
				t.Errorf("past the first: %v", got)
			}
		})
	}
}

func TestValuesThatAreStoredMeanwhileFollow(t *testing.T) {
	s := stream(t, connect(t), jetstream.StreamConfig{})
	must(s.Swap(t.Context(), "s.wanted.old", 0, 1))
	pad(t, s)
	var got []string
	for m, err := range s.Values(t.Context(), "s.wanted.*", 0) {
		got = append(got, must(m, err).Subject)
		if len(got) == 1 {
			must(s.Swap(t.Context(), "s.wanted.new", 0, 2))
		}
	}
	if !slices.Equal(got, []string{"s.wanted.old", "s.wanted.new"}) {
		t.Errorf("read %v", got)
	}
}

func TestAFewValuesAreReadWithoutAWalkOverTheRest(t *testing.T) {
	js := connect(t)
	s := stream(t, js, jetstream.StreamConfig{})
	must(s.Swap(t.Context(), "s.wanted.a", 0, 1))
	pad(t, s)
	last := must(s.Extent(t.Context())).Last
	requests := must(js.Conn().SubscribeSync("$JS.API.STREAM.MSG.GET.S"))

	if got := subjectsOf(t, s, "s.wanted.*", 0); len(got) != 1 {
		t.Fatalf("read %v", got)
	}
	for range 2 {
		var request struct {
			From   uint64 `json:"seq"`
			Filter string `json:"next_by_subj"`
		}
		data := must(requests.NextMsgWithContext(t.Context())).Data
		if json.Unmarshal(data, &request) != nil || request.Filter == "s.wanted.*" && request.From <= last {
			t.Errorf("the server was asked for %s", data)
		}
	}
}
