package main

import (
	"slices"
	"testing"
)

func TestMemoryIsReleasedOnceAfterEachBurst(t *testing.T) {
	for name, c := range map[string]struct {
		megabytes []uint64
		want      []int
	}{
		"idle for long":    {slices.Repeat([]uint64{8}, 200), nil},
		"busy for long":    {slices.Repeat([]uint64{100}, 200), nil},
		"one advisory":     {[]uint64{8, 100, 8}, nil},
		"two bursts":       {[]uint64{400, 400, 8, 8, 900, 8}, []int{2, 5}},
		"work with pauses": {[]uint64{300, 8, 300, 8}, []int{3}},
	} {
		var watch burstWatch
		var total uint64
		var releases []int
		for look, added := range c.megabytes {
			total += added << 20
			if watch.ended(total) {
				releases = append(releases, look)
			}
		}
		if !slices.Equal(releases, c.want) {
			t.Errorf("%s: released at %v, want %v", name, releases, c.want)
		}
	}
}
