package consumers

import (
	"math"
	"reflect"
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// affectedDifference names what differs in the affected releases, or returns "".
func affectedDifference(last, next *result.Affected) string {
	switch {
	case last == nil && next == nil:
		return ""
	case last == nil || next == nil:
		return "other affected releases"
	case !sameStart(last.Introduced, next.Introduced):
		return "another start of the flaw"
	case !slices.Equal(last.Unfixed, next.Unfixed) || !reflect.DeepEqual(exposure(last.Lines), exposure(next.Lines)):
		return "other affected releases"
	case last.Firm != next.Firm || !reflect.DeepEqual(last.Ranges, next.Ranges) || !reflect.DeepEqual(last.InferredRanges, next.InferredRanges):
		return "other ranges"
	case !reflect.DeepEqual(last.Disagreements, next.Disagreements):
		return "other disagreements with the advisory"
	case !slices.Equal(last.Functions, next.Functions):
		return "other changed functions"
	}
	return ""
}

func sameStart(a, b *result.Start) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameStanding := a.Stated == b.Stated && a.Confirmed == b.Confirmed && math.Abs(a.Confidence-b.Confidence) < confidenceStep
	return a.Commit == b.Commit && sameStanding && slices.Equal(a.Releases, b.Releases)
}

// exposure returns the affected spans, each with the release that ends it. One
// more safe release is no news: every release would revise every past advisory.
func exposure(lines []result.Line) []result.Span {
	var spans []result.Span
	for _, line := range lines {
		for i, span := range line.Spans {
			switch {
			case span.State == result.ReleaseAffected:
				spans = append(spans, span)
			case i > 0 && line.Spans[i-1].State == result.ReleaseAffected:
				spans = append(spans, result.Span{State: span.State, Releases: span.Releases[:1]})
			}
		}
	}
	return spans
}
