package qdranttest

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type points struct {
	qdrant.UnimplementedPointsServer
	*memory
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func completed() *qdrant.PointsOperationResponse {
	return &qdrant.PointsOperationResponse{Result: &qdrant.UpdateResult{Status: qdrant.UpdateStatus_Completed}}
}

func (c *collection) checkLength(vector []float32) error {
	if want := c.config.VectorsConfig.GetParams().Size; uint64(len(vector)) != want {
		return status.Errorf(codes.InvalidArgument, "Wrong input: Vector dimension error: expected dim: %d, got %d", want, len(vector))
	}
	return nil
}

// round keeps what the collection's type of number would.
func (c *collection) round(x float32) float32 {
	if c.config.VectorsConfig.GetParams().GetDatatype() != qdrant.Datatype_Float16 {
		return x
	}
	const dropped = 13 // bits of the fraction
	return math.Float32frombits((math.Float32bits(x) + 1<<(dropped-1)) >> dropped << dropped)
}

func vectorOf(p *qdrant.PointStruct) []float32 {
	return p.GetVectors().GetVector().GetDense().GetData()
}

func (s points) CreateFieldIndex(_ context.Context, r *qdrant.CreateFieldIndexCollection) (*qdrant.PointsOperationResponse, error) {
	c, err := s.find(r.CollectionName)
	if err != nil {
		return nil, err
	}
	c.indexed = append(c.indexed, r.FieldName)
	return completed(), nil
}

func (s points) Upsert(_ context.Context, r *qdrant.UpsertPoints) (*qdrant.PointsOperationResponse, error) {
	c, err := s.find(r.CollectionName)
	if err != nil {
		return nil, err
	}
	if !r.GetWait() {
		return nil, unknown("writes that wait")
	}
	for _, p := range r.Points {
		if !uuid.MatchString(p.GetId().GetUuid()) {
			return nil, status.Errorf(codes.InvalidArgument, "Unable to parse UUID: %s", p.GetId().GetUuid())
		}
		if err := c.checkLength(vectorOf(p)); err != nil {
			return nil, err
		}
	}
	for _, p := range r.Points {
		c.points[p.Id.GetUuid()] = p
	}
	return completed(), nil
}

func (s points) Delete(_ context.Context, r *qdrant.DeletePoints) (*qdrant.PointsOperationResponse, error) {
	if r.GetPoints().GetFilter() == nil {
		return nil, unknown("deletion by a filter")
	}
	c, found, err := s.matching(r.CollectionName, r.Points.GetFilter())
	for _, p := range found {
		delete(c.points, p.Id.GetUuid())
	}
	return completed(), err
}

func (s points) Get(_ context.Context, r *qdrant.GetPoints) (*qdrant.GetResponse, error) {
	_, found, err := s.matching(r.CollectionName, &qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewHasID(r.Ids...)}})
	reply := &qdrant.GetResponse{}
	for _, p := range found {
		payload := maps.Clone(p.Payload)
		maps.DeleteFunc(payload, func(key string, _ *qdrant.Value) bool {
			return r.WithPayload != nil && !r.WithPayload.GetEnable() && !slices.Contains(r.WithPayload.GetInclude().GetFields(), key)
		})
		reply.Result = append(reply.Result, &qdrant.RetrievedPoint{Id: p.Id, Payload: payload})
	}
	return reply, err
}

func (s points) Count(_ context.Context, r *qdrant.CountPoints) (*qdrant.CountResponse, error) {
	_, found, err := s.matching(r.CollectionName, r.Filter)
	return &qdrant.CountResponse{Result: &qdrant.CountResult{Count: uint64(len(found))}}, err
}

func (s points) Query(_ context.Context, r *qdrant.QueryPoints) (*qdrant.QueryResponse, error) {
	c, found, err := s.matching(r.CollectionName, r.Filter)
	if err != nil {
		return nil, err
	}
	if !r.GetParams().GetExact() {
		return nil, unknown("exact searches")
	}
	query := r.GetQuery().GetNearest().GetDense().GetData()
	if err := c.checkLength(query); err != nil {
		return nil, err
	}
	scored := make([]*qdrant.ScoredPoint, len(found))
	for i, p := range found {
		scored[i] = &qdrant.ScoredPoint{Id: p.Id}
		for j, x := range vectorOf(p) {
			scored[i].Score += c.round(x) * c.round(query[j])
		}
	}
	slices.SortFunc(scored, func(a, b *qdrant.ScoredPoint) int { return cmp.Compare(b.Score, a.Score) })
	const defaultLimit = 10
	return &qdrant.QueryResponse{Result: scored[:min(len(scored), int(cmp.Or(r.GetLimit(), defaultLimit)))]}, nil
}

// matching returns the points that pass a filter, in no order.
func (m *memory) matching(name string, filter *qdrant.Filter) (*collection, []*qdrant.PointStruct, error) {
	c, err := m.find(name)
	if err != nil {
		return nil, nil, err
	}
	if len(filter.GetShould())+len(filter.GetMustNot()) > 0 {
		return nil, nil, unknown("filters of must conditions")
	}
	found := c.points
	for _, condition := range filter.GetMust() {
		kept := map[string]*qdrant.PointStruct{}
		switch field := condition.GetField(); {
		case condition.GetHasId() != nil:
			for _, id := range condition.GetHasId().HasId {
				if p := found[id.GetUuid()]; p != nil {
					kept[id.GetUuid()] = p
				}
			}
		case field.GetMatch().GetKeyword() != "":
			for id, p := range found {
				if p.Payload[field.Key].GetStringValue() == field.Match.GetKeyword() {
					kept[id] = p
				}
			}
		default:
			return nil, nil, unknown("conditions on ids and keywords")
		}
		found = kept
	}
	return c, slices.Collect(maps.Values(found)), nil
}
