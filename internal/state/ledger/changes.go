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
	lastLoss, _ := l.Losses().Unmended()
	epoch := fmt.Sprint(state.Created.UnixNano(), results.Created.UnixNano(), lastLoss.At.UnixMilli())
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

// Tail says what to do with the changes of the state.
type Tail struct {
	// Skip is true for the ids whose dossiers need not be decoded.
	Skip func(id string) bool
	// Dossier is given the other dossiers and aliases.
	Dossier func(*Dossier) error
	// PassedOver is given the ids of advisories that get no result.
	PassedOver func(id string) error
}

// StateBetween passes on what was stored from one position to another.
func (l *Ledger) StateBetween(ctx context.Context, from, to Position, tail Tail) error {
	return l.state.Between(ctx, from.State, to.State, func(m bus.Message) error {
		if tail.Skip(lastToken(m.Subject)) {
			return nil
		}
		var c checked
		if strings.HasPrefix(m.Subject, checkedPrefix) && m.Decode(&c) == nil && c.Revision == 0 {
			return tail.PassedOver(c.ID)
		}
		d, err := l.dossierIn(ctx, m)
		if d == nil {
			return err
		}
		return tail.Dossier(d)
	})
}

// Dossiers passes every dossier and alias to fn.
func (l *Ledger) Dossiers(ctx context.Context, fn func(*Dossier) error) error {
	return l.state.Everything(ctx, func(m bus.Message) error {
		d, err := l.dossierIn(ctx, m)
		if d == nil {
			return err
		}
		return fn(d)
	})
}

// dossierIn returns nil unless a message holds a dossier that can be read and still stands.
func (l *Ledger) dossierIn(ctx context.Context, m bus.Message) (*Dossier, error) {
	if !strings.HasPrefix(m.Subject, statePrefix+dossierPrefix) || bus.IsPart(m.Subject) {
		return nil, nil
	}
	d := &Dossier{Version: m.Sequence}
	err := l.state.Read(ctx, m, d)
	if errors.Is(err, bus.ErrMalformed) || errors.Is(err, bus.ErrConflict) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return d, nil
}
