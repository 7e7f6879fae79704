package lexical

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v7/esapi"
	"github.com/elastic/go-elasticsearch/v7/estransport"

	"github.com/patchtrace/patchtrace/internal/retry"
)

// Repositories share a few indices of one shard each, because a cluster allows
// only about a thousand shards a node. Within an index each repository has
// fields of its own, because Lucene counts BM25's statistics per field.
const (
	elasticFormat  = 1
	elasticIndices = 16
	elasticFields  = 20_000 // per index; a repository takes five
)

// ElasticOptions say how to reach Elasticsearch 7.10 or later, or OpenSearch.
type ElasticOptions struct {
	// URL is a node's address, or several with commas between. It may hold a
	// user and password.
	URL                string
	Username, Password string
	// APIKey is the base64 form, as sent after "ApiKey".
	APIKey string
	// CAFile holds PEM certificates to trust in place of the system's.
	CAFile string
	// Prefix starts every index's name. The default is "patchtrace".
	Prefix string
}

// Elastic is a connection to a search cluster. It is safe for concurrent use.
type Elastic struct {
	// The transport is used bare, since the full client refuses OpenSearch.
	transport    esapi.Transport
	http         *http.Transport
	host, prefix string
}

var validPrefix = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)

// DialElastic fails if the options are wrong or the cluster refuses the
// credentials. A cluster that is down is no error here, as it may be up by the
// first call.
func DialElastic(ctx context.Context, o ElasticOptions) (*Elastic, error) {
	e := &Elastic{http: http.DefaultTransport.(*http.Transport).Clone(), prefix: cmp.Or(o.Prefix, "patchtrace")}
	if !validPrefix.MatchString(e.prefix) {
		return nil, fmt.Errorf("the Elasticsearch prefix %q may hold only a-z, 0-9, - and _", e.prefix)
	}
	e.http.MaxIdleConnsPerHost = 16
	config := estransport.Config{
		Username: o.Username, Password: o.Password, APIKey: o.APIKey,
		Transport: e.http, DisableMetaHeader: true,
	}
	for node := range strings.SplitSeq(o.URL, ",") {
		u, err := url.Parse(strings.TrimRight(strings.TrimSpace(node), "/"))
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			// The URL is not quoted, in case it holds a password.
			return nil, errors.New("the Elasticsearch URL must be like http://HOST:9200 or https://USER:PASSWORD@HOST:9200")
		}
		config.URLs, e.host = append(config.URLs, u), cmp.Or(e.host, u.Host)
	}
	var err error
	if o.CAFile != "" {
		if config.CACert, err = os.ReadFile(o.CAFile); err != nil {
			return nil, fmt.Errorf("read Elasticsearch's CA file: %w", err)
		}
	}
	if e.transport, err = estransport.New(config); err != nil {
		return nil, fmt.Errorf("connect to Elasticsearch at %s: %w", e.host, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var refusal *elasticError
	if err := e.Ping(ctx); errors.As(err, &refusal) && (refusal.status == http.StatusUnauthorized || refusal.status == http.StatusForbidden) {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Ping reports whether the cluster answers and accepts the credentials.
func (e *Elastic) Ping(ctx context.Context) error {
	// Unlike the root path, this needs no rights beyond our own indices.
	request := esapi.IndicesGetMappingRequest{Index: []string{e.prefix + "-ping*"}}
	if err := e.call(ctx, nil, nil, func(io.Reader) esapi.Request { return request }); err != nil {
		return fmt.Errorf("reach Elasticsearch at %s: %w", e.host, err)
	}
	return nil
}

// Index returns one repository's index. Closing it leaves the connection open.
func (e *Elastic) Index(repository string) Index {
	digest := sha256.Sum256([]byte(repository))
	return &elasticIndex{
		e:     e,
		alias: fmt.Sprintf("%s-%02d", e.prefix, digest[0]%elasticIndices),
		id:    fmt.Sprintf("%x", digest[1:13]),
	}
}

// Close drops the idle connections.
func (e *Elastic) Close() error {
	e.http.CloseIdleConnections()
	return nil
}

// object is a JSON object.
type object = map[string]any

// elasticError is the cluster's refusal of a request, or of one bulk item.
type elasticError struct {
	status       int
	Type, Reason string
}

func (e *elasticError) Error() string {
	return fmt.Sprintf("status %d: %.300q", e.status, strings.Trim(e.Type+": "+e.Reason, ": "))
}

func (e *elasticError) busy() bool {
	return e.status == http.StatusTooManyRequests || e.status == http.StatusServiceUnavailable
}

func isType(err error, name string) bool {
	var refusal *elasticError
	return errors.As(err, &refusal) && refusal.Type == name
}

func noIndex(err error) bool { return isType(err, "index_not_found_exception") }

// call sends body, as JSON unless it is bytes already, and waits out a busy cluster.
func (e *Elastic) call(ctx context.Context, body, reply any, request func(body io.Reader) esapi.Request) (err error) {
	data, ok := body.([]byte)
	if !ok {
		if data, err = json.Marshal(body); err != nil {
			return err
		}
	}
	return retry.Do(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		response, err := request(bytes.NewReader(data)).Do(ctx, e.transport)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(io.LimitReader(response.Body, 256<<20))
		switch {
		case err != nil:
			return err
		case response.IsError():
			failure := struct{ Error elasticError }{elasticError{status: response.StatusCode}}
			if json.Unmarshal(answer, &failure) != nil {
				failure.Error.Reason = http.StatusText(response.StatusCode) // a proxy's page
			}
			if failure.Error.busy() {
				return retry.Later(&failure.Error, response.Header.Get("Retry-After"))
			}
			return &failure.Error
		case reply == nil:
			return nil
		}
		return json.Unmarshal(answer, reply)
	})
}

// create makes the index behind alias. Writes go through the alias and demand
// it, so that after a wipe they fail, where they would otherwise bring the index
// back without its mapping.
func (e *Elastic) create(ctx context.Context, alias string) error {
	definition := object{
		"aliases": object{alias: object{}},
		"settings": object{
			"number_of_shards":           1,
			"auto_expand_replicas":       "0-1",
			"refresh_interval":           "30s",
			"max_result_window":          MaxDepth,
			"mapping.total_fields.limit": elasticFields,
			"similarity.default":         object{"type": "BM25", "k1": k1, "b": b},
			// What a crash loses is noticed and written again, so no write waits for the disk.
			"translog.durability": "async",
		},
		"mappings": object{
			"_meta":          object{"format": elasticFormat},
			"_source":        object{"enabled": false},
			"date_detection": false,
			"dynamic_templates": []object{{"terms": object{
				"match":   "terms_*",
				"mapping": object{"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
			}}},
			"properties": object{
				"repository": object{"type": "keyword", "doc_values": false},
				"commit":     object{"type": "keyword"},
				"file":       object{"type": "short", "index": false},
				"bucket":     object{"type": "short"},
				"check":      object{"type": "integer", "index": false},
			},
		},
	}
	err := e.call(ctx, definition, nil, func(body io.Reader) esapi.Request {
		return esapi.IndicesCreateRequest{Index: fmt.Sprintf("%s-v%d", alias, elasticFormat), Body: body}
	})
	if isType(err, "resource_already_exists_exception") {
		return nil // another worker was first
	}
	return err
}

func (e *Elastic) checkFormat(ctx context.Context, alias string) error {
	var indices map[string]struct {
		Mappings struct {
			Meta struct{ Format int } `json:"_meta"`
		}
	}
	err := e.call(ctx, nil, &indices, func(io.Reader) esapi.Request {
		return esapi.IndicesGetMappingRequest{Index: []string{alias}, FilterPath: []string{"*.mappings._meta"}}
	})
	for _, index := range indices {
		if format := index.Mappings.Meta.Format; format > elasticFormat {
			return fmt.Errorf("written by a newer patchtrace (format %d; this one reads %d): upgrade patchtrace", format, elasticFormat)
		}
	}
	return err
}
