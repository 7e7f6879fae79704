package ranking

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/release"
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
	// untaggedPenalty is taken if only a commit tells of the version, and guessPenalty if nothing does.
	untaggedPenalty = 0.5
	guessPenalty    = 1.5
	// additionalPenalty and overruledPenalty are taken from prose that ranges do not bear out.
	additionalPenalty = 0.5
	overruledPenalty  = 2.25
)

// window is the commits first released in a version that should hold the fix.
type window struct {
	release.Window
	bound bound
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
	// introduced are the first affected versions of the ranges.
	introduced []release.Bound
	// released is when the first of the windows was tagged.
	released moment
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
	switch {
	case w.Announced:
		weight -= untaggedPenalty
	case !w.Exact:
		weight -= guessPenalty
	}
	switch w.bound.standing {
	case additional:
		weight -= additionalPenalty
	case overruled:
		weight -= overruledPenalty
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
	bounds := statedBounds(s.req.Advisory)
	releases, err := s.releasesFor(bounds, s.src)
	if err != nil {
		s.err = fmt.Errorf("read the manifests: %w", err)
	}
	for _, b := range bounds {
		switch {
		case b.Kind == release.Introduced:
			continue
		case b.Kind == release.Fixed && b.standing != overruled:
			ws.fixed = append(ws.fixed, b.Bound)
		case b.Kind == release.LastAffected:
			ws.affected = append(ws.affected, b.Bound)
		}
		for _, w := range releases.Windows(b.Bound) {
			ws.add(window{w, b})
		}
	}
	for _, r := range s.req.Advisory.Ranges {
		if r.Introduced != "" {
			ws.introduced = append(ws.introduced, release.Bound{Version: r.Introduced, Kind: release.Introduced, Package: r.Package.Name})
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
