// Package clue reads from an advisory everything that may tell which project
// it is about: names, packages, addresses and who issued it. It knows no
// project itself; the catalog says what each clue is worth.
package clue

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/patchtrace/patchtrace/advisory"
)

// Kind is the part of a record that a clue comes from.
type Kind uint8

// The kinds, from the most telling.
const (
	Package  Kind = iota // a package of a registry
	Product              // a vendor and product, or a CPE
	Name                 // a product's or package's name, without its vendor or registry
	Subject              // the name that the description is about
	Called               // any such name, as the name of a repository
	Habit                // a way in which a vendor spells its repositories' addresses
	Link                 // a repository that a reference points into
	Site                 // the start of a reference's address
	Part                 // some words of a name
	Mention              // some words of the text
	Shipped              // one of many packages that a distributor lists
	Group                // a package's Maven group, npm scope or Composer vendor
	Vendor               // a vendor alone
	Assigner             // the CVE Numbering Authority

	// Kinds is the number of kinds that are read from a record.
	Kinds
	// Mirror is a repository's address, under which its other addresses are filed.
	Mirror = Kinds
)

// Clue is one fact that advisories of the same project tend to share.
type Clue struct {
	Kind Kind
	// Key is the same for every spelling.
	Key string
	// Text is the record's own spelling.
	Text string
}

// Hash is what a clue is filed under. Kinds that hold the same sort of name share
// their hashes, so that what one record calls its product another may have as its subject.
func (c Clue) Hash() uint64 {
	shelf := c.Kind
	switch shelf {
	case Subject, Shipped:
		shelf = Name
	case Part:
		shelf = Mention
	}
	const oddConstant = 0x9e3779b97f4a7c15
	return xxhash.Sum64String(c.Key) + uint64(shelf)*oddConstant
}

// Bounds on what is read, so that no record costs much.
const (
	maxPackages = 24
	maxProducts = 8
	// maxOwnPackages is the most packages that can all be taken for the project's own.
	maxOwnPackages = 4
	maxName        = 120
)

// Profile is what an advisory says of its project.
type Profile struct {
	// Clues holds every clue but those of the kinds Called, Habit, Part and Mention.
	Clues []Clue
	// Names are what the project is called, the most reliable first.
	Names     []string
	Spellings []Spelling
	// Words open the summary and the description.
	Words []string
}

// Read gathers an advisory's clues.
func Read(a advisory.Advisory) Profile {
	var p Profile
	products := upstream(a.Products)
	for _, product := range products {
		p.addProduct(product)
	}
	for _, subject := range subjects(a.Summary, a.Description) {
		p.addName(Subject, subject)
	}
	p.addPackages(a)
	p.add(Assigner, Plain(a.Assigner), a.Assigner)
	p.addReferences(a)
	p.addSpellings(products, a.Assigner)
	p.Words = slices.Concat(Words(opening(a.Summary)), Words(opening(a.Description)))
	return p
}

// Has reports whether the profile has a clue of a kind.
func (p *Profile) Has(kind Kind) bool {
	return slices.ContainsFunc(p.Clues, func(c Clue) bool { return c.Kind == kind })
}

func (p *Profile) add(kind Kind, key, text string) {
	same := func(c Clue) bool { return c.Kind == kind && c.Key == key }
	if key != "" && !slices.ContainsFunc(p.Clues, same) {
		p.Clues = append(p.Clues, Clue{Kind: kind, Key: key, Text: text})
	}
}

func (p *Profile) addName(kind Kind, name string) {
	key := Plain(name)
	if key == "" || len(name) > maxName {
		return
	}
	p.add(kind, key, name)
	if !slices.ContainsFunc(p.Names, func(known string) bool { return Plain(known) == key }) {
		p.Names = append(p.Names, name)
	}
}

// distributors list every product of theirs that ships the flawed project.
var distributors = []string{"redhat", "fedora", "fedoraproject", "debian"}

// upstream returns the first products that are not a distributor's, or the repository that published the advisory.
func upstream(products []advisory.Product) []advisory.Product {
	var kept []advisory.Product
	for _, product := range products {
		distributed := slices.Contains(distributors, vendorKey(product.Vendor)) || strings.HasPrefix(Plain(product.Name), "redhat")
		if !distributed && !advisory.HoldsNotices(product.Name) && len(kept) < maxProducts {
			kept = append(kept, product)
		}
	}
	return kept
}

