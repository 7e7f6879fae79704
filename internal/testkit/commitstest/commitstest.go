// Package commitstest makes commit logs for tests: from real repositories, at random, and from each other.
package commitstest

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// Read indexes a repository.
func Read(t testing.TB, r *gittest.Repo) *commits.Log {
	t.Helper()
	x, err := index.Open(t.Context(), index.Options{Dir: t.TempDir(), Git: r.Dir})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = x.Close() }()
	if _, err := x.Update(t.Context()); err != nil {
		t.Fatal(err)
	}
	return x.Log()
}

// Number returns the number of a commit that the log must have.
func Number(t testing.TB, log *commits.Log, hash string) int32 {
	t.Helper()
	c, ok := log.Find(hash)
	if !ok {
		t.Fatalf("no commit %s", hash)
	}
	return c
}

// Subjects joins the first lines of the commits' messages with ", ".
func Subjects(log *commits.Log, list []int32) string {
	subjects := make([]string, len(list))
	for i, c := range list {
		subjects[i], _, _ = strings.Cut(log.Commits[c].Message, "\n")
	}
	return strings.Join(subjects, ", ")
}

// Random returns a history with release lines, merges, backports and tags.
func Random(rng *rand.Rand, size int) *commits.Log {
	log := &commits.Log{Branches: []commits.Ref{{Name: "main"}}, Live: slices.Repeat([]bool{true}, size)}
	for i := range 50 {
		log.Paths = append(log.Paths, fmt.Sprintf("src/file%d.go", i))
	}
	patches := []int{0} // by branch: its releases so far
	for n := range int32(size) {
		now := 1_500_000_000 + int64(n/2)*7200 // in pairs, so that times tie
		c := commits.Commit{
			AuthorTime: now, CommitTime: now, Author: fmt.Sprint("author", rng.IntN(5)), Message: fmt.Sprint("Change number ", rng.IntN(size)),
			Files: []commits.File{{Path: rng.Int32N(50), Added: rng.Int32N(20)}}, FileCount: 1, Patch: rng.Uint64(),
		}
		for i := range c.Sketch {
			c.Sketch[i] = uint16(rng.Uint32())
		}
		// The newest branches are the busy ones.
		pick := func() int { return max(0, len(log.Branches)-1-rng.IntN(6)) }
		b := pick()
		switch roll := rng.IntN(100); {
		case n == 0:
		case roll < 2:
			log.Branches = append(log.Branches, commits.Ref{Name: fmt.Sprintf("1.%d.x", len(patches)), Commit: log.Branches[b].Commit})
			b, patches = len(patches), append(patches, 0)
		case roll < 30:
			c = log.Commits[max(0, n-1-rng.Int32N(10))]
			c.CommitTime, c.Parents = now, nil
			if roll < 10 {
				c.Patch, c.Sketch[rng.IntN(commits.SketchSize)] = rng.Uint64(), 0
			} else if roll < 15 {
				c.Message += "\n\n(cherry picked from commit " + c.Hash.String() + ")"
			}
		case roll < 38:
			if side := log.Branches[pick()].Commit; side != log.Branches[b].Commit {
				c.Parents = []int32{side}
			}
		case roll < 42:
			log.Tags = append(log.Tags, commits.Ref{Name: fmt.Sprintf("v1.%d.%d", b, patches[b]), Commit: n})
			patches[b]++
		case roll < 70:
			b = 0
		}
		if n > 0 {
			c.Parents = slices.Insert(c.Parents, 0, log.Branches[b].Commit)
		}
		c.Hash = sha1.Sum(fmt.Append(nil, n, rng.Uint64()))
		log.Commits, log.Branches[b].Commit = append(log.Commits, c), n
	}
	log.Head = log.Branches[0].Commit
	for _, refs := range [][]commits.Ref{log.Branches, log.Tags} {
		slices.SortFunc(refs, func(a, b commits.Ref) int { return strings.Compare(a.Name, b.Name) })
	}
	return log
}

// Renumber returns the live commits of a log in another order, parents still first.
func Renumber(log *commits.Log, rng *rand.Rand) *commits.Log {
	out := &commits.Log{Paths: log.Paths}
	numbers := map[int32]int32{}
	var place func(c int32) int32
	place = func(c int32) int32 {
		if n, ok := numbers[c]; ok {
			return n
		}
		commit := log.Commits[c]
		commit.Parents = slices.Clone(commit.Parents)
		for _, i := range rng.Perm(len(commit.Parents)) {
			commit.Parents[i] = place(commit.Parents[i])
		}
		numbers[c] = int32(len(out.Commits))
		out.Commits, out.Live = append(out.Commits, commit), append(out.Live, true)
		return numbers[c]
	}
	for _, c := range rng.Perm(len(log.Commits)) {
		if log.Live[c] {
			place(int32(c))
		}
	}
	moved := func(refs []commits.Ref) (kept []commits.Ref) {
		for _, ref := range refs {
			if log.Live[ref.Commit] {
				kept = append(kept, commits.Ref{Name: ref.Name, Commit: numbers[ref.Commit]})
			}
		}
		return kept
	}
	out.Branches, out.Tags, out.Head = moved(log.Branches), moved(log.Tags), numbers[log.Head]
	return out
}

// Cut returns the log with only its first commits live, and its branches moved back to them.
func Cut(log *commits.Log, keep int32) *commits.Log {
	out := *log
	out.Live, out.Branches = slices.Clone(log.Live), slices.Clone(log.Branches)
	clear(out.Live[keep:])
	back := func(c int32) int32 {
		for c >= keep {
			c = log.Commits[c].Parents[0]
		}
		return c
	}
	for i, ref := range out.Branches {
		out.Branches[i].Commit = back(ref.Commit)
	}
	out.Head = back(log.Head)
	return &out
}
