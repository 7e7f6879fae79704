package embedding

import (
	"context"
	_ "embed"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

//go:embed model/builtin.bin
var builtinFile []byte

// Builtin loads the model that ships in the binary.
func Builtin() (*Static, error) { return ParseStatic(builtinFile) }

// Static is a model of one vector per term, fitted by ranking/train. A text's
// vector is the sum over its distinct terms.
type Static struct {
	name    string
	dim     int
	numbers token.Table
	// data is the model's file, and rows says where each term's floats begin in it.
	data []byte
	rows []int
	// vectors are decoded when first used, since a short run uses few of them.
	vectors   []atomic.Pointer[[]float32]
	scratches sync.Pool
}

// Prior is how much a term speaks for a security fix, by where it stands.
type Prior struct {
	Message, Added float32
}

// Limits on the distinct terms that one vector sums. A long text would drown
// the terms that matter.
const (
	maxQueryTerms   = 192
	maxMessageTerms = 64
	maxDiffTerms    = 192
)

// Name implements [Embedder].
func (s *Static) Name() string { return s.name }

// Term returns a term's vector, which is not of unit length and must not be
// changed, and its prior. The vector is nil for an unknown term.
func (s *Static) Term(t token.Term) ([]float32, Prior) {
	row, ok := s.numbers.Find(t)
	if !ok {
		return nil, Prior{}
	}
	return s.row(row), s.decodePrior(row)
}

func (s *Static) row(i int) []float32 {
	if known := s.vectors[i].Load(); known != nil {
		return *known
	}
	vector := s.decodeVector(i)
	s.vectors[i].Store(&vector)
	return vector
}

// Text embeds any text.
func (s *Static) Text(text string) []float32 {
	sc := s.scratch()
	defer s.scratches.Put(sc)
	return s.sum(sc.read(s, maxQueryTerms, text))
}

// Queries implements [Embedder].
func (s *Static) Queries(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = s.Text(text)
	}
	return vectors, nil
}

// Changes implements [Embedder]. The message and the diff weigh the same in
// every vector, however long either is.
func (s *Static) Changes(_ context.Context, changes []commits.Change) ([]Vectors, error) {
	sc := s.scratch()
	defer s.scratches.Put(sc)
	out := make([]Vectors, len(changes))
	// Merges and backports repeat the changes of the commits near them.
	diffs := map[commits.FileChange][]float32{}
	for i, c := range changes {
		message := s.sum(sc.read(s, maxMessageTerms, c.Message))
		whole := make([]float32, s.dim)
		out[i] = Vectors{Commit: whole, Files: make([][]float32, len(c.Files))}
		for j, f := range c.Files {
			diff, known := diffs[f]
			if !known {
				diff = s.sum(sc.read(s, maxDiffTerms, f.Path, f.Diff))
				diffs[f] = diff
			}
			accumulate(whole, diff, 1/float32(j+1)) // code comes first
			v := slices.Clone(diff)
			accumulate(v, message, 1)
			out[i].Files[j] = toUnit(v)
		}
		accumulate(toUnit(whole), message, 1)
		toUnit(whole)
	}
	return out, nil
}

// scratch finds a text's distinct rows without allocating.
type scratch struct {
	splitter *token.Splitter
	terms    []token.Term
	seen     []bool
	rows     []int
}

func (s *Static) scratch() *scratch {
	if sc, ok := s.scratches.Get().(*scratch); ok {
		return sc
	}
	return &scratch{splitter: token.NewSplitter(), seen: make([]bool, len(s.rows))}
}

// read returns the rows of the texts' first distinct terms, valid until the next call.
func (sc *scratch) read(s *Static, limit int, texts ...string) []int {
	sc.terms = sc.terms[:0]
	for _, text := range texts {
		sc.terms = token.AppendTerms(sc.terms, sc.splitter, text)
	}
	rows := sc.rows[:0]
	for _, term := range sc.terms {
		if len(rows) == limit {
			break
		}
		if row, ok := s.numbers.Find(term); ok && !sc.seen[row] {
			sc.seen[row] = true
			rows = append(rows, row)
		}
	}
	for _, row := range rows {
		sc.seen[row] = false
	}
	sc.rows = rows
	return rows
}

func (s *Static) sum(rows []int) []float32 {
	v := make([]float32, s.dim)
	// Four rows at a time saves three quarters of the loads and stores of v.
	for ; len(rows) >= 4; rows = rows[4:] {
		addFour(v, s.row(rows[0]), s.row(rows[1]), s.row(rows[2]), s.row(rows[3]))
	}
	for _, row := range rows {
		accumulate(v, s.row(row), 1)
	}
	return toUnit(v)
}

// addFourPortable adds four vectors of sum's length to it.
func addFourPortable(sum, a, b, c, d []float32) {
	for i := range sum {
		sum[i] += (a[i] + b[i]) + (c[i] + d[i])
	}
}

func accumulate(sum, v []float32, weight float32) {
	v = v[:len(sum)]
	for i := range sum {
		sum[i] += weight * v[i]
	}
}

// toUnit scales v to unit length in place.
func toUnit(v []float32) []float32 {
	if square := Dot(v, v); square > 0 {
		scale := float32(1 / math.Sqrt(float64(square)))
		for i := range v {
			v[i] *= scale
		}
	}
	return v
}

// Dot returns the dot product of two vectors of one length.
func Dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		a, b = a[4:], b[4:]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}
