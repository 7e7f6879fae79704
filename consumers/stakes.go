package consumers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/ranking"
)

const (
	// maxConsidered is how many of an answer's candidates are watched for siblings' claims.
	maxConsidered = 10
	// stakeHashLength keeps stakes small. A collision only costs a ranking.
	stakeHashLength = 12
	// maxCachedRepositories bounds a stakeCache.
	maxCachedRepositories = 64
)

func stakeHash(commit string) string { return commit[:min(len(commit), stakeHashLength)] }

// stakeSet is the stakes in one repository as of one moment. It is never changed.
type stakeSet struct {
	byID map[string]ledger.Stake
	// byCommit lists the claims on each stakeHash.
	byCommit map[string][]ranking.Claim
	// position is how far the ledger was read.
	position ledger.Position
}

// with returns the set as it is after some later stakes.
func (s stakeSet) with(later []ledger.Stake) stakeSet {
	if len(later) == 0 {
		return s
	}
	next := stakeSet{byID: map[string]ledger.Stake{}, byCommit: map[string][]ranking.Claim{}}
	maps.Copy(next.byID, s.byID)
	for _, stake := range later {
		next.byID[stake.ID] = stake
	}
	for _, claim := range next.claims() {
		hash := stakeHash(claim.Commit)
		next.byCommit[hash] = append(next.byCommit[hash], claim)
	}
	return next
}

func (s stakeSet) claims() []ranking.Claim {
	var all []ranking.Claim
	for _, stake := range s.byID {
		all = append(all, stake.Claims...)
	}
	return all
}

// rivalsOf digests the strongest sibling's claim on each commit that a stake
// considers. Chances are rounded, as every new commit moves them a little.
func (s stakeSet) rivalsOf(stake ledger.Stake) string {
	var rivals []byte
	for _, hash := range stake.Considered {
		strongest := 0.0
		for _, claim := range s.byCommit[hash] {
			if claim.Advisory != stake.ID {
				strongest = max(strongest, claim.Chance)
			}
		}
		if strongest > 0 {
			rivals = fmt.Appendf(rivals, "%s %.1f,", hash, strongest)
		}
	}
	if len(rivals) == 0 {
		return ""
	}
	digest := sha256.Sum256(rivals)
	return fmt.Sprintf("%x", digest[:8])
}

// outdatedBy lists the advisories that were ranked against other claims than
// stand now, among one that has just been and those that its claims touch.
func (s stakeSet) outdatedBy(id string, claims []ranking.Claim) []string {
	var outdated []string
	for _, stake := range s.byID {
		considers := func(claim ranking.Claim) bool { return slices.Contains(stake.Considered, stakeHash(claim.Commit)) }
		touched := stake.ID == id || slices.ContainsFunc(claims, considers)
		if touched && stake.Rivals != s.rivalsOf(stake) {
			outdated = append(outdated, stake.ID)
		}
	}
	return outdated
}

// stakeCache lets a worker read only the stakes that are new to this process.
// The zero value is ready.
type stakeCache struct {
	mu   sync.Mutex
	sets map[string]stakeSet
}

func (c *stakeCache) read(ctx context.Context, l *ledger.Ledger, key string) (stakeSet, error) {
	c.mu.Lock()
	known := c.sets[key]
	c.mu.Unlock()

	now, err := l.Position(ctx)
	if err != nil {
		return stakeSet{}, err
	}
	if !now.Follows(known.position) {
		known = stakeSet{}
	}
	later, err := l.Stakes(ctx, key, known.position.State)
	if err != nil {
		return stakeSet{}, fmt.Errorf("read the siblings' claims: %w", err)
	}
	set := known.with(later)
	set.position = now

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sets == nil || len(c.sets) > maxCachedRepositories {
		c.sets = map[string]stakeSet{}
	}
	if !c.sets[key].position.Follows(now) {
		c.sets[key] = set
	}
	return set, nil
}
