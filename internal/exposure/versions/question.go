package versions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// Question asks which advisories concern a package, or one version of it.
type Question struct {
	// Package with no ecosystem stands for that name in any.
	Package advisory.Package
	Version string
}

// ParseQuestion reads a name or a package URL, and a version, which may be empty.
func ParseQuestion(name, version string) (Question, error) {
	name = strings.TrimSpace(name)
	version = strings.TrimSpace(version)
	if name == "" && version != "" {
		return Question{}, errors.New("a version needs a package")
	}
	if !IsPURL(name) {
		return Question{Package: advisory.Package{Name: name}, Version: version}, nil
	}
	purl, err := ParsePURL(name)
	return Question{Package: purl.Package, Version: cmp.Or(version, purl.Version)}, err
}

// Ask reports whether an advisory names the package, and how the version stands.
// If the name fits several of its packages, the worst standing counts.
func (q Question) Ask(packages []advisory.Package, ranges []advisory.Range) (standing Standing, named bool) {
	meant := slices.DeleteFunc(slices.Clone(packages), func(p advisory.Package) bool { return !q.means(p) })
	// A CVE's product is the registry's package over again, with rougher ranges.
	if slices.ContainsFunc(meant, func(p advisory.Package) bool { return p.Ecosystem != "" }) {
		meant = slices.DeleteFunc(meant, func(p advisory.Package) bool { return p.Ecosystem == "" })
	}
	standing = Unaffected
	for _, p := range meant {
		switch Judge(cmp.Or(p.Ecosystem, q.Package.Ecosystem), q.Version, RangesOf(p, ranges)).Standing {
		case Affected:
			return Affected, true
		case Unknown:
			standing = Unknown
		}
	}
	return standing, len(meant) > 0
}

func (q Question) means(p advisory.Package) bool {
	if p.Ecosystem == "" {
		return strings.EqualFold(p.Name, q.Package.Name)
	}
	asked := advisory.Package{Ecosystem: cmp.Or(q.Package.Ecosystem, p.Ecosystem), Name: q.Package.Name}
	return slices.Contains(Owners(p), Key(asked))
}
