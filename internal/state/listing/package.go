package listing

import (
	"slices"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
)

// ask reports whether a result names a package, and how the version that was asked about stands.
func (b Brief) ask(q versions.Question) (versions.Standing, bool) {
	var packages []advisory.Package
	for _, p := range b.Packages {
		packages = append(packages, advisory.Package(p))
	}
	var ranges []advisory.Range
	for _, r := range b.Ranges {
		if !r.Git {
			ranges = append(ranges, advisory.Range{
				Package:      advisory.Package(r.Package),
				Introduced:   r.Introduced,
				Fixed:        r.Fixed,
				LastAffected: r.LastAffected,
			})
		}
	}
	return q.Ask(packages, ranges)
}

// concerns leaves a result out only if it does not name the package, or clears the version.
func (b Brief) concerns(q versions.Question) bool {
	standing, named := b.ask(q)
	return named && standing != versions.Unaffected
}

// searchWordOf returns a word that every result on a package holds, however it spells the name.
func searchWordOf(p advisory.Package) string {
	pieces := strings.FieldsFunc(p.Name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	// Go's standard library goes by the names of its packages too.
	if len(pieces) == 0 || p.Name == "stdlib" {
		return ""
	}
	return slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })
}
