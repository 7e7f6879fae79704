package release

import (
	"slices"
)

// Version is a version that can be ordered.
type Version struct{ v version }

// ParseVersion reads a version as an advisory or a tag spells it.
func ParseVersion(s string) (Version, bool) {
	v, ok := parseBound(s)
	return Version{v}, ok
}

// String gives the version as people write it.
func (v Version) String() string { return v.v.text }

// Compare orders two versions. A version such as 1.2.x equals all that it stands for.
func (v Version) Compare(w Version) int {
	if w.v.wildcard && v.Shares(w, len(w.v.numbers)) {
		return 0
	}
	return v.v.compare(w.v)
}

// Shares tells whether two versions agree on their first count numbers.
func (v Version) Shares(w Version, count int) bool { return v.v.shared(w.v, count) == count }

// Number returns one of the version's numbers, counting from 0, or else zero.
func (v Version) Number(i int) int64 { return at(v.v.numbers, i) }

// Release is a tagged version.
type Release struct {
	Version
	Commit int32
	Time   int64
	// Final is false for a pre-release.
	Final bool
	// Family tells apart numberings that cannot be compared.
	Family int

	bit   int
	reach *reach
}

// Holds tells whether the release has a commit as an ancestor, or is that commit.
func (r Release) Holds(commit int32) bool { return r.reach.holders(commit).has(r.bit) }

// List returns the releases and pre-releases of the package that the first bound
// with a tag names, or else of what a commit changes, by family and then version.
func (x *Index) List(commit int32, bounds []Bound) []Release {
	var list []Release
	for i, f := range x.familiesListed(commit, bounds) {
		for _, t := range f.tags {
			list = append(list, Release{
				Version: Version{t.version},
				Commit:  t.commit,
				Time:    t.time,
				Final:   t.released,
				Family:  i,
				bit:     t.bit,
				reach:   x.reach,
			})
		}
	}
	return list
}

func (x *Index) familiesListed(commit int32, bounds []Bound) []*family {
	changed := x.familiesChanged(commit)
	for _, b := range bounds {
		v, ok := parseBound(b.Version)
		if !ok {
			continue
		}
		for _, f := range x.familiesOf(v, b.Package) {
			switch {
			case f.find(v) == nil:
			case slices.Contains(changed, f):
				return changed
			default:
				return []*family{f}
			}
		}
	}
	return changed
}

// Find returns the position in a list of the release that a bound names, or -1.
func (x *Index) Find(list []Release, b Bound) int {
	v, ok := parseBound(b.Version)
	if !ok {
		return -1
	}
	for _, f := range x.familiesOf(v, b.Package) {
		if t := f.find(v); t != nil {
			return slices.IndexFunc(list, func(r Release) bool { return r.bit == t.bit && r.v.compare(t.version) == 0 })
		}
	}
	return -1
}

// IsCounter tells whether the version's first number counts builds or years, and so names no line.
func (v Version) IsCounter() bool { return len(v.v.numbers) == 1 || isYear(v.Number(0)) }
