package advisory

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Merge joins the records of one flaw. The result does not depend on their order.
//
// Of two versions of one record (see [Advisory.Origin]) the newer replaces the
// older, so keep single records and merge them afresh: a merged advisory no
// longer knows which source said what. The CVE's own text and dates win over a
// database's. The newest word from MITRE or NVD decides on rejection. A
// withdrawn record adds its ids, and otherwise only what the live ones lack.
func Merge(records ...Advisory) Advisory {
	if len(records) == 0 {
		return Advisory{}
	}
	all := current(records)
	var live, withdrawn []Advisory
	for _, r := range all {
		if r.Withdrawn {
			withdrawn = append(withdrawn, r)
		} else {
			live = append(live, r)
		}
	}
	var m Advisory
	if len(live) == 0 {
		m.Withdrawn, live, withdrawn = true, withdrawn, nil
	}
	m.identify(all)
	m.takeRejection(all)
	m.takeText(live)
	m.takeDates(live)
	for _, r := range live {
		m.Severity = cmp.Or(m.Severity, r.Severity)
		m.CWEs = append(m.CWEs, r.CWEs...)
		m.Ranges = append(m.Ranges, r.Ranges...)
		m.Files = append(m.Files, r.Files...)
		m.Routines = append(m.Routines, r.Routines...)
		m.takeLocation(r)
		if m.OSV == nil {
			m.OSV = r.OSV
		}
	}
	m.fallBackOn(withdrawn)
	m.sortLists()
	return m
}

// current drops superseded versions, and puts the most authoritative record first.
func current(records []Advisory) []Advisory {
	newest := map[string]time.Time{}
	for _, r := range records {
		if r.Modified.After(newest[r.Origin()]) {
			newest[r.Origin()] = r.Modified
		}
	}
	kept := slices.DeleteFunc(slices.Clone(records), func(r Advisory) bool {
		// A version without a date cannot be called the older one.
		return r.Record != "" && !r.Modified.IsZero() && r.Modified.Before(newest[r.Origin()])
	})
	slices.SortFunc(kept, func(a, b Advisory) int {
		if c := cmp.Or(cmp.Compare(a.authority(), b.authority()), compareIDs(a.Record, b.Record), b.Modified.Compare(a.Modified)); c != 0 {
			return c
		}
		return bytes.Compare(encode(a), encode(b))
	})
	return kept
}

// The degrees of authority, highest first.
const (
	byCVEProgram = iota
	byNVD
	byDatabase
)

func (a Advisory) authority() int {
	switch {
	case slices.Contains(a.Sources, MITRE):
		return byCVEProgram
	case slices.Contains(a.Sources, NVD):
		return byNVD
	}
	return byDatabase
}

func (a *Advisory) identify(records []Advisory) {
	var own, ids []string
	for _, r := range records {
		if r.ID != "" && (!r.Withdrawn || a.Withdrawn) {
			own = append(own, r.ID)
		}
		ids = append(ids, r.IDs()...)
		a.Sources = append(a.Sources, r.Sources...)
		if r.Modified.After(a.Modified) {
			a.Modified = r.Modified
		}
	}
	if len(records) == 1 {
		a.Record = records[0].Record
	}
	if len(ids) == 0 {
		return
	}
	a.ID = slices.MinFunc(ids, compareIDs)
	if len(own) > 0 {
		if best := slices.MinFunc(own, compareIDs); IsCVE(best) || !IsCVE(a.ID) {
			a.ID = best
		}
	}
	a.Aliases = slices.DeleteFunc(ids, func(id string) bool { return id == a.ID || IsCVE(id) })
}

func (a *Advisory) takeRejection(records []Advisory) {
	var word *Advisory
	for i, r := range records {
		if r.authority() == byDatabase && !r.Rejected {
			continue
		}
		if word == nil || r.Modified.After(word.Modified) ||
			// With no date to tell them apart, a rejection is the later event.
			r.Rejected && (r.Modified.IsZero() || r.Modified.Equal(word.Modified)) {
			word = &records[i]
		}
	}
	if word != nil && word.Rejected {
		a.Rejected, a.Rejection = true, word.Rejection
	}
}

func (a *Advisory) takeText(records []Advisory) {
	var details []string
	said := ""
	for _, r := range records {
		a.Summary = cmp.Or(a.Summary, r.Summary)
		texts := []string{r.Description, r.Details}
		// NVD's text is a copy of the CVE's, at times a stale one.
		if a.Description != "" && r.authority() == byNVD {
			texts = texts[1:]
		}
		for _, text := range texts {
			plain := squeeze(text)
			if strings.Contains(said, plain) {
				continue
			}
			said += plain + "\n"
			if a.Description == "" {
				a.Description = text
			} else {
				details = append(details, text)
			}
		}
	}
	a.Details = strings.Join(details, "\n\n")
}

