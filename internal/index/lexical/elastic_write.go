package lexical

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/elastic/go-elasticsearch/v7/esapi"
	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

const (
	bulkBytes = 2 << 20
	// bulksAtOnce keeps several of the server's cores at work, since it gives each request to one.
	bulksAtOnce = 4
)

// elasticIndex keeps a document for each commit and each of its files. They are
// named by hash, because commit numbers differ from one worker to the next.
type elasticIndex struct {
	e         *Elastic
	alias, id string
	// expected counts the documents of the last log seen, for Frequencies, which is given none.
	expected atomic.Int64
	// view is of the last log that was searched, until the index changes.
	view atomic.Pointer[logView]
}

func (x *elasticIndex) wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Elasticsearch at %s, index %s: %w", action, x.e.host, x.alias, err)
}

func (x *elasticIndex) field(f Field) string { return "terms_" + x.id + "_" + strconv.Itoa(int(f)) }

// appendWord spells a term so that the server's tokenizer leaves it whole.
func appendWord(out []byte, term token.Term) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(term))
	return base64.RawURLEncoding.AppendEncode(out, raw[:])
}

// appendField appends a JSON member that repeats each term as often as it occurs.
func (x *elasticIndex) appendField(out []byte, f Field, lists ...[]Count) []byte {
	out = fmt.Appendf(out, `,%q:"`, x.field(f))
	for _, list := range lists {
		for _, c := range list {
			if c.N == 0 {
				continue
			}
			start := len(out)
			out = append(appendWord(out, c.Term), ' ')
			word := out[start:]
			for range c.N - 1 {
				out = append(out, word...)
			}
		}
	}
	return append(out, '"')
}

// documentID names a commit's document (file -1) or a file's.
func (x *elasticIndex) documentID(hash commits.Hash, file int) string {
	return x.id + "." + hash.String() + "." + strconv.Itoa(file)
}

// appendHead starts the two bulk lines of a document. They create and never replace:
// a replaced document would count twice in the statistics until its segment was merged.
func (x *elasticIndex) appendHead(out []byte, hash commits.Hash, file int) []byte {
	out = fmt.Appendf(out, `{"create":{"_id":"%s"}}`+"\n", x.documentID(hash, file))
	return fmt.Appendf(out, `{"repository":"%s","commit":"%s","file":%d,"bucket":%d,"check":%d`,
		x.id, hash, file, bucketOf(hash), checkOf(hash))
}

// bulkBody is the lines of a bulk request.
type bulkBody struct {
	lines []byte
	// ends holds where each item's lines end.
	ends []int
}

// end makes lines the body's, whose last item lacks only its closing brace.
func (b *bulkBody) end(lines []byte) {
	b.lines = append(lines, "}\n"...)
	b.ends = append(b.ends, len(b.lines))
}

// item returns an item's lines, less the end that [bulkBody.end] gave them.
func (b *bulkBody) item(i int) []byte {
	start := 0
	if i > 0 {
		start = b.ends[i-1]
	}
	return b.lines[start : b.ends[i]-len("}\n")]
}

func (x *elasticIndex) addCommit(body *bulkBody, commit *commits.Commit, doc *Doc) {
	lines := x.appendHead(body.lines, commit.Hash, -1)
	lines = x.appendField(lines, Message, doc.Message)
	lines = x.appendField(lines, Paths, doc.Paths)
	lines = x.appendField(lines, Hunks, doc.Hunks)
	body.end(x.appendField(lines, Diff, doc.Files...))
	for file := range commit.Files {
		lines = x.appendHead(body.lines, commit.Hash, file)
		if file < len(doc.Files) {
			lines = x.appendField(lines, File, doc.Files[file])
		}
		body.end(lines)
	}
}

