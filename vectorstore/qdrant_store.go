package vectorstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const (
	pointFormat = 1
	// Both keep a request and its reply well under gRPC's usual limit of 4 MiB.
	upsertBytes = 2 << 20
	idsPerCall  = 4096
)

// qdrantStore keeps a point for each commit and each of its files. Ids follow
// from the repository and the hash, so any worker can name a pool's points, and
// a commit's point says how many files belong to it.
type qdrantStore struct {
	q                      *Qdrant
	collection, repository string
	prepared               atomic.Bool

	mu sync.Mutex
	// whole holds the file counts of commits that were seen whole. It is trusted
	// for as long as the server has as many of this repository's points as were last
	// counted or written, and as whole accounts for.
	whole             map[Hash]int
	points, accounted uint64
}

// ids returns the ids of a commit's point and of its first files' points.
func (s *qdrantStore) ids(hash Hash, files int) []*qdrant.PointId {
	d := sha256.Sum256(append(hash[:], s.repository...))
	stem := fmt.Sprintf("%x-%x-%x-%x-%x", d[:4], d[4:6], d[6:8], d[8:10], d[10:12])
	ids := make([]*qdrant.PointId, 1+files)
	for i := range ids {
		ids[i] = qdrant.NewIDUUID(fmt.Sprintf("%s%08x", stem, i))
	}
	return ids
}

func (s *qdrantStore) wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s vectors in Qdrant at %s, collection %s: %w", action, s.q.addr, s.collection, err)
}

// absent reports that the collection does not exist, which makes it an empty one.
func absent(err error) bool { return status.Code(err) == codes.NotFound }

func (s *qdrantStore) count(ctx context.Context, condition *qdrant.Condition) (uint64, error) {
	reply, err := s.q.client.Points().Count(ctx, &qdrant.CountPoints{
		CollectionName: s.collection,
		Filter:         &qdrant.Filter{Must: []*qdrant.Condition{condition}},
		Exact:          new(true),
	})
	if absent(err) {
		err = nil
	}
	return reply.GetResult().GetCount(), err
}

// get returns those of the points that exist, by id, without their vectors.
func (s *qdrantStore) get(ctx context.Context, ids []*qdrant.PointId, payload *qdrant.WithPayloadSelector) (map[string]*qdrant.RetrievedPoint, error) {
	points := make(map[string]*qdrant.RetrievedPoint, len(ids))
	for batch := range slices.Chunk(ids, idsPerCall) {
		reply, err := s.q.client.Points().Get(ctx, &qdrant.GetPoints{
			CollectionName: s.collection, Ids: batch, WithPayload: payload, WithVectors: qdrant.NewWithVectors(false),
		})
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, p := range reply.GetResult() {
			points[p.GetId().GetUuid()] = p
		}
	}
	return points, nil
}

// fileCounts returns each commit's number of files, or -1 if it is not stored whole.
func (s *qdrantStore) fileCounts(ctx context.Context, hashes []Hash) ([]int, error) {
	counts := make([]int, len(hashes))
	var unknown []int
	s.mu.Lock()
	for i, hash := range hashes {
		var ok bool
		if counts[i], ok = s.whole[hash]; !ok {
			counts[i], unknown = -1, append(unknown, i)
		}
	}
	s.mu.Unlock()
	for batch := range slices.Chunk(unknown, idsPerCall) {
		var commitIDs, fileIDs []*qdrant.PointId
		for _, i := range batch {
			commitIDs = append(commitIDs, s.ids(hashes[i], 0)...)
		}
		commits, err := s.get(ctx, commitIDs, qdrant.NewWithPayloadInclude("format", "files"))
		if err != nil {
			return nil, err
		}
		for j, i := range batch {
			payload := commits[commitIDs[j].GetUuid()].GetPayload()
			if format := payload["format"].GetIntegerValue(); format > pointFormat {
				return nil, newerError(format, pointFormat)
			} else if n := payload["files"].GetIntegerValue(); format == pointFormat && n >= 0 && n < 1<<20 {
				counts[i] = int(n)
				fileIDs = append(fileIDs, s.ids(hashes[i], counts[i])[1:]...)
			}
		}
		files, err := s.get(ctx, fileIDs, qdrant.NewWithPayload(false))
		if err != nil {
			return nil, err
		}
		for _, i := range batch {
			if counts[i] < 0 {
				continue
			}
			own := fileIDs[:counts[i]]
			fileIDs = fileIDs[counts[i]:]
			if slices.ContainsFunc(own, func(id *qdrant.PointId) bool { return files[id.GetUuid()] == nil }) {
				counts[i] = -1
			} else {
				s.remember(hashes[i], counts[i], 0)
			}
		}
	}
	return counts, nil
}

func (s *qdrantStore) remember(hash Hash, files, newPoints int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole == nil {
		s.whole, s.accounted = map[Hash]int{}, 0
	}
	if _, ok := s.whole[hash]; !ok {
		s.whole[hash] = files
		s.points, s.accounted = s.points+uint64(newPoints), s.accounted+uint64(1+files)
	}
}

