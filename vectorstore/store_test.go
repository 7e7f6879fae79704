package vectorstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/qdranttest"
)

// A backend is empty storage. Each call of open stands for another process.
type backend struct {
	open func(repository, embedder string) Store
	wipe func()
}

func eachBackend(t *testing.T, test func(t *testing.T, b backend)) {
	t.Run("file", func(t *testing.T) { test(t, fileBackend(t)) })
	t.Run("qdrant", func(t *testing.T) {
		server := qdranttest.Start(t, qdranttest.Options{})
		test(t, backend{dial(t, server).Store, server.Wipe})
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unit(r *rand.Rand, dimension int) []float32 {
	v := make([]float32, dimension)
	for i := range v {
		v[i] = float32(r.NormFloat64())
	}
	length := float32(math.Sqrt(exactDot(v, v)))
	for i := range v {
		v[i] /= length
	}
	return v
}

func exactDot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// sample makes n commits, of which the i-th has i%4 files.
func sample(seed uint64, n, dimension int) []Commit {
	r := rand.New(rand.NewPCG(seed, 0))
	commits := make([]Commit, n)
	for i := range commits {
		c := &commits[i]
		copy(c.Hash[:], fmt.Sprint(seed, "/", i))
		c.Vector = unit(r, dimension)
		for j := range i % 4 {
			c.Files = append(c.Files, File{fmt.Sprintf("src/%d-%d.go", i, j), unit(r, dimension)})
		}
	}
	return commits
}

func hashesOf(commits []Commit) []Hash {
	hashes := make([]Hash, len(commits))
	for i, c := range commits {
		hashes[i] = c.Hash
	}
	return hashes
}

func wantMissing(t testing.TB, s Store, commits []Commit, want ...int) {
	t.Helper()
	if got, err := s.Missing(t.Context(), hashesOf(commits)); err != nil || !slices.Equal(got, want) {
		t.Errorf("Missing = %v, %v; want %v", got, err, want)
	}
}

func wantLost(t testing.TB, s Store, commits []Commit) {
	t.Helper()
	if _, err := s.Score(t.Context(), commits[0].Vector, hashesOf(commits)); !errors.Is(err, ErrMissing) {
		t.Errorf("Score failed with %v, want ErrMissing", err)
	}
}

// wantScores holds a store's cosines with the first commit against exact ones.
func wantScores(t testing.TB, s Store, commits []Commit) {
	t.Helper()
	const tolerance = 0.005
	query := commits[0].Vector
	scores, err := s.Score(t.Context(), query, hashesOf(commits))
	if err != nil || len(scores) != len(commits) {
		t.Errorf("Score gave %d entries for %d commits: %v", len(scores), len(commits), err)
		return
	}
	for i, c := range commits {
		want := []float32{float32(exactDot(query, c.Vector))}
		for _, f := range c.Files {
			want = append(want, float32(exactDot(query, f.Vector)))
		}
		got := append([]float32{scores[i].Commit}, scores[i].Files...)
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return max(a-b, b-a) <= tolerance }) {
			t.Errorf("commit %d scores %v, want %v", i, got, want)
			return
		}
	}
}

func TestScoresAreCosines(t *testing.T) {
	// 4,096 dimensions fill several gRPC messages, and 1,700 commits several lists of ids.
	for _, size := range []struct{ commits, dimension int }{{8, 1}, {20, 33}, {1700, 64}, {160, 4096}} {
		t.Run(fmt.Sprint(size.dimension), func(t *testing.T) {
			eachBackend(t, func(t *testing.T, b backend) {
				s, commits := b.open("r", "e"), sample(1, size.commits, size.dimension)
				clear(commits[3].Vector)
				clear(commits[3].Files[1].Vector)
				commits[1].Files[0].Path = "not \xff UTF-8"
				must(t, s.Put(t.Context(), commits))
				must(t, s.Flush(t.Context()))
				wantScores(t, s, commits)

				wantScores(t, s, []Commit{commits[7], commits[2], commits[7], commits[0]})
				again := b.open("r", "e")
				wantMissing(t, again, commits)
				wantScores(t, again, commits)
			})
		})
	}
}

func TestEmptyStore(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		s, commits := b.open("r", "e"), sample(1, 2, 64)
		must(t, s.Put(t.Context(), nil))
		must(t, s.Flush(t.Context()))
		wantMissing(t, s, nil)
		wantMissing(t, s, commits, 0, 1)
		wantLost(t, s, commits)
		if scores, err := s.Score(t.Context(), commits[0].Vector, nil); err != nil || len(scores) != 0 {
			t.Errorf("scoring no commits gave %v, %v", scores, err)
		}
	})
}

