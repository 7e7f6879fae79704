package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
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
	hits, rows := make([]hit, len(pool)), make(map[int32][]float32, len(pool))
	for i, score := range s.score("pool", first) {
		hits[i], rows[pool[i]] = hit{pool[i], score}, first.rows[i]
	}
	s.sortHits(hits)
	order := s.grouped(hits, s.wanted())
	short := order[:min(len(order), shortlist)]

	second, err := s.groupTable(ctx, short, first.names, rows)
	if err != nil {
		return nil, err
	}
	s.groupFeatures = second.names
	for i, score := range s.score("best", second) {
		short[i].score, short[i].features = score, second.rows[i]
	}
	slices.SortStableFunc(short, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for i := len(short); i < len(order); i++ {
		order[i].score = short[len(short)-1].score
	}
	s.chooseLeads(short)
	return order, nil
}

// anyMember reports whether a group takes a feature from whichever member has
// most of it. The rest come from its best member.
func anyMember(feature string) bool {
	switch feature {
	case "text.message", "text.message_raw", "text.weakness", "path.entity_message", "release.window",
		"shape.private_fork", "shape.security_words", "prior.message":
		return true
	case "reference.other_ids", "reference.commits_to_mention":
		return false
	}
	return strings.HasPrefix(feature, "reference.")
}

func (s *search) groupTable(ctx context.Context, groups []scored, names []string, rows map[int32][]float32) (*table, error) {
	reading, err := s.newReading(ctx)
	if err != nil {
		return nil, err
	}
	t := &table{}
	for _, g := range groups {
		members := commitsOf(g.members)
		t.begin(members)
		for i, name := range names {
			v := rows[members[0]][i]
			if anyMember(name) {
				for _, c := range members[1:] {
					if row := rows[c]; row != nil && row[i] > v {
						v = row[i]
					}
				}
			}
			t.add(name, float64(v))
		}
		s.addGroup(t, g.members)
		if err := reading.add(t, members); err != nil {
			return nil, err
		}
	}
	reading.addRarity(t)
	s.addRivalry(t)
	return t, nil
}

func (s *search) addGroup(t *table, members []equivalent.Member) {
	all := commitsOf(members)
	var onDefault, mainline float64
	var in uint64
	brought := math.NaN()
	for _, m := range members {
		onDefault = max(onDefault, bit(s.equivalents.OnDefault(m.Commit)))
		mainline = max(mainline, bit(s.equivalents.Mainline(m.Commit)))
		in |= s.windows.places[m.Commit].in
	}
	if len(s.log.Commits[all[0]].Parents) > 1 {
		brought = float64(len(s.equivalents.Brought(all[0])))
	} else if merge, ok := s.equivalents.MergedBy(all[0]); ok {
		brought = -float64(len(s.equivalents.Brought(merge)))
	}
	hit := 0.0
	for i := range s.windows.list {
		hit += float64(in >> i & 1)
	}
	rarest := math.NaN()
	for _, f := range s.log.Commits[all[0]].Files {
		if share := float64(s.touches[f.Path]) / float64(len(s.byTime)); f.Kind == commits.Code && !(share > rarest) {
			rarest = share
		}
	}
	t.add("group.on_default", onDefault)
	t.add("group.mainline", mainline)
	t.add("group.brought", brought)
	t.add("shape.file_churn", rarest)
	t.add("release.windows", hit)
	t.add("release.window_share", hit/float64(len(s.windows.list)))
	t.add("release.in_fixed", s.heldShare(s.windows.fixed, all))
	t.add("release.in_affected", s.heldShare(s.windows.affected, all))
}

// chooseLeads orders each group's members by how likely a curator is to link them.
func (s *search) chooseLeads(groups []scored) {
	t := &table{}
	for i, g := range groups {
		if len(g.members) < 2 {
			continue
		}
		members := s.equivalents.Group(g.members[0].Commit)
		groups[i].members = slices.Clone(members)
		earliest := int64(math.MaxInt64)
		for _, m := range members {
			earliest = min(earliest, s.log.Commits[m.Commit].CommitTime)
		}
		for position, m := range members {
			c := m.Commit
			_, merged := s.equivalents.MergedBy(c)
			t.begin([]int32{c})
			t.add("group.position", float64(position))
			t.add("group.size", float64(len(members)))
			t.add("group.hours_after_first", float64(s.log.Commits[c].CommitTime-earliest)/3600)
			t.flag("group.on_default", s.equivalents.OnDefault(c))
			t.flag("group.mainline", s.equivalents.Mainline(c))
			t.flag("group.merged", merged)
			t.flag("group.pull_merge", strings.HasPrefix(s.log.Commits[c].Message, "Merge pull request"))
			t.flag("shape.merge", m.Merge)
			t.flag("shape.private_fork", fromPrivateFork(s.log.Commits[c].Message))
			t.add("text.message", s.message.share(c))
			t.add("time.days_published", s.daysFrom(s.clock.published, c))
			s.addRelease(t, c)
			s.addReferences(t, c)
		}
	}
	scores := map[int32]float64{}
	for i, score := range s.score("lead", t) {
		scores[t.commits[i][0]] = score
	}
	for _, g := range groups {
		slices.SortStableFunc(g.members, func(a, b equivalent.Member) int { return cmp.Compare(scores[b.Commit], scores[a.Commit]) })
	}
}
