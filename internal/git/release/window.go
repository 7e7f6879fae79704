package release

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// neighbours is how many releases a [Window] lists on either side.
const neighbours = 3

// Window is the commits that a bound points to. Every list is newest first.
type Window struct {
	// Release is the version that should hold the fix, or "" if Tag is -1.
	Release string
	// Tag is that release's commit, or -1 for commits not yet released.
	Tag int32
	// Exact tells whether the bound's own version has a tag.
	Exact bool
	// Announced tells that it has none, but that a commit names or sets that version.
	Announced bool
	// Commits are new in that release, since the one before it on its line.
	Commits []int32
	// Before and After are the windows of the nearest releases on that line, nearest first.
	Before, After [][]int32
}

// Windows returns where a bound puts the fix, likeliest first. For Fixed and
// Introduced that is the version's own release; for LastAffected and Mentioned,
// what came next. A version with no tag gets the nearest guess, and one that is
// far from every tag gets nothing.
func (x *Index) Windows(b Bound) []Window {
	v, ok := parseBound(b.Version)
	if !ok || b.Kind == Introduced && v.compareNumbers(version{}) == 0 {
		return nil
	}
	var windows []Window
	families := x.familiesOf(v, b.Package)
	tagged := slices.ContainsFunc(families, func(f *family) bool { return f.find(v) != nil })
	if !tagged && (len(families) == 0 || families[0].own && x.untagged.find(v) != nil) {
		families = []*family{x.untagged}
	}
	for _, f := range families {
		t := f.find(v)
		switch own := b.Kind == Fixed || b.Kind == Introduced; {
		case t == nil:
			windows = append(windows, x.guess(f, v, own)...)
		case own:
			windows = append(windows, x.window(f, t, tagged))
		default:
			windows = append(windows, x.following(f, t, tagged)...)
		}
	}
	if !tagged && families[0] == x.untagged && x.untagged.find(v) != nil {
		for i := range windows {
			windows[i].Announced = true
		}
	}
	return windows
}

// guess places a version that has no tag between those that have.
func (x *Index) guess(f *family, v version, own bool) []Window {
	if v.wildcard && !own {
		v.numbers = append(slices.Clone(v.numbers), math.MaxInt64)
	}
	i, _ := f.search(v)
	if !f.near(v) && (i == 0 || !v.hashed && (v.numbers[0]-1 > f.tags[i-1].numbers[0] || at(v.numbers, 1) > 9 && !isYear(v.numbers[0]))) {
		return nil // probably another product's version
	}
	var windows []Window
	if draft := f.lastDraft(v); draft != nil && own {
		standIn := *draft
		standIn.released = true
		return append([]Window{x.window(f, &standIn, false)}, x.following(f, draft, false)...)
	}
	var low *tag
	for _, t := range slices.Backward(f.tags[:i]) {
		if t.released || t.stage() != variant && t.compareNumbers(v) == 0 {
			low = t
			break
		}
	}
	// The first tag of the version's own line is nearer than the end of the line before.
	if high := firstRelease(f.tags[i:]); high != nil && (low == nil || high.shared(v, 3) > low.shared(v, 3)) {
		return []Window{x.window(f, high, false)}
	}
	if low != nil {
		windows = x.following(f, low, false)
	}
	return windows
}

func firstRelease(tags []*tag) *tag {
	if i := slices.IndexFunc(tags, func(t *tag) bool { return t.released }); i >= 0 {
		return tags[i]
	}
	return nil
}

// following returns the windows that come straight after t.
func (x *Index) following(f *family, t *tag, exact bool) []Window {
	var windows []Window
	next := x.after(f, t, !t.released)
	if next == nil && f.own && f != x.families[0] {
		// The project has changed its numbering since.
		if next = x.earliestOn(x.families[0].tags, t); next != nil {
			f = x.families[0]
		}
	}
	if next != nil {
		windows = append(windows, x.window(f, next, exact))
		if repackaged := next.early != nil || next.compareNumbers(t.version) == 0; repackaged && t.released {
			if later := x.after(f, next, false); later != nil {
				return append(windows, x.window(f, later, exact))
			}
		}
		// 2.108 may have come out long before 2.107.1.
		i, _ := f.search(next.version)
		if other := x.earliestOn(f.tags[i:], t); other != nil && other.time < next.time-day {
			windows = append(windows, x.window(f, other, exact))
		}
	}
	if next != nil && next.sameLine(t.version) {
		return windows
	}
	if pending := x.unreleased(f, t, next); len(pending) > 0 {
		w := Window{Tag: -1, Exact: exact, Commits: pending, Before: x.history(f, t)}
		if next != nil && !x.reach.holds(next, t.anchor) {
			return append([]Window{w}, windows...)
		}
		windows = append(windows, w)
	}
	if len(windows) == 0 {
		// Nothing came after, but the advisory may be off by one.
		windows = append(windows, Window{Tag: -1, Exact: exact, Before: x.history(f, t)})
	}
	return windows
}

func (x *Index) window(f *family, t *tag, exact bool) Window {
	w := Window{Release: t.text, Tag: t.commit, Exact: exact, Commits: x.newIn(f, t), Before: x.history(f, x.predecessor(f, t))}
	for len(w.After) < neighbours {
		next := x.after(f, t, !t.released)
		if next == nil {
			if pending := x.unreleased(f, t, nil); len(pending) > 0 {
				w.After = append(w.After, pending)
			}
			break
		}
		w.After = append(w.After, x.newIn(f, next))
		t = next
	}
	return w
}

