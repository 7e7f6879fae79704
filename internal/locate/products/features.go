package products

import (
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// The features of a candidate. The first three have a value for each kind of clue.
const (
	featureChance  = 0                   // the chance that its best clue gives it
	featureRecords = int(clue.Kinds)     // how many records that rests on
	featureRival   = 2 * int(clue.Kinds) // the best chance of another repository
)

const (
	featureNamed        = 3*int(clue.Kinds) + iota // the advisory calls the project by the repository's name
	featureNameWords                               // the share of that name's words that the advisory has
	featureCovers                                  // the share of the project's name that the address has
	featureCoversLeast                             // the same, of the name for which it is least
	featureOwnerNamed                              // its owner is the vendor or CNA, or is in a name
	featureOwnerWritten                            // its owner is in the text
	featureInSite                                  // its owner or name is in a reference's address
	featureFame                                    // how many records it has had
	featureAge
	featureHasProduct
	featureNewProduct
	featureNewPackage
	featureNewSubject
	featureClosedProduct // how often records with this clue have no repository
	featureClosedName
	featureClosedSubject
	featureClosedVendor
	featureClosedAssigner
	featureCount
)

// Features is what the model knows of one candidate.
type Features [featureCount]float32

// wording is an advisory's words, arranged for comparing with addresses.
type wording struct {
	names   []string
	words   map[string]bool
	parties string // the names, vendors and CNA
	sites   string
}

func newWording(p *clue.Profile) wording {
	w := wording{words: map[string]bool{}}
	for _, word := range p.Words {
		w.words[word] = true
	}
	for _, name := range p.Names {
		w.names = append(w.names, clue.Plain(name))
		for _, word := range clue.Words(name) {
			w.words[word] = true
		}
	}
	parties := slices.Clone(w.names)
	var sites []string
	for _, c := range p.Clues {
		switch c.Kind {
		case clue.Vendor, clue.Assigner, clue.Package:
			parties = append(parties, clue.Plain(c.Key))
		case clue.Site, clue.Link:
			sites = append(sites, clue.Plain(c.Key))
		}
	}
	w.parties = strings.Join(parties, " ")
	w.sites = strings.Join(sites, " ")
	return w
}

func (s *search) features(candidates []*candidate) []Features {
	if len(candidates) == 0 {
		return nil
	}
	shared := s.context()
	wording := newWording(s.profile)
	all := make([]Features, len(candidates))
	for i, c := range candidates {
		f := &all[i]
		*f = shared
		for kind, support := range &c.supports {
			f[featureChance+kind] = float32(support.chance)
			f[featureRecords+kind] = magnitude(support.records)
		}
		for _, rival := range candidates {
			for kind, support := range &rival.supports {
				if rival != c {
					f[featureRival+kind] = max(f[featureRival+kind], float32(support.chance))
				}
			}
		}
		f[featureFame] = magnitude(c.Records)
		f[featureAge] = magnitude(c.Age)
		wording.compare(f, c.address)
		f.cover(s.profile.Names, c.address)
	}
	return all
}

// context returns the features that are the same for every candidate.
func (s *search) context() (f Features) {
	unseen := func(kind clue.Kind) float32 {
		_, seen := s.known[kind]
		return truth(s.profile.Has(kind) && !seen)
	}
	closed := func(kind clue.Kind) float32 {
		e := s.known[kind]
		return float32(e.Others) / float32(e.Resolved+e.Others+1)
	}
	f[featureHasProduct] = truth(s.profile.Has(clue.Product))
	f[featureNewProduct] = unseen(clue.Product)
	f[featureNewPackage] = unseen(clue.Package)
	f[featureNewSubject] = unseen(clue.Subject)
	f[featureClosedProduct] = closed(clue.Product)
	f[featureClosedName] = closed(clue.Name)
	f[featureClosedSubject] = closed(clue.Subject)
	f[featureClosedVendor] = closed(clue.Vendor)
	f[featureClosedAssigner] = closed(clue.Assigner)
	return f
}

func (w wording) compare(f *Features, address string) {
	ownerElement, nameElement := clue.OwnerAndName(address)
	owner := clue.Plain(ownerElement)
	name := clue.Plain(nameElement)
	within := func(text, part string) bool { return len(part) >= 3 && strings.Contains(text, part) }
	f[featureNamed] = truth(slices.Contains(w.names, name) || slices.Contains(w.names, owner+name))
	f[featureNameWords] = share(clue.Words(nameElement), func(word string) bool { return w.words[word] })
	f[featureOwnerNamed] = truth(within(w.parties, owner))
	f[featureOwnerWritten] = share(clue.Words(ownerElement), func(word string) bool { return w.words[word] })
	f[featureInSite] = (truth(within(w.sites, owner)) + truth(within(w.sites, name))) / 2
}

func (f *Features) cover(names []string, address string) {
	plain := clue.Plain(address)
	for i, name := range names {
		covered := share(clue.Words(name), func(word string) bool { return strings.Contains(plain, word) })
		if i == 0 {
			f[featureCovers] = covered
			f[featureCoversLeast] = covered
		}
		f[featureCoversLeast] = min(f[featureCoversLeast], covered)
	}
}

func share(words []string, holds func(string) bool) float32 {
	count := 0
	for _, word := range words {
		if holds(word) {
			count++
		}
	}
	return float32(count) / float32(max(len(words), 1))
}

// magnitude maps the usual counts to about 0 to 1.
func magnitude(count int) float32 { return float32(math.Log1p(float64(count)) / 5) }

func truth(b bool) float32 {
	if b {
		return 1
	}
	return 0
}
