package affected

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/result"
)

// state is that of a release under some ranges.
func (m *Map) state(ranges []Range, r release.Release) string {
	switch {
	case Marks(ranges, r):
		return result.ReleaseAffected
	case m.Mends(r):
		return result.ReleaseFixed
	}
	return result.ReleaseNotAffected
}

func (m *Map) finals() []release.Release {
	return slices.DeleteFunc(slices.Clone(m.Releases), func(r release.Release) bool { return !r.Final })
}

// Lines describes the release lines under some ranges, and names those that are still unfixed.
func (m *Map) Lines(ranges []Range) (lines []result.Line, unfixed []string) {
	all := splitLines(m.finals())
	for i, releases := range all {
		line := result.Line{Name: lineName(all, i)}
		for _, r := range releases {
			line.Spans = extend(line.Spans, m.state(ranges, r), r)
		}
		last := line.Spans[len(line.Spans)-1]
		switch {
		case last.State == result.ReleaseAffected:
			unfixed = append(unfixed, line.Name)
		case last.State == result.ReleaseFixed && (len(line.Spans) > 1 || m.opensWithFix(releases[0], all[:i])):
			line.Fixed = last.Releases[0]
		}
		lines = append(lines, line)
	}
	return lines, unfixed
}

// opensWithFix tells whether a line's first release is the first of all to have one of the fix's commits.
func (m *Map) opensWithFix(first release.Release, earlier [][]release.Release) bool {
	older := slices.DeleteFunc(slices.Concat(earlier...), func(r release.Release) bool { return r.Time > first.Time })
	return slices.ContainsFunc(m.ends.all(), func(end int32) bool {
		return first.Holds(end) && !slices.ContainsFunc(older, m.Mends)
	})
}

func extend(spans []result.Span, state string, r release.Release) []result.Span {
	if len(spans) == 0 || spans[len(spans)-1].State != state {
		spans = append(spans, result.Span{State: state})
	}
	last := &spans[len(spans)-1]
	last.Releases = append(last.Releases, r.String())
	last.Count++
	return spans
}

// splitLines starts a line with each major version, and after each minor version
// that was still being released when the next came out.
func splitLines(releases []release.Release) [][]release.Release {
	var lines [][]release.Release
	for i, r := range releases {
		if i == 0 || startsLine(releases[i-1], r) {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], r)
	}
	return lines
}

func startsLine(previous, r release.Release) bool {
	if r.Family != previous.Family {
		return true
	}
	maintained := previous.Time > r.Time && !r.Shares(previous.Version, 2)
	return maintained || !r.Shares(previous.Version, 1) && !r.IsCounter()
}

// lineName is such as "2.x", "2.3.x" or "2.0 to 2.4".
func lineName(lines [][]release.Release, i int) string {
	first, last := lines[i][0], lines[i][len(lines[i])-1]
	sharesMajor := func(j int) bool { return j >= 0 && j < len(lines) && lines[j][0].Shares(first.Version, 1) }
	switch {
	case !first.Shares(last.Version, 1) || first.IsCounter():
		return first.String() + " to " + last.String()
	case !sharesMajor(i-1) && !sharesMajor(i+1):
		return fmt.Sprintf("%d.x", first.Number(0))
	case first.Shares(last.Version, 2):
		return fmt.Sprintf("%d.%d.x", first.Number(0), first.Number(1))
	}
	return fmt.Sprintf("%d.%d to %d.%d", first.Number(0), first.Number(1), last.Number(0), last.Number(1))
}

// Disagreements lists the releases that some ranges and the advisory judge differently.
func (m *Map) Disagreements(ranges []Range) []result.Disagreement {
	var list []result.Disagreement
	adjacent := false
	for _, r := range m.finals() {
		state := m.state(ranges, r)
		if !m.Covers(r) || m.Affects(r) == (state == result.ReleaseAffected) {
			adjacent = false
			continue
		}
		if !adjacent || list[len(list)-1].State != state {
			list = append(list, result.Disagreement{Span: result.Span{State: state}, Advisory: result.ReleaseAffected})
		}
		last := &list[len(list)-1]
		last.Span = extend([]result.Span{last.Span}, state, r)[0]
		if state == result.ReleaseAffected {
			last.Advisory = result.ReleaseNotAffected
		}
		adjacent = true
	}
	return list
}

// Cleared lists the releases that the advisory calls affected and some ranges leave out.
func (m *Map) Cleared(ranges []Range) []release.Release {
	return slices.DeleteFunc(slices.Clone(m.Releases), func(r release.Release) bool { return !m.Affects(r) || Marks(ranges, r) })
}
