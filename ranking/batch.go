package ranking

import (
	"context"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// batchSource is a [Source] that can take several searches in one trip to its store.
type batchSource interface {
	SearchAll(ctx context.Context, queries []lexical.Query) ([][]float32, error)
}

// How many of a field's best documents an outside store is asked for. The rest count as not matching.
const (
	commitDepth = channelDepth
	// fileDepth is greater, since a commit has several files.
	fileDepth = 3 * channelDepth
)

// batch gathers searches, to send them together. What its methods return is empty until send.
type batch struct {
	search  *search
	queries []lexical.Query
	deliver []func(scores []float32)
}

func (s *search) batch() *batch { return &batch{search: s} }

func (b *batch) channel(field lexical.Field, terms []token.Term) *channel {
	ch := new(channel)
	b.add(field, terms, func(scores []float32) { *ch = *b.search.newChannel(scores) })
	return ch
}

// files puts the score of every changed file into scores.
func (b *batch) files(terms []token.Term, scores *[]float32) {
	b.add(lexical.File, terms, func(found []float32) { *scores = found })
}

func (b *batch) add(field lexical.Field, terms []token.Term, deliver func([]float32)) {
	depth := commitDepth
	switch {
	case b.search.req.Ranker != Best:
		depth = paperPool
	case field == lexical.File:
		depth = fileDepth
	}
	b.queries = append(b.queries, lexical.Query{Field: field, Terms: terms, Depth: depth})
	b.deliver = append(b.deliver, deliver)
}

// send makes the searches. After a failure they give zeros, and the search's err ends the ranking.
func (b *batch) send(ctx context.Context) {
	s := b.search
	var found [][]float32
	if s.err == nil {
		var err error
		if found, err = searchAll(ctx, s.src, b.queries); err != nil {
			s.err = fmt.Errorf("search the index: %w", err)
		}
	}
	for i, q := range b.queries {
		if s.err != nil {
			b.deliver[i](make([]float32, q.Field.Documents(s.log)))
		} else {
			b.deliver[i](found[i])
		}
	}
}

func searchAll(ctx context.Context, src Source, queries []lexical.Query) (found [][]float32, err error) {
	if together, ok := src.(batchSource); ok {
		return together.SearchAll(ctx, queries)
	}
	found = make([][]float32, len(queries))
	for i, q := range queries {
		if found[i], err = src.Search(ctx, q.Field, q.Terms); err != nil {
			return nil, err
		}
	}
	return found, nil
}
