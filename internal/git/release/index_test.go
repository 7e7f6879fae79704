package release

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/testkit/commitstest"
)

// answers lists all that an index says of some versions and of each live commit, by hash.
func answers(log *commits.Log, versions []string) []string {
	x := New(log)
	var lines []string
	for _, version := range versions {
		for _, kind := range []Kind{Fixed, LastAffected} {
			for i, w := range x.Windows(Bound{Version: version, Kind: kind}) {
				line := fmt.Sprint(version, kind, i, w.Release, w.Exact)
				for _, list := range slices.Concat([][]int32{w.Commits}, w.Before, w.After) {
					line += " |"
					for _, c := range list {
						line += fmt.Sprintf(" %x", log.Commits[c].Hash[:4])
					}
				}
				lines = append(lines, line)
			}
		}
	}
	for c := range int32(len(log.Commits)) {
		if log.Live[c] {
			lines = append(lines, fmt.Sprint(log.Commits[c].Hash, x.Releases(c), x.Tagged(c)))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestAnswersIgnoreNumberingAndDeadCommits(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		log := commitstest.Cut(commitstest.Random(rng, 400), 300)
		var versions []string
		for _, tag := range log.Tags {
			versions = append(versions, tag.Name)
		}
		if !slices.Equal(answers(log, versions), answers(commitstest.Renumber(log, rng), versions)) {
			t.Errorf("seed %d: the answers differ", seed)
		}
	}
}

func TestHoldsIsAncestry(t *testing.T) {
	log := commitstest.Random(rand.New(rand.NewPCG(1, 0)), 2000)
	x := New(log)
	for _, tag := range log.Tags {
		held := make([]bool, len(log.Commits))
		held[tag.Commit] = true
		for c := int32(len(held)) - 1; c >= 0; c-- {
			for _, p := range log.Commits[c].Parents {
				held[p] = held[p] || held[c]
			}
			if holds, known := x.Holds(Bound{Version: tag.Name}, c); holds != held[c] || !known {
				t.Fatalf("Holds(%s, %d) = %v, %v; want %v", tag.Name, c, holds, known, held[c])
			}
		}
	}
}

func TestAnEmptyLogHasNoReleases(t *testing.T) {
	x := New(&commits.Log{Head: -1})
	if w, r := x.Windows(Bound{Version: "1.0"}), x.Releases(0); w != nil || r != nil {
		t.Errorf("got %v and %v", w, r)
	}
}

func FuzzTags(f *testing.F) {
	f.Add("v1.0 v1.1-rc1 v1.1 pkg@1.1 curl-7_50_2 2017.07 r12 1.1-1 stable", "1.1", "pkg")
	f.Add("1.0b 1.0 src/v2.0.0 12.v3fa9c0 20170714", "1.x", "")
	base := commitstest.Random(rand.New(rand.NewPCG(1, 0)), 120)
	f.Fuzz(func(t *testing.T, names, version, pkg string) {
		log := commitstest.Cut(base, 100)
		log.Tags = nil
		for i, name := range strings.Fields(names) {
			log.Tags = append(log.Tags, commits.Ref{Name: name, Commit: int32(i * 13 % len(log.Commits))})
		}
		x := New(log)
		for kind := range Mentioned + 1 {
			for _, w := range x.Windows(Bound{version, kind, pkg}) {
				all := slices.Concat(w.Commits, slices.Concat(w.Before...), slices.Concat(w.After...))
				if slices.ContainsFunc(all, func(c int32) bool { return !log.Live[c] }) || (w.Tag < 0) != (w.Release == "") {
					t.Errorf("%q has the window %+v", version, w)
				}
			}
		}
		for c := range int32(len(log.Commits)) {
			for _, first := range x.Releases(c) {
				if !strings.ContainsAny(first, "0123456789") || !log.Live[c] {
					t.Errorf("commit %d is released in %q", c, first)
				}
			}
		}
	})
}

func BenchmarkNew(b *testing.B) {
	log := commitstest.Random(rand.New(rand.NewPCG(1, 0)), 20_000)
	for b.Loop() {
		New(log)
	}
}
