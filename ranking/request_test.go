package ranking_test

import (
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
)

// TestRequest covers what a request knows besides its advisory.
func TestRequest(t *testing.T) {
	shop := newShop(t)
	shop.view(t, func(v *tracer.View) {
		number := func(name string) int32 {
			c, _ := v.Find(shop.hashes[name])
			return c
		}
		confidenceOf := func(name string, req ranking.Request) float64 {
			for _, c := range rank(t, v, req) {
				if slices.Contains(shop.members(v, c), name) {
					return c.Confidence
				}
			}
			return -1
		}
		overflow := shopFlaw("file").advisory

		t.Run("a rejected commit leaves its confidence to the next", func(t *testing.T) {
			traversal := shopFlaw("merge").advisory
			first := rank(t, v, ranking.Request{Advisory: traversal})[0]
			next := rank(t, v, ranking.Request{Advisory: traversal, Excluded: []int32{first.Members[0].Commit}})[0]
			if next.Members[0] == first.Members[0] || next.Confidence <= 0.5 {
				t.Errorf("after %v comes %v at %v", shop.members(v, first), shop.members(v, next), next.Confidence)
			}
		})
		t.Run("the commit that brought the flawed file is never sure", func(t *testing.T) {
			req := ranking.Request{Advisory: overflow, Barred: func(c int32) bool { return c != number("thumbnail") }}
			if got := confidenceOf("thumbnail", req); got < 0 || got > 0.5 {
				t.Errorf("it has %v", got)
			}
		})
		t.Run("a barred commit is offered only if pinned", func(t *testing.T) {
			req := ranking.Request{Advisory: shopFlaw("ticket").advisory, Top: 40}
			req.Barred = func(c int32) bool { return c == number("xss-backport") }
			if got := confidenceOf("xss", req); got >= 0 {
				t.Errorf("its equivalent is offered at %v", got)
			}
			req.Pinned = []int32{number("xss-backport")}
			if got := confidenceOf("xss", req); got != 1 {
				t.Errorf("pinned, it has %v", got)
			}
			if all := rank(t, v, ranking.Request{Advisory: overflow, Barred: func(int32) bool { return true }}); len(all) > 0 {
				t.Errorf("with everything barred: %v", all)
			}
		})
		t.Run("a sibling's claim lowers a commit, and does not remove it", func(t *testing.T) {
			injection := shopFlaw("changelog").advisory
			alone := confidenceOf("sql", ranking.Request{Advisory: injection})
			claims := []ranking.Claim{{Advisory: "CVE-2020-90099", Commit: shop.hashes["sql"], Chance: 1}}
			if got := confidenceOf("sql", ranking.Request{Advisory: injection, Claims: claims}); got >= alone || got <= 0 {
				t.Errorf("claimed, it has %v; alone, %v", got, alone)
			}
			claims[0].Advisory = injection.ID
			if got := confidenceOf("sql", ranking.Request{Advisory: injection, Claims: claims}); got != alone {
				t.Errorf("its own claim moves it from %v to %v", alone, got)
			}
		})
		t.Run("claims depend on no other claims", func(t *testing.T) {
			models := loadModels(t, nil)
			req := ranking.Request{Advisory: overflow, Ranker: ranking.Best}
			alone, err := models.Claims(t.Context(), v.History(), v, req)
			if err != nil || alone[0].Commit != shop.hashes["overflow"] {
				t.Fatal(alone, err)
			}
			req.Claims = []ranking.Claim{{Advisory: "CVE-2020-90099", Commit: shop.hashes["overflow"], Chance: 1}}
			if got, _ := models.Claims(t.Context(), v.History(), v, req); !slices.Equal(got, alone) {
				t.Errorf("got %v; alone, %v", got, alone)
			}
			req.Pinned = []int32{number("faster")}
			want := []ranking.Claim{{Advisory: overflow.ID, Commit: shop.hashes["faster"], Chance: 1}}
			if got, _ := models.Claims(t.Context(), v.History(), v, req); !slices.Equal(got, want) {
				t.Errorf("with a link: %v", got)
			}
		})
	})
}
