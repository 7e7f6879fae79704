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
	featureNamed         = 3*int(clue.Kinds) + iota // the advisory calls the project by the repository's name
	featureNameWords                                // the share of that name's words that the advisory has
	featureCovers                                   // the share of the project's name that the address has
	featureCoversLeast                              // the same, of the name for which it is least
	featureCoversSubject                            // the same, of the description's subject
	featureRivalCovers                              // another candidate's address has more of those names
	featureRivalNamed                               // another candidate has a name that is a longer one of the project's
	featureOwnerNamed                               // its owner is the vendor or CNA, or is in a name
	featureOwnerWritten                             // its owner is in the text
	featureInSite                                   // its owner or name is in a reference's address
	featureSurest                                   // how far from chance its best package, product or name is
	featureFame                                     // how many records it has had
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
		f[featureSurest] = c.surest()
		f[featureFame] = magnitude(c.Records)
		f[featureAge] = magnitude(c.Age)
		wording.compare(f, c.address)
		f.cover(s.profile, c.address)
	}
	for i, c := range candidates {
		for j, rival := range candidates {
			all[i].compareRival(&all[j], wording.nameOf(c.address), wording.nameOf(rival.address))
		}
	}
	return all
}

// surest stretches the chances near 1, where 0.9 and 0.99 differ more than they look.
func (c *candidate) surest() float32 {
	const ceiling = 0.99
	best := 0.0
	for _, kind := range []clue.Kind{clue.Package, clue.Product, clue.Name, clue.Subject} {
		best = max(best, c.supports[kind].chance)
	}
	return float32(-math.Log(1-min(best, ceiling)) / 2)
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
	f[featureNamed] = truth(w.nameOf(address) != "")
	f[featureNameWords] = share(clue.Words(nameElement), func(word string) bool { return w.words[word] })
	f[featureOwnerNamed] = truth(within(w.parties, owner))
	f[featureOwnerWritten] = share(clue.Words(ownerElement), func(word string) bool { return w.words[word] })
	f[featureInSite] = (truth(within(w.sites, owner)) + truth(within(w.sites, name))) / 2
}

// nameOf returns the longest of the project's names that a repository has, with or without its owner, or "".
func (w wording) nameOf(address string) string {
	owner, name := clue.OwnerAndName(address)
	for _, known := range []string{clue.Plain(owner + name), clue.Plain(name)} {
		if slices.Contains(w.names, known) {
			return known
		}
	}
	return ""
}

func (f *Features) cover(p *clue.Profile, address string) {
	plain := clue.Plain(address)
	covered := func(name string) float32 {
		return share(clue.Words(name), func(word string) bool { return strings.Contains(plain, word) })
	}
	if len(p.Names) == 0 {
		return
	}
	f[featureCovers] = covered(p.Names[0])
	f[featureCoversLeast] = 1
	for _, name := range p.Names {
		f[featureCoversLeast] = min(f[featureCoversLeast], covered(name))
	}
	f[featureCoversSubject] = f[featureCovers]
	if i := slices.IndexFunc(p.Clues, func(c clue.Clue) bool { return c.Kind == clue.Subject }); i >= 0 {
		f[featureCoversSubject] = covered(p.Clues[i].Text)
	}
}

func (f *Features) compareRival(rival *Features, name, rivalName string) {
	lead := rival[featureCovers] + rival[featureCoversSubject] - f[featureCovers] - f[featureCoversSubject]
	f[featureRivalCovers] = max(f[featureRivalCovers], lead)
	f[featureRivalNamed] = max(f[featureRivalNamed], truth(len(rivalName) > len(name)))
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
