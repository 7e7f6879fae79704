package affected

import (
	"regexp"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/release"
)

// maxSpans bounds the ranges of one advisory that are read.
const maxSpans = 64

var majorSuffix = regexp.MustCompile(`/v\d+$`)

// Statement is what an advisory says of a repository's releases.
type Statement struct {
	// Releases are those of the package that the advisory is about.
	Releases []release.Release
	// Spans are its ranges, less those of which no bound is a tag: they are another package's.
	Spans []Span
}

// Span is one of an advisory's ranges. Any of its releases may be nil.
type Span struct {
	// Introduced and Fixed are the tags of its bounds.
	Introduced, Fixed *release.Release
	// First and Last are the final releases at its ends, and Previous the one below a stated start.
	First, Last, Previous *release.Release

	// pkg is the package's name, less the major version that ends a Go module's.
	pkg                     string
	family                  int
	from, below, upTo, over *release.Version
	// overShares is how many numbers make a version one of over's line.
	overShares int
}

// NewStatement reads an advisory's ranges, which may be about the package that a commit changes.
func NewStatement(index *release.Index, commit int32, ranges []advisory.Range) Statement {
	ranges = ranges[:min(len(ranges), maxSpans)]
	var bounds []release.Bound
	for _, r := range ranges {
		bounds = append(bounds, boundsOf(r)...)
	}
	s := Statement{Releases: index.List(commit, bounds)}
	for _, r := range ranges {
		if span, ok := s.newSpan(index, r); ok {
			s.Spans = append(s.Spans, span)
		}
	}
	for i := range s.Spans {
		s.Spans[i].yieldToOlderLines(s.Spans)
		s.Spans[i].findEnds(s.Releases)
	}
	return s
}

// boundsOf returns a range's fixed, last affected and introduced versions.
func boundsOf(r advisory.Range) []release.Bound {
	return []release.Bound{
		{Version: r.Fixed, Kind: release.Fixed, Package: r.Package.Name},
		{Version: r.LastAffected, Kind: release.LastAffected, Package: r.Package.Name},
		{Version: r.Introduced, Kind: release.Introduced, Package: r.Package.Name},
	}
}

func (s Statement) newSpan(index *release.Index, r advisory.Range) (Span, bool) {
	span := Span{family: -1, below: versionOf(r.Fixed), upTo: versionOf(r.LastAffected), from: versionOf(r.Introduced)}
	span.pkg = majorSuffix.ReplaceAllString(r.Package.Name, "")
	for _, b := range boundsOf(r) {
		i := index.Find(s.Releases, b)
		if i < 0 || versionOf(b.Version) == nil {
			continue
		}
		tag := &s.Releases[i]
		span.family = tag.Family
		switch b.Kind {
		case release.Fixed:
			span.Fixed = tag
			span.below = &tag.Version
		case release.Introduced:
			span.Introduced = tag
			span.from = &tag.Version
		}
	}
	if span.family < 0 {
		span.family = s.familyAround(span)
	}
	// An end that cannot be read, such as a commit's, does not leave the range open.
	unreadable := r.Fixed+r.LastAffected != "" && span.IsOpen()
	return span, span.family >= 0 && !unreadable
}

// familyAround places a range none of whose bounds is tagged, as when the fix is
// not released yet: by a release on the line of one of them. It returns -1 if there is none.
func (s Statement) familyAround(span Span) int {
	for _, r := range s.Releases {
		for _, bound := range []*release.Version{span.below, span.upTo, span.from} {
			if bound != nil && r.Shares(*bound, 2) {
				return r.Family
			}
		}
	}
	return -1
}

// versionOf returns nil for no version, and for the zero that stands for the first.
func versionOf(text string) *release.Version {
	v, ok := release.ParseVersion(text)
	if !ok || v.Number(0) == 0 && v.Number(1) == 0 && v.Number(2) == 0 && v.Number(3) == 0 {
		return nil
	}
	return &v
}

// yieldToOlderLines reads "before 1.4 and before 2.3" as two lines, so that 1.5 is not affected.
// It does not if they are said of two packages, since one may have been fixed later.
func (span *Span) yieldToOlderLines(all []Span) {
	if span.from != nil || span.below == nil {
		return
	}
	for _, other := range all {
		if other.pkg != span.pkg || other.family != span.family || other.below == nil {
			continue
		}
		older := other.below.Compare(*span.below) < 0 && !other.below.Shares(*span.below, 2)
		if older && (span.over == nil || other.below.Compare(*span.over) > 0) {
			span.over = other.below
			span.overShares = 1
			if other.below.Shares(*span.below, 1) {
				span.overShares = 2
			}
		}
	}
}

func (span *Span) findEnds(releases []release.Release) {
	for i := range releases {
		r := &releases[i]
		switch {
		case !r.Final || r.Family != span.family:
		case span.has(*r):
			span.Last = r
			if span.First == nil {
				span.First = r
			}
		case span.from != nil && r.Compare(*span.from) < 0:
			span.Previous = r
		}
	}
}

// IsOpen tells whether the range has no end.
func (span Span) IsOpen() bool { return span.below == nil && span.upTo == nil }

func (span Span) has(r release.Release) bool {
	switch {
	case r.Family != span.family,
		span.from != nil && r.Compare(*span.from) < 0,
		span.below != nil && r.Compare(*span.below) >= 0,
		span.below == nil && span.upTo != nil && r.Compare(*span.upTo) > 0:
		return false
	}
	return span.over == nil || r.Compare(*span.over) < 0 || !r.Shares(*span.over, span.overShares)
}

// Affects tells whether the advisory calls a release affected. A pre-release of
// a fixed version is below it, but is not meant.
func (s Statement) Affects(r release.Release) bool {
	return slices.ContainsFunc(s.Spans, func(span Span) bool {
		return span.has(r) && (r.Final || span.below == nil || !r.Shares(*span.below, 4))
	})
}

// Covers tells whether the advisory says anything of a release.
func (s Statement) Covers(r release.Release) bool {
	return slices.ContainsFunc(s.Spans, func(span Span) bool { return span.family == r.Family })
}

// StatesStart tells whether every range has a lower bound.
func (s Statement) StatesStart() bool {
	return len(s.Spans) > 0 && !slices.ContainsFunc(s.Spans, func(span Span) bool { return span.from == nil })
}

// precedesStart tells whether a release is below every stated start, or just below one on its own line.
func (s Statement) precedesStart(r release.Release) bool {
	belowAll := true
	for _, span := range s.Spans {
		below := span.from != nil && span.family == r.Family && r.Compare(*span.from) < 0
		// A pre-release of the first affected version most likely has the flaw.
		if below && !r.Final && r.Shares(*span.from, 4) {
			return false
		}
		if below && r.Shares(*span.from, 2) {
			return true
		}
		belowAll = belowAll && below
	}
	return belowAll
}
