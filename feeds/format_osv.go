package feeds

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// osvRecord is the part of an OSV record that we read. "related" and
// "upstream" name other flaws, and so are left out.
type osvRecord struct {
	ID                             string   `json:"id"`
	Aliases                        []string `json:"aliases"`
	Summary                        string   `json:"summary"`
	Details                        string   `json:"details"`
	Published, Modified, Withdrawn scalar
	Affected                       []osvAffected                `json:"affected"`
	References                     []struct{ Type, URL string } `json:"references"`
	Database                       optional[struct {
		Severity       optional[string]
		CWEs           optional[[]string] `json:"cwe_ids"`
		NVDPublishedAt optional[scalar]   `json:"nvd_published_at"`
	}] `json:"database_specific"`
}

type osvAffected struct {
	Package struct{ Ecosystem, Name, PURL string } `json:"package"`
	Ranges  []struct {
		Type, Repo string
		Events     []osvEvent `json:"events"`
	} `json:"ranges"`
	Versions []scalar `json:"versions"`
	Database optional[struct {
		LastKnown string `json:"last_known_affected_version_range"`
	}] `json:"database_specific"`
	Ecosystem optional[struct {
		Imports   optional[[]struct{ Symbols []string }] // Go
		Affects   optional[struct{ Functions []string }] // RustSec
		Functions optional[[]string]                     `json:"affected_functions"` // GitHub
	}] `json:"ecosystem_specific"`
}

type osvEvent struct {
	Introduced   scalar `json:"introduced"`
	Fixed        scalar `json:"fixed"`
	LastAffected scalar `json:"last_affected"`
}

func parseOSV(raw []byte) (advisory.Advisory, error) {
	var r osvRecord
	if err := decode(raw, &r); err != nil {
		return advisory.Advisory{}, err
	}
	id := anyID(r.ID)
	if r.ID == "" {
		return advisory.Advisory{}, errors.New("id is missing")
	} else if id == "" {
		return advisory.Advisory{}, fmt.Errorf("id: %s is not an advisory id", quote(r.ID))
	}
	var original bytes.Buffer
	if err := json.Compact(&original, raw); err != nil {
		return advisory.Advisory{}, err
	}
	var d dates
	database := r.Database.value
	atNVD, _ := parseDate(string(database.NVDPublishedAt.value)) // no schema covers this field
	a := advisory.Advisory{
		Sources: []string{advisory.OSV}, Summary: r.Summary, Description: r.Details, OSV: original.Bytes(),
		Severity: severityNamed(database.Severity.value), CWEs: findCWEs(database.CWEs.value...),
		Published: earliest(d.read("published", r.Published), atNVD), Modified: d.read("modified", r.Modified),
		Withdrawn: r.Withdrawn != "",
	}
	identify(&a, id, r.Aliases)
	for _, reference := range r.References {
		a.References = append(a.References, advisory.Reference{URL: reference.URL, Tags: []string{reference.Type}})
	}
	for _, affected := range r.Affected {
		affected.addTo(&a)
	}
	return a, d.err
}

func (o osvAffected) addTo(a *advisory.Advisory) {
	pkg := advisory.Package{Ecosystem: o.Package.Ecosystem, Name: o.Package.Name}
	if pkg.Name == "" {
		pkg, _ = advisory.ParsePURL(o.Package.PURL)
	}
	a.Packages, a.Repositories = append(a.Packages, pkg), append(a.Repositories, purlRepository(o.Package.PURL))
	specific := o.Ecosystem.value
	a.Routines = append(append(a.Routines, specific.Affects.value.Functions...), specific.Functions.value...)
	for _, imported := range specific.Imports.value {
		a.Routines = append(a.Routines, imported.Symbols...)
	}

	var s spans
	for _, r := range o.Ranges {
		if strings.EqualFold(r.Type, "GIT") {
			a.GitRanges = append(a.GitRanges, gitRanges(r.Repo, r.Events)...)
		} else {
			addEvents(&s, r.Events)
		}
	}
	if !slices.ContainsFunc(s.ranges, func(r advisory.Range) bool { return r.Fixed+r.LastAffected != "" }) {
		// GitHub's way to give an end that is not a fix.
		var known spans
		if known.expression(o.Database.value.LastKnown); len(known.ranges) == 1 {
			if len(s.ranges) == 1 {
				known.ranges[0].Introduced = s.ranges[0].Introduced
			}
			s = known
		} else if len(s.ranges) == 0 {
			for _, v := range o.Versions {
				s.list(version(v))
			}
		}
	}
	a.Ranges = append(a.Ranges, s.of(pkg)...)
}

// gitRanges gives each fix its own range: backports share one "introduced".
func gitRanges(repository string, events []osvEvent) []advisory.GitRange {
	var ranges []advisory.GitRange
	open, used := advisory.GitRange{Repository: repository}, false
	for i, e := range events {
		if e.Introduced != "" {
			if !used && i > 0 {
				ranges = append(ranges, open)
			}
			open.Introduced, used = hash(e.Introduced), false
		}
		if fixed := hash(e.Fixed); fixed != "" {
			ranges, used = append(ranges, advisory.GitRange{Repository: repository, Introduced: open.Introduced, Fixed: fixed}), true
		}
	}
	if !used {
		ranges = append(ranges, open)
	}
	return ranges
}

func addEvents(s *spans, events []osvEvent) {
	// Our order of versions is rough, so it is used only where the record's own makes no sense.
	alternate := true
	for i, e := range events {
		alternate = alternate && (e.Introduced != "") == (i%2 == 0)
	}
	if !alternate {
		at := func(e osvEvent) string { return string(cmp.Or(e.Introduced, e.Fixed, e.LastAffected)) }
		events = slices.SortedStableFunc(slices.Values(events), func(x, y osvEvent) int { return compareVersions(at(x), at(y)) })
	}
	var r advisory.Range
	for _, e := range events {
		if e.Introduced != "" {
			s.add(r)
			if r = (advisory.Range{}); e.Introduced != "0" {
				r.Introduced = string(e.Introduced)
			}
		}
		if e.Fixed+e.LastAffected != "" {
			r.Fixed, r.LastAffected = string(e.Fixed), string(e.LastAffected)
			s.add(r)
			r = advisory.Range{}
		}
	}
	s.add(r)
}
