package ranking

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// shortlist is how many groups the second pass reads and compares.
const shortlist = 40

// rankBest scores a pool from the index alone, reads the diffs of the best
// groups to rank them again, and then picks each group's lead.
func (s *search) rankBest(ctx context.Context) ([]scored, error) {
	x := s.readTexts(ctx)
	pool := s.pool(x)
	if s.err != nil || len(pool) == 0 {
		return nil, s.err
	}
	first, err := s.poolTable(ctx, x, pool)
	if err != nil {
		return nil, err
	}
	order := s.grouped(withBestTexts(s.sortedHits(pool, s.score("pool", first)), x.blend), s.wanted())
	short := order[:min(len(order), shortlist)]

	second, err := s.groupTable(ctx, short, first)
	if err != nil {
		return nil, err
	}
	s.groupFeatures = second.names
	for i, score := range s.score("best", second) {
		short[i].score = score
		short[i].features = second.rows[i]
	}
	s.settle(short)
	for i := len(short); i < len(order); i++ {
		order[i].score = short[len(short)-1].score
	}
	s.chooseLeads(short)
	return order, nil
}

// settle sorts the shortlist, after the two rules that no model learns.
func (s *search) settle(groups []scored) {
	s.yieldToSiblings(groups)
	s.putCodeFirst(groups)
	slices.SortStableFunc(groups, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
}

// withBestTexts moves the best matches by text into the shortlist. They get read
// even if the advisory's version or dates are wrong, and point elsewhere.
func withBestTexts(hits []hit, text *channel) []hit {
	const kept, after = 3, shortlist / 2
	if len(hits) <= after {
		return hits
	}
	return slices.Concat(hits[:after], text.top[:min(len(text.top), kept)], hits[after:])
}

// groupTable computes the second pass's features, starting from the pool's.
func (s *search) groupTable(ctx context.Context, groups []scored, pool *table) (*table, error) {
	reading, err := s.newReading(ctx)
	if err != nil {
		return nil, err
	}
	poolRows := make(map[int32][]float32, len(pool.rows))
	for i, row := range pool.rows {
		poolRows[pool.commits[i][0]] = row
	}
	t := &table{}
	for i, g := range groups {
		members := commitsOf(g.members)
		groups[i].ties = s.tiesOf(members)
		t.begin(members)
		s.addPooled(t, members, pool.names, poolRows)
		s.addPlace(t, members)
		s.addGroupReleases(t, members)
		s.addAdvisory(t)
		if err := reading.add(t, members); err != nil {
			return nil, err
		}
	}
	reading.addRarity(t)
	reading.addSoleNames(t)
	addKin(t, groups)
	addForkRivals(t, groups)
	s.addRivalry(t)
	s.reading = reading
	return t, nil
}

// addPooled gives a group its members' features from the pool.
func (s *search) addPooled(t *table, members []int32, names []string, rows map[int32][]float32) {
	for i, name := range names {
		value := rows[members[0]][i]
		if s.models.features[name].anyMember {
			for _, c := range members[1:] {
				if row := rows[c]; row != nil && row[i] > value {
					value = row[i]
				}
			}
		}
		t.add(name, float64(value))
	}
}

// addPlace describes where in the history a group stands.
func (s *search) addPlace(t *table, members []int32) {
	t.flag("group.on_default", slices.ContainsFunc(members, s.equivalents.OnDefault))
	t.flag("group.mainline", slices.ContainsFunc(members, s.equivalents.Mainline))
	t.add("group.size", float64(len(members)))
	t.add("group.merges", float64(len(members)-len(slices.DeleteFunc(slices.Clone(members), s.isMerge))))
	t.flag("shape.no_code", s.groupLacksCode(members))
	t.add("group.brought", s.brought(members[0]))
	t.add("shape.file_churn", s.lowestChurn(members[0]))
}

// brought counts the commits that a merge brought in. For one of those, it is minus their number.
func (h *History) brought(c int32) float64 {
	if h.isMerge(c) {
		return float64(len(h.equivalents.Brought(c)))
	}
	if merge, ok := h.equivalents.MergedBy(c); ok {
		return -float64(len(h.equivalents.Brought(merge)))
	}
	return math.NaN()
}

// lowestChurn is the share of all commits that change a commit's quietest file of code.
func (h *History) lowestChurn(c int32) float64 {
	lowest := math.NaN()
	for _, f := range h.log.Commits[c].Files {
		share := float64(h.touches[f.Path]) / float64(len(h.byTime))
		if f.Kind == commits.Code && (math.IsNaN(lowest) || share < lowest) {
			lowest = share
		}
	}
	return lowest
}

func (s *search) addGroupReleases(t *table, members []int32) {
	var in uint64
	for _, c := range members {
		in |= s.windows.places[c].in
	}
	holding := float64(bits.OnesCount64(in))
	t.add("release.windows", holding)
	t.add("release.window_share", holding/float64(len(s.windows.list)))
	t.add("release.in_fixed", s.heldShare(s.windows.fixed, members))
	t.add("release.in_affected", s.heldShare(s.windows.affected, members))
	t.add("release.in_introduced", s.heldShare(s.windows.introduced, members))
}

// addAdvisory tells how much the advisory has to go on, which says what a lack of evidence means.
func (s *search) addAdvisory(t *table) {
	t.add("advisory.terms", float64(len(s.query.Terms)))
	t.add("advisory.entities", float64(len(s.query.Entities)))
	t.add("advisory.tickets", float64(len(s.references.tickets)))
	t.add("advisory.mentions", float64(len(s.references.mentions)))
}
