package lexical

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/elastic/go-elasticsearch/v7/esapi"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

const (
	elasticHits = 10_000
	// elasticClauses is under the 1,024 that a query may have by default.
	elasticClauses = 1000
)

// shardReport tells of a reply that is only partial, though its status was 200.
type shardReport struct {
	TimedOut bool                 `json:"timed_out"`
	Shards   struct{ Failed int } `json:"_shards"`
}

func (r shardReport) err() error {
	if r.TimedOut || r.Shards.Failed > 0 {
		return errors.New("a shard failed or timed out")
	}
	return nil
}

type searchReply struct {
	shardReport
	Hits struct {
		Total struct{ Value int64 }
		Hits  []struct {
			Score       float32     `json:"_score"`
			Explanation explanation `json:"_explanation"`
			Fields      struct {
				Commit [1]string
				File   [1]int
			}
		}
	}
	Aggregations struct {
		Groups struct{ Buckets json.RawMessage }
	}
}

func (x *elasticIndex) search(ctx context.Context, request object) (reply searchReply, err error) {
	err = x.e.call(ctx, request, &reply, func(body io.Reader) esapi.Request {
		return esapi.SearchRequest{
			Index: []string{x.alias}, Body: body, AllowPartialSearchResults: new(false),
			FilterPath: []string{"timed_out", "_shards.failed", "hits.total", "hits.hits._score", "hits.hits._explanation", "hits.hits.fields", "aggregations", "error"},
		}
	})
	return reply, cmp.Or(err, reply.err())
}

// aggregate decodes the buckets of one aggregation into groups.
func (x *elasticIndex) aggregate(ctx context.Context, query, aggregation object, groups any) error {
	reply, err := x.search(ctx, object{"size": 0, "track_total_hits": false, "query": query, "aggs": object{"groups": aggregation}})
	if err != nil {
		return err
	}
	return json.Unmarshal(reply.Aggregations.Groups.Buckets, groups)
}

// own matches this repository's documents.
func (x *elasticIndex) own() object { return object{"term": object{"repository": x.id}} }

func (x *elasticIndex) clauses(field Field, terms []token.Term) []object {
	clauses := make([]object, len(terms))
	for i, term := range terms {
		clauses[i] = object{"term": object{x.field(field): string(appendWord(nil, term))}}
	}
	return clauses
}

// require keeps lost documents from passing for documents that do not match.
func (x *elasticIndex) require(ctx context.Context, want int64) error {
	reply, err := x.search(ctx, object{"size": 0, "track_total_hits": true, "query": x.own()})
	if err != nil && !noIndex(err) {
		return err
	}
	if have := reply.Hits.Total.Value; have < want {
		return fmt.Errorf("%w: it has %d of the repository's %d documents", ErrMissing, have, want)
	}
	return nil
}

func (x *elasticIndex) Search(ctx context.Context, log *commits.Log, field Field, terms []token.Term) ([]float32, error) {
	x.expected.Store(documents(log))
	scores := make([]float32, len(log.Commits))
	if field == File {
		scores = make([]float32, log.Files)
	}
	if len(scores) == 0 || len(terms) == 0 {
		return scores, nil
	}
	if err := x.require(ctx, documents(log)); err != nil {
		return nil, x.wrap("search", err)
	}
	scale, err := x.scale(ctx)
	if err != nil {
		return nil, x.wrap("search", err)
	}
	numbers := make(map[commits.Hash]int32, len(log.Commits))
	for i := range log.Commits {
		numbers[log.Commits[i].Hash] = int32(i)
	}
	for batch := range slices.Chunk(terms, elasticClauses) {
		reply, err := x.search(ctx, object{
			"size": elasticHits, "track_total_hits": false,
			"stored_fields": "_none_", "docvalue_fields": []string{"commit", "file"},
			"query": object{"bool": object{"should": x.clauses(field, batch)}},
		})
		if noIndex(err) {
			err = ErrMissing
		}
		if err != nil {
			return nil, x.wrap("search", err)
		}
		for _, hit := range reply.Hits.Hits {
			raw, err := hex.DecodeString(hit.Fields.Commit[0])
			if err != nil || len(raw) != len(commits.Hash{}) {
				return nil, x.wrap("search", fmt.Errorf("a hit names commit %.50q", hit.Fields.Commit[0]))
			}
			n, ok := numbers[commits.Hash(raw)]
			// Another worker's clone may be ahead of this log, so a hit may be unknown.
			switch file := hit.Fields.File[0]; {
			case ok && field != File:
				scores[n] += hit.Score / scale
			case ok && file >= 0 && file < len(log.Commits[n].Files):
				scores[int(log.Commits[n].FirstFile)+file] += hit.Score / scale
			}
		}
	}
	return scores, nil
}

// explanation is Lucene's account of a score.
type explanation struct {
	Value       float32
	Description string
	Details     []explanation
}

func (e explanation) boost() float32 {
	if e.Description == "boost" {
		return e.Value
	}
	product := float32(1)
	for _, part := range e.Details {
		product *= part.boost()
	}
	return product
}

// scale returns the factor by which the server multiplies Lucene's BM25: k1+1 in
// Elasticsearch and early OpenSearch, and 1 since OpenSearch 3. It is asked at
// every search, since a cluster can be upgraded under a running daemon.
func (x *elasticIndex) scale(ctx context.Context) (float32, error) {
	reply, err := x.search(ctx, object{"size": 1, "explain": true, "terminate_after": 1, "stored_fields": "_none_", "query": x.own()})
	if err != nil || len(reply.Hits.Hits) == 0 {
		return 0, cmp.Or(err, ErrMissing)
	}
	return reply.Hits.Hits[0].Explanation.boost(), nil
}

func (x *elasticIndex) Frequencies(ctx context.Context, field Field, terms []token.Term) ([]int, error) {
	if err := x.require(ctx, x.expected.Load()); err != nil {
		return nil, x.wrap("search", err)
	}
	frequencies := make([]int, 0, len(terms))
	for batch := range slices.Chunk(terms, elasticClauses) {
		groups := make([]struct {
			Count int `json:"doc_count"`
		}, len(batch))
		err := x.aggregate(ctx, x.own(), object{"filters": object{"filters": x.clauses(field, batch)}}, &groups)
		if err != nil && (!noIndex(err) || x.expected.Load() > 0) {
			return nil, x.wrap("search", err)
		}
		if len(groups) != len(batch) {
			return nil, x.wrap("search", fmt.Errorf("%d terms were counted, of %d", len(groups), len(batch)))
		}
		for _, g := range groups {
			frequencies = append(frequencies, g.Count)
		}
	}
	return frequencies, nil
}
