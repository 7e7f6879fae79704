package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// Position is a moment in the ledger's history, for those who keep a cache of it.
type Position struct {
	// Epoch changes when sequences may have been given twice.
	Epoch string `json:"epoch"`
	// Results and State are sequences of those streams.
	Results uint64 `json:"results"`
	State   uint64 `json:"state"`
}

// Follows reports whether reading on from an earlier position leads to this one.
func (p Position) Follows(earlier Position) bool {
	return p.Epoch == earlier.Epoch && p.Results >= earlier.Results && p.State >= earlier.State
}

// Position returns the present one.
func (l *Ledger) Position(ctx context.Context) (Position, error) {
	state, err := l.state.Extent(ctx)
	if err != nil {
		return Position{}, err
	}
	results, err := l.results.Extent(ctx)
	if err != nil {
		return Position{}, err
	}
	epoch := fmt.Sprint(state.Created.UnixNano(), " ", results.Created.UnixNano())
	return Position{Epoch: epoch, Results: results.Last, State: state.Last}, nil
}

// ResultsBetween passes to fn the revisions that were stored from one position to another.
func (l *Ledger) ResultsBetween(ctx context.Context, from, to Position, fn func(result.Result) error) error {
	return l.results.Between(ctx, from.Results, to.Results, eachResult(fn))
}

// eachResult decodes messages for fn, and passes over those that are no results.
func eachResult(fn func(result.Result) error) func(bus.Message) error {
	return func(m bus.Message) error {
		r, err := DecodeResult(m)
		if errors.Is(err, bus.ErrMalformed) {
			return nil
		} else if err != nil {
			return err
		}
		return fn(r)
	}
}

// DossiersBetween passes to fn the dossiers and aliases that were stored from one
// position to another. It does not decode those whose id skip is true for.
func (l *Ledger) DossiersBetween(ctx context.Context, from, to Position, skip func(id string) bool, fn func(*Dossier) error) error {
	return l.state.Between(ctx, from.State, to.State, func(m bus.Message) error {
		id, isDossier := strings.CutPrefix(m.Subject, statePrefix+dossierPrefix)
		isPart := strings.Contains(id, ".")
		if !isDossier || isPart || skip(id) {
			return nil
		}
		d := &Dossier{Version: m.Sequence}
		err := l.state.Read(ctx, m, d)
		if errors.Is(err, bus.ErrMalformed) || errors.Is(err, bus.ErrConflict) {
			return nil
		} else if err != nil {
			return err
		}
		return fn(d)
	})
}
