package locate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"go.yaml.in/yaml/v3"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/result"
)

// noRepository in place of a URL says that a product's source is not to be had.
const noRepository = "none"

// overrides are the entries of the operator's file, of which the first that fits decides.
type overrides struct {
	entries []override
	version uint64
}

// override gives a repository to the advisories that have all its clues.
type override struct {
	clues []clue.Clue
	url   string
}

// fileEntry is an entry as the operator writes it.
type fileEntry struct {
	Repository string `yaml:"repository"`
	Vendor     string `yaml:"vendor"`
	Product    string `yaml:"product"`
	CPE        string `yaml:"cpe"`
	PURL       string `yaml:"purl"`
	CNA        string `yaml:"cna"`
	Site       string `yaml:"site"`
}

func readOverrides(path string) (overrides, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return overrides{}, fmt.Errorf("read the file of products: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var entries []fileEntry
	if err := decoder.Decode(&entries); err != nil && !errors.Is(err, io.EOF) {
		return overrides{}, fmt.Errorf("%s: want a list of entries: %w", path, err)
	}
	all := overrides{version: xxhash.Sum64(data)}
	for i, entry := range entries {
		o, err := entry.parse()
		if err != nil {
			return overrides{}, fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
		all.entries = append(all.entries, o)
	}
	return all, nil
}

func (e fileEntry) parse() (o override, err error) {
	if e.Repository != noRepository {
		if o.url, err = advisory.NamedRepository(e.Repository); err != nil {
			return o, fmt.Errorf("repository: %w", err)
		}
	}
	if o.clues, err = e.clues(); err == nil && len(o.clues) == 0 {
		err = errors.New("give a product, vendor, cpe, purl, cna or site")
	}
	return o, err
}

func (e fileEntry) clues() ([]clue.Clue, error) {
	clues := []clue.Clue{
		productClue(advisory.Product{Vendor: e.Vendor, Name: e.Product}),
		{Kind: clue.Assigner, Key: clue.Plain(e.CNA), Text: e.CNA},
		{Kind: clue.Site, Key: clue.Address(e.Site), Text: e.Site},
	}
	if e.CPE != "" {
		product, ok := advisory.ParseCPE(e.CPE)
		if !ok {
			return nil, fmt.Errorf("cpe: %.100q is not like cpe:2.3:a:vendor:product", e.CPE)
		}
		clues = append(clues, productClue(product))
	}
	if e.PURL != "" {
		pkg, ok := advisory.ParsePURL(e.PURL)
		if !ok {
			return nil, fmt.Errorf("purl: %.100q is not like pkg:npm/name", e.PURL)
		}
		c, _ := clue.OfPackage(pkg)
		clues = append(clues, c)
	}
	return slices.DeleteFunc(clues, func(c clue.Clue) bool { return c.Key == "" }), nil
}

// productClue makes do with a vendor or a name alone.
func productClue(p advisory.Product) clue.Clue {
	if c, ok := clue.OfProduct(p); ok {
		return c
	}
	if p.Name == "" {
		return clue.OfVendor(p.Vendor)
	}
	return clue.Clue{Kind: clue.Name, Key: clue.Plain(p.Name), Text: p.Name}
}

func (all overrides) choose(p *clue.Profile, references []advisory.Reference) (Choice, bool) {
	lacks := func(want clue.Clue) bool {
		if want.Kind == clue.Site {
			return !slices.ContainsFunc(references, func(r advisory.Reference) bool { return under(r.URL, want.Key) })
		}
		return !slices.ContainsFunc(p.Clues, func(c clue.Clue) bool { return c.Kind != clue.Shipped && c.Hash() == want.Hash() })
	}
	for _, o := range all.entries {
		if !slices.ContainsFunc(o.clues, lacks) {
			return o.choice(), true
		}
	}
	return Choice{}, false
}

// under reports whether a link is to a site, which is a host and perhaps the start of a path.
func under(link, site string) bool {
	rest, ok := strings.CutPrefix(clue.Address(link), site)
	return ok && (rest == "" || strings.Contains(site, "/") || strings.ContainsAny(rest[:1], "/?#"))
}

func (o override) choice() Choice {
	c := Choice{URL: o.url, Basis: result.ByOperator}
	if o.url == "" {
		c.Reason = fmt.Sprintf("the operator's file says that %.80q has no repository", o.clues[0].Text)
		return c
	}
	c.Reason = fmt.Sprintf("the operator's file gives it for %.80q", o.clues[0].Text)
	c.Confidence = 1
	return c
}
