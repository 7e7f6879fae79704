package ranking

import (
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// A fix often comes in several commits that are not equivalents: a merge and what
// it brought, steps under one ticket, or a backport that had to be rewritten. We
// call those kin.
const (
	// kinSeconds is how soon an author must change a file again for the commits to be kin.
	kinSeconds = 2 * day
	// minKinSubject keeps subjects such as "Fix typo" from making kin.
	minKinSubject = 16
)

// ties is what may link one group to another.
type ties struct {
	commit *commits.Commit
	// merges holds the group's own merges, and those that brought a member in.
	merges  []int32
	tickets []string
	subject string
	code    []int32
}

func (h *History) tiesOf(members []int32) ties {
	t := ties{commit: &h.log.Commits[h.withDiff(members)[0]]}
	t.subject = headline(t.commit.Message)
	for _, f := range t.commit.Files {
		if f.Kind == commits.Code {
			t.code = append(t.code, f.Path)
		}
	}
	for _, c := range members {
		if h.isMerge(c) {
			t.merges = append(t.merges, c)
		} else if merge, ok := h.equivalents.MergedBy(c); ok && len(h.equivalents.Brought(merge)) > 0 {
			t.merges = append(t.merges, merge)
		}
		query.Citations(subject(h.log.Commits[c].Message), func(key string) { t.tickets = append(t.tickets, key) })
	}
	return t
}

func countShared[T comparable](a, b []T) float64 {
	shared := 0.0
	for _, v := range a {
		shared += bit(slices.Contains(b, v))
	}
	return shared
}

func (t ties) sameMerge(o ties) bool  { return countShared(t.merges, o.merges) > 0 }
func (t ties) sameTicket(o ties) bool { return countShared(t.tickets, o.tickets) > 0 }
func (t ties) sameAuthor(o ties) bool { return t.commit.Author == o.commit.Author }

func (t ties) sameSubject(o ties) bool {
	return len(t.subject) >= minKinSubject && t.subject == o.subject
}

func (t ties) secondsApart(o ties) float64 {
	return math.Abs(float64(t.commit.CommitTime - o.commit.CommitTime))
}

func (t ties) isKin(o ties) bool {
	sameSitting := t.sameAuthor(o) && t.secondsApart(o) <= kinSeconds && countShared(t.code, o.code) > 0
	return sameSitting || t.sameMerge(o) || t.sameTicket(o) || t.sameSubject(o)
}

// addKin tells each shortlisted group of its kin there.
func addKin(t *table, groups []scored) {
	kin := make([][]int, len(groups))
	for i, g := range groups {
		for j, other := range groups {
			if i != j && g.ties.isKin(other.ties) {
				kin[i] = append(kin[i], j)
			}
		}
	}
	sum := func(row int, value func(other int) float64) (total float64) {
		for _, other := range kin[row] {
			total += value(other)
		}
		return total
	}
	highest := func(feature string) func(row int) float64 {
		values := t.column(feature)
		return func(row int) float64 {
			best := values[row]
			for _, other := range kin[row] {
				best = max(best, values[other])
			}
			return float64(best)
		}
	}
	lines := t.column("shape.code_lines")
	t.addColumn("kin.count", func(row int) float64 { return float64(len(kin[row])) })
	t.addColumn("kin.earlier", func(row int) float64 {
		return sum(row, func(other int) float64 {
			return bit(groups[other].ties.commit.AuthorTime < groups[row].ties.commit.AuthorTime)
		})
	})
	t.addColumn("kin.code_share", func(row int) float64 {
		own := float64(lines[row])
		return own / (own + sum(row, func(other int) float64 { return float64(lines[other]) }))
	})
	t.addColumn("kin.match", highest("match.rare"))
	t.addColumn("kin.vector", highest("vector.commit"))
	t.addColumn("kin.prior", highest("prior.message"))
	t.addColumn("kin.window", highest("release.window"))
}

// alsoChances returns, for each group after the first, the chance that it is a fix too if the first is one.
func (s *search) alsoChances(groups []scored) []float64 {
	first := groups[0].ties
	t := &table{}
	for i, g := range groups[1:] {
		members := commitsOf(g.members)
		shared := countShared(first.code, g.ties.code)
		t.begin(members)
		t.add("also.place", float64(i))
		t.flag("also.same_merge", first.sameMerge(g.ties))
		t.flag("also.same_ticket", first.sameTicket(g.ties))
		t.flag("also.same_subject", first.sameSubject(g.ties))
		t.flag("also.same_author", first.sameAuthor(g.ties))
		t.add("also.shared_files", shared/(float64(len(first.code)+len(g.ties.code))-shared))
		t.add("also.shared_lines", sharedLines(first.commit, g.ties.commit))
		t.add("also.days_apart", first.secondsApart(g.ties)/day)
		t.add("group.size", float64(len(members)))
		t.flag("group.on_default", slices.ContainsFunc(members, s.equivalents.OnDefault))
		t.flag("shape.merge", s.isMerge(members[0]))
		t.flag("shape.no_code", s.groupLacksCode(members))
		s.addRelease(t, members[0])
		s.addReferences(t, members[0])
	}
	chances := s.score("also", t)
	for i, logit := range chances {
		chances[i] = sigmoid(logit)
	}
	return chances
}

// sharedLines estimates the share of their changed lines that two commits have in common.
func sharedLines(a, b *commits.Commit) float64 {
	equal := 0.0
	for i, slot := range a.Sketch {
		equal += bit(slot != 0 && slot == b.Sketch[i])
	}
	return equal / commits.SketchSize
}
