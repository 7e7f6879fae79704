package feeds

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// cveRecord is the part of CVE JSON 5 that we read.
type cveRecord struct {
	Metadata struct {
		CVEID                                                  string           `json:"cveId"`
		State                                                  string           `json:"state"`
		Assigner                                               optional[string] `json:"assignerShortName"`
		DateReserved, DatePublished, DateUpdated, DateRejected scalar
	} `json:"cveMetadata"`
	Containers struct {
		CNA cveContainer             `json:"cna"`
		ADP []optional[cveContainer] `json:"adp"`
	} `json:"containers"`
}

type cveContainer struct {
	Title           string               `json:"title"`
	DatePublic      scalar               `json:"datePublic"`
	Descriptions    []translated         `json:"descriptions"`
	RejectedReasons []translated         `json:"rejectedReasons"`
	ReplacedBy      []string             `json:"replacedBy"`
	Affected        []cveProduct         `json:"affected"`
	References      []advisory.Reference `json:"references"`
	ProblemTypes    optional[[]struct{ Descriptions []translated }]
	Metrics         optional[[]cveMetric]
}

type cveMetric struct {
	V40   cvss `json:"cvssV4_0"`
	V31   cvss `json:"cvssV3_1"`
	V30   cvss `json:"cvssV3_0"`
	Other struct {
		Content optional[struct{ Text, Value, Other string }]
	}
}

type cvss struct{ BaseSeverity string }

type cveProduct struct {
	Product         string                  `json:"product"`
	Vendor          optional[string]        `json:"vendor"`
	CPEs            optional[[]string]      `json:"cpes"`
	PackageName     string                  `json:"packageName"`
	CollectionURL   string                  `json:"collectionURL"`
	PackageURL      string                  `json:"packageURL"`
	Repo            string                  `json:"repo"`
	DefaultStatus   string                  `json:"defaultStatus"`
	ProgramFiles    []string                `json:"programFiles"`
	ProgramRoutines []struct{ Name string } `json:"programRoutines"`
	Versions        []cveVersion            `json:"versions"`
}

type cveVersion struct {
	Version, LessThan, LessThanOrEqual scalar
	Status, VersionType                string
	Changes                            []cveChange
}

type cveChange struct {
	At     scalar
	Status string
}

func parseCVE(raw []byte) (advisory.Advisory, error) {
	var r cveRecord
	if err := decode(raw, &r); err != nil {
		return advisory.Advisory{}, err
	}
	id, err := cveID("cveMetadata.cveId", r.Metadata.CVEID)
	if err != nil {
		return advisory.Advisory{}, err
	}
	var d dates
	cna := r.Containers.CNA
	a := advisory.Advisory{
		ID: id, Record: id, Sources: []string{advisory.MITRE},
		Assigner: r.Metadata.Assigner.value,
		Summary:  cna.Title, Description: english(cna.Descriptions),
		Reserved:  d.read("cveMetadata.dateReserved", r.Metadata.DateReserved),
		Published: d.read("cveMetadata.datePublished", r.Metadata.DatePublished),
		Modified:  d.read("cveMetadata.dateUpdated", cmp.Or(r.Metadata.DateUpdated, r.Metadata.DateRejected)),
	}
	if a.Published.IsZero() {
		a.Published, _ = parseDate(string(cna.DatePublic)) // only a stand-in
	}
	switch strings.ToUpper(strings.TrimSpace(r.Metadata.State)) {
	case "PUBLISHED", "":
	case "REJECTED":
		a.Rejected, a.Rejection = true, english(cna.RejectedReasons)
		if len(cna.ReplacedBy) > 0 {
			a.Rejection += " Replaced by " + strings.Join(cna.ReplacedBy, ", ") + "."
		}
	case "RESERVED":
		return a, errors.New("is only reserved, and says nothing yet")
	default:
		return a, fmt.Errorf("cveMetadata.state: %s is neither PUBLISHED nor REJECTED", quote(r.Metadata.State))
	}

	cna.addTo(&a)
	for _, adp := range r.Containers.ADP {
		if len(a.Packages) > 0 { // others only restate the CNA's list, or add those who ship it
			for _, product := range adp.value.Affected {
				a.Products = append(a.Products, product.products()...)
			}
			adp.value.Affected = nil
		}
		adp.value.addTo(&a)
	}
	return a, d.err
}

