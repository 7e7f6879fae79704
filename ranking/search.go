package ranking

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// search is the state of ranking one advisory.
type search struct {
	*History
	models *Models
	src    Source
	req    Request
	query  *query.Query
	// eligible tells, by commit number, which commits may be ranked.
	eligible []bool

	message, diff *channel
	// files holds the BM25 score of every changed file.
	files      []float32
	clock      clock
	windows    windows
	references references
	// named gives how surely the advisory names each path, from 0 to 1.
	named        map[int32]float64
	projectWords map[string]bool
	// groupFeatures names the features of a [scored].
	groupFeatures []string
	// reading is what the best ranker made of its shortlist; nil for the others.
	reading *reading
	// err is the first failure of a step that returns none.
	err error
}

func newSearch(ctx context.Context, m *Models, h *History, src Source, req Request) (*search, error) {
	s := &search{History: h, models: m, src: src, req: req, query: m.reader.Read(req.Advisory, req.Entities)}
	s.eligible = h.eligibleFor(req)
	b := s.batch()
	s.message = b.channel(lexical.Message, s.query.Terms)
	s.diff = b.channel(lexical.Diff, s.query.Terms)
	b.send(ctx)
	s.readClock()
	s.readWindows()
	s.readReferences()
	s.readNamedFiles()
	s.readProjectWords()
	return s, s.err
}

// eligibleFor marks the live commits that a request neither excludes nor bars.
func (h *History) eligibleFor(req Request) []bool {
	eligible := slices.Clone(h.log.Live)
	for c := range h.withEquivalents(req.Excluded) {
		eligible[c] = false
	}
	if req.Barred != nil {
		for c := range eligible {
			eligible[c] = eligible[c] && !req.Barred(int32(c))
		}
	}
	return eligible
}
