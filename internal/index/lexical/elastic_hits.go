package lexical

import (
	"cmp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// A hit is the values that its document was sorted by. The server has those at
// hand, whereas looking up a commit's hash costs it more than finding the hit.
// So a commit goes by its check and bucket, which are 40 bits of its hash.
type hit [4]float64

// The places in a hit.
const (
	hitScore = iota
	hitCheck
	hitBucket
	hitFile
)

func hitOrder(field Field) []string {
	order := []string{hitScore: "_score", hitCheck: "check", hitBucket: "bucket", hitFile: "file"}
	if field != File {
		return order[:hitFile]
	}
	return order
}

// commitNumbers finds a log's commits by their 40 bits.
type commitNumbers struct {
	log    *commits.Log
	sorted []shortHash
}

type shortHash struct {
	bits   int64
	commit int32
}

func shortBits(check int64, bucket int) int64 { return check*buckets + int64(bucket) }

func (x *elasticIndex) numbersOf(log *commits.Log) *commitNumbers {
	if known := x.numbers.Load(); known != nil && known.log == log {
		return known
	}
	numbers := &commitNumbers{log: log, sorted: make([]shortHash, len(log.Commits))}
	for i := range log.Commits {
		hash := log.Commits[i].Hash
		numbers.sorted[i] = shortHash{shortBits(checkOf(hash), bucketOf(hash)), int32(i)}
	}
	slices.SortFunc(numbers.sorted, func(a, b shortHash) int { return cmp.Compare(a.bits, b.bits) })
	x.numbers.Store(numbers)
	return numbers
}

// credit adds a hit's score to its document's. It may have none, since another
// worker's clone may be ahead of this log. Among a million commits, about one
// pair shares its bits, and then each is credited for both.
func (n *commitNumbers) credit(scores []float32, field Field, h hit, scale float32) {
	bits := shortBits(int64(h[hitCheck]), int(h[hitBucket]))
	score := float32(h[hitScore]) / scale
	file := int(h[hitFile])
	i, _ := slices.BinarySearchFunc(n.sorted, bits, func(s shortHash, bits int64) int { return cmp.Compare(s.bits, bits) })
	for ; i < len(n.sorted) && n.sorted[i].bits == bits; i++ {
		number := n.sorted[i].commit
		commit := &n.log.Commits[number]
		switch {
		case field != File:
			scores[number] += score
		case file >= 0 && file < len(commit.Files):
			scores[int(commit.FirstFile)+file] += score
		}
	}
}
