// Package versions says whether an advisory's ranges hold a version of a
// package, by the rules of the package's ecosystem. It clears a version only if
// it could read every range that might hold it.
package versions

import (
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
)

// Standing is what an advisory says of one version.
type Standing string

// The standings.
const (
	Affected   Standing = "affected"
	Unaffected Standing = "unaffected"
	Unknown    Standing = "unknown"
)

// Judgement is a version's standing, and the way out of it.
type Judgement struct {
	Standing Standing
	// Upgrade is the nearest later version that the ranges give as fixed, if there is one.
	Upgrade string
}

// Judge places a version among ranges, which must all be of its package.
func Judge(ecosystem, version string, ranges []advisory.Range) Judgement {
	if version == "" || len(ranges) == 0 {
		return Judgement{Standing: Unknown}
	}
	compare := orderOf(ecosystem)
	standing := place(compare, version, ranges)
	switch {
	case standing == Affected:
		return Judgement{Standing: Affected, Upgrade: upgrade(compare, version, ranges)}
	case standing == Unaffected && onlyTested(ranges):
		return Judgement{Standing: Unknown}
	}
	return Judgement{Standing: standing}
}

// onlyTested reports whether the ranges are a reporter's "affects 1.2", with no
// registry and no fix. That says nothing of other versions.
func onlyTested(ranges []advisory.Range) bool {
	return !slices.ContainsFunc(ranges, func(r advisory.Range) bool {
		return r.Package.Ecosystem != "" || r.Fixed != "" || r.LastAffected == ""
	})
}

func place(compare order, version string, ranges []advisory.Range) Standing {
	overall := Unaffected
	for _, r := range ranges {
		switch placeIn(compare, version, r) {
		case Affected:
			return Affected
		case Unknown:
			overall = Unknown
		}
	}
	return overall
}

func placeIn(compare order, version string, r advisory.Range) Standing {
	bounds := []struct {
		version  string
		excludes func(order int) bool
	}{
		{r.Introduced, func(order int) bool { return order < 0 }},
		{r.Fixed, func(order int) bool { return order >= 0 }},
		{r.LastAffected, func(order int) bool { return order > 0 }},
	}
	standing := Affected
	for _, bound := range bounds {
		if bound.version == "" {
			continue
		}
		order, ok := compare(version, bound.version)
		if !ok {
			standing = Unknown
		} else if bound.excludes(order) {
			return Unaffected
		}
	}
	return standing
}

func upgrade(compare order, version string, ranges []advisory.Range) string {
	follows := func(a, b string) bool {
		order, ok := compare(a, b)
		return ok && order > 0
	}
	nearest := ""
	for _, r := range ranges {
		if !follows(r.Fixed, version) || place(compare, r.Fixed, ranges) == Affected {
			continue
		}
		if nearest == "" || follows(nearest, r.Fixed) {
			nearest = r.Fixed
		}
	}
	return nearest
}
