package clue

import (
	"path"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	maxReferences = 30
	// siteDepth reaches the project in an address such as issues.example.org/jira/browse/WIDGET-12.
	siteDepth = 3
)

func (p *Profile) addReferences(a advisory.Advisory) {
	for _, reference := range a.References[:min(len(a.References), maxReferences)] {
		if repository, ok := advisory.RepositoryURL(reference.URL); ok {
			p.add(Link, Address(repository), repository)
			continue
		}
		for _, site := range sites(reference.URL) {
			p.add(Site, site, site)
		}
	}
	for _, repository := range a.Repositories[:min(len(a.Repositories), maxReferences)] {
		p.add(Link, Address(repository), repository)
	}
}

// sites returns a link's host, and the host with more and more of the path, up to the first digit in that.
func sites(link string) []string {
	address := Address(link)
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	site, path, _ := strings.Cut(address, "/")
	if !strings.Contains(site, ".") {
		return nil
	}
	found := []string{site}
	for segment := range strings.SplitSeq(path, "/") {
		stem := segment
		if digit := strings.IndexAny(segment, "0123456789"); digit >= 0 {
			stem = segment[:digit]
		}
		if len(stem) < 3 || len(found) > siteDepth {
			break
		}
		site += "/" + stem
		found = append(found, site)
		if stem != segment {
			break
		}
	}
	return found
}

// Address is a URL in lower case, without its scheme, "www." and a final ".git".
func Address(url string) string {
	url = strings.ToLower(url)
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	url = strings.TrimPrefix(url, "www.")
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// OwnerAndName returns the last two elements of a repository's address.
func OwnerAndName(address string) (owner, name string) {
	cut := strings.LastIndexByte(address, '/')
	parent := address[:max(cut, 0)]
	return parent[strings.LastIndexByte(parent, '/')+1:], address[cut+1:]
}

// Spelling is how a repository's address would end if its owner had a certain
// habit: "Acme Widget Plugin" may be found at some prefix plus "widget-plugin".
type Spelling struct {
	// Habit is the clue under which the catalog keeps such prefixes.
	Habit  Clue
	Suffix string
}

func (p *Profile) addSpellings(products []advisory.Product, assigner string) {
	add := func(habit, suffix, text string) {
		s := Spelling{Habit: Clue{Kind: Habit, Key: habit, Text: text}, Suffix: suffix}
		same := func(o Spelling) bool { return o.Habit.Key == habit && o.Suffix == suffix }
		if !slices.ContainsFunc(p.Spellings, same) {
			p.Spellings = append(p.Spellings, s)
		}
	}
	// Whether two names are an owner and a repository depends on who wrote them.
	addPair := func(habit, owner, name, text string) {
		if assigner != "" && isPathElement(owner) && isPathElement(name) {
			add(habit+" "+assigner, strings.ToLower(owner+"/"+name), text)
		}
	}
	for _, name := range p.Names {
		if owner, rest, ok := strings.Cut(name, "/"); ok {
			if isPathElement(owner) && isPathElement(rest) && !namesFile(name, products) {
				add("path "+assigner, strings.ToLower(name), name)
			}
			continue
		}
		if owner, rest, ok := strings.Cut(name, " "); ok {
			addPair("words", owner, rest, name)
		}
		if words := Words(name); len(words) > 1 {
			add("after "+words[0], strings.Join(words[1:], "-"), name)
			add("with "+words[0], strings.Join(words, "-"), name)
		}
	}
	for _, product := range products {
		addPair("pair", product.Vendor, product.Name, product.Vendor+"/"+product.Name)
	}
}

// namesFile tells "archive/extract.go" in a description from a product that is called so.
func namesFile(name string, products []advisory.Product) bool {
	isProduct := slices.ContainsFunc(products, func(p advisory.Product) bool { return strings.EqualFold(p.Name, name) })
	return path.Ext(name) != "" && !isProduct
}

func isPathElement(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	return Plain(name) != "" && strings.Trim(strings.ToLower(name), allowed) == ""
}
