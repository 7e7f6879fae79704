package qdranttest

import (
	"context"
	"sync"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type memory struct {
	mu          sync.Mutex
	collections map[string]*collection
}

type collection struct {
	config  *qdrant.CreateCollection
	indexed []string
	points  map[string]*qdrant.PointStruct // by UUID
}

func (m *memory) oneAtATime(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return handle(ctx, request)
}

func (m *memory) find(name string) (*collection, error) {
	if c := m.collections[name]; c != nil {
		return c, nil
	}
	return nil, status.Errorf(codes.NotFound, "Not found: Collection `%s` doesn't exist!", name)
}

func unknown(what string) error {
	return status.Errorf(codes.Unimplemented, "the stand-in knows only %s", what)
}

type collections struct {
	qdrant.UnimplementedCollectionsServer
	*memory
}

func (s collections) List(context.Context, *qdrant.ListCollectionsRequest) (*qdrant.ListCollectionsResponse, error) {
	reply := &qdrant.ListCollectionsResponse{}
	for name := range s.collections {
		reply.Collections = append(reply.Collections, &qdrant.CollectionDescription{Name: name})
	}
	return reply, nil
}

func (s collections) Create(_ context.Context, r *qdrant.CreateCollection) (*qdrant.CollectionOperationResponse, error) {
	switch params := r.GetVectorsConfig().GetParams(); {
	case s.collections[r.CollectionName] != nil:
		return nil, status.Errorf(codes.AlreadyExists, "Wrong input: Collection `%s` already exists!", r.CollectionName)
	case params.GetDistance() != qdrant.Distance_Dot:
		return nil, unknown("dot products")
	case params.Size < 1 || params.Size > 65536:
		return nil, status.Error(codes.InvalidArgument, "Validation error in body: size must be from 1 to 65536")
	}
	s.collections[r.CollectionName] = &collection{config: r, points: map[string]*qdrant.PointStruct{}}
	return &qdrant.CollectionOperationResponse{Result: true}, nil
}

func (s collections) Delete(_ context.Context, r *qdrant.DeleteCollection) (*qdrant.CollectionOperationResponse, error) {
	existed := s.collections[r.CollectionName] != nil
	delete(s.collections, r.CollectionName)
	return &qdrant.CollectionOperationResponse{Result: existed}, nil
}

func (s collections) Get(_ context.Context, r *qdrant.GetCollectionInfoRequest) (*qdrant.GetCollectionInfoResponse, error) {
	c, err := s.find(r.CollectionName)
	if err != nil {
		return nil, err
	}
	schema := map[string]*qdrant.PayloadSchemaInfo{}
	for _, field := range c.indexed {
		schema[field] = &qdrant.PayloadSchemaInfo{DataType: qdrant.PayloadSchemaType_Keyword}
	}
	return &qdrant.GetCollectionInfoResponse{Result: &qdrant.CollectionInfo{
		PayloadSchema: schema,
		Config: &qdrant.CollectionConfig{
			Params:             &qdrant.CollectionParams{VectorsConfig: c.config.VectorsConfig},
			QuantizationConfig: c.config.QuantizationConfig,
		},
	}}, nil
}
