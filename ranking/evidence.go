package ranking

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/result"
)

const (
	maxQuotedPath  = 200
	maxQuotedName  = 80
	maxQuotedNames = 4
	quotedHash     = 10
	// tellingChance is how sure the flaw model must be for its view to be worth reading.
	tellingChance = 0.4
)

// witness states what ties candidates to the advisory.
type witness struct {
	*search
	// names are the advisory's identifiers and routes.
	names []string
	// rarity is that of each of the advisory's terms among the history's messages.
	rarity map[token.Term]float64
}

func (s *search) newWitness(ctx context.Context) *witness {
	rarity, err := s.rarities(ctx, lexical.Message, s.query.Terms)
	if err != nil {
		s.err = err
	}
	return &witness{search: s, names: s.searchable(), rarity: rarity}
}

// evidence states the facts that tie a group to the advisory, strongest first.
func (w *witness) evidence(g scored) []result.Note {
	all := commitsOf(g.members)
	notes := []result.Note{}
	add := func(kind, text string) {
		if text != "" {
			notes = append(notes, result.Note{Kind: kind, Text: text})
		}
	}
	add("id", w.ofAny(all, w.idEvidence))
	add("reference", w.ofAny(all, w.ticketEvidence))
	add("release", w.ofAny(all, w.releaseEvidence))
	add("file", w.ofAny(all, w.fileEvidence))
	add("code", w.codeEvidence(all))
	add("flaw", w.flawEvidence(all))
	add("words", w.ofAny(all, w.wordEvidence))
	add("fork", w.ofAny(all, w.forkEvidence))
	add("time", w.dateEvidence(all[0]))
	add("sibling", rivalEvidence(g.rival))
	return notes
}

// ofAny returns the first text that a member gives.
func (w *witness) ofAny(members []int32, evidence func(c int32) string) string {
	for i, c := range members {
		switch text := evidence(c); {
		case text == "":
		case i == 0:
			return text
		default:
			return text + " (in " + w.shortHash(c) + ")"
		}
	}
	return ""
}

func (h *History) shortHash(c int32) string { return h.log.Commits[c].Hash.String()[:quotedHash] }

func (s *search) idEvidence(c int32) string {
	switch ref := s.references.of[c]; {
	case ref == nil:
	case ref.cites != "":
		return "the message names " + ref.cites
	case ref.adds != "":
		return "an added line names " + ref.adds
	}
	return ""
}

// forkEvidence tells of a private fork whose advisory is unknown.
func (s *search) forkEvidence(c int32) string {
	if !fromPrivateFork(s.log.Commits[c].Message) || s.idEvidence(c) != "" || s.otherIDs(c) > 0 {
		return ""
	}
	return "merged from the private fork of a GitHub security advisory, which may be another one"
}

func (s *search) ticketEvidence(c int32) string {
	switch ref := s.references.of[c]; {
	case ref == nil:
	case ref.pull:
		return "the message names pull request " + ref.ticket + ", which the advisory links"
	case ref.ticket != "":
		return "the message and the advisory both name " + ref.ticket
	case ref.merged != "":
		return "brought in by a merge that names " + ref.merged + ", as the advisory does"
	case ref.noted != "" && strings.HasPrefix(s.log.Commits[c].Hash.String(), ref.noted):
		return "another commit gives this one's hash beside the advisory's id"
	case ref.noted != "":
		return "another commit names " + ref.noted + " beside the advisory's id"
	case ref.beside != "":
		return "made beside " + s.shortHash(ref.neighbour) + ", which changes only tests or documents and names " + ref.beside
	}
	return ""
}

func (s *search) releaseEvidence(c int32) string {
	w, ok := s.windows.holding(c)
	if !ok || !w.Exact && !w.Announced || w.bound.standing == overruled {
		return ""
	}
	first := "first released in " + w.Release
	if w.Announced {
		first += " (going by the commit that sets that version)"
	}
	switch {
	case w.Tag < 0:
		return "not yet released; made after " + w.bound.Version + ", which the advisory names"
	case w.bound.Kind == release.Fixed:
		return first + ", which the advisory names as fixed"
	case w.bound.Kind == release.LastAffected:
		return first + ", the release after the last affected one"
	}
	return first + ", the release after " + w.bound.Version + ", which the advisory names"
}

func (s *search) fileEvidence(c int32) string {
	if file, sure := s.namedFile(c); sure >= byLongName {
		return "changes " + terse.Clip(s.log.Paths[file], maxQuotedPath) + ", which the advisory names"
	}
	return ""
}

// codeEvidence lists the advisory's identifiers that a group changes, or else just those that no rival does.
func (w *witness) codeEvidence(members []int32) string {
	changed := w.changedNames(w.withDiff(members)[0])
	if len(changed) == 0 {
		return ""
	}
	if w.passageOf(members) != nil {
		sole := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return w.reading.changers[name] != 1 })
		if len(sole) > 0 {
			return "the only candidate to change " + quoteNames(sole) + ", which the advisory names"
		}
	}
	return "the diff and the advisory both name " + quoteNames(changed)
}

func quoteNames(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxQuotedNames)] {
		quoted = append(quoted, terse.Clip(name, maxQuotedName))
	}
	return strings.Join(quoted, ", ")
}

// changedNames returns the advisory's identifiers that a commit's lines hold, less those that are part of another.
func (w *witness) changedNames(c int32) []string {
	if len(w.names) == 0 {
		return nil
	}
	change, err := w.src.Change(c)
	if err != nil {
		w.err = err
		return nil
	}
	var changed []string
	for _, name := range w.names {
		inDiff := func(f commits.FileChange) bool { return changesName(commits.FileChange{Diff: f.Diff}, name) }
		inLonger := func(other string) bool { return strings.Contains(other, name) }
		if slices.ContainsFunc(change.Files, inDiff) && !slices.ContainsFunc(changed, inLonger) {
			changed = append(changed, name)
		}
	}
	return changed
}

// passageOf returns what was read of a shortlisted group, or nil.
func (w *witness) passageOf(members []int32) *passage {
	if w.reading == nil {
		return nil
	}
	for _, p := range w.reading.passages {
		if slices.Contains(members, p.commit) {
			return p
		}
	}
	return nil
}

func (w *witness) flawEvidence(members []int32) string {
	p := w.passageOf(members)
	if p == nil {
		return ""
	}
	chances := w.models.flaws.byCode(p)
	for _, kind := range w.query.Kinds {
		if chances[kind] >= tellingChance {
			return "its code resembles other projects' fixes of " + w.models.reader.Label(kind)
		}
	}
	return ""
}

func (s *search) dateEvidence(c int32) string {
	days := s.daysFrom(s.clock.published, c)
	event := "the advisory was published"
	if math.IsNaN(days) {
		days = s.daysFrom(s.clock.reserved, c)
		event = "the id was reserved"
	}
	switch whole := math.Round(math.Abs(days)); {
	case math.IsNaN(days):
		return ""
	case whole <= 1:
		return "committed within a day or so of when " + event
	case days < 0:
		return fmt.Sprintf("committed %.0f days before %s", whole, event)
	default:
		return fmt.Sprintf("committed %.0f days after %s", whole, event)
	}
}
