// Package qdranttest gives tests a Qdrant to talk to. It is a stand-in that
// keeps points in memory and knows only the calls that patchtrace makes. When
// QDRANT_ADDR is set, it passes every call on to that real server instead, with
// QDRANT_API_KEY. Either way it records calls and can make them fail.
package qdranttest

import (
	"context"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
)

// Options guard the server's address.
type Options struct {
	APIKey string
	TLS    credentials.TransportCredentials
}

// Server is one test's Qdrant. It refuses messages over gRPC's usual 4 MiB.
type Server struct {
	Addr string
	// Prefix must start the test's collections, which are dropped when it ends.
	Prefix string
	// Client reaches the data directly: its calls are not recorded and need no key.
	Client *qdrant.GrpcClient

	t       testing.TB
	mu      sync.Mutex
	fault   func(ctx context.Context, method string) error
	upserts []*qdrant.PointStruct
}

// Start runs a server until the test ends.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	s := &Server{Prefix: servertest.Prefix(), t: t}
	backend := os.Getenv("QDRANT_ADDR")
	if backend == "" {
		data := &memory{collections: map[string]*collection{}}
		backend = serve(t, collections{memory: data}, points{memory: data}, grpc.UnaryInterceptor(data.oneAtATime))
	}
	conn, err := grpc.NewClient("passthrough:///"+backend, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUnaryInterceptor(addKey))
	if err != nil {
		t.Fatal(err)
	}
	s.Client = qdrant.NewGrpcClientFromConn(conn)
	t.Cleanup(func() { _ = conn.Close() })
	t.Cleanup(s.Wipe)
	s.Addr = serve(t, collections{}, points{}, grpc.Creds(o.TLS), grpc.UnaryInterceptor(
		func(ctx context.Context, request any, call *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
			if o.APIKey != "" && !slices.Contains(metadata.ValueFromIncomingContext(ctx, "api-key"), o.APIKey) {
				return nil, status.Error(codes.Unauthenticated, "Invalid API key or JWT")
			}
			return s.forward(ctx, call.FullMethod, request)
		}))
	return s
}

func serve(t testing.TB, c collections, p points, options ...grpc.ServerOption) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(options...)
	qdrant.RegisterCollectionsServer(server, c)
	qdrant.RegisterPointsServer(server, p)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() { server.Stop(); serving.Wait() })
	return listener.Addr().String()
}

func addKey(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return invoke(metadata.AppendToOutgoingContext(ctx, "api-key", os.Getenv("QDRANT_API_KEY")), method, request, reply, conn, options...)
}

func (s *Server) forward(ctx context.Context, method string, request any) (any, error) {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	if fault != nil {
		if err := fault(ctx, path.Base(method)); err != nil {
			return nil, err
		}
	}
	described, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", ".")))
	if err != nil {
		return nil, err
	}
	kind, err := protoregistry.GlobalTypes.FindMessageByName(described.(protoreflect.MethodDescriptor).Output().FullName())
	if err != nil {
		return nil, err
	}
	reply := kind.New().Interface()
	if err := s.Client.Conn().Invoke(ctx, method, request, reply); err != nil {
		return nil, err
	}
	if upsert, ok := request.(*qdrant.UpsertPoints); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.upserts = append(s.upserts, upsert.Points...)
	}
	return reply, nil
}

// Fail runs fault before each call, with a method such as "Upsert". An error
// from it is the call's answer. nil ends the faults.
func (s *Server) Fail(fault func(ctx context.Context, method string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Upserts returns the points that were written since it was last called.
func (s *Server) Upserts() []*qdrant.PointStruct {
	s.mu.Lock()
	defer s.mu.Unlock()
	upserts := s.upserts
	s.upserts = nil
	return upserts
}

// Collections lists the test's collections.
func (s *Server) Collections() (names []string) {
	s.t.Helper()
	reply, err := s.Client.Collections().List(context.Background(), &qdrant.ListCollectionsRequest{})
	if err != nil {
		s.t.Fatal(err)
	}
	for _, c := range reply.Collections {
		if strings.HasPrefix(c.Name, s.Prefix) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Wipe drops the test's collections.
func (s *Server) Wipe() {
	s.t.Helper()
	for _, name := range s.Collections() {
		if _, err := s.Client.Collections().Delete(context.Background(), &qdrant.DeleteCollection{CollectionName: name}); err != nil {
			s.t.Fatal(err)
		}
	}
}
