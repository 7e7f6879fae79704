package locate

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// Admitting returns a Finder that prefers the addresses that the operator's rules let be cloned.
func (f *Finder) Admitting(admits func(url string) bool) *Finder {
	ruled := *f
	ruled.admits = admits
	return &ruled
}

// mirror returns an address that may be cloned in place of one that may not.
func (f *Finder) mirror(url string) (string, bool) {
	mirrors := f.catalog.Mirrors(url)
	if len(mirrors) == 0 || f.admits == nil || f.admits(url) {
		return "", false
	}
	i := slices.IndexFunc(mirrors, f.admits)
	if i < 0 {
		return "", false
	}
	return mirrors[i], true
}

// mirrorOfChoice lets a person's choice of host stand.
func (q *Question) mirrorOfChoice(c Choice) (string, bool) {
	if c.Basis == result.ByCurator || c.Basis == result.ByOperator {
		return "", false
	}
	return q.finder.mirror(c.URL)
}

func (q *Question) preferMirrors(r *race) {
	entrants := r.entrants
	r.entrants = nil
	for _, e := range entrants {
		if mirror, ok := q.finder.mirror(e.url); ok {
			e.reason = mirrorReason(e.url, e.reason)
			e.url = mirror
		}
		r.enter(*e)
	}
}

func mirrorReason(original, reason string) string {
	return "it mirrors " + original + ", which may not be cloned, and " + reason
}
