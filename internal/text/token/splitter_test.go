package token

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheSplitterAgreesWithScan(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"read", "HTTP", "Bodies", "_", "9", " ", " ", "é", "修复", "a_b1C_dd_ee_ff_gg_hh_ii", strings.Repeat("x", 47)}
	s := NewSplitter()
	for range 5000 {
		var text []byte
		for range random.IntN(40) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
			if random.IntN(3) == 0 {
				text = append(text, byte(random.IntN(256)))
			}
		}
		want := []Term{1}
		Scan(new(Scanner), text, func(word []byte, _ bool) { want = append(want, Hash(word)) })
		if got := AppendTerms([]Term{1}, s, text); !slices.Equal(got, want) {
			t.Fatalf("%q gives %d terms, not those of %q", text, len(got)-1, words(text))
		}
	}
}