func (s *qdrantStore) Missing(ctx context.Context, hashes []Hash) ([]int, error) {
	points, err := s.count(ctx, qdrant.NewMatchKeyword("repository", s.repository))
	if err != nil {
		return nil, s.wrap("count", err)
	}
	s.mu.Lock()
	if points < max(s.points, s.accounted) {
		s.whole = nil
	}
	s.points = points
	s.mu.Unlock()
	counts, err := s.fileCounts(ctx, hashes)
	var missing []int
	for i, n := range counts {
		if n < 0 {
			missing = append(missing, i)
		}
	}
	return missing, s.wrap("read", err)
}

func (s *qdrantStore) Put(ctx context.Context, commits []Commit) error {
	if len(commits) == 0 {
		return nil
	}
	dimension := len(commits[0].Vector)
	if err := checkCommits(commits, dimension); err != nil {
		return s.wrap("store", err)
	}
	var points []*qdrant.PointStruct
	for _, c := range commits {
		points = s.appendPoints(points, c)
	}
	for len(points) > 0 {
		n, size := 1, proto.Size(points[0])
		for ; n < len(points) && size < upsertBytes; n++ {
			size += proto.Size(points[n])
		}
		if err := s.upsert(ctx, points[:n], dimension); err != nil {
			return s.wrap("store", err)
		}
		points = points[n:]
	}
	for _, c := range commits {
		s.remember(c.Hash, len(c.Files), 1+len(c.Files))
	}
	return nil
}

func (s *qdrantStore) appendPoints(points []*qdrant.PointStruct, c Commit) []*qdrant.PointStruct {
	repository, commit := qdrant.NewValueString(s.repository), qdrant.NewValueString(hex.EncodeToString(c.Hash[:]))
	for i, id := range s.ids(c.Hash, len(c.Files)) {
		vector, payload := c.Vector, map[string]*qdrant.Value{"repository": repository, "commit": commit}
		if i == 0 {
			payload["format"], payload["files"] = qdrant.NewValueInt(pointFormat), qdrant.NewValueInt(int64(len(c.Files)))
		} else {
			// Git's paths are bytes, but protobuf's strings must be UTF-8.
			vector, payload["path"] = c.Files[i-1].Vector, qdrant.NewValueString(strings.ToValidUTF8(c.Files[i-1].Path, "\uFFFD"))
		}
		points = append(points, &qdrant.PointStruct{Id: id, Vectors: qdrant.NewVectorsDense(vector), Payload: payload})
	}
	return points
}

func (s *qdrantStore) upsert(ctx context.Context, points []*qdrant.PointStruct, dimension int) (err error) {
	for range 2 { // the collection may have been dropped since it was prepared
		if !s.prepared.Load() {
			if err := s.q.prepare(ctx, s.collection, dimension); err != nil {
				return err
			}
		}
		_, err = s.q.client.Points().Upsert(ctx, &qdrant.UpsertPoints{CollectionName: s.collection, Points: points, Wait: new(true)})
		if s.prepared.Store(!absent(err)); !absent(err) {
			break
		}
	}
	return err
}

// Clear deletes the repository's points from this embedder's collection.
func (s *qdrantStore) Clear(ctx context.Context) error {
	s.distrust()
	own := &qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewMatchKeyword("repository", s.repository)}}
	_, err := s.q.client.Points().Delete(ctx, &qdrant.DeletePoints{
		CollectionName: s.collection,
		Points:         qdrant.NewPointsSelectorFilter(own),
		Wait:           new(true),
	})
	if absent(err) {
		return nil
	}
	return s.wrap("delete", err)
}

// Flush has nothing to do: Put waits until the server has logged and applied its points.
func (s *qdrantStore) Flush(context.Context) error { return nil }

func (s *qdrantStore) Score(ctx context.Context, query []float32, hashes []Hash) ([]Scores, error) {
	scores, err := s.score(ctx, query, hashes)
	return scores, s.wrap("score", err)
}

func (s *qdrantStore) score(ctx context.Context, query []float32, hashes []Hash) ([]Scores, error) {
	if err := checkVector(query, 0); err != nil {
		return nil, err
	}
	counts, err := s.fileCounts(ctx, hashes)
	if err != nil {
		return nil, err
	}
	var ids []*qdrant.PointId
	for i, hash := range hashes {
		if counts[i] < 0 {
			return nil, missingError(hash)
		}
		ids = append(ids, s.ids(hash, counts[i])...)
	}
	byID := make(map[string]float32, len(ids))
	for batch := range slices.Chunk(ids, idsPerCall) {
		reply, err := s.q.client.Points().Query(ctx, &qdrant.QueryPoints{
			CollectionName: s.collection,
			Query:          qdrant.NewQueryDense(query),
			Filter:         &qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewHasID(batch...)}},
			Limit:          new(uint64(len(batch))),
			Params:         &qdrant.SearchParams{Exact: new(true)},
		})
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, p := range reply.GetResult() {
			byID[p.GetId().GetUuid()] = p.GetScore()
		}
	}
	scores := make([]Scores, len(hashes))
	for i, hash := range hashes {
		cosines := make([]float32, 1+counts[i])
		for j := range cosines {
			var ok bool
			if cosines[j], ok = byID[ids[j].GetUuid()]; !ok {
				s.distrust()
				return nil, missingError(hash)
			}
		}
		scores[i], ids = Scores{cosines[0], cosines[1:]}, ids[len(cosines):]
	}
	return scores, nil
}

func (s *qdrantStore) distrust() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.whole = nil
}

func (s *qdrantStore) Close() error {
	s.distrust()
	return nil
}
