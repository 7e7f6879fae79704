package ranking

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// A commit of only tests or documents mends nothing, but often tells of the fix
// that its author made just before or after it.
const (
	besideCommits = 3
	besideSeconds = 2 * day
	// besideTexts is how many of the best matches by text may pass their score on.
	besideTexts = 50
	// behindCode is how far below the best group of code such a group is scored, at least.
	behindCode = 0.01
)

// lacksCode reports whether a commit changes only tests and documents.
func (h *History) lacksCode(c int32) bool {
	commit := &h.log.Commits[c]
	if len(commit.Files) == 0 || int(commit.FileCount) > len(commit.Files) {
		return false
	}
	return !slices.ContainsFunc(commit.Files, h.ships)
}

// ships reports whether a file can be part of what users run.
func (h *History) ships(f commits.File) bool {
	switch f.Kind {
	case commits.Test, commits.Changelog, commits.Doc:
		return false
	case commits.Generated:
		// Binary samples are of this kind wherever they lie.
		return !strings.Contains(h.log.Paths[f.Path], "test")
	}
	return true
}

// groupLacksCode reports whether a group's commits change tests or documents, and nothing else.
func (h *History) groupLacksCode(members []int32) bool {
	hasCode := func(c int32) bool { return len(h.log.Commits[c].Files) > 0 && !h.lacksCode(c) }
	return slices.ContainsFunc(members, h.lacksCode) && !slices.ContainsFunc(members, hasCode)
}

// codeBeside returns the commits of code that the author of a commit without any made around it.
func (h *History) codeBeside(c int32) []int32 {
	if !h.lacksCode(c) {
		return nil
	}
	commit := &h.log.Commits[c]
	at := int(h.position[c])
	var beside []int32
	for _, n := range h.byTime[max(0, at-besideCommits):min(len(h.byTime), at+besideCommits+1)] {
		other := &h.log.Commits[n]
		near := abs(int(other.CommitTime-commit.CommitTime)) <= besideSeconds
		if near && other.Author == commit.Author && len(other.Files) > 0 && !h.lacksCode(n) {
			beside = append(beside, n)
		}
	}
	return beside
}

// followBeside passes an id or ticket from commits without code to the code beside them.
func (s *search) followBeside() {
	for _, c := range slices.SortedFunc(maps.Keys(s.references.of), s.byPosition) {
		ref := s.references.of[c]
		shared := cmp.Or(ref.cites, ref.adds, ref.ticket)
		if shared == "" {
			continue
		}
		for _, n := range s.codeBeside(c) {
			to := s.references.at(n)
			if to.beside == "" || s.commitsApart(c, n) < s.commitsApart(to.neighbour, n) {
				to.beside = shared
				to.neighbour = c
			}
		}
	}
}

func (h *History) commitsApart(a, b int32) int { return abs(int(h.position[a] - h.position[b])) }

// textBeside gives commits of code the best share that a commit without code beside them has of a channel.
func (s *search) textBeside(ch *channel) *channel {
	scores := make([]float32, len(s.log.Commits))
	for _, h := range ch.top[:min(len(ch.top), besideTexts)] {
		for _, n := range s.codeBeside(h.commit) {
			scores[n] = max(scores[n], float32(ch.share(h.commit))/float32(s.commitsApart(h.commit, n)))
		}
	}
	return s.newChannel(scores)
}

// putCodeFirst lowers the groups without code until one with code leads.
func (h *History) putCodeFirst(groups []scored) {
	best := math.Inf(-1)
	var without []*scored
	for i, g := range groups {
		if h.groupLacksCode(commitsOf(g.members)) {
			without = append(without, &groups[i])
		} else {
			best = max(best, g.score)
		}
	}
	if len(without) == len(groups) {
		return
	}
	for _, g := range without {
		g.score = min(g.score, best-behindCode)
	}
}
