package ranking

import (
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// standing is how a version relates to the advisory's structured ranges, which beat its prose.
type standing int

const (
	// undisputed is a range's version, or one in the prose of an advisory that has no range.
	undisputed standing = iota
	// additional is in the prose alone.
	additional
	// overruled is called fixed by the prose, and affected by a range.
	overruled
)

// bound is a version that an advisory states.
type bound struct {
	release.Bound
	standing standing
}

const (
	maxStatedBounds = 48
	maxVersionProse = 16 << 10 // bytes
)

// Bounds returns the versions that an advisory states: in ranges, then in prose
// unless a range contradicts it.
func Bounds(a advisory.Advisory) []release.Bound {
	var bounds []release.Bound
	for _, b := range statedBounds(a) {
		if b.standing != overruled {
			bounds = append(bounds, b.Bound)
		}
	}
	return bounds
}

func statedBounds(a advisory.Advisory) []bound {
	var bounds []bound
	add := func(b release.Bound, st standing) {
		same := func(o bound) bool { return o.Version == b.Version && o.Kind == b.Kind }
		if b.Version != "" && b.Version != "0" && len(bounds) < maxStatedBounds && !slices.ContainsFunc(bounds, same) {
			bounds = append(bounds, bound{b, st})
		}
	}
	for _, r := range a.Ranges {
		add(release.Bound{Version: r.Fixed, Kind: release.Fixed, Package: r.Package.Name}, undisputed)
		add(release.Bound{Version: r.LastAffected, Kind: release.LastAffected, Package: r.Package.Name}, undisputed)
	}
	structured := len(bounds) > 0
	for _, text := range []string{a.Description, a.Summary, a.Details} {
		for _, b := range release.FromText(query.Plain(text[:min(len(text), maxVersionProse)])) {
			switch {
			case !structured:
				add(b, undisputed)
			case b.Kind == release.Fixed && callsAffected(a.Ranges, b.Version):
				add(b, overruled)
			default:
				add(b, additional)
			}
		}
	}
	return bounds
}

// callsAffected reports whether a range holds a version, and none gives it as fixed.
func callsAffected(ranges []advisory.Range, version string) bool {
	// is reports whether version compares with another in one of some ways: -1, 0 or 1.
	is := func(other string, orders ...int) bool {
		order, ok := release.Compare(version, other)
		return ok && slices.Contains(orders, order)
	}
	affected := false
	for _, r := range ranges {
		if is(r.Fixed, 0) {
			return false
		}
		started := r.Introduced == "" || is(r.Introduced, 0, 1)
		affected = affected || started && (is(r.Fixed, -1) || is(r.LastAffected, -1, 0))
	}
	return affected
}

// releasesFor returns the releases in which to look for some versions. Manifests
// are read for bumps only if none of them has a tag, since that takes many diffs.
func (h *History) releasesFor(bounds []bound, src Source) (*release.Index, error) {
	tagged := func(b bound) bool {
		_, known := h.releases.Holds(b.Bound, h.log.Head)
		return known && b.Kind != release.Introduced
	}
	if len(bounds) == 0 || slices.ContainsFunc(bounds, tagged) {
		return h.releases, nil
	}
	h.bumpedMu.Lock()
	defer h.bumpedMu.Unlock()
	if h.bumped == nil {
		bumped, err := release.WithBumps(h.log, src.Change)
		if err != nil {
			return h.releases, err
		}
		h.bumped = bumped
	}
	return h.bumped, nil
}
