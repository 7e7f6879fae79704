package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/vectorstore"
)

const (
	// embedBatch is about how many texts go to the embedder at a time.
	embedBatch = 512
	// probes is how many commits are looked up to tell whether a full store was wiped.
	probes = 16
)

func (x *Index) hasVectors() bool { return x.o.Vectors != nil && x.o.Embedder != nil }

func (x *Index) updateVectors(ctx context.Context) error {
	if !x.hasVectors() || x.o.EmbedPool {
		return nil
	}
	log := x.Log()
	if x.embedded == log {
		missing, err := x.missingVectors(ctx, log, liveCommits(log, len(log.Commits)/probes+1))
		if err != nil || len(missing) == 0 {
			return err
		}
	}
	x.embedded = nil
	if err := x.fillVectors(ctx, log, liveCommits(log, 1)); err != nil {
		return err
	}
	x.embedded = log
	return nil
}

func liveCommits(log *commits.Log, step int) []int32 {
	var live []int32
	for i := 0; i < len(log.Live); i += step {
		if log.Live[i] {
			live = append(live, int32(i))
		}
	}
	return live
}

// vectorKey is the commit's hash, but for the edge of a shallow clone. That has
// no files yet, and its vectors must not stand in for those of the whole commit.
func vectorKey(c *commits.Commit) vectorstore.Hash {
	key := c.Hash
	if len(c.Parents) == 0 && len(c.Files) == 0 {
		slices.Reverse(key[:])
	}
	return key
}

func hashesOf(log *commits.Log, numbers []int32) []vectorstore.Hash {
	hashes := make([]vectorstore.Hash, len(numbers))
	for i, n := range numbers {
		hashes[i] = vectorKey(&log.Commits[n])
	}
	return hashes
}

func (x *Index) missingVectors(ctx context.Context, log *commits.Log, numbers []int32) ([]int32, error) {
	positions, err := x.o.Vectors.Missing(ctx, hashesOf(log, numbers))
	missing := make([]int32, len(positions))
	for i, at := range positions {
		missing[i] = numbers[at]
	}
	return missing, err
}

// fillVectors embeds and stores those of the commits that the store lacks.
func (x *Index) fillVectors(ctx context.Context, log *commits.Log, numbers []int32) error {
	missing, err := x.missingVectors(ctx, log, numbers)
	if err != nil || len(missing) == 0 {
		return err
	}
	var batches [][]int32
	start, texts := 0, 0
	for i, n := range missing {
		if texts += 1 + len(log.Commits[n].Files); texts >= embedBatch || i == len(missing)-1 {
			batches, start, texts = append(batches, missing[start:i+1]), i+1, 0
		}
	}
	var mu sync.Mutex
	done := 0
	x.o.Progress("vectors", 0, len(missing))
	err = inParallel(ctx, workerCount(), len(batches), func(_, i int) error {
		if err := x.embed(ctx, log, batches[i]); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		done += len(batches[i])
		x.o.Progress("vectors", done, len(missing))
		return nil
	})
	return errors.Join(err, x.o.Vectors.Flush(ctx)) // keeps what was embedded before a failure
}

func (x *Index) embed(ctx context.Context, log *commits.Log, numbers []int32) (err error) {
	changes := make([]commits.Change, len(numbers))
	for i, n := range numbers {
		if changes[i], err = x.Change(log, n); err != nil {
			return err
		}
	}
	vectors, err := x.o.Embedder.Changes(ctx, changes)
	if err != nil {
		return fmt.Errorf("embed commits: %w", err)
	}
	stored := make([]vectorstore.Commit, len(numbers))
	for i, v := range vectors {
		stored[i] = vectorstore.Commit{Hash: vectorKey(&log.Commits[numbers[i]]), Vector: v.Commit, Files: make([]vectorstore.File, len(v.Files))}
		for j, vector := range v.Files {
			stored[i].Files[j] = vectorstore.File{Path: changes[i].Files[j].Path, Vector: vector}
		}
	}
	return x.o.Vectors.Put(ctx, stored)
}

// Similarity returns the cosines of a query with commits and with each of their
// Files. It first embeds and stores those that the store lacks.
func (x *Index) Similarity(ctx context.Context, log *commits.Log, query []float32, numbers []int32) ([]vectorstore.Scores, error) {
	scores, err := x.score(ctx, log, query, numbers)
	for i := range scores {
		// A store may be shared with a partial clone that could list fewer files, or more.
		if n := len(log.Commits[numbers[i]].Files); len(scores[i].Files) != n {
			scores[i].Files = slices.Repeat([]float32{scores[i].Commit}, n)
		}
	}
	return scores, err
}

func (x *Index) score(ctx context.Context, log *commits.Log, query []float32, numbers []int32) ([]vectorstore.Scores, error) {
	if !x.hasVectors() {
		return nil, errors.New("the index was opened without vectors")
	}
	hashes := hashesOf(log, numbers)
	if !x.o.EmbedPool { // then they are nearly always there, and asking would double the requests
		if scores, err := x.o.Vectors.Score(ctx, query, hashes); !errors.Is(err, vectorstore.ErrMissing) {
			return scores, err
		}
	}
	if err := x.fillVectors(ctx, log, numbers); err != nil {
		return nil, err
	}
	return x.o.Vectors.Score(ctx, query, hashes)
}
