// Package advisory holds the one type that every feed's records become, and
// the rules for merging records and reading their links. It does no I/O, and
// trusts nothing that a record says.
package advisory

import (
	"encoding/json"
	"time"
)

// The values of [Advisory.Sources].
const (
	MITRE  = "mitre"
	NVD    = "nvd"
	GitHub = "github"
	OSV    = "osv"
)

// Advisory is one record from one source, or several merged.
type Advisory struct {
	// ID is the CVE id where there is one.
	ID      string   `json:"id"`
	Aliases []string `json:"aliases,omitempty"`
	// Sources names the record formats behind it: mitre, nvd, github or osv.
	Sources []string `json:"sources,omitempty"`
	// Record is the id that a single record has in its own database, such as a
	// GHSA id. It is empty once several records are merged.
	Record string `json:"record,omitempty"`

	Summary string `json:"summary,omitempty"`
	// Description is the CVE's own text where there is one.
	Description string `json:"description,omitempty"`
	// Details is another database's text, if it differs from Description.
	Details string `json:"details,omitempty"`

	// Any date may be zero. Reserved and Published are the CVE's where it has them.
	Reserved  time.Time `json:"reserved,omitzero"`
	Published time.Time `json:"published,omitzero"`
	Modified  time.Time `json:"modified,omitzero"`

	// Rejected is true only if the CVE Program rejected the id.
	Rejected bool `json:"rejected,omitempty"`
	// Rejection is the reason given for a rejection.
	Rejection string `json:"rejection,omitempty"`
	// Withdrawn is true if a database withdrew its record; the CVE may stand.
	Withdrawn bool `json:"withdrawn,omitempty"`

	// Severity is low, medium, high, critical or empty.
	Severity string `json:"severity,omitempty"`
	// CWEs are written like "CWE-79".
	CWEs       []string    `json:"cwes,omitempty"`
	Packages   []Package   `json:"packages,omitempty"`
	Ranges     []Range     `json:"ranges,omitempty"`
	GitRanges  []GitRange  `json:"git_ranges,omitempty"`
	References []Reference `json:"references,omitempty"`
	// Assigner is the short name of the CVE Numbering Authority that issued the id.
	Assigner string `json:"assigner,omitempty"`
	// Products are the record's vendor and product fields, and its CPEs.
	Products []Product `json:"products,omitempty"`
	// Repositories are the URLs that the record states as the project's source.
	Repositories []string `json:"repositories,omitempty"`
	// Files and Routines are the code that the record names as vulnerable.
	Files    []string `json:"files,omitempty"`
	Routines []string `json:"routines,omitempty"`

	// OSV is the original record if it came as OSV, so that an export can edit it.
	OSV json.RawMessage `json:"osv,omitempty"`
}

// Package is an affected package or product.
type Package struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name"`
}

// Product is software as its vendor or a CPE names it. Vendor may be empty.
type Product struct {
	Vendor string `json:"vendor,omitempty"`
	Name   string `json:"name"`
}

// Range is a span of affected versions. Any field may be empty; a span that
// starts at the first version has no Introduced.
type Range struct {
	Package      Package `json:"package,omitzero"`
	Introduced   string  `json:"introduced,omitempty"`
	Fixed        string  `json:"fixed,omitempty"`
	LastAffected string  `json:"last_affected,omitempty"`
}

// GitRange is a span of affected commits. Hashes may be short, or empty.
type GitRange struct {
	Repository string `json:"repository,omitempty"`
	Introduced string `json:"introduced,omitempty"`
	Fixed      string `json:"fixed,omitempty"`
}

// Reference is a link with its source's tags, in lower case.
type Reference struct {
	URL  string   `json:"url"`
	Tags []string `json:"tags,omitempty"`
}
