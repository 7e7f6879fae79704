package lexical

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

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

// match is a document, by its number in a log, and its score.
type match struct {
	document int32
	score    float32
}

// logView turns hits into one log's matches, and remembers them: an advisory is
// ranked once for what it claims, and again among its siblings.
type logView struct {
	log    *commits.Log
	sorted []shortHash

	mu         sync.Mutex
	known      map[string][]match
	remembered int
}

// mostRemembered is about a hundred advisories' matches, in 16 MB.
const mostRemembered = 2 << 20

type shortHash struct {
	bits   int64
	commit int32
}

func shortBits(check int64, bucket int) int64 { return check*buckets + int64(bucket) }

func (x *elasticIndex) viewOf(log *commits.Log) *logView {
	if last := x.view.Load(); last != nil && last.log == log {
		return last
	}
	view := &logView{log: log, sorted: make([]shortHash, len(log.Commits)), known: map[string][]match{}}
	for i := range log.Commits {
		hash := log.Commits[i].Hash
		view.sorted[i] = shortHash{shortBits(checkOf(hash), bucketOf(hash)), int32(i)}
	}
	slices.SortFunc(view.sorted, func(a, b shortHash) int { return cmp.Compare(a.bits, b.bits) })
	x.view.Store(view)
	return view
}

// appendMatches appends a hit's document. It may have none, since another
// worker's clone may be ahead of this log. Among a million commits, about one
// pair shares its bits, and then each is credited for both.
func (v *logView) appendMatches(matches []match, field Field, h hit, scale float32) []match {
	bits := shortBits(int64(h[hitCheck]), int(h[hitBucket]))
	score := float32(h[hitScore]) / scale
	file := int32(h[hitFile])
	i, _ := slices.BinarySearchFunc(v.sorted, bits, func(s shortHash, bits int64) int { return cmp.Compare(s.bits, bits) })
	for ; i < len(v.sorted) && v.sorted[i].bits == bits; i++ {
		number := v.sorted[i].commit
		commit := &v.log.Commits[number]
		switch {
		case field != File:
			matches = append(matches, match{number, score})
		case file >= 0 && int(file) < len(commit.Files):
			matches = append(matches, match{commit.FirstFile + file, score})
		}
	}
	return matches
}

func (v *logView) recall(q Query) ([]match, bool) {
	key := fmt.Sprint(q)
	v.mu.Lock()
	defer v.mu.Unlock()
	matches, ok := v.known[key]
	return matches, ok
}

// remember keeps the first queries and not the last, since a batch repeats them in the same order.
func (v *logView) remember(q Query, matches []match) {
	key := fmt.Sprint(q)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.remembered < mostRemembered {
		v.known[key] = slices.Clone(matches)
		v.remembered += len(matches) + len(q.Terms)
	}
}
