package embedding

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAddFourIsTheSameOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := range 14 {
		var v [5][]float32
		for i := range v {
			for range length {
				v[i] = append(v[i], float32(random.NormFloat64()))
			}
		}
		want := slices.Clone(v[0])
		addFourPortable(want, v[1], v[2], v[3], v[4])
		addFour(v[0], v[1], v[2], v[3], v[4])
		if !slices.Equal(v[0], want) {
			t.Errorf("got %v, want %v", v[0], want)
		}
	}
}
