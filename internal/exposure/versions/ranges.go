package versions

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// RangesOf picks the ranges that speak of one package, from an advisory that is
// known to concern it. Ranges under its registry's name come first, then those
// of a product with its name, then those of the advisory's only product.
func RangesOf(p advisory.Package, all []advisory.Range) []advisory.Range {
	key := Key(p)
	named := keep(all, func(r advisory.Range) bool { return slices.Contains(Owners(r.Package), key) })
	if len(named) > 0 {
		return named
	}
	// One project may number its releases differently in each registry.
	comparable := keep(all, func(r advisory.Range) bool { return r.Package.Ecosystem == "" || p.Ecosystem == "" })
	alike := keep(comparable, func(r advisory.Range) bool { return strings.EqualFold(r.Package.Name, p.Name) })
	if len(alike) > 0 {
		return alike
	}
	several := slices.ContainsFunc(comparable, func(r advisory.Range) bool {
		return !strings.EqualFold(r.Package.Name, comparable[0].Package.Name)
	})
	if several {
		return nil
	}
	return comparable
}

func keep(ranges []advisory.Range, wanted func(advisory.Range) bool) []advisory.Range {
	var kept []advisory.Range
	for _, r := range ranges {
		if wanted(r) {
			kept = append(kept, r)
		}
	}
	return kept
}
