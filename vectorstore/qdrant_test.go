package vectorstore

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/patchtrace/patchtrace/internal/testkit/qdranttest"
	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
)

func dial(t *testing.T, server *qdranttest.Server) *Qdrant {
	t.Helper()
	q, err := DialQdrant(t.Context(), QdrantOptions{Addr: server.Addr, Prefix: server.Prefix})
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

// filled returns a server whose store "r", "e" holds the commits.
func filled(t *testing.T, commits []Commit) (*qdranttest.Server, Store) {
	server := qdranttest.Start(t, qdranttest.Options{})
	s := dial(t, server).Store("r", "e")
	must(t, s.Put(t.Context(), commits))
	return server, s
}

func deleteWhere(t *testing.T, server *qdranttest.Server, key, value string) {
	_, err := server.Client.Points().Delete(t.Context(), &qdrant.DeletePoints{
		CollectionName: server.Collections()[0], Wait: new(true),
		Points: qdrant.NewPointsSelectorFilter(&qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewMatchKeyword(key, value)}}),
	})
	must(t, err)
}

// Points like these are on users' servers, so their ids and payload may not change.
func TestPointFormatOne(t *testing.T) {
	server, _ := filled(t, []Commit{{Hash{0xab}, []float32{1, 0}, []File{{"a/b.go", []float32{0, 1}}}}})
	var got []string
	for _, p := range server.Upserts() {
		v := p.Payload
		got = append(got, fmt.Sprintln(p.Id.GetUuid(), v["repository"].GetStringValue(), v["commit"].GetStringValue(),
			v["path"].GetStringValue(), v["format"].GetIntegerValue(), v["files"].GetIntegerValue()))
	}
	want := []string{
		"f4332f29-68d6-ba8f-966a-b6d900000000 r ab00000000000000000000000000000000000000  1 1\n",
		"f4332f29-68d6-ba8f-966a-b6d900000001 r ab00000000000000000000000000000000000000 a/b.go 0 0\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the points are %q, want %q", got, want)
	}
}

func TestOneCollectionPerEmbedder(t *testing.T) {
	server := qdranttest.Start(t, qdranttest.Options{})
	q := dial(t, server)
	for embedder, dimension := range map[string]int{"small": 256, "large": 4096} {
		for _, repository := range []string{"one", "two"} {
			must(t, q.Store(repository, embedder).Put(t.Context(), sample(1, 2, dimension)))
		}
		reply, err := server.Client.Collections().Get(t.Context(), &qdrant.GetCollectionInfoRequest{CollectionName: server.Prefix + "-" + spaceName(embedder)})
		must(t, err)
		if reply.Result.Config.QuantizationConfig != nil || reply.Result.PayloadSchema["repository"] == nil {
			t.Errorf("the %s collection is %v", embedder, reply.Result)
		}
	}
	if names := server.Collections(); len(names) != 2 {
		t.Errorf("the collections are %q, want two", names)
	}
}

func TestLostFilePointIsNoticed(t *testing.T) {
	commits := sample(1, 4, 64)
	server, s := filled(t, commits)
	deleteWhere(t, server, "path", commits[2].Files[1].Path)
	wantMissing(t, dial(t, server).Store("r", "e"), commits, 2)
	wantLost(t, s, commits)
	wantMissing(t, s, commits, 2)
	must(t, s.Put(t.Context(), commits[2:3]))
	wantScores(t, s, commits)

	deleteWhere(t, server, "path", commits[3].Files[0].Path)
	wantMissing(t, s, commits, 3)
}

func TestWipeIsNoticedByAReaderOfOthersWrites(t *testing.T) {
	commits := sample(1, 3, 64)
	server, _ := filled(t, commits)
	reader := dial(t, server).Store("r", "e")
	wantScores(t, reader, commits)
	server.Wipe()
	wantMissing(t, reader, commits, 0, 1, 2)
}

