package ledger

import (
	"context"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Stake is what an advisory's siblings, the others of its repository, need to
// know of it. It can be made again by ranking.
type Stake struct {
	ID     string          `json:"id"`
	Claims []ranking.Claim `json:"claims,omitempty"`
	// Considered are the commits on which a sibling's claim would change its answer.
	Considered []string `json:"considered,omitempty"`
	// Rivals digests the siblings' claims on those commits, as of its last ranking.
	Rivals string `json:"rivals,omitempty"`
	// Sequence is where the stake is stored, or 0 if it is not.
	Sequence uint64 `json:"-"`
}

// Stakes lists those of a repository that were stored after a sequence, in that order.
func (l *Ledger) Stakes(ctx context.Context, key string, after uint64) ([]Stake, error) {
	var all []Stake
	err := scan(ctx, l.state, statePrefix+stakePrefix(key)+"*", after, func(s Stake, m bus.Message) {
		s.Sequence = m.Sequence
		all = append(all, s)
	})
	return all, err
}

// Stake returns an advisory's stake in a repository, which is empty if it has none.
func (l *Ledger) Stake(ctx context.Context, key, id string) (s Stake, err error) {
	s.Sequence, err = l.state.Get(ctx, statePrefix+stakePrefix(key)+result.SubjectToken(id), &s)
	s.ID = id
	return s, err
}

// SaveStake stores a stake, unless another worker has done so since it was read.
// An empty one withdraws the claims: a removal would be missed by [Ledger.Stakes].
func (l *Ledger) SaveStake(ctx context.Context, key string, s *Stake) error {
	return l.swap(ctx, stakePrefix(key)+result.SubjectToken(s.ID), &s.Sequence, s)
}

func stakePrefix(key string) string { return "stake." + key + "." }
