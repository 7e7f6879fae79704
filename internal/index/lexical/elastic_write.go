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

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/retry"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

const bulkBytes = 4 << 20

// elasticIndex keeps a document for each commit and each of its files. They are
// named by hash, because commit numbers differ from one worker to the next.
type elasticIndex struct {
	e         *Elastic
	alias, id string
	// expected counts the documents of the last log seen, for Frequencies, which is given none.
	expected atomic.Int64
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
			for range c.N {
				out = append(appendWord(out, c.Term), ' ')
			}
		}
	}
	return append(out, '"')
}

// item starts the two bulk lines of a commit's document (file -1) or a file's.
// They create and never replace: a replaced document would count twice in the
// statistics until its segment was merged.
func (x *elasticIndex) item(hash commits.Hash, file int) []byte {
	return fmt.Appendf(nil, `{"create":{"_id":"%s.%s.%d"}}`+"\n"+`{"repository":%[1]q,"commit":"%[2]s","file":%[3]d,"bucket":%d,"check":%d`,
		x.id, hash, file, bucketOf(hash), checkOf(hash))
}

func (x *elasticIndex) Add(ctx context.Context, log *commits.Log, docs []Doc) error {
	var items [][]byte
	size := 0
	add := func(item []byte) { items, size = append(items, append(item, "}\n"...)), size+len(item) }
	for i, doc := range docs {
		hash := log.Commits[doc.Commit].Hash
		item := x.appendField(x.item(hash, -1), Message, doc.Message)
		item = x.appendField(x.appendField(item, Paths, doc.Paths), Hunks, doc.Hunks)
		add(x.appendField(item, Diff, doc.Files...))
		for file := range log.Commits[doc.Commit].Files {
			item := x.item(hash, file)
			if file < len(doc.Files) {
				item = x.appendField(item, File, doc.Files[file])
			}
			add(item)
		}
		if size >= bulkBytes || i == len(docs)-1 {
			if err := x.bulk(ctx, items); err != nil {
				return x.wrap("write to", err)
			}
			items, size = nil, 0
		}
	}
	return nil
}

// Clear names each document, since deleting by a query is an optional module of the server.
func (x *elasticIndex) Clear(ctx context.Context, log *commits.Log) error {
	const perRequest = 10_000
	var items [][]byte
	for i := range log.Commits {
		c := &log.Commits[i]
		for file := -1; file < len(c.Files); file++ {
			items = append(items, fmt.Appendf(nil, `{"delete":{"_id":"%s.%s.%d"}}`+"\n", x.id, c.Hash, file))
		}
	}
	for batch := range slices.Chunk(items, perRequest) {
		if err := x.bulk(ctx, batch); err != nil {
			return x.wrap("delete from", err)
		}
	}
	return x.Flush(ctx)
}

// bulk stores items, sending again only those that the cluster put off.
func (x *elasticIndex) bulk(ctx context.Context, items [][]byte) error {
	return retry.Do(ctx, func() (err error) {
		if items, err = x.send(ctx, items); noIndex(err) {
			if err = x.e.create(ctx, x.alias); err == nil {
				items, err = x.send(ctx, items)
			}
		}
		if err != nil && len(items) > 0 {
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
func (x *elasticIndex) send(ctx context.Context, items [][]byte) (again [][]byte, err error) {
	var reply struct {
		Items []struct{ Create, Delete itemReply }
	}
	err = x.e.call(ctx, bytes.Join(items, nil), &reply, func(body io.Reader) esapi.Request {
		return esapi.BulkRequest{Index: x.alias, Body: body, RequireAlias: new(true), FilterPath: []string{"items.*.status", "items.*.error", "error"}}
	})
	if err != nil {
		return nil, err
	}
	if len(reply.Items) != len(items) {
		return nil, fmt.Errorf("%d documents were sent, but the reply tells of %d", len(items), len(reply.Items))
	}
	for i, item := range reply.Items {
		outcome := cmp.Or(item.Create, item.Delete)
		failure := &outcome.Error
		failure.status = outcome.Status
		switch {
		case outcome.done():
		case failure.busy(), noIndex(failure):
			again, err = append(again, items[i]), cmp.Or(err, error(failure))
		default:
			action, _, _ := bytes.Cut(items[i], []byte("\n"))
			return nil, fmt.Errorf("%s: %w", action, failure)
		}
	}
	return again, err
}

// Flush only refreshes: the cluster syncs its log before it answers a write.
func (x *elasticIndex) Flush(ctx context.Context) error {
	var reply shardReport
	err := x.e.call(ctx, nil, &reply, func(io.Reader) esapi.Request {
		return esapi.IndicesRefreshRequest{Index: []string{x.alias}, IgnoreUnavailable: new(true)}
	})
	return x.wrap("refresh", cmp.Or(err, reply.err()))
}

func (x *elasticIndex) Close() error { return nil }