func (x *elasticIndex) Add(ctx context.Context, log *commits.Log, docs []Doc) error {
	requests, sending := errgroup.WithContext(ctx)
	requests.SetLimit(bulksAtOnce)
	room := 0
	for len(docs) > 0 && sending.Err() == nil {
		body := bulkBody{lines: make([]byte, 0, room)}
		for len(docs) > 0 && len(body.lines) < bulkBytes {
			x.addCommit(&body, &log.Commits[docs[0].Commit], &docs[0])
			docs = docs[1:]
		}
		requests.Go(func() error { return x.bulk(sending, body) })
		room = bulkBytes + bulkBytes/8 // a request ends after the commit that fills it
	}
	return x.wrap("write to", cmp.Or(requests.Wait(), ctx.Err()))
}

// Clear names each document, since deleting by a query is an optional module of the server.
func (x *elasticIndex) Clear(ctx context.Context, log *commits.Log) error {
	const commitsPerRequest = 1000
	for batch := range slices.Chunk(log.Commits, commitsPerRequest) {
		var body bulkBody
		for i := range batch {
			for file := -1; file < len(batch[i].Files); file++ {
				body.end(fmt.Appendf(body.lines, `{"delete":{"_id":"%s"}`, x.documentID(batch[i].Hash, file)))
			}
		}
		if err := x.bulk(ctx, body); err != nil {
			return x.wrap("delete from", err)
		}
	}
	return x.Flush(ctx)
}

// bulk applies items, sending again only those that the cluster put off.
func (x *elasticIndex) bulk(ctx context.Context, body bulkBody) error {
	return retry.Do(ctx, func() (err error) {
		body, err = x.send(ctx, body)
		if noIndex(err) {
			if err = x.e.create(ctx, x.alias); err == nil {
				body, err = x.send(ctx, body)
			}
		}
		if err != nil && len(body.ends) > 0 {
			return retry.Later(err, "")
		}
		return err
	})
}

// itemReply tells what became of one item of a bulk request.
type itemReply struct {
	Status int
	Error  elasticError
}

// done is true also if the document was there already, or gone already.
func (r itemReply) done() bool {
	return r.Status == http.StatusConflict || r.Status != 0 && r.Error.Type == ""
}

// send returns the items that are worth another try, with the reason for one of them.
func (x *elasticIndex) send(ctx context.Context, body bulkBody) (again bulkBody, err error) {
	var reply struct {
		Items []struct{ Create, Delete itemReply }
	}
	err = x.e.call(ctx, body.lines, &reply, func(lines io.Reader) esapi.Request {
		return esapi.BulkRequest{
			Index:        x.alias,
			Body:         lines,
			RequireAlias: new(true),
			FilterPath:   []string{"items.*.status", "items.*.error", "error"},
		}
	})
	if err != nil {
		return bulkBody{}, err
	}
	if len(reply.Items) != len(body.ends) {
		return bulkBody{}, fmt.Errorf("%d documents were sent, but the reply tells of %d", len(body.ends), len(reply.Items))
	}
	for i, item := range reply.Items {
		outcome := cmp.Or(item.Create, item.Delete)
		failure := &outcome.Error
		failure.status = outcome.Status
		switch {
		case outcome.done():
		case failure.busy(), noIndex(failure):
			again.end(append(again.lines, body.item(i)...))
			err = cmp.Or(err, error(failure))
		default:
			action, _, _ := bytes.Cut(body.item(i), []byte("\n"))
			return bulkBody{}, fmt.Errorf("%s: %w", action, failure)
		}
	}
	return again, err
}

// Flush only refreshes: the cluster syncs its log before it answers a write.
func (x *elasticIndex) Flush(ctx context.Context) error {
	x.view.Store(nil)
	var reply shardReport
	err := x.e.call(ctx, nil, &reply, func(io.Reader) esapi.Request {
		return esapi.IndicesRefreshRequest{Index: []string{x.alias}, IgnoreUnavailable: new(true)}
	})
	return x.wrap("refresh", cmp.Or(err, reply.err()))
}

func (x *elasticIndex) Close() error { return nil }