// history returns the windows of t and of the releases before it.
func (x *Index) history(f *family, t *tag) [][]int32 {
	var windows [][]int32
	for ; t != nil && len(windows) < neighbours; t = x.predecessor(f, t) {
		windows = append(windows, x.newIn(f, t))
	}
	return windows
}

// predecessor is the release before a release, and any tag before a pre-release.
func (x *Index) predecessor(f *family, t *tag) *tag {
	if t.released {
		return t.previous
	}
	i, _ := f.search(t.version)
	return x.before(f.tags[:i], t, true)
}

// before returns the highest of the lower tags that t can have followed. The
// highest by name will not do: 9.0.121 came years after 10.0.0.
func (x *Index) before(lower []*tag, t *tag, drafts bool) *tag {
	for _, p := range slices.Backward(lower) {
		if (p.released || drafts && p.stage() != variant) && x.follows(t, p) {
			return p
		}
	}
	return nil
}

// after is the reverse of before.
func (x *Index) after(f *family, t *tag, drafts bool) *tag {
	i, _ := f.search(t.version)
	for _, n := range f.tags[min(i+1, len(f.tags)):] {
		if (n.released || drafts && n.stage() != variant) && x.follows(n, t) {
			return n
		}
	}
	return nil
}

func (x *Index) follows(high, low *tag) bool {
	return !x.reach.holds(low, high.commit) && (low.time <= high.time || low.sameLine(high.version) || x.reach.holds(high, low.commit))
}

// earliestOn returns the oldest of the releases that were built on t.
func (x *Index) earliestOn(tags []*tag, t *tag) *tag {
	var first *tag
	for _, n := range tags {
		if n.released && x.precedes(t, n) && (first == nil || n.time < first.time) {
			first = n
		}
	}
	return first
}

// newIn lists what t added to its predecessor. A lower release that came out
// after the predecessor takes nothing away, so a fix that is merged forward is
// new on every line.
func (x *Index) newIn(f *family, t *tag) []int32 {
	excluded := newBitset(len(x.reach.bits))
	p := x.predecessor(f, t)
	if p != nil {
		excluded.add(p.bit)
		for _, old := range f.tags {
			if old.released && old.time < p.time && (old.compare(p.version) < 0 && !x.reach.holds(old, t.commit) || x.precedes(old, p)) {
				excluded.add(old.bit)
			}
		}
	}
	if p == nil || t.time-p.time > 365*day {
		// A family may take over from what the project released under another numbering.
		for _, other := range x.filter(func(g *family) bool { return g.own && g != f && (p == nil || f.own) }) {
			for _, old := range other.tags {
				if old.released && old.time < t.time-day && old.compare(t.version) != 0 && !x.reach.holds(old, t.commit) {
					excluded.add(old.bit)
				}
			}
		}
	}
	return x.newestFirst(x.reach.only(t, excluded))
}

// unreleased lists the commits on top of t that no release holds. If there is
// a next release, only the branches named after t's line are of interest.
func (x *Index) unreleased(f *family, t, next *tag) []int32 {
	var tips []int32
	for _, branch := range x.log.Branches {
		if x.live(branch.Commit) && namesLine(branch.Name, t.version) {
			tips = append(tips, branch.Commit)
		}
	}
	if next == nil && len(tips) == 0 {
		for _, branch := range x.log.Branches {
			if x.live(branch.Commit) && slices.Contains([]string{"main", "master", "dev", "develop", "development", "next", "trunk"}, branch.Name) {
				tips = append(tips, branch.Commit)
			}
		}
	}
	if next == nil && x.live(x.log.Head) && (len(tips) == 0 || x.descends(x.log.Head, t.anchor)) {
		tips = append(tips, x.log.Head)
	}
	var list []int32
	seen := map[int32]bool{}
	for len(tips) > 0 {
		c := tips[len(tips)-1]
		tips = tips[:len(tips)-1]
		if !seen[c] && !x.reach.holds(t, c) && !x.reach.holders(c).meets(f.released) {
			seen[c] = true
			list = append(list, c)
			tips = append(tips, x.log.Commits[c].Parents...)
		}
	}
	return x.newestFirst(list)
}

func (x *Index) descends(commit, ancestor int32) bool {
	if commit < ancestor {
		return false
	}
	held := make([]bool, commit-ancestor+1)
	held[commit-ancestor] = true
	for c := commit; c > ancestor; c-- {
		if held[c-ancestor] {
			for _, p := range x.log.Commits[c].Parents {
				if p >= ancestor {
					held[p-ancestor] = true
				}
			}
		}
	}
	return held[0]
}

// namesLine tells whether a branch such as "release-1.2" or "1.x" maintains v.
func namesLine(branch string, v version) bool {
	start := strings.IndexAny(branch, "0123456789")
	if start < 0 || strings.Count(branch[:start], "/") > 1 {
		return false
	}
	name := strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(branch[start:])) + "."
	return strings.HasPrefix(name, fmt.Sprintf("%d.%d.", v.numbers[0], at(v.numbers, 1))) ||
		strings.HasPrefix(name, fmt.Sprintf("%d.x.", v.numbers[0]))
}
