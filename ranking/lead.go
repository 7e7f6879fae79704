package ranking

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/equivalent"
)

// chooseLeads orders each group's members by how likely a curator is to link them.
func (s *search) chooseLeads(groups []scored) {
	t := &table{}
	for i, g := range groups {
		if len(g.members) > 1 {
			// Back in the order of equivalents, so that the first pass's choice does not count.
			groups[i].members = slices.Clone(s.equivalents.Group(g.members[0].Commit))
			s.addMembers(t, groups[i].members)
		}
	}
	scores := map[int32]float64{}
	for i, score := range s.score("lead", t) {
		scores[t.commits[i][0]] = score
	}
	for _, g := range groups {
		slices.SortStableFunc(g.members, func(a, b equivalent.Member) int {
			return cmp.Compare(scores[b.Commit], scores[a.Commit])
		})
	}
}

// addMembers adds a row for each member of one group.
func (s *search) addMembers(t *table, members []equivalent.Member) {
	earliest := int64(math.MaxInt64)
	for _, m := range members {
		earliest = min(earliest, s.log.Commits[m.Commit].CommitTime)
	}
	for position, m := range members {
		c := m.Commit
		commit := &s.log.Commits[c]
		_, merged := s.equivalents.MergedBy(c)
		t.begin([]int32{c})
		t.add("group.position", float64(position))
		t.add("group.size", float64(len(members)))
		t.add("group.hours_after_first", float64(commit.CommitTime-earliest)/hour)
		t.flag("group.on_default", s.equivalents.OnDefault(c))
		t.flag("group.mainline", s.equivalents.Mainline(c))
		t.flag("group.merged", merged)
		t.flag("group.pull_merge", strings.HasPrefix(commit.Message, "Merge pull request"))
		t.flag("shape.merge", m.Merge)
		t.flag("shape.private_fork", fromPrivateFork(commit.Message))
		t.add("text.message", s.message.share(c))
		t.add("time.days_published", s.daysFrom(s.clock.published, c))
		s.addRelease(t, c)
		s.addReferences(t, c)
	}
}