func (p *Profile) addProduct(product advisory.Product) {
	p.addName(Name, product.Name)
	c, ok := OfProduct(product)
	if !ok {
		return
	}
	p.add(Product, c.Key, c.Text)
	vendor := vendorKey(product.Vendor)
	p.add(Vendor, vendor, product.Vendor)
	if !strings.HasPrefix(Plain(product.Name), vendor) {
		p.addName(Name, vendor+" "+product.Name)
	}
}

// OfProduct returns the clue of a product, which must have a vendor.
func OfProduct(product advisory.Product) (Clue, bool) {
	vendor := vendorKey(product.Vendor)
	name := Plain(product.Name)
	if vendor == "" || name == "" {
		return Clue{}, false
	}
	// A CNA writes "Apache HTTP Server" where a CPE has "http_server".
	name = cmp.Or(strings.TrimPrefix(name, vendor), name)
	return Clue{Kind: Product, Key: vendor + "/" + name, Text: product.Vendor + " / " + product.Name}, true
}

// OfVendor returns the clue of a vendor.
func OfVendor(vendor string) Clue { return Clue{Kind: Vendor, Key: vendorKey(vendor), Text: vendor} }

// legalWords come and go in a vendor's name.
var legalWords = strings.Fields(`ag co com community corp corporation foundation gmbh group inc io llc ltd
	org project software team the`)

func vendorKey(vendor string) string {
	words := slices.DeleteFunc(Words(vendor), func(word string) bool { return slices.Contains(legalWords, word) })
	return strings.Join(words, "")
}

func (p *Profile) addPackages(a advisory.Advisory) {
	// A record's products are among its packages too.
	packages := slices.DeleteFunc(slices.Clone(a.Packages), func(pkg advisory.Package) bool {
		sameName := func(product advisory.Product) bool { return product.Name == pkg.Name }
		return pkg.Ecosystem == "" && slices.ContainsFunc(a.Products, sameName)
	})
	for _, pkg := range packages[:min(len(packages), maxPackages)] {
		c, registered := OfPackage(pkg)
		few := len(packages) <= maxOwnPackages
		if registered && (few || !distributed(pkg)) {
			p.add(Package, c.Key, c.Text)
		}
		if registered && groupOf(pkg.Name) != "" {
			p.add(Group, groupOf(c.Key), groupOf(pkg.Name))
		}
		if few {
			p.addName(Name, shortName(pkg))
		} else {
			p.add(Shipped, Plain(shortName(pkg)), pkg.Name)
		}
	}
}

// OfPackage returns the clue of a package, which must have an ecosystem.
func OfPackage(pkg advisory.Package) (Clue, bool) {
	if pkg.Ecosystem == "" || pkg.Name == "" {
		return Clue{}, false
	}
	ecosystem := strings.ToLower(pkg.Ecosystem)
	name := strings.ToLower(pkg.Name)
	switch {
	case distributed(pkg):
		ecosystem = "deb"
	case ecosystem == "pypi":
		name = strings.Join(Words(name), "-")
	}
	return Clue{Kind: Package, Key: ecosystem + "/" + name, Text: pkg.Name}, true
}

// groupOf returns all of a package's name or key but the last part.
func groupOf(name string) string {
	return name[:max(strings.LastIndexAny(name, ":/"), 0)]
}

// distributed reports whether a package is Debian's or Ubuntu's, of any release.
func distributed(pkg advisory.Package) bool {
	return strings.HasPrefix(pkg.Ecosystem, "Debian") || strings.HasPrefix(pkg.Ecosystem, "Ubuntu")
}

// shortName is a package's name without a Maven group, or a Go module's host and major version.
func shortName(pkg advisory.Package) string {
	if _, artifact, ok := strings.Cut(pkg.Name, ":"); ok && pkg.Ecosystem == "Maven" {
		return artifact
	}
	parts := strings.Split(pkg.Name, "/")
	if len(parts) == 1 || !strings.Contains(parts[0], ".") {
		return pkg.Name
	}
	last := len(parts) - 1
	if isVersion(parts[last]) {
		last--
	}
	return parts[last]
}

// Words splits text into its runs of letters and digits, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) })
}

// Plain reduces a name to its letters and digits, in lower case.
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
