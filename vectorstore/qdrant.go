package vectorstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/patchtrace/patchtrace/internal/retry"
)

// QdrantOptions say how to reach a Qdrant server.
type QdrantOptions struct {
	// Addr is the gRPC address: HOST, HOST:PORT, or either after http:// or
	// https://. The default port is 6334.
	Addr   string
	APIKey string
	// TLS is implied by https:// and by CAFile.
	TLS bool
	// CAFile holds PEM certificates to trust in place of the system's.
	CAFile string
	// Prefix starts every collection's name. The default is "patchtrace".
	Prefix string
}

// Qdrant is a connection to a server that holds one collection per embedder,
// shared by all repositories. It is safe for concurrent use.
type Qdrant struct {
	client       *qdrant.GrpcClient
	addr, prefix string
}

// DialQdrant fails if the options are wrong or the server refuses the API key.
// A server that is down is no error here, as it may be up by the first call.
func DialQdrant(ctx context.Context, o QdrantOptions) (*Qdrant, error) {
	addr, transport, err := o.transport()
	if err != nil {
		return nil, err
	}
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 5 * time.Second
	conn, err := grpc.NewClient("passthrough:///"+addr,
		grpc.WithTransportCredentials(transport),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 20 * time.Second}),
		grpc.WithUnaryInterceptor(intercept(o.APIKey)))
	if err != nil {
		return nil, fmt.Errorf("connect to Qdrant at %s: %w", addr, err)
	}
	q := &Qdrant{qdrant.NewGrpcClientFromConn(conn), addr, cmp.Or(o.Prefix, "patchtrace")}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := q.Ping(ctx); status.Code(err) == codes.Unauthenticated || status.Code(err) == codes.PermissionDenied {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

func (o QdrantOptions) transport() (addr string, _ credentials.TransportCredentials, err error) {
	if !strings.Contains(o.Addr, "://") {
		o.Addr = "http://" + o.Addr
	}
	u, err := url.Parse(o.Addr)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, in case it holds a secret.
		return "", nil, errors.New("the Qdrant address must be HOST:PORT or https://HOST:PORT")
	}
	addr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6334"))
	switch {
	case o.CAFile != "":
		transport, err := credentials.NewClientTLSFromFile(o.CAFile, "")
		if err != nil {
			return "", nil, fmt.Errorf("read Qdrant's CA file %s: %w", o.CAFile, err)
		}
		return addr, transport, nil
	case o.TLS || u.Scheme == "https":
		return addr, credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12}), nil
	}
	return addr, insecure.NewCredentials(), nil
}

// intercept adds the API key and a deadline to each call, and waits out rate
// limits. Outages are left to the caller, whose retries are more patient.
func intercept(apiKey string) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if apiKey != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "api-key", apiKey)
		}
		return retry.Do(ctx, func() error {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
			defer cancel()
			var trailer metadata.MD
			err := invoke(ctx, method, request, reply, conn, append(options, grpc.Trailer(&trailer))...)
			if wait := trailer.Get("retry-after"); status.Code(err) == codes.ResourceExhausted && len(wait) > 0 {
				return retry.Later(err, wait[0])
			}
			return err
		})
	}
}

// Ping reports whether the server answers and accepts the API key.
func (q *Qdrant) Ping(ctx context.Context) error {
	// The health check would pass with any key.
	_, err := q.client.Collections().List(ctx, &qdrant.ListCollectionsRequest{})
	if err != nil {
		return fmt.Errorf("reach Qdrant's gRPC port at %s: %w", q.addr, err)
	}
	return nil
}

// Store returns one repository's part of the embedder's collection, which the
// first Put creates. Closing the store leaves the connection open.
func (q *Qdrant) Store(repository, embedder string) Store {
	return &qdrantStore{q: q, collection: q.prefix + "-" + spaceName(embedder), repository: repository}
}

// Close ends the connection, for all its stores.
func (q *Qdrant) Close() error { return q.client.Close() }

// prepare makes the collection unless it exists. Workers may race to do so.
func (q *Qdrant) prepare(ctx context.Context, collection string, dimension int) error {
	create := &qdrant.CreateCollection{
		CollectionName: collection,
		VectorsConfig: qdrant.NewVectorsConfig(&qdrant.VectorParams{
			Size:     uint64(dimension),
			Distance: qdrant.Distance_Dot, // the cosine of unit vectors, and defined for zeros
			Datatype: qdrant.Datatype_Float16.Enum(),
			OnDisk:   new(true),
		}),
		// Only exact searches are made, which read neither a graph of neighbours nor a quantized copy.
		HnswConfig:    &qdrant.HnswConfigDiff{M: new(uint64(0))},
		OnDiskPayload: new(true),
	}
	get := &qdrant.GetCollectionInfoRequest{CollectionName: collection}
	info, err := q.client.Collections().Get(ctx, get)
	if status.Code(err) == codes.NotFound {
		_, createErr := q.client.Collections().Create(ctx, create)
		if info, err = q.client.Collections().Get(ctx, get); err != nil {
			err = cmp.Or(createErr, err)
		}
	}
	if err != nil || info.GetResult().GetPayloadSchema()["repository"] != nil {
		return err
	}
	_, err = q.client.Points().CreateFieldIndex(ctx, &qdrant.CreateFieldIndexCollection{
		CollectionName: collection,
		FieldName:      "repository",
		FieldType:      qdrant.FieldType_FieldTypeKeyword.Enum(),
		Wait:           new(true),
	})
	return err
}
