package products

import (
	"cmp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// Match is a repository that an advisory may be about.
type Match struct {
	URL string
	// Chance estimates how likely that is. An advisory's matches sum to less than 1.
	Chance float64
	// Clue is the one that speaks most for it, and Records how many records showed that.
	Clue    clue.Clue
	Records int
}

// Matches returns the repositories that a profile's clues lead to, the likeliest first.
func (c *Catalog) Matches(p *clue.Profile) []Match {
	s := c.search(p)
	candidates := s.leading()
	chances := c.model.chances(s.features(candidates))
	matches := make([]Match, len(candidates))
	for i, candidate := range candidates {
		best := candidate.bestSupport()
		matches[i] = Match{URL: candidate.URL, Chance: chances[i], Clue: best.clue, Records: best.records}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Chance, a.Chance) })
	return matches
}

// bestSupport prefers a telling kind of clue to a slightly surer one.
func (c *candidate) bestSupport() support {
	const margin = 1.5
	var best support
	for _, s := range &c.supports {
		if s.chance > best.chance*margin {
			best = s
		}
	}
	return best
}

// Example returns a profile's candidates for fitting a model. right tells the right ones by their address.
func (c *Catalog) Example(p *clue.Profile, right func(address string) bool) Example {
	s := c.search(p)
	candidates := s.leading()
	return Example{
		Candidates: s.features(candidates),
		Right:      slices.IndexFunc(candidates, func(c *candidate) bool { return right(c.address) }),
	}
}

// ForPackage returns the repository in which a package's flaws have mostly been fixed.
func (c *Catalog) ForPackage(pkg advisory.Package) (url string, ok bool) {
	of, _ := clue.OfPackage(pkg)
	return c.usual(of, 1)
}

// ForProduct returns the repository in which a vendor's product has mostly been fixed.
func (c *Catalog) ForProduct(product advisory.Product) (url string, ok bool) {
	if of, hasVendor := clue.OfProduct(product); hasVendor {
		return c.usual(of, 1)
	}
	return "", false
}

// Source returns the repository in which flaws are fixed when records point to
// another: the project behind a read-only split, say, or behind its former name.
func (c *Catalog) Source(url string, packages []advisory.Package) (source string, ok bool) {
	const minRecords = 2
	address := clue.Address(url)
	clues := []clue.Clue{{Kind: clue.Link, Key: address}}
	// Packagist wants a repository for each package, and a split is named after its package.
	for _, pkg := range packages {
		if pkg.Ecosystem == "Packagist" && strings.HasSuffix(address, "/"+strings.ToLower(pkg.Name)) {
			of, _ := clue.OfPackage(pkg)
			clues = append(clues, of)
		}
	}
	for _, of := range clues {
		if source, ok := c.usual(of, minRecords); ok {
			return source, clue.Address(source) != address
		}
	}
	return "", false
}

// usual returns the repository that most records with a clue led to, if enough did.
func (c *Catalog) usual(of clue.Clue, minRecords int) (url string, ok bool) {
	const minShare = 2.0 / 3
	entry, _ := c.entry(of)
	if len(entry.Postings) == 0 {
		return "", false
	}
	first := entry.Postings[0]
	if first.Share < minShare || first.Records < minRecords {
		return "", false
	}
	return c.repository(first.Repository).URL, true
}

// Established reports whether the catalog has settled where a package or product
// leads: to one repository, or time and again to none.
func (c *Catalog) Established(of clue.Clue) bool {
	const minClosed = 5
	entry, _ := c.entry(of)
	_, usual := c.usual(of, 1)
	return usual || entry.Resolved == 0 && entry.Others >= minClosed
}

// Mirrors returns a project's addresses on other hosts, the best first.
func (c *Catalog) Mirrors(url string) []string {
	entry, _ := c.entry(clue.Clue{Kind: clue.Mirror, Key: clue.Address(url)})
	var urls []string
	for _, posting := range entry.Postings {
		urls = append(urls, c.repository(posting.Repository).URL)
	}
	return urls
}

// Generic reports whether a name is a common word, and so tells no project.
func (c *Catalog) Generic(name string) bool {
	usage, _ := c.entry(clue.Clue{Kind: clue.Mention, Key: clue.Plain(name)})
	return usage.generic(func(Posting) bool { return true })
}
