package products

import (
	"cmp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

const (
	// maxCandidates is how many repositories the model weighs for one advisory.
	maxCandidates = 6
	// minChance is the least chance at which a clue puts a repository forward.
	minChance = 0.1
)

// support is the best clue of one kind for a repository.
type support struct {
	clue    clue.Clue
	chance  float64
	records int
}

// candidate is a repository that some clue led to.
type candidate struct {
	Repository
	address  string
	supports [clue.Kinds]support
	// proposed is true if more than a common word leads to it.
	proposed bool
}

// search gathers the candidates for one advisory.
type search struct {
	catalog    *Catalog
	profile    *clue.Profile
	candidates map[string]*candidate
	// known is the entry of each kind's least promising clue, among those that the catalog has.
	known map[clue.Kind]Entry
}

func (c *Catalog) search(p *clue.Profile) *search {
	s := &search{catalog: c, profile: p, candidates: map[string]*candidate{}, known: map[clue.Kind]Entry{}}
	for _, each := range p.Clues {
		s.follow(each)
	}
	for _, name := range p.Names {
		s.follow(clue.Clue{Kind: clue.Called, Key: clue.Plain(name), Text: name})
		s.followPhrases(clue.Part, clue.Words(name))
	}
	s.followPhrases(clue.Mention, p.Words)
	for _, spelling := range p.Spellings {
		s.spell(spelling)
	}
	return s
}

func (s *search) follow(c clue.Clue) {
	if entry, ok := s.catalog.entry(c); ok {
		s.count(c, entry)
	}
}

func (s *search) count(c clue.Clue, entry Entry) {
	if least, ok := s.known[c.Kind]; !ok || entry.openness() < least.openness() {
		s.known[c.Kind] = entry
	}
	for _, posting := range entry.Postings {
		chance := entry.chance(posting)
		found := s.add(s.catalog.repository(posting.Repository), support{c, chance, posting.Records})
		if chance >= minChance && !s.catalog.generic(c, posting.Repository) {
			found.proposed = true
		}
	}
}

func (s *search) add(r Repository, by support) *candidate {
	address := clue.Address(r.URL)
	found := s.candidates[address]
	if found == nil {
		found = &candidate{Repository: r, address: address}
		s.candidates[address] = found
	}
	if by.chance > found.supports[by.clue.Kind].chance {
		found.supports[by.clue.Kind] = by
	}
	return found
}

// followPhrases follows the known names among some words, but not those within a longer one.
func (s *search) followPhrases(kind clue.Kind, words []string) {
	type phrase struct {
		clue       clue.Clue
		entry      Entry
		start, end int
	}
	var found []phrase
	clue.Phrases(words, func(key string, start, end int) {
		c := clue.Clue{Kind: kind, Key: key}
		if entry, ok := s.catalog.entry(c); ok && len(entry.Postings) > 0 {
			c.Text = strings.Join(words[start:end], " ")
			found = append(found, phrase{c, entry, start, end})
		}
	})
	for _, p := range found {
		covers := func(o phrase) bool { return o.start <= p.start && p.end <= o.end && o.clue.Key != p.clue.Key }
		if !slices.ContainsFunc(found, covers) {
			s.count(p.clue, p.entry)
		}
	}
}

// spell puts forward the address that a vendor's habit would give, for a name that no record has had.
func (s *search) spell(spelling clue.Spelling) {
	if _, known := s.catalog.usual(clue.Clue{Kind: clue.Name, Key: clue.Plain(spelling.Habit.Text)}, 1); known {
		return
	}
	entry, _ := s.catalog.entry(spelling.Habit)
	for _, posting := range entry.Postings {
		if chance := entry.chance(posting); chance >= minChance {
			url := s.catalog.repository(posting.Repository).URL + spelling.Suffix
			s.add(Repository{URL: url}, support{spelling.Habit, chance, posting.Records}).proposed = true
		}
	}
}

// leading returns the best supported of the candidates that were put forward.
func (s *search) leading() []*candidate {
	var kept []*candidate
	for _, c := range s.candidates {
		if c.proposed {
			kept = append(kept, c)
		}
	}
	slices.SortFunc(kept, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.total(), a.total()), cmp.Compare(a.address, b.address))
	})
	return kept[:min(len(kept), maxCandidates)]
}

func (c *candidate) total() (sum float64) {
	for _, s := range &c.supports {
		sum += s.chance
	}
	return sum
}

// A name is generic if at least so many records use it, and less than that share of them for one project.
const (
	genericRecords = 12
	genericShare   = 0.1
)

// generic reports whether a clue is a name that records mostly use for other things than one repository.
func (c *Catalog) generic(name clue.Clue, repository int) bool {
	switch name.Kind {
	case clue.Name, clue.Subject, clue.Called, clue.Shipped:
	default:
		return false
	}
	usage, _ := c.entry(clue.Clue{Kind: clue.Mention, Key: name.Key})
	return usage.generic(func(p Posting) bool { return p.Repository == repository })
}

// generic reports whether the entry is of a phrase in common use, and seldom for any of some repositories.
func (e Entry) generic(among func(Posting) bool) bool {
	means := func(p Posting) bool { return among(p) && e.chance(p) >= genericShare }
	return e.Resolved+e.Others >= genericRecords && !slices.ContainsFunc(e.Postings, means)
}
