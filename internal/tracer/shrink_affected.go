package tracer

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

const (
	// maxAffected is the size of the affected releases in a result.
	maxAffected = 20 << 10
	maxLines    = 40
	// longSpan is the number of releases from which a safe span lists only its ends.
	longSpan = 12
)

// fitAffected drops detail, the least useful first, until it is small enough. Ranges are never cut.
func fitAffected(a *result.Affected) {
	abridge(a, func(s result.Span) bool { return s.State != result.ReleaseAffected && s.Count > longSpan })
	dropLines(a, maxLines)
	if encodedSize(a) <= maxAffected {
		return
	}
	a.Truncated = true
	abridge(a, func(result.Span) bool { return true })
	if encodedSize(a) <= maxAffected {
		return
	}
	for i := range a.Disagreements {
		keepEnds(&a.Disagreements[i].Span)
	}
	for count := maxLines; count > 0 && encodedSize(a) > maxAffected; count /= 2 {
		a.Disagreements = lastOf(a.Disagreements, count)
		a.Functions = firstOf(a.Functions, count)
		a.Unfixed = lastOf(a.Unfixed, count)
		dropLines(a, count/2)
	}
}

func abridge(a *result.Affected, wanted func(result.Span) bool) {
	for _, line := range a.Lines {
		for i, span := range line.Spans {
			if wanted(span) {
				keepEnds(&line.Spans[i])
			}
		}
	}
}

func keepEnds(s *result.Span) {
	if len(s.Releases) > 2 {
		s.Releases = []string{s.Releases[0], s.Releases[len(s.Releases)-1]}
	}
}

// dropLines keeps at most count lines. The oldest go first: of those that never
// had the flaw, then of those that were never fixed, and only then of the rest.
func dropLines(a *result.Affected, count int) {
	for _, expendable := range []func(result.Line) bool{
		func(l result.Line) bool {
			return l.Fixed == "" && len(l.Spans) == 1 && l.Spans[0].State != result.ReleaseAffected
		},
		func(l result.Line) bool { return l.Fixed == "" },
		func(result.Line) bool { return true },
	} {
		for len(a.Lines) > count {
			i := slices.IndexFunc(a.Lines, expendable)
			if i < 0 {
				break
			}
			a.Lines = slices.Delete(a.Lines, i, i+1)
			a.Truncated = true
		}
	}
}

// lastOf returns at most the last n items.
func lastOf[T any](items []T, n int) []T {
	return items[max(0, len(items)-n):]
}
