package osv

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

func fromResult(r result.Result) advisory.Advisory {
	a := advisory.Advisory{ID: r.ID, Aliases: r.Aliases, Summary: r.Summary, Published: r.Published, Severity: r.Severity, CWEs: r.CWEs}
	for _, p := range r.Packages {
		a.Packages = append(a.Packages, advisory.Package(p))
	}
	return a
}

// build writes a record for an advisory that did not come as OSV.
func build(a advisory.Advisory, id string, github bool) *object {
	record := newObject("schema_version", "1.7.5", "id", id, "modified", timestamp(a.Modified))
	details, severity := cmp.Or(a.Description, a.Details), strings.ToUpper(a.Severity)
	if github {
		record.set("schema_version", "1.4.0")
		details, severity = cmp.Or(a.Details, a.Description), strings.Replace(severity, "MEDIUM", "MODERATE", 1)
	}
	if !a.Published.IsZero() {
		record.set("published", timestamp(a.Published))
	}
	if a.Withdrawn && !strings.HasPrefix(id, "CVE-") {
		record.set("withdrawn", timestamp(a.Modified))
	}
	record.set("aliases", slices.DeleteFunc(append([]string{a.ID}, a.Aliases...), func(alias string) bool {
		return alias == id || github && !strings.HasPrefix(alias, "CVE-")
	}))
	if a.Summary != "" {
		record.set("summary", a.Summary)
	}
	if details != "" {
		record.set("details", details)
	}
	record.set("affected", affectedPackages(a))
	references := []*object{}
	for _, ref := range a.References {
		if address := webURL(ref.URL); address != "" {
			references = append(references, newObject("type", referenceType(ref, github), "url", address))
		}
	}
	record.set("references", references)
	specific := record.child("database_specific")
	specific.set("cwe_ids", append([]string{}, a.CWEs...))
	if severity != "" {
		specific.set("severity", severity)
	}
	return record
}

// affectedPackages leaves out products of no ecosystem, which OSV cannot name.
func affectedPackages(a advisory.Advisory) []*object {
	entries := []*object{}
	ranged := map[advisory.Package]bool{}
	add := func(p advisory.Package, more ...any) {
		if name := ecosystem(p.Ecosystem); name != "" && p.Name != "" {
			entries = append(entries, newObject(append([]any{"package", newObject("ecosystem", name, "name", p.Name)}, more...)...))
		}
	}
	for _, r := range a.Ranges {
		events := []*object{newObject("introduced", cmp.Or(r.Introduced, "0"))}
		if r.Fixed != "" {
			events = append(events, newObject("fixed", r.Fixed))
		} else if r.LastAffected != "" {
			events = append(events, newObject("last_affected", r.LastAffected))
		}
		add(r.Package, "ranges", []*object{newObject("type", "ECOSYSTEM", "events", events)})
		ranged[r.Package] = true
	}
	for _, p := range a.Packages {
		if !ranged[p] {
			add(p)
		}
	}
	return entries
}

// ecosystem gives OSV's spelling of an ecosystem that OSV or GitHub's API names, or "".
func ecosystem(name string) string {
	for _, names := range [][2]string{
		{"CRAN"}, {"crates.io", "rust"}, {"GitHub Actions", "actions"}, {"Go"}, {"Hackage"}, {"Hex", "erlang"},
		{"Linux"}, {"Maven"}, {"npm"}, {"NuGet"}, {"Packagist", "composer"}, {"Pub"}, {"PyPI", "pip"},
		{"RubyGems"}, {"SwiftURL", "swift"},
	} {
		if name != "" && (strings.EqualFold(name, names[0]) || strings.EqualFold(name, names[1])) {
			return names[0]
		}
	}
	return ""
}

func referenceType(ref advisory.Reference, github bool) string {
	if strings.HasPrefix(ref.URL, "https://nvd.nist.gov/vuln/detail/") || strings.HasPrefix(ref.URL, "https://github.com/advisories/") {
		return "ADVISORY"
	}
	kind := "WEB"
	for _, tag := range ref.Tags {
		switch {
		case tag == "package":
			return "PACKAGE"
		case github:
		case tag == "introduced":
			return "INTRODUCED"
		case tag == "patch" || tag == "fix":
			return "FIX"
		case strings.HasSuffix(tag, "advisory"):
			kind = "ADVISORY"
		case tag == "report" || strings.HasPrefix(tag, "issue"):
			kind = "REPORT"
		case tag == "exploit" || tag == "evidence":
			kind = "EVIDENCE"
		}
	}
	return kind
}

// webURL returns an http(s) address in the strict form that the schema wants, or "".
func webURL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	return strings.ReplaceAll(u.String(), " ", "%20")
}