func TestWritesAreSeenByOthersAndMayBeRepeated(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		writer, reader, commits := b.open("r", "e"), b.open("r", "e"), sample(1, 5, 64)
		must(t, writer.Put(t.Context(), []Commit{commits[1], commits[3], commits[1]}))
		wantMissing(t, reader, commits, 0, 2, 4)
		wantLost(t, reader, commits)
		must(t, writer.Put(t.Context(), commits))
		wantScores(t, reader, commits)
		wantMissing(t, writer, commits)
	})
}

func TestRepositoriesAndEmbeddersNeverMix(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		spaces := [][2]string{{"r", "org/model"}, {"fork", "org/model"}, {"r", "org-model"}, {"r", "../Ünusual: *"}}
		var written [][]Commit
		for i, space := range spaces {
			commits := sample(uint64(i), 3, 64+i/2)
			for j := range commits {
				commits[j].Hash = Hash{byte(j)}
			}
			s := b.open(space[0], space[1])
			wantMissing(t, s, commits, 0, 1, 2)
			must(t, s.Put(t.Context(), commits))
			written = append(written, commits)
		}
		for i, space := range spaces {
			wantScores(t, b.open(space[0], space[1]), written[i])
		}
	})
}

func TestWipeIsNoticedAndMended(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		s, commits := b.open("r", "e"), sample(1, 3, 64)
		for range 2 {
			must(t, s.Put(t.Context(), commits))
			wantScores(t, s, commits)
			b.wipe()
			wantMissing(t, s, commits, 0, 1, 2)
			wantLost(t, s, commits)
		}
	})
}

func TestBadVectorsAreRefused(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		s, good := b.open("r", "e"), sample(1, 2, 64)
		must(t, s.Put(t.Context(), good))
		spoiled := func(x float64) []float32 { return append(make([]float32, 63), float32(x)) }
		for name, v := range map[string][]float32{"empty": nil, "short": {1}, "NaN": spoiled(math.NaN()), "infinite": spoiled(math.Inf(-1))} {
			for _, c := range []Commit{{Vector: v}, {Vector: good[0].Vector, Files: []File{{"a", v}}}} {
				if err := s.Put(t.Context(), []Commit{c}); err == nil {
					t.Errorf("a vector that is %s was stored", name)
				}
				wantMissing(t, s, []Commit{c}, 0)
			}
			if _, err := s.Score(t.Context(), v, hashesOf(good)); err == nil || errors.Is(err, ErrMissing) {
				t.Errorf("a query that is %s gave %v", name, err)
			}
		}
		wantScores(t, s, good)
	})
}

func TestConcurrentWriters(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		stores, shared := []Store{b.open("r", "e"), b.open("r", "e")}, sample(9, 6, 64)
		all := shared
		var group sync.WaitGroup
		for i := range 6 {
			s, own := stores[i%2], sample(uint64(i), 12, 64)
			all = slices.Concat(all, own)
			group.Go(func() {
				for batch := range slices.Chunk(slices.Concat(shared, own), 6) {
					if err := s.Put(t.Context(), batch); err != nil {
						t.Error(err)
					}
					wantScores(t, s, batch)
					wantMissing(t, s, batch)
				}
			})
		}
		group.Wait()
		wantScores(t, b.open("r", "e"), all)
	})
}

func TestClearTakesOneRepositorysVectors(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		commits := sample(1, 3, 8)
		cleared := b.open("one", "model")
		kept := b.open("two", "model")
		clearer := cleared.(interface{ Clear(context.Context) error })
		must(t, clearer.Clear(t.Context()))
		must(t, cleared.Put(t.Context(), commits))
		must(t, kept.Put(t.Context(), commits))

		must(t, clearer.Clear(t.Context()))
		wantMissing(t, cleared, commits, 0, 1, 2)
		wantScores(t, kept, commits)
		commits[1].Vector = commits[2].Vector
		must(t, cleared.Put(t.Context(), commits))
		wantScores(t, cleared, commits)
	})
}