func (c cveContainer) addTo(a *advisory.Advisory) {
	a.References = append(a.References, c.References...)
	for _, problem := range c.ProblemTypes.value {
		for _, text := range problem.Descriptions {
			a.CWEs = append(a.CWEs, findCWEs(text.CWE, text.Description)...)
		}
	}
	scored, worded := "", ""
	for _, m := range c.Metrics.value {
		other := m.Other.Content.value
		scored = cmp.Or(scored, severityNamed(cmp.Or(m.V40, m.V31, m.V30).BaseSeverity))
		worded = cmp.Or(worded, severityNamed(cmp.Or(other.Text, other.Value, other.Other)))
	}
	a.Severity = cmp.Or(a.Severity, scored, worded)
	for _, product := range c.Affected {
		product.addTo(a)
	}
}

func (p cveProduct) addTo(a *advisory.Advisory) {
	if p.DefaultStatus == "unaffected" && len(p.Versions) == 0 && p.Repo == "" {
		return // listed only to say that it is safe
	}
	pkg := advisory.Package{Name: named(p.Product)}
	if name := named(p.PackageName); name != "" {
		pkg = advisory.Package{Ecosystem: ecosystemAt(p.CollectionURL), Name: name}
	}
	if fromPURL, ok := advisory.ParsePURL(p.PackageURL); ok && pkg.Ecosystem == "" {
		pkg = fromPURL
	}
	a.Products = append(a.Products, p.products()...)
	repository := cmp.Or(named(p.Repo), purlRepository(p.PackageURL))
	for _, link := range []string{p.CollectionURL, strings.TrimSuffix(p.CollectionURL, "/") + "/" + p.PackageName} {
		if found, ok := advisory.RepositoryURL(link); ok && p.CollectionURL != "" {
			repository = cmp.Or(repository, found)
		}
	}
	a.Packages, a.Repositories = append(a.Packages, pkg), append(a.Repositories, repository)
	a.Files = append(a.Files, p.ProgramFiles...)
	for _, routine := range p.ProgramRoutines {
		a.Routines = append(a.Routines, routine.Name)
	}
	var s spans
	for _, v := range p.Versions {
		if v.isCommit() {
			for _, r := range v.commits() {
				r.Repository = repository
				a.GitRanges = append(a.GitRanges, r)
			}
		} else if v.VersionType != "rpm" { // a distribution's build, which no tag names
			v.addTo(&s, p.DefaultStatus == "affected")
		}
	}
	a.Ranges = append(a.Ranges, s.of(pkg)...)
}

// products returns the entry's vendor and product, and those of its CPEs.
func (p cveProduct) products() []advisory.Product {
	products := []advisory.Product{{Vendor: named(p.Vendor.value), Name: named(p.Product)}}
	for _, cpe := range p.CPEs.value {
		if product, ok := advisory.ParseCPE(cpe); ok {
			products = append(products, product)
		}
	}
	return products
}

// isCommit goes by the values too: CNAs give versions as "git", and hashes as "custom".
func (v cveVersion) isCommit() bool {
	values := []scalar{v.Version, v.LessThan, v.LessThanOrEqual}
	for _, change := range v.Changes {
		values = append(values, change.At)
	}
	hashes := 0
	for _, value := range values {
		if h := hash(value); len(h) >= 40 || v.VersionType == "git" && (len(h) >= 12 || strings.ContainsAny(h, "abcdef")) {
			hashes++
		}
	}
	return hashes > 0
}

