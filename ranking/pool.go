package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
)

// texts holds the ways in which the advisory's words match commits.
type texts struct {
	file, code, paths, hunks   *channel
	headline, weakness, remedy *channel
	entityMessage, entityDiff  *channel
	entityPaths                *channel
	// blend joins them, with no learned weights, to choose the pool.
	blend *channel
}

func (s *search) readTexts(ctx context.Context) texts {
	q := s.query
	s.files = s.bm25(ctx, lexical.File, q.Terms)
	file, code := s.bestFiles(s.files)
	x := texts{
		file:          s.newChannel(file),
		code:          s.newChannel(code),
		paths:         s.channel(ctx, lexical.Paths, q.Terms),
		hunks:         s.channel(ctx, lexical.Hunks, q.Terms),
		headline:      s.channel(ctx, lexical.Message, q.Headline),
		weakness:      s.channel(ctx, lexical.Message, q.Weakness),
		remedy:        s.channel(ctx, lexical.Diff, slices.Concat(q.Remedy, without(q.Weakness, q.Remedy))),
		entityMessage: s.channel(ctx, lexical.Message, q.EntityTerms),
		entityDiff:    s.channel(ctx, lexical.Diff, q.EntityTerms),
		entityPaths:   s.channel(ctx, lexical.Paths, q.EntityTerms),
	}
	blend := make([]float32, len(s.log.Commits))
	for _, part := range []struct {
		*channel
		weight float64
	}{{s.message, 1}, {s.diff, 0.4}, {x.file, 0.4}, {x.code, 0.4}, {x.paths, 0.2}, {x.weakness, 0.4}, {x.remedy, 0.3}, {x.entityDiff, 0.2}} {
		if len(part.top) > 0 {
			scale := float32(part.weight / part.top[0].score)
			for c, v := range part.scores {
				blend[c] += scale * v
			}
		}
	}
	x.blend = s.newChannel(blend)
	return x
}

func without[T comparable](list, others []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(others, v) })
}

// pool gathers the commits worth scoring: those that any one signal favours.
func (s *search) pool(x texts) []int32 {
	in := map[int32]bool{}
	var pool []int32
	add := func(hits []hit, n int) {
		for _, h := range hits[:min(n, len(hits))] {
			if !in[h.commit] {
				in[h.commit], pool = true, append(pool, h.commit)
			}
		}
	}
	anchors := s.anchors()
	near, windowed, pointed := make([]float32, len(s.log.Commits)), make([]float32, len(s.log.Commits)), make([]float32, len(s.log.Commits))
	for _, c := range s.byTime {
		near[c] = 10 + x.blend.scores[c] - 0.2*roughLog(s.distance(anchors, c)+20)
	}
	for c, p := range s.windows.places {
		windowed[c] = near[c] - 0.5*float32(min(max(p.offset, -p.offset), 2))
	}
	for c := range s.references.of {
		pointed[c] = near[c]
	}
	add(s.best(pointed, 150), 150)
	add(s.best(near, 300), 300)
	add(s.best(windowed, 300), 300)
	add(s.prerank(150), 150)
	for _, ch := range []*channel{s.message, x.blend, x.code, x.file, x.weakness, x.entityDiff, x.headline} {
		add(ch.top, 25)
	}
	return pool
}

// roughLog is within 0.06 of the natural logarithm, and far faster.
func roughLog(n int) float32 {
	return (float32(math.Float32bits(float32(n)))/(1<<23) - 127) * math.Ln2
}

// poolTable computes the features that need only the index.
func (s *search) poolTable(ctx context.Context, x texts, pool []int32) (*table, error) {
	vectors, err := s.cosines(ctx, pool)
	if err != nil {
		return nil, err
	}
	inWindow := s.rankAmong(x.blend, pool, func(c int32) bool { _, ok := s.windows.holding(c); return ok })
	anchors := s.anchors()
	inReach := s.rankAmong(x.blend, pool, func(c int32) bool { return s.distance(anchors, c) <= 200 })
	t := &table{}
	for i, c := range pool {
		t.begin(pool[i : i+1])
		t.add("text.message", s.message.share(c))
		t.add("text.message_raw", float64(s.message.scores[c]))
		t.add("text.diff", s.diff.share(c))
		t.add("text.diff_rank", s.diff.rank(c))
		t.add("text.file", x.file.share(c))
		t.add("text.file_rank", x.file.rank(c))
		t.add("text.code", x.code.share(c))
		t.add("text.code_rank", x.code.rank(c))
		t.add("text.paths", x.paths.share(c))
		t.add("text.hunks", x.hunks.share(c))
		t.add("text.blend", x.blend.share(c))
		t.add("text.blend_rank", x.blend.rank(c))
		t.add("text.weakness", float64(x.weakness.scores[c]))
		t.add("text.remedy", x.remedy.share(c))
		t.add("path.entity_message", x.entityMessage.share(c))
		t.add("path.entity_diff", x.entityDiff.share(c))
		t.add("path.entity_paths", x.entityPaths.share(c))
		_, named := s.namedFile(c)
		t.add("path.named", named)
		t.add("vector.commit", vectors.commit[i])
		t.add("vector.best_file", vectors.bestFile[i])
		t.add("vector.top_file", vectors.topFile[i])
		t.add("release.text_rank", inWindow[i])
		t.add("time.text_rank", inReach[i])
		s.addRelease(t, c)
		s.addReferences(t, c)
		s.addTime(t, c)
		s.addShape(t, c)
	}
	return t, nil
}

// rankAmong ranks the pool's commits that pass a test by a channel; NaN for the rest.
func (s *search) rankAmong(ch *channel, pool []int32, test func(int32) bool) []float64 {
	var passed []float32
	ranks := make([]float64, len(pool))
	for i, c := range pool {
		if ranks[i] = math.NaN(); test(c) {
			passed, ranks[i] = append(passed, -ch.scores[c]), 0
		}
	}
	slices.Sort(passed)
	for i, c := range pool {
		better, _ := slices.BinarySearch(passed, -ch.scores[c])
		ranks[i] += float64(1 + better)
	}
	return ranks
}
