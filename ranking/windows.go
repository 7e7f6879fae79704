package ranking

import (
	"math"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

const (
	// maxBounds bounds an advisory's windows, which [placement.in] has a bit for.
	maxBounds = 24
	// maxCheckedBounds is how many releases are asked whether they hold a commit.
	maxCheckedBounds = 8
	// farOffset stands for any offset beyond the releases that neighbour a window.
	farOffset = 4
)

// How far a window is believed, by the role of its version.
const (
	fixedWeight        = 4
	lastAffectedWeight = 3
	mentionedWeight    = 2
	// guessPenalty is taken if the version has no tag.
	guessPenalty = 1.5
)

// window is the commits first released in a version that should hold the fix.
type window struct {
	release.Window
	bound release.Bound
}

// placement is where a commit stands among an advisory's windows.
type placement struct {
	// window is the surest that holds it, or -1.
	window int
	// in has a bit for each window that holds it.
	in uint64
	// offset counts releases from the nearest window: negative before it.
	offset int
}

// windows holds the releases that an advisory points at.
type windows struct {
	list   []window
	places map[int32]placement
	// fixed and affected are the bounds that should, and should not, hold the fix.
	fixed, affected []release.Bound
	// released is when the first of the windows was tagged.
	released moment
}

// Bounds returns the versions that an advisory states: in ranges, then in prose.
func Bounds(a advisory.Advisory) []release.Bound {
	var bounds []release.Bound
	add := func(b release.Bound) {
		same := func(o release.Bound) bool { return o.Version == b.Version && o.Kind == b.Kind }
		if b.Version != "" && b.Version != "0" && len(bounds) < 2*maxBounds && !slices.ContainsFunc(bounds, same) {
			bounds = append(bounds, b)
		}
	}
	for _, r := range a.Ranges {
		add(release.Bound{Version: r.Fixed, Kind: release.Fixed, Package: r.Package.Name})
		add(release.Bound{Version: r.LastAffected, Kind: release.LastAffected, Package: r.Package.Name})
	}
	for _, text := range []string{a.Description, a.Summary, a.Details} {
		for _, b := range release.FromText(query.Plain(text[:min(len(text), 16<<10)])) {
			add(b)
		}
	}
	return bounds
}

// weight is how far a window is to be believed.
func (w window) weight() float64 {
	weight := float64(mentionedWeight)
	switch w.bound.Kind {
	case release.Fixed:
		weight = fixedWeight
	case release.LastAffected:
		weight = lastAffectedWeight
	}
	if !w.Exact {
		weight -= guessPenalty
	}
	return weight
}

// surerThan reports whether a window says more of a commit than another that holds it.
func (w window) surerThan(other window) bool {
	if w.weight() != other.weight() {
		return w.weight() > other.weight()
	}
	return len(w.Commits) < len(other.Commits)
}

// add lists a window. Of two that are the same release, it keeps the surer.
func (ws *windows) add(w window) {
	i := slices.IndexFunc(ws.list, func(o window) bool { return o.Tag == w.Tag && len(o.Commits) == len(w.Commits) })
	switch {
	case i < 0 && len(ws.list) < maxBounds:
		ws.list = append(ws.list, w)
	case i >= 0 && w.surerThan(ws.list[i]):
		ws.list[i] = w
	}
}

func (s *search) readWindows() {
	ws := &s.windows
	ws.places = map[int32]placement{}
	for _, b := range Bounds(s.req.Advisory) {
		switch b.Kind {
		case release.Introduced:
			continue
		case release.Fixed:
			ws.fixed = append(ws.fixed, b)
		case release.LastAffected:
			ws.affected = append(ws.affected, b)
		}
		for _, w := range s.releases.Windows(b) {
			ws.add(window{w, b})
		}
	}
	// A version of no clear role counts only when nothing better is stated.
	if slices.ContainsFunc(ws.list, func(w window) bool { return w.weight() >= lastAffectedWeight }) {
		ws.list = slices.DeleteFunc(ws.list, func(w window) bool { return w.bound.Kind == release.Mentioned })
	}
	for i, w := range ws.list {
		ws.place(i)
		if w.Tag >= 0 {
			if at := s.log.Commits[w.Tag].CommitTime; !ws.released.known || at < ws.released.unix {
				ws.released = s.momentAt(time.Unix(at, 0))
			}
		}
	}
}

func (ws *windows) place(i int) {
	w := ws.list[i]
	for _, c := range w.Commits {
		p, seen := ws.places[c]
		if !seen || p.window < 0 || w.surerThan(ws.list[p.window]) {
			p.window = i
		}
		p.in |= 1 << i
		p.offset = 0
		ws.places[c] = p
	}
	near := func(neighbours [][]int32, sign int) {
		for n, commits := range neighbours {
			for _, c := range commits {
				if p, seen := ws.places[c]; !seen || abs(p.offset) > n+1 {
					ws.places[c] = placement{window: -1, offset: sign * (n + 1)}
				}
			}
		}
	}
	near(w.Before, -1)
	near(w.After, 1)
}

// holding returns the surest window that holds a commit.
func (ws *windows) holding(c int32) (window, bool) {
	if p, ok := ws.places[c]; ok && p.window >= 0 {
		return ws.list[p.window], true
	}
	return window{}, false
}

func (ws *windows) holds(c int32) bool {
	_, ok := ws.holding(c)
	return ok
}

func (s *search) addRelease(t *table, c int32) {
	nan := math.NaN()
	weight, size, offset, toTag := nan, nan, nan, nan
	if len(s.windows.list) > 0 {
		weight = 0
		offset = farOffset
		if p, ok := s.windows.places[c]; ok {
			offset = float64(p.offset)
		} else if s.daysFrom(s.windows.released, c) < 0 {
			offset = -farOffset
		}
	}
	if w, ok := s.windows.holding(c); ok {
		weight = w.weight()
		size = float64(len(w.Commits))
		if w.Tag >= 0 {
			toTag = float64(s.position[w.Tag] - s.position[c])
		}
	}
	t.add("release.window", weight)
	t.add("release.size", size)
	t.add("release.offset", offset)
	t.add("release.commits_to_tag", toTag)
	t.add("release.days", s.daysFrom(s.windows.released, c))
	t.flag("release.tagged", s.releases.Tagged(c))
}

// heldShare is the share of the bounds with a tag whose release holds one of the commits.
func (s *search) heldShare(bounds []release.Bound, commits []int32) float64 {
	var held, known float64
	for _, b := range bounds[:min(len(bounds), maxCheckedBounds)] {
		if _, tagged := s.releases.Holds(b, commits[0]); !tagged {
			continue
		}
		known++
		held += bit(slices.ContainsFunc(commits, func(c int32) bool {
			holds, _ := s.releases.Holds(b, c)
			return holds
		}))
	}
	return held / known // NaN without any
}