func (v cveVersion) commits() []advisory.GitRange {
	var ranges []advisory.GitRange
	switch {
	case v.Status == "affected":
		ranges = append(ranges, advisory.GitRange{Introduced: hash(v.Version), Fixed: hash(v.LessThan)})
	case v.Status == "unaffected" && hash(v.LessThan) == "":
		ranges = append(ranges, advisory.GitRange{Fixed: hash(v.Version)})
	}
	for _, change := range v.Changes {
		if change.Status == "unaffected" {
			ranges = append(ranges, advisory.GitRange{Introduced: hash(v.Version), Fixed: hash(change.At)})
		}
	}
	return slices.DeleteFunc(ranges, func(r advisory.GitRange) bool { return r == advisory.GitRange{} })
}

func (v cveVersion) addTo(s *spans, affectedByDefault bool) {
	from, below, upTo := version(v.Version), version(v.LessThan), version(v.LessThanOrEqual)
	if strings.HasSuffix(below, "*") { // "2.*" is the end of a line, not a fix
		below = ""
	}
	switch affected := v.Status == "affected" || v.Status == ""; {
	case len(v.Changes) > 0:
		v.addChanges(s, below)
	case v.Status == "unaffected":
		// With a fixed end, it is a span from before the flaw.
		if below == "" && (upTo == "" || strings.HasSuffix(upTo, "*")) {
			s.add(advisory.Range{Fixed: from})
		}
	case !affected:
	case from != "" && from == upTo:
		s.list(from)
	case v.LessThan != "" || v.LessThanOrEqual != "":
		if from == below { // a common way to write "all before"
			from = ""
		}
		s.add(advisory.Range{Introduced: from, Fixed: below, LastAffected: upTo})
	case affectedByDefault && from != "": // the kernel's way to say where the flaw came in
		s.add(advisory.Range{Introduced: from})
	default:
		s.expression(string(v.Version))
	}
}

func (v cveVersion) addChanges(s *spans, below string) {
	changes := slices.SortedStableFunc(slices.Values(v.Changes), func(x, y cveChange) int {
		return compareVersions(string(x.At), string(y.At))
	})
	from, open := version(v.Version), v.Status == "affected"
	for _, change := range changes {
		switch at := version(change.At); {
		case at == "":
		case change.Status == "affected" && !open:
			from, open = at, true
		case change.Status == "unaffected" && open:
			s.add(advisory.Range{Introduced: from, Fixed: at})
			open = false
		}
	}
	if open {
		s.add(advisory.Range{Introduced: from, Fixed: below, LastAffected: version(v.LessThanOrEqual)})
	}
}

// named returns "" for the placeholders that stand in required fields.
func named(s string) string {
	s = strings.TrimSpace(s)
	if slices.Contains([]string{"n/a", "na", "unknown", "unspecified", "none", "-", "*"}, strings.ToLower(s)) {
		return ""
	}
	return s
}

// ecosystemAt returns OSV's name for the package collection at a URL, or "".
func ecosystemAt(collection string) string {
	u, err := url.Parse(collection)
	if err != nil {
		return ""
	}
	switch strings.TrimPrefix(u.Hostname(), "www.") {
	case "pkg.go.dev", "golang.org":
		return "Go"
	case "pypi.org", "pypi.python.org":
		return "PyPI"
	case "npmjs.com", "registry.npmjs.org":
		return "npm"
	case "repo.maven.apache.org", "repo1.maven.org", "central.sonatype.com", "mvnrepository.com":
		return "Maven"
	case "rubygems.org":
		return "RubyGems"
	case "crates.io":
		return "crates.io"
	case "packagist.org":
		return "Packagist"
	case "nuget.org":
		return "NuGet"
	case "hex.pm", "repo.hex.pm":
		return "Hex"
	case "pub.dev":
		return "Pub"
	}
	return ""
}

// purlRepository returns the repository of a package URL whose type is a forge.
func purlRepository(purl string) string {
	kind, path, _ := strings.Cut(purl, "/")
	host := map[string]string{"pkg:github": "github.com", "pkg:gitlab": "gitlab.com", "pkg:bitbucket": "bitbucket.org"}[kind]
	if host == "" {
		return ""
	}
	path, _, _ = strings.Cut(path, "@")
	repository, _ := advisory.RepositoryURL("https://" + host + "/" + path)
	return repository
}