// takeDates prefers the CVE's dates. Among databases the earliest is nearest
// the truth, since they often take up a flaw years late.
func (a *Advisory) takeDates(records []Advisory) {
	own := false
	for _, r := range records {
		if a.Reserved.IsZero() {
			a.Reserved = r.Reserved
		}
		if !own && !r.Published.IsZero() && (a.Published.IsZero() || r.Published.Before(a.Published)) {
			a.Published, own = r.Published, r.authority() != byDatabase
		}
	}
}

func (a *Advisory) takeLocation(r Advisory) {
	a.Assigner = cmp.Or(a.Assigner, r.Assigner)
	a.Products = append(a.Products, r.Products...)
	a.Packages = append(a.Packages, r.Packages...)
	a.GitRanges = append(a.GitRanges, r.GitRanges...)
	a.References = append(a.References, r.References...)
	a.Repositories = append(a.Repositories, r.Repositories...)
}

// fallBackOn keeps an advisory answerable when the one record that located it is withdrawn.
func (a *Advisory) fallBackOn(withdrawn []Advisory) {
	if len(withdrawn) == 0 {
		return
	}
	_, _, located := a.Repository()
	ranged := len(a.Ranges) > 0
	for _, r := range withdrawn {
		if !located {
			a.takeLocation(r)
		}
		if !ranged {
			a.Ranges = append(a.Ranges, r.Ranges...)
		}
	}
	if a.Description == "" && a.Summary == "" {
		a.takeText(withdrawn)
	}
	if a.Published.IsZero() {
		a.takeDates(withdrawn)
	}
}

// sortLists replaces every list by a sorted copy without repeats.
func (a *Advisory) sortLists() {
	for _, list := range []*[]string{&a.Aliases, &a.Sources, &a.CWEs, &a.Repositories, &a.Files, &a.Routines} {
		*list = set(*list)
	}
	comparePackages := func(x, y Package) int {
		return cmp.Or(cmp.Compare(y.Ecosystem, x.Ecosystem), cmp.Compare(x.Name, y.Name)) // bare product names last
	}
	a.Packages = setFunc(a.Packages, comparePackages)
	a.Products = setFunc(a.Products, func(x, y Product) int {
		return cmp.Or(cmp.Compare(x.Vendor, y.Vendor), cmp.Compare(x.Name, y.Name))
	})
	a.Ranges = setFunc(a.Ranges, func(x, y Range) int {
		return cmp.Or(comparePackages(x.Package, y.Package), cmp.Compare(x.Introduced, y.Introduced),
			cmp.Compare(x.Fixed, y.Fixed), cmp.Compare(x.LastAffected, y.LastAffected))
	})
	a.GitRanges = setFunc(a.GitRanges, func(x, y GitRange) int {
		return cmp.Or(cmp.Compare(x.Repository, y.Repository), cmp.Compare(x.Introduced, y.Introduced), cmp.Compare(x.Fixed, y.Fixed))
	})
	tags := map[string][]string{}
	for _, r := range a.References {
		tags[r.URL] = append(tags[r.URL], r.Tags...)
	}
	a.References = nil
	for _, url := range set(slices.Collect(maps.Keys(tags))) {
		a.References = append(a.References, Reference{URL: url, Tags: set(tags[url])})
	}
}

// Fingerprint is a digest of what ranking and the answer read. Severity, dates
// of modification, sources, white space and the order of lists do not change it.
func (a Advisory) Fingerprint() string {
	a.sortLists()
	for i, r := range a.References {
		a.References[i].Tags = slices.DeleteFunc(r.Tags, func(tag string) bool { return !tagMatters(tag) })
	}
	a.Sources, a.Record, a.Modified, a.Severity, a.Withdrawn, a.OSV = nil, "", time.Time{}, "", false, nil
	a.Summary, a.Description, a.Details = squeeze(a.Summary), squeeze(a.Description), squeeze(a.Details)
	a.Reserved, a.Published = a.Reserved.UTC(), a.Published.UTC()
	sum := sha256.Sum256(encode(a))
	return hex.EncodeToString(sum[:16])
}

func encode(a Advisory) []byte {
	data, err := json.Marshal(a)
	if err != nil { // a year past 9999, or an OSV field that is not JSON
		return fmt.Appendf(nil, "%v", a)
	}
	return data
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func set(list []string) []string { return setFunc(list, strings.Compare) }

// setFunc returns a sorted copy of list without repeats or zero values.
func setFunc[T comparable](list []T, compare func(a, b T) int) []T {
	var zero T
	list = slices.DeleteFunc(slices.Clone(list), func(v T) bool { return v == zero })
	if len(list) == 0 {
		return nil
	}
	slices.SortFunc(list, compare)
	return slices.Compact(list)
}
