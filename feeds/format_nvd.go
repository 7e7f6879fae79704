package feeds

import (
	"cmp"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// nvdRecord is the part of an NVD 2.0 "cve" object that we read.
type nvdRecord struct {
	ID                      string `json:"id"`
	Published, LastModified scalar
	VulnStatus              string               `json:"vulnStatus"`
	Descriptions            []translated         `json:"descriptions"`
	References              []advisory.Reference `json:"references"`
	Weaknesses              optional[[]struct{ Description []translated }]
	Metrics                 map[string]optional[[]nvdMetric] `json:"metrics"`
	Affected                optional[[]struct{ AffectedData []cveProduct }]
	Configurations          []struct {
		Nodes []struct {
			Negate   bool       `json:"negate"`
			CPEMatch []cpeMatch `json:"cpeMatch"`
		} `json:"nodes"`
	} `json:"configurations"`
}

type nvdMetric struct {
	Type, BaseSeverity string
	CVSSData           cvss
}

type cpeMatch struct {
	Vulnerable                                   bool
	Criteria                                     string
	VersionStartIncluding, VersionStartExcluding scalar
	VersionEndIncluding, VersionEndExcluding     scalar
}

func parseNVD(raw []byte) (advisory.Advisory, error) {
	var r nvdRecord
	if err := decode(raw, &r); err != nil {
		return advisory.Advisory{}, err
	}
	id, err := cveID("id", r.ID)
	if err != nil {
		return advisory.Advisory{}, err
	}
	var d dates
	a := advisory.Advisory{
		ID: id, Record: id, Sources: []string{advisory.NVD},
		Description: english(r.Descriptions), References: r.References, Severity: r.severity(),
		Published: d.read("published", r.Published), Modified: d.read("lastModified", r.LastModified),
	}
	// Any other status is an open one; NVD adds labels from time to time.
	if strings.EqualFold(strings.TrimSpace(r.VulnStatus), "Rejected") {
		a.Rejected, a.Rejection, a.Description = true, strings.TrimPrefix(a.Description, "Rejected reason: "), ""
	}
	for _, weakness := range r.Weaknesses.value {
		for _, text := range weakness.Description {
			a.CWEs = append(a.CWEs, findCWEs(text.Value)...)
		}
	}
	// The CNA's list comes first, and is read as MITRE's copy is.
	for _, source := range r.Affected.value {
		if len(a.Packages) == 0 {
			for _, product := range source.AffectedData {
				product.addTo(&a)
			}
		}
	}
	r.addProducts(&a)
	return a, d.err
}

// severity prefers the newest CVSS, and within it NVD's own score.
func (r nvdRecord) severity() string {
	for _, name := range []string{"cvssMetricV40", "cvssMetricV31", "cvssMetricV30", "cvssMetricV2"} {
		severity := ""
		for _, m := range r.Metrics[name].value {
			if severity == "" || m.Type == "Primary" {
				severity = severityNamed(cmp.Or(m.CVSSData.BaseSeverity, m.BaseSeverity))
			}
		}
		if severity != "" {
			return severity
		}
	}
	return ""
}

func (r nvdRecord) addProducts(a *advisory.Advisory) {
	var products []string
	versions := map[string]*spans{}
	for i, configuration := range r.Configurations {
		for _, node := range configuration.Nodes {
			for _, m := range node.CPEMatch {
				// cpe:2.3:PART:VENDOR:PRODUCT:VERSION:UPDATE:...
				cpe := strings.Split(strings.NewReplacer(`\:`, "_", `\`, "").Replace(m.Criteria), ":")
				// Operating systems after the first entry only ship the affected program.
				if !m.Vulnerable || node.Negate || len(cpe) < 7 || cpe[2] != "a" && i > 0 {
					continue
				}
				a.Products = append(a.Products, advisory.Product{Vendor: named(cpe[3]), Name: named(cpe[4])})
				if versions[cpe[4]] == nil {
					products, versions[cpe[4]] = append(products, cpe[4]), &spans{}
				}
				m.addTo(versions[cpe[4]], cpe[5], named(cpe[6]))
			}
		}
	}
	for _, name := range products {
		pkg := advisory.Package{Name: named(name)}
		a.Packages, a.Ranges = append(a.Packages, pkg), append(a.Ranges, versions[name].of(pkg)...)
	}
}

func (m cpeMatch) addTo(s *spans, exact, update string) {
	if exact = version(scalar(exact)); exact != "" {
		s.list(strings.TrimSuffix(exact+"-"+update, "-"))
		return
	}
	s.add(advisory.Range{
		Introduced:   version(cmp.Or(m.VersionStartIncluding, m.VersionStartExcluding)),
		Fixed:        version(m.VersionEndExcluding),
		LastAffected: version(m.VersionEndIncluding),
	})
}
