package ranking

import (
	"context"
	"math"
	"strings"

	"github.com/patchtrace/patchtrace/internal/model/embedding"
)

// paperPool is how many commits the paper's pre-rank keeps.
const paperPool = 10000

// The paper's weights of the four reciprocal ranks.
const (
	messageWeight   = 0.35
	diffWeight      = 0.15
	reservedWeight  = 0.3
	publishedWeight = 0.2
)

// prerank is the paper's weighted sum of reciprocal ranks. Scores are its
// logarithm, like those of the models.
func (s *search) prerank(n int) []hit {
	scores := make([]float32, len(s.log.Commits))
	for _, c := range s.byTime {
		// A floor keeps commits that nothing matches, so that there is always an answer.
		scores[c] = 1e-9
	}
	addText := func(text *channel, weight float32) {
		for _, h := range text.top {
			scores[h.commit] += weight / float32(text.rank(h.commit))
		}
	}
	addDate := func(at moment, weight float32) {
		if !at.known {
			return
		}
		for i, c := range s.byTime {
			scores[c] += weight / float32(max(i-at.position+1, at.position-i))
		}
	}
	addText(s.message, messageWeight)
	addText(s.diff, diffWeight)
	addDate(s.clock.reserved, reservedWeight)
	addDate(s.clock.published, publishedWeight)
	hits := s.best(scores, n)
	for i := range hits {
		hits[i].score = math.Log(hits[i].score)
	}
	return hits
}

// rankPaper orders the pre-rank's pool by the paper's nine features.
func (s *search) rankPaper(ctx context.Context) ([]scored, error) {
	pool := distinctCommits(s.prerank(paperPool))
	var entityFiles []float32
	b := s.batch()
	b.files(s.query.Terms, &s.files)
	b.files(s.query.EntityTerms, &entityFiles)
	b.send(ctx)
	paths := s.newEntityPaths(entityFiles)
	if s.err != nil || len(pool) == 0 {
		return nil, s.err
	}
	vectors, err := s.cosines(ctx, pool)
	if err != nil {
		return nil, err
	}
	bestFile, _ := s.bestFiles(s.files)
	file := s.newChannel(bestFile)
	t := &table{}
	for i, c := range pool {
		t.begin(pool[i : i+1])
		t.add("vector.commit", vectors.commit[i])
		t.add("vector.best_file", vectors.bestFile[i])
		t.add("vector.top_file", vectors.topFile[i])
		t.add("vector.top_two_files", vectors.topTwoFiles[i])
		t.add("text.bm25", 0.5*s.message.share(c)+0.25*s.diff.share(c)+0.25*file.share(c))
		t.add("time.commits_reserved", s.commitsFrom(s.clock.reserved, c))
		t.add("time.commits_published", s.commitsFrom(s.clock.published, c))
		t.add("path.jaccard", paths.jaccard(c))
		t.add("path.cosine", paths.cosine(c))
	}
	return s.grouped(s.sortedHits(pool, s.score("paper", t)), s.wanted()), nil
}

// entityPaths are the files in which the advisory's entities occur.
type entityPaths struct {
	*search
	paths  map[int32]bool
	names  map[string]bool
	vector []float32
	// matches and cosines remember each path's two comparisons.
	matches, cosines map[int32]float64
}

const (
	maxEntityPaths = 10
	// namedBonus puts a file that the advisory names ahead of any BM25 score.
	namedBonus = 100
	// A file whose name has minLikeness to an entity's counts for that times likeWeight.
	minLikeness = 0.7
	likeWeight  = 0.8
	// maxComparedPaths is how many of a commit's paths are embedded.
	maxComparedPaths = 5
)

// newEntityPaths takes the files that the advisory names, and those whose
// changes best match its entities. The index has seen every file's lines, so
// this searches the clone at all its revisions.
func (s *search) newEntityPaths(scores []float32) *entityPaths {
	e := &entityPaths{
		search:  s,
		paths:   map[int32]bool{},
		names:   map[string]bool{},
		matches: map[int32]float64{},
		cosines: map[int32]float64{},
	}
	byPath := make([]float32, len(s.log.Paths))
	for _, c := range s.byTime {
		commit := &s.log.Commits[c]
		for i, v := range fileScores(scores, commit) {
			if p := commit.Files[i].Path; v > byPath[p] && isSource(commit.Files[i].Kind) {
				byPath[p] = v
			}
		}
	}
	for p, sure := range s.named {
		byPath[p] += float32(namedBonus * sure)
	}
	var text strings.Builder
	for range maxEntityPaths {
		best := -1
		for p, v := range byPath {
			if v > 0 && (best < 0 || v > byPath[best] || v == byPath[best] && s.log.Paths[p] < s.log.Paths[best]) {
				best = p
			}
		}
		if best < 0 {
			break
		}
		byPath[best] = 0
		e.paths[int32(best)] = true
		e.names[fileName(s.log.Paths[best])] = true
		text.WriteString(s.log.Paths[best] + "\n")
	}
	e.vector = s.models.static.Text(text.String())
	return e
}

// jaccard is the overlap with a commit's paths, in which a similar file name counts in part.
func (e *entityPaths) jaccard(c int32) float64 {
	if len(e.paths) == 0 {
		return math.NaN()
	}
	shared := 0.0
	for _, f := range e.log.Commits[c].Files {
		match, ok := e.matches[f.Path]
		if !ok {
			match = e.match(f.Path)
			e.matches[f.Path] = match
		}
		shared += match
	}
	shared = min(shared, float64(len(e.paths)))
	return shared / (float64(len(e.paths)) + float64(e.log.Commits[c].FileCount) - shared)
}

func (e *entityPaths) match(p int32) float64 {
	if e.paths[p] {
		return 1
	}
	name := fileName(e.log.Paths[p])
	best := 0.0
	for other := range e.names {
		best = max(best, likeness(name, other))
	}
	if best < minLikeness {
		return 0
	}
	return likeWeight * best
}

// likeness is the share of two names that their common start and end cover.
func likeness(a, b string) float64 {
	shorter := min(len(a), len(b))
	common := 0
	for common < shorter && a[common] == b[common] {
		common++
	}
	for i := 1; common < shorter && a[len(a)-i] == b[len(b)-i]; i++ {
		common++
	}
	return 2 * float64(common) / float64(max(len(a)+len(b), 1))
}

// cosine is the mean cosine of a commit's first paths with the entity paths.
func (e *entityPaths) cosine(c int32) float64 {
	files := e.log.Commits[c].Files
	if len(e.paths) == 0 || len(files) == 0 {
		return math.NaN()
	}
	files = files[:min(len(files), maxComparedPaths)]
	sum := 0.0
	for _, f := range files {
		cosine, ok := e.cosines[f.Path]
		if !ok {
			cosine = float64(embedding.Dot(e.vector, e.models.static.Text(e.log.Paths[f.Path])))
			e.cosines[f.Path] = cosine
		}
		sum += cosine
	}
	return sum / float64(len(files))
}
