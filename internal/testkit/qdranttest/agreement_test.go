package qdranttest

import (
	"math"
	"testing"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// With QDRANT_ADDR set, this test holds the stand-in's ways against a real server's.
func TestAnswersAsQdrantDoes(t *testing.T) {
	s, ctx := Start(t, Options{}), t.Context()
	name, c, p := s.Prefix+"-c", s.Client.Collections(), s.Client.Points()
	const one, other = "00000000-0000-0000-0000-000000000001", "ffffffff-ffff-ffff-ffff-ffffffffffff"
	ids := []*qdrant.PointId{qdrant.NewIDUUID(one), qdrant.NewIDUUID(other), qdrant.NewIDUUID(one)}
	expect := func(what string, err error, want codes.Code) {
		t.Helper()
		if status.Code(err) != want {
			t.Fatalf("%s: %v, want %v", what, err, want)
		}
	}
	create := func(size uint64) error {
		_, err := c.Create(ctx, &qdrant.CreateCollection{CollectionName: name, VectorsConfig: qdrant.NewVectorsConfig(
			&qdrant.VectorParams{Size: size, Distance: qdrant.Distance_Dot, Datatype: qdrant.Datatype_Float16.Enum()})})
		return err
	}
	upsert := func(id string, vector ...float32) error {
		_, err := p.Upsert(ctx, &qdrant.UpsertPoints{CollectionName: name, Wait: new(true), Points: []*qdrant.PointStruct{
			{Id: qdrant.NewIDUUID(id), Vectors: qdrant.NewVectorsDense(vector), Payload: qdrant.NewValueMap(map[string]any{"a": 1, "b": "x"})},
		}})
		return err
	}
	query := func(vector ...float32) (*qdrant.QueryResponse, error) {
		return p.Query(ctx, &qdrant.QueryPoints{
			CollectionName: name, Query: qdrant.NewQueryDense(vector), Params: &qdrant.SearchParams{Exact: new(true)},
			Filter: &qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewHasID(ids...)}},
		})
	}
	get := &qdrant.GetPoints{CollectionName: name, Ids: ids, WithPayload: qdrant.NewWithPayloadInclude("a")}

	_, err := c.Get(ctx, &qdrant.GetCollectionInfoRequest{CollectionName: name})
	expect("describe an absent collection", err, codes.NotFound)
	_, err = p.Count(ctx, &qdrant.CountPoints{CollectionName: name})
	expect("count in it", err, codes.NotFound)
	_, err = p.Get(ctx, get)
	expect("read from it", err, codes.NotFound)
	_, err = query(1, 0)
	expect("search it", err, codes.NotFound)
	expect("write to it", upsert(one, 1, 0), codes.NotFound)

	expect("create with no dimensions", create(0), codes.InvalidArgument)
	expect("create", create(2), codes.OK)
	expect("create again", create(2), codes.AlreadyExists)
	expect("write a bad id", upsert("one", 1, 0), codes.InvalidArgument)
	expect("write a long vector", upsert(one, 1, 0, 0), codes.InvalidArgument)
	expect("write", upsert(one, 0, 1), codes.OK)
	expect("write again", upsert(one, 0.6, 0.8), codes.OK)
	_, err = query(1)
	expect("search with a short vector", err, codes.InvalidArgument)

	read, err := p.Get(ctx, get)
	if got := read.GetResult(); len(got) != 1 || len(got[0].Payload) != 1 || got[0].Payload["a"].GetIntegerValue() != 1 {
		t.Errorf("reading an absent id and a repeated one gave %v, %v; want one point with only a", got, err)
	}
	// On short vectors Qdrant also rounds the product, which moves it by 1e-5. Float32 would be 1e-4 away.
	const half = 0.60009765625 // the float16 nearest to 0.6
	scored, err := query(-0.6, 0)
	if got := scored.GetResult(); len(got) != 1 || got[0].Id.GetUuid() != one || math.Abs(float64(got[0].Score)+half*half) > 2e-5 {
		t.Errorf("the search gave %v, %v; want one point, scored in float16", got, err)
	}
}
