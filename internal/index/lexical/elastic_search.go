package lexical

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v7/esapi"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// elasticClauses is under the 1,024 that a query may have by default.
const elasticClauses = 1000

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

// searchReply answers one of the searches that were sent together.
type searchReply struct {
	shardReport
	Status int
	Error  elasticError
	Hits   struct {
		Total struct{ Value int64 }
		Hits  []struct {
			Sort        hit
			Explanation *explanation `json:"_explanation"`
		}
	}
	Aggregations struct {
		Groups struct{ Buckets json.RawMessage }
	}
}

func (r *searchReply) err() error {
	if r.Status == http.StatusOK {
		return r.shardReport.err()
	}
	r.Error.status = r.Status
	if r.Error.busy() {
		return retry.Later(&r.Error, "")
	}
	return &r.Error
}

// search sends searches in one request, which the cluster runs side by side.
func (x *elasticIndex) search(ctx context.Context, searches ...object) ([]searchReply, error) {
	var lines bytes.Buffer
	for _, search := range searches {
		lines.WriteString("{}\n")
		if err := json.NewEncoder(&lines).Encode(search); err != nil {
			return nil, err
		}
	}
	var replies []searchReply
	err := retry.Do(ctx, func() error {
		var all struct{ Responses []searchReply }
		// The reply is not filtered, which would cost the server more than sending it whole.
		err := x.e.call(ctx, lines.Bytes(), &all, func(body io.Reader) esapi.Request {
			return esapi.MsearchRequest{Index: []string{x.alias}, Body: body}
		})
		replies = all.Responses
		for i := range replies {
			err = cmp.Or(err, replies[i].err())
		}
		return err
	})
	if err == nil && len(replies) != len(searches) {
		err = fmt.Errorf("%d searches were sent, but the reply tells of %d", len(searches), len(replies))
	}
	return replies, err
}

// aggregate decodes the buckets of one aggregation into groups.
func (x *elasticIndex) aggregate(ctx context.Context, query, aggregation object, groups any) error {
	replies, err := x.search(ctx, object{"size": 0, "track_total_hits": false, "query": query, "aggs": object{"groups": aggregation}})
	if err != nil {
		return err
	}
	return json.Unmarshal(replies[0].Aggregations.Groups.Buckets, groups)
}

// own matches this repository's documents.
func (x *elasticIndex) own() object { return object{"term": object{"repository": x.id}} }

// checkedSearch is search that keeps lost documents from passing for documents
// that do not match: the repository must have that many.
func (x *elasticIndex) checkedSearch(ctx context.Context, want int64, searches ...object) ([]searchReply, error) {
	count := object{"size": 0, "track_total_hits": true, "query": x.own()}
	replies, err := x.search(ctx, append([]object{count}, searches...)...)
	if noIndex(err) {
		return nil, ErrMissing
	}
	if err != nil {
		return nil, err
	}
	if have := replies[0].Hits.Total.Value; have < want {
		return nil, fmt.Errorf("%w: it has %d of the repository's %d documents", ErrMissing, have, want)
	}
	return replies[1:], nil
}

func (x *elasticIndex) Search(ctx context.Context, log *commits.Log, queries ...Query) ([][]float32, error) {
	x.expected.Store(documents(log))
	view := x.viewOf(log)
	found := make([][]match, len(queries))
	var fresh []Query
	var places []int
	for i, q := range queries {
		var known bool
		found[i], known = view.recall(q)
		if !known && len(q.Terms) > 0 && len(log.Commits) > 0 {
			fresh = append(fresh, q)
			places = append(places, i)
		}
	}
	answers, err := x.ask(ctx, view, fresh)
	if err != nil {
		return nil, x.wrap("search", err)
	}
	for i, matches := range answers {
		found[places[i]] = matches
		view.remember(fresh[i], matches)
	}
	scores := make([][]float32, len(queries))
	for i, q := range queries {
		scores[i] = make([]float32, q.Field.Documents(log))
		for _, m := range found[i] {
			scores[i][m.document] += m.score
		}
	}
	return scores, nil
}

