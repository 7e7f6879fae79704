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
	entityPaths, entityHunks   *channel
	packages, links            *channel
	// blend joins them, with no learned weights, to choose the pool.
	blend *channel
	// beside is the blend of neighbouring commits without code.
	beside *channel
}

func (s *search) readTexts(ctx context.Context) texts {
	q := s.query
	b := s.batch()
	b.files(q.Terms, &s.files)
	x := texts{
		paths:         b.channel(lexical.Paths, q.Terms),
		hunks:         b.channel(lexical.Hunks, q.Terms),
		headline:      b.channel(lexical.Message, q.Headline),
		weakness:      b.channel(lexical.Message, q.Weakness),
		remedy:        b.channel(lexical.Diff, slices.Concat(q.Remedy, without(q.Weakness, q.Remedy))),
		entityMessage: b.channel(lexical.Message, q.EntityTerms),
		entityDiff:    b.channel(lexical.Diff, q.EntityTerms),
		entityPaths:   b.channel(lexical.Paths, q.EntityTerms),
		entityHunks:   b.channel(lexical.Hunks, q.EntityTerms),
		packages:      b.channel(lexical.Paths, q.PackageTerms),
		links:         b.channel(lexical.Message, q.LinkTerms),
	}
	b.send(ctx)
	file, code := s.bestFiles(s.files)
	x.file = s.newChannel(file)
	x.code = s.newChannel(code)
	x.blend = s.blend([]weighted{
		{channel: s.message, weight: 1},
		{channel: s.diff, weight: 0.4},
		{channel: x.file, weight: 0.4},
		{channel: x.code, weight: 0.4},
		{channel: x.paths, weight: 0.2},
		{channel: x.weakness, weight: 0.4},
		{channel: x.remedy, weight: 0.3},
		{channel: x.entityDiff, weight: 0.2},
	})
	x.beside = s.textBeside(x.blend)
	return x
}

// weighted is a channel's part in a sum.
type weighted struct {
	*channel
	weight float64
}

// blend sums channels, each scaled so that its best commit gets its weight.
func (s *search) blend(parts []weighted) *channel {
	sum := make([]float32, len(s.log.Commits))
	for _, part := range parts {
		if len(part.top) == 0 {
			continue
		}
		scale := float32(part.weight / part.top[0].score)
		for c, v := range part.scores {
			sum[c] += scale * v
		}
	}
	return s.newChannel(sum)
}

func without[T comparable](list, others []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(others, v) })
}

// How many commits each signal may bring into the pool.
const (
	poolReferenced = 150
	poolNearDates  = 300
	poolInWindows  = 300
	poolPreranked  = 150
	poolPerChannel = 25
)

// How the blend of texts is traded against time and releases in choosing the pool.
const (
	// baseScore keeps every score positive, as [search.best] needs.
	baseScore = 10
	// distancePenalty is taken for each factor of e in commits from the nearest date.
	distancePenalty = 0.2
	// distanceSlack is added to that distance, so that the nearest few commits count alike.
	distanceSlack = 20
	// releasePenalty is taken for each release from a window, up to maxPenalized.
	releasePenalty = 0.5
	maxPenalized   = 2
)

// pool gathers the commits worth scoring: those that any one signal favours.
func (s *search) pool(x texts) []int32 {
	anchors := s.anchors()
	near := make([]float32, len(s.log.Commits))
	for _, c := range s.byTime {
		near[c] = baseScore + x.blend.scores[c] - distancePenalty*roughLog(s.distance(anchors, c)+distanceSlack)
	}
	windowed := make([]float32, len(s.log.Commits))
	for c, p := range s.windows.places {
		windowed[c] = near[c] - releasePenalty*float32(min(abs(p.offset), maxPenalized))
	}
	referenced := make([]float32, len(s.log.Commits))
	for c := range s.references.of {
		referenced[c] = near[c]
	}
	hits := slices.Concat(
		s.best(referenced, poolReferenced),
		s.best(near, poolNearDates),
		s.best(windowed, poolInWindows),
		s.prerank(poolPreranked),
	)
	for _, ch := range []*channel{s.message, x.blend, x.code, x.file, x.weakness, x.entityDiff, x.entityHunks, x.headline, x.links, x.beside} {
		hits = append(hits, ch.top[:min(len(ch.top), poolPerChannel)]...)
	}
	return distinctCommits(hits)
}

func distinctCommits(hits []hit) []int32 {
	seen := make(map[int32]bool, len(hits))
	var distinct []int32
	for _, h := range hits {
		if !seen[h.commit] {
			seen[h.commit] = true
			distinct = append(distinct, h.commit)
		}
	}
	return distinct
}

// roughLog is within 0.06 of the natural logarithm, and far faster.
func roughLog(n int) float32 {
	return (float32(math.Float32bits(float32(n)))/(1<<23) - 127) * math.Ln2
}

// dateReach is how many commits from a date still count as near it.
const dateReach = 200

// poolTable computes the features that need only the index.
func (s *search) poolTable(ctx context.Context, x texts, pool []int32) (*table, error) {
	vectors, err := s.cosines(ctx, pool)
	if err != nil {
		return nil, err
	}
	inWindow := s.rankAmong(x.blend, pool, s.windows.holds)
	anchors := s.anchors()
	inReach := s.rankAmong(x.blend, pool, func(c int32) bool { return s.distance(anchors, c) <= dateReach })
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
		t.add("text.headline", x.headline.share(c))
		t.add("text.beside", float64(x.beside.scores[c]))
		t.add("text.weakness", float64(x.weakness.scores[c]))
		t.add("text.remedy", x.remedy.share(c))
		t.add("path.entity_message", x.entityMessage.share(c))
		t.add("path.entity_diff", x.entityDiff.share(c))
		t.add("path.entity_paths", x.entityPaths.share(c))
		t.add("path.entity_hunks", x.entityHunks.share(c))
		t.add("path.package", x.packages.share(c))
		t.add("reference.link", float64(x.links.scores[c]))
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
		if test(c) {
			passed = append(passed, -ch.scores[c]) // negated, so that the best sorts first
		} else {
			ranks[i] = math.NaN()
		}
	}
	slices.Sort(passed)
	for i, c := range pool {
		better, _ := slices.BinarySearch(passed, -ch.scores[c])
		ranks[i] += float64(1 + better)
	}
	return ranks
}
