package lexical

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Comparing a log with the cluster must be cheap when little differs. So commits
// fall into buckets by hash, the two sides compare a tally of each bucket in one
// request, and only the buckets that differ are listed. A count alone would not
// do, since the cluster may hold commits that this worker's clone never had.
const buckets = 1024

func bucketOf(hash commits.Hash) int { return int(binary.BigEndian.Uint16(hash[:])) % buckets }

// checkOf is small enough that the cluster's floating-point sums are exact.
func checkOf(hash commits.Hash) int64 { return int64(binary.BigEndian.Uint32(hash[2:]) >> 2) }

type tally struct{ documents, checks int64 }

func documents(log *commits.Log) int64 { return int64(len(log.Commits)) + int64(log.Files) }

func (x *elasticIndex) Missing(ctx context.Context, log *commits.Log) ([]int32, error) {
	x.expected.Store(documents(log))
	var want, have [buckets]tally
	for i := range log.Commits {
		c := &log.Commits[i]
		t, n := &want[bucketOf(c.Hash)], int64(1+len(c.Files))
		t.documents, t.checks = t.documents+n, t.checks+n*checkOf(c.Hash)
	}
	if err := x.tallies(ctx, &have); err != nil && !noIndex(err) {
		return nil, x.wrap("read", err)
	}
	var doubtful []int
	for i := range buckets {
		if have[i] != want[i] && have[i].documents > 0 && want[i].documents > 0 {
			doubtful = append(doubtful, i)
		}
	}
	held, err := x.list(ctx, doubtful)
	if err != nil {
		return nil, x.wrap("read", err)
	}
	var missing []int32
	for i := range log.Commits {
		c := &log.Commits[i]
		if at := bucketOf(c.Hash); have[at] != want[at] && held[c.Hash.String()] < 1+len(c.Files) {
			missing = append(missing, int32(i))
		}
	}
	return missing, nil
}

func (x *elasticIndex) tallies(ctx context.Context, have *[buckets]tally) error {
	if err := x.e.checkFormat(ctx, x.alias); err != nil {
		return err
	}
	var groups []struct {
		Key    int
		Count  int64 `json:"doc_count"`
		Checks struct{ Value float64 }
	}
	err := x.aggregate(ctx, x.own(), object{
		"terms": object{"field": "bucket", "size": buckets},
		"aggs":  object{"checks": object{"sum": object{"field": "check"}}},
	}, &groups)
	for _, g := range groups {
		if g.Key < 0 || g.Key >= buckets {
			return fmt.Errorf("a document is in bucket %d of %d", g.Key, buckets)
		}
		have[g.Key] = tally{g.Count, int64(g.Checks.Value)}
	}
	return err
}

// list counts the documents of each commit in some buckets.
func (x *elasticIndex) list(ctx context.Context, some []int) (map[string]int, error) {
	if len(some) == 0 {
		return nil, nil
	}
	const pageSize = 5000
	held := map[string]int{}
	query := object{"bool": object{"filter": []object{x.own(), {"terms": object{"bucket": some}}}}}
	page := object{"size": pageSize, "sources": []object{{"commit": object{"terms": object{"field": "commit"}}}}}
	for {
		var groups []struct {
			Key   struct{ Commit string }
			Count int `json:"doc_count"`
		}
		if err := x.aggregate(ctx, query, object{"composite": page}, &groups); err != nil {
			return nil, err
		}
		for _, g := range groups {
			held[g.Key.Commit] = g.Count
		}
		if len(groups) < pageSize {
			return held, nil
		}
		page["after"] = object{"commit": groups[pageSize-1].Key.Commit}
	}
}