func TestOutageIsAnErrorAndNotAnEmptyStore(t *testing.T) {
	commits := sample(1, 3, 64)
	server, s := filled(t, commits)
	server.Fail(func(context.Context, string) error { return status.Error(codes.Unavailable, "down") })
	late := dial(t, server)
	_, missingErr := s.Missing(t.Context(), hashesOf(commits))
	_, scoreErr := s.Score(t.Context(), commits[0].Vector, hashesOf(commits))
	for _, err := range []error{missingErr, scoreErr, s.Put(t.Context(), commits), late.Ping(t.Context())} {
		if status.Code(err) != codes.Unavailable || errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), server.Addr) {
			t.Errorf("got %v, want an outage that names the server", err)
		}
	}
	server.Fail(nil)
	wantScores(t, late.Store("r", "e"), commits)
}

func TestWriteCutShortLeavesNoHalfCommit(t *testing.T) {
	commits := sample(1, 2, 4096)
	commits[1].Files = slices.Repeat(commits[1].Files, 200) // two requests' worth
	server, s := filled(t, commits[:1])
	var upserts atomic.Int32
	server.Fail(func(_ context.Context, method string) error {
		if method == "Upsert" && upserts.Add(1) == 2 {
			return status.Error(codes.Unavailable, "down")
		}
		return nil
	})
	if err := s.Put(t.Context(), commits[1:]); err == nil {
		t.Fatal("the failed write was not reported")
	}
	wantMissing(t, s, commits, 1)
	must(t, s.Put(t.Context(), commits[1:]))
	wantScores(t, s, commits)
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	commits := sample(1, 2, 64)
	server, s := filled(t, commits)
	var calls atomic.Int32
	server.Fail(func(ctx context.Context, _ string) error {
		if calls.Add(1) > 1 {
			return nil
		}
		_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", "0"))
		return status.Error(codes.ResourceExhausted, "rate limit exceeded")
	})
	wantScores(t, s, commits)
}

func TestNewerPointIsRefused(t *testing.T) {
	commits := sample(1, 1, 64)
	server, _ := filled(t, commits)
	points := server.Upserts()
	points[0].Payload["format"] = qdrant.NewValueInt(pointFormat + 1)
	_, err := server.Client.Points().Upsert(t.Context(), &qdrant.UpsertPoints{CollectionName: server.Collections()[0], Points: points, Wait: new(true)})
	must(t, err)
	if _, err := dial(t, server).Store("r", "e").Missing(t.Context(), hashesOf(commits)); err == nil || !strings.Contains(err.Error(), "newer patchtrace") {
		t.Errorf("got %v, want a refusal of the newer format", err)
	}
}

func TestKeyAndTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	server := qdranttest.Start(t, qdranttest.Options{APIKey: "sesame", TLS: credentials.NewServerTLSFromCert(&certified.TLS.Certificates[0])})
	ca := servertest.CAFile(t, certified)
	for _, test := range []struct {
		o    QdrantOptions
		want codes.Code
	}{
		{QdrantOptions{Addr: server.Addr, APIKey: "sesame", CAFile: ca}, codes.OK},
		{QdrantOptions{Addr: server.Addr, APIKey: "hunter2", CAFile: ca}, codes.Unauthenticated},
		{QdrantOptions{Addr: "https://" + server.Addr, APIKey: "sesame"}, codes.Unavailable},
		{QdrantOptions{Addr: server.Addr, APIKey: "sesame"}, codes.Unavailable},
	} {
		q, err := DialQdrant(t.Context(), test.o)
		if err == nil {
			err = q.Ping(t.Context())
			must(t, q.Close())
		}
		if status.Code(err) != test.want || strings.Contains(fmt.Sprint(err), test.o.APIKey) {
			t.Errorf("%+v: %v, want %v without the key", test.o, err, test.want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"qdrant": "qdrant:6334 insecure", "http://qdrant:7000/": "qdrant:7000 insecure", "https://[::1]": "[::1]:6334 tls",
		"": "", "ftp://qdrant": "", "https://me:hunter2@qdrant": "", "qdrant:6334/dashboard": "", "qdrant:port": "",
	} {
		got, transport, err := QdrantOptions{Addr: address}.transport()
		if err == nil {
			got += " " + transport.Info().SecurityProtocol
		}
		if got != want || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q gave %q, %v; want %q", address, got, err, want)
		}
	}
}