// ask sends queries to the cluster. One with many terms takes several searches, which may each match a document.
func (x *elasticIndex) ask(ctx context.Context, view *logView, queries []Query) ([][]match, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	var searches []object
	var owners []int // the query that each search is part of
	for i, q := range queries {
		for terms := range slices.Chunk(q.Terms, elasticClauses) {
			searches = append(searches, x.bestOf(q, terms))
			owners = append(owners, i)
		}
	}
	replies, err := x.checkedSearch(ctx, documents(view.log), append(searches, x.scaleSearch())...)
	if err != nil {
		return nil, err
	}
	scale, err := replies[len(searches)].scale()
	if err != nil {
		return nil, err
	}
	matches := make([][]match, len(queries))
	for i, owner := range owners {
		for _, found := range replies[i].Hits.Hits {
			matches[owner] = view.appendMatches(matches[owner], queries[owner].Field, found.Sort, scale)
		}
	}
	return matches, nil
}

// bestOf searches for the documents that best match some of a query's terms.
func (x *elasticIndex) bestOf(q Query, terms []token.Term) object {
	clauses := make([]object, len(terms))
	for i, term := range terms {
		clauses[i] = object{"term": object{x.field(q.Field): string(appendWord(nil, term))}}
	}
	return object{
		"size":             min(cmp.Or(q.Depth, MaxDepth), MaxDepth),
		"track_total_hits": false,
		"stored_fields":    "_none_",
		"sort":             hitOrder(q.Field),
		"query":            object{"bool": object{"should": clauses}},
	}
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

// scaleSearch asks by which factor the server multiplies Lucene's BM25: k1+1 in
// Elasticsearch and early OpenSearch, and 1 since OpenSearch 3. It goes with
// every request, since a cluster can be upgraded under a running daemon.
func (x *elasticIndex) scaleSearch() object {
	return object{"size": 1, "explain": true, "terminate_after": 1, "stored_fields": "_none_", "query": x.own()}
}

func (r *searchReply) scale() (float32, error) {
	if len(r.Hits.Hits) == 0 || r.Hits.Hits[0].Explanation == nil {
		return 0, ErrMissing
	}
	return r.Hits.Hits[0].Explanation.boost(), nil
}

// Frequencies reads the index's own statistics, through the term vector of a
// made-up document. Counting the documents would take as long as a search.
func (x *elasticIndex) Frequencies(ctx context.Context, field Field, terms []token.Term) ([]int, error) {
	frequencies := make([]int, len(terms))
	expected := x.expected.Load()
	if expected == 0 || len(terms) == 0 {
		return frequencies, nil
	}
	if _, err := x.checkedSearch(ctx, expected); err != nil {
		return nil, x.wrap("search", err)
	}
	var text []byte
	for _, term := range terms {
		text = append(appendWord(text, term), ' ')
	}
	request := object{
		"doc":              object{x.field(field): string(text)},
		"term_statistics":  true,
		"field_statistics": false,
		"positions":        false,
		"offsets":          false,
	}
	var reply struct {
		Fields map[string]struct {
			Terms map[string]struct {
				Documents int `json:"doc_freq"`
			}
		} `json:"term_vectors"`
	}
	err := x.e.call(ctx, request, &reply, func(body io.Reader) esapi.Request {
		return termVectorsRequest{x.alias, body}
	})
	if err != nil {
		return nil, x.wrap("search", err)
	}
	for i, term := range terms {
		statistics, ok := reply.Fields[x.field(field)].Terms[string(appendWord(nil, term))]
		if !ok {
			return nil, x.wrap("search", errors.New("a term was not counted"))
		}
		frequencies[i] = statistics.Documents
	}
	return frequencies, nil
}

// termVectorsRequest stands in for the client's, whose path names a type that later servers refuse.
type termVectorsRequest struct {
	index string
	body  io.Reader
}

func (r termVectorsRequest) Do(ctx context.Context, transport esapi.Transport) (*esapi.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "/"+r.index+"/_termvectors?realtime=false", r.body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.Perform(request)
	if err != nil {
		return nil, err
	}
	return &esapi.Response{StatusCode: response.StatusCode, Header: response.Header, Body: response.Body}, nil
}
