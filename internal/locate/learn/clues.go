package learn

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// readClues gives each flaw its clues, and a home to those that only name a package whose home is known.
func readClues(flaws []*flaw) {
	texts := make([][][]string, len(flaws))
	for i, f := range flaws {
		texts[i] = f.readClues()
	}
	housePackages(flaws)
	names := map[uint64]bool{}
	for _, f := range flaws {
		if f.home == nil {
			continue
		}
		f.addCalled()
		for _, hash := range f.names() {
			names[hash] = true
		}
	}
	for i, f := range flaws {
		f.findMentions(texts[i], names)
	}
}

// readClues returns the words in which names are to be looked for.
func (f *flaw) readClues() (texts [][]string) {
	for _, record := range f.records {
		p := clue.Read(record)
		for _, c := range p.Clues {
			// A distributor's list says where a project is shipped, not what it is called.
			if c.Kind != clue.Shipped {
				f.addClue(c)
			}
		}
		f.spellings = append(f.spellings, p.Spellings...)
		texts = append(texts, p.Words)
		for _, name := range p.Names {
			texts = append(texts, clue.Words(name))
		}
	}
	return texts
}

func (f *flaw) addClue(c clue.Clue) {
	if c.Kind == clue.Subject {
		c.Kind = clue.Name
	}
	c.Text = ""
	if !slices.Contains(f.clues, c) {
		f.clues = append(f.clues, c)
	}
}

// addCalled adds the names that the flaw's repository itself has.
func (f *flaw) addCalled() {
	for _, e := range f.evidence {
		if !slices.ContainsFunc(f.home.places, func(p *place) bool { return clue.Address(p.url) == clue.Address(e.url) }) {
			continue
		}
		owner, name := clue.OwnerAndName(clue.Address(e.url))
		f.addClue(clue.Clue{Kind: clue.Called, Key: clue.Plain(name)})
		f.addClue(clue.Clue{Kind: clue.Called, Key: clue.Plain(owner + name)})
	}
}

// names returns the hashes that the flaw's names would have as mentions.
func (f *flaw) names() []uint64 {
	var hashes []uint64
	for _, c := range f.clues {
		if c.Kind == clue.Name || c.Kind == clue.Called {
			hashes = append(hashes, clue.Clue{Kind: clue.Mention, Key: c.Key}.Hash())
		}
	}
	return hashes
}

func (f *flaw) findMentions(texts [][]string, names map[uint64]bool) {
	for _, words := range texts {
		clue.Phrases(words, func(key string, _, _ int) {
			hash := clue.Clue{Kind: clue.Mention, Key: key}.Hash()
			if names[hash] && !slices.Contains(f.mentions, hash) {
				f.mentions = append(f.mentions, hash)
			}
		})
	}
}

// housePackages gives a flaw with no evidence of its own the home that its
// package's other flaws nearly all have, so that its wording is learned too.
func housePackages(flaws []*flaw) {
	const minShare = 0.8
	homes := map[string]map[*project]int{}
	totals := map[string]int{}
	for _, f := range flaws {
		for _, pkg := range f.packages() {
			if f.home == nil {
				break
			}
			if homes[pkg] == nil {
				homes[pkg] = map[*project]int{}
			}
			homes[pkg][f.home]++
			totals[pkg]++
		}
	}
	for _, f := range flaws {
		packages := f.packages()
		if f.home != nil || len(packages) != 1 {
			continue
		}
		for home, count := range homes[packages[0]] {
			if float64(count) >= minShare*float64(totals[packages[0]]) {
				f.home = home
			}
		}
	}
}

func (f *flaw) packages() []string {
	var keys []string
	for _, c := range f.clues {
		if c.Kind == clue.Package {
			keys = append(keys, c.Key)
		}
	}
	return keys
}
