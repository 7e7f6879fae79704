package feeds

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/advisory"
)

// decode fills a format's struct, and words a mismatch in the file's terms, not Go's.
func decode(raw []byte, into any) error {
	err := json.Unmarshal(raw, into)
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	want := "a " + mismatch.Type.Kind().String()
	switch mismatch.Type.Kind() {
	case reflect.Slice:
		want = "an array"
	case reflect.Struct, reflect.Map:
		want = "an object"
	}
	return fmt.Errorf("%s: found a JSON %s where %s belongs", cmp.Or(mismatch.Field, "the record"), mismatch.Value, want)
}

// scalar is a string that may have been saved as a number, as versions and dates are.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if c := raw[0]; c == '-' || '0' <= c && c <= '9' {
		*s = scalar(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(s))
}

// optional is a value that a record can do without: one of another type reads as zero.
type optional[T any] struct{ value T }

func (o *optional[T]) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, &o.value) != nil {
		*o = optional[T]{}
	}
	return nil
}

// translated is a text in CVE JSON or at NVD.
type translated struct {
	Lang, Value string
	CWE         string `json:"cweId"`
	Description string
}

// english returns the English texts, or failing that the first in any language.
func english(texts []translated) string {
	var found []string
	for _, t := range texts {
		if strings.HasPrefix(strings.ToLower(t.Lang), "en") && t.Value != "" && !slices.Contains(found, t.Value) {
			found = append(found, t.Value)
		}
	}
	if len(found) == 0 && len(texts) > 0 {
		return texts[0].Value
	}
	return strings.Join(found, "\n\n")
}

var (
	cwePattern = regexp.MustCompile(`\bCWE-\d{1,5}\b`)
	otherID    = regexp.MustCompile(`^[A-Za-z0-9][\w.:+@/-]{0,127}$`)
)

func findCWEs(texts ...string) []string {
	return cwePattern.FindAllString(strings.ToUpper(strings.Join(texts, " ")), -1)
}

// cveID reads a field that must hold a CVE id.
func cveID(field, value string) (string, error) {
	id, _ := advisory.ParseID(value)
	switch {
	case strings.TrimSpace(value) == "":
		return "", fmt.Errorf("%s is missing", field)
	case !advisory.IsCVE(id):
		return "", fmt.Errorf("%s: %s is not a CVE id", field, quote(value))
	}
	return id, nil
}

// anyID reads the id of any database, and returns "" for what cannot be one.
func anyID(value string) string {
	if id, ok := advisory.ParseID(value); ok {
		return id
	}
	value = strings.TrimSpace(value)
	prefix, _, dashed := strings.Cut(value, "-")
	switch upper := strings.ToUpper(prefix); {
	case !otherID.MatchString(value), upper == "CVE" && dashed:
		return ""
	case dashed && prefix == strings.ToLower(prefix): // but openSUSE-SU-2024 is spelt so
		return upper + value[len(prefix):]
	}
	return value
}

// identify names a database's record by its first CVE, if it has one.
func identify(a *advisory.Advisory, own string, aliases []string) {
	a.ID, a.Record = own, own
	ids := []string{own}
	for _, alias := range aliases {
		// A record of one CVE never speaks for another.
		if id := anyID(alias); id != "" && (!advisory.IsCVE(own) || !advisory.IsCVE(id)) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	if i := slices.IndexFunc(ids, advisory.IsCVE); i >= 0 {
		a.ID = ids[i]
	}
	a.Aliases = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == a.ID })
}

func severityNamed(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "low", "medium", "high", "critical":
		return name
	case "moderate":
		return "medium"
	case "important":
		return "high"
	}
	return ""
}

// tidy gives a record one spelling, whatever its source's habits, and takes
// out the characters that could steer a terminal.
func tidy(a *advisory.Advisory) {
	a.Summary, a.Rejection, a.Description = oneLine(a.Summary), oneLine(a.Rejection), printable(a.Description)
	for _, list := range []*[]string{&a.Aliases, &a.CWEs, &a.Repositories, &a.Files, &a.Routines} {
		*list = distinct(*list, oneLine)
	}
	tidyPackage := func(p advisory.Package) advisory.Package {
		if p.Name = oneLine(p.Name); p.Name == "" {
			return advisory.Package{}
		}
		return advisory.Package{Ecosystem: oneLine(p.Ecosystem), Name: p.Name}
	}
	a.Packages = distinct(a.Packages, tidyPackage)
	a.Assigner = oneLine(a.Assigner)
	a.Products = distinct(a.Products, tidyProduct)
	a.Products = a.Products[:min(len(a.Products), maxProducts)]
	a.Ranges = distinct(a.Ranges, func(r advisory.Range) advisory.Range {
		return advisory.Range{Package: tidyPackage(r.Package), Introduced: oneLine(r.Introduced), Fixed: oneLine(r.Fixed), LastAffected: oneLine(r.LastAffected)}
	})
	a.GitRanges = distinct(a.GitRanges, func(r advisory.GitRange) advisory.GitRange {
		if r.Repository = oneLine(r.Repository); r == (advisory.GitRange{}) {
			return advisory.GitRange{}
		}
		return r
	})

	var references []advisory.Reference
	place := map[string]int{}
	for _, r := range a.References {
		url := oneLine(r.URL)
		if url == "" {
			continue
		}
		i, seen := place[url]
		if !seen {
			i, place[url] = len(references), len(references)
			references = append(references, advisory.Reference{URL: url})
		}
		references[i].Tags = append(references[i].Tags, r.Tags...)
	}
	for i, r := range references {
		// NVD writes "Issue Tracking" for CVE JSON's "issue-tracking".
		references[i].Tags = distinct(r.Tags, func(tag string) string { return strings.ReplaceAll(strings.ToLower(oneLine(tag)), " ", "-") })
	}
	a.References = references
}

// maxProducts bounds a record's products, of which a maker of devices lists thousands.
const maxProducts = 32

func tidyProduct(p advisory.Product) advisory.Product {
	name := oneLine(p.Name)
	if name == "" {
		return advisory.Product{}
	}
	return advisory.Product{Vendor: oneLine(p.Vendor), Name: name}
}

// distinct cleans each item, and keeps the first of each that is not zero.
func distinct[T comparable](list []T, clean func(T) T) []T {
	var kept []T
	var zero T
	seen := map[T]bool{zero: true}
	for _, item := range list {
		if item = clean(item); !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}

// printable keeps line ends and tabs, and drops other control characters and
// those that reorder text.
func printable(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r), r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n")))
}

func oneLine(s string) string { return strings.Join(strings.Fields(printable(s)), " ") }
