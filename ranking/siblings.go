package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// Claim is an advisory's hold on a commit: how likely the commit is its fix,
// judged without its siblings, the other advisories of the repository. Claims
// may be stored as JSON.
type Claim struct {
	Advisory string `json:"advisory"`
	// Commit is a full hash. The claim covers the commit's equivalents too.
	Commit string `json:"commit"`
	// Chance is 1 for a linked or confirmed commit.
	Chance float64 `json:"chance"`
}

const (
	// An advisory claims at most maxClaims ranked commits, each of at least minChance.
	maxClaims = 3
	minChance = 0.1
	// sharedOdds is what is left of a commit's odds once it is surely a sibling's fix.
	sharedOdds = 0.2
)

// Claims returns what an advisory claims: its pinned commits, or else its
// likeliest candidates. It ignores req.Claims, so that no claim depends on the
// order in which advisories arrive.
func (m *Models) Claims(ctx context.Context, h *History, src Source, req Request) ([]Claim, error) {
	var claims []Claim
	claim := func(commit int32, chance float64) {
		claims = append(claims, Claim{Advisory: req.Advisory.ID, Commit: h.log.Commits[commit].Hash.String(), Chance: chance})
	}
	excluded := h.withEquivalents(req.Excluded)
	for _, c := range req.Pinned {
		if !excluded[c] {
			claim(c, 1)
		}
	}
	if len(claims) > 0 || req.Ranker != Best {
		return claims, nil
	}
	req.Claims = nil
	s, err := newSearch(ctx, m, h, src, req)
	if err != nil {
		return nil, err
	}
	order, err := s.order(ctx)
	if err != nil {
		return nil, err
	}
	for i, chance := range shares(order) {
		if i < maxClaims && chance >= minChance {
			claim(order[i].members[0].Commit, roundDown(min(chance, maxConfidence)))
		}
	}
	return claims, s.err
}

// yieldToSiblings lowers the scores of the groups that other advisories claim.
// It never rules one out, since one commit can fix several flaws.
func (s *search) yieldToSiblings(groups []scored) {
	byCommit := map[string][]Claim{}
	for _, claim := range s.req.Claims {
		if !s.references.ids[strings.ToUpper(claim.Advisory)] && claim.Chance > 0 && claim.Chance <= 1 {
			byCommit[claim.Commit] = append(byCommit[claim.Commit], claim)
		}
	}
	alone := shares(groups)
	for i := range groups {
		g := &groups[i]
		g.shareAlone = alone[i]
		if s.namesAdvisory(g.members) {
			continue
		}
		var claims []Claim
		for _, m := range g.members {
			claims = append(claims, byCommit[s.log.Commits[m.Commit].Hash.String()]...)
		}
		if len(claims) > 0 {
			g.rival = slices.MaxFunc(claims, weakerClaim)
			g.score += math.Log(1 - (1-sharedOdds)*g.rival.Chance)
		}
	}
}

func weakerClaim(a, b Claim) int {
	return cmp.Or(cmp.Compare(a.Chance, b.Chance), cmp.Compare(b.Advisory, a.Advisory))
}

// rivalEvidence warns of a sibling that has a strong claim on a group.
func rivalEvidence(rival Claim) string {
	const strongChance = 0.7
	switch {
	case rival.Chance == 1:
		return "also the known fix of " + rival.Advisory + ", which makes it less likely here"
	case rival.Chance >= strongChance:
		return "also the likeliest fix of " + rival.Advisory + ", which makes it less likely here"
	}
	return ""
}
