package web

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// linesShown is how many release lines are drawn before the rest is folded away.
const linesShown = 6

// releasesView is the picture of the release lines that had the flaw, newest first.
type releasesView struct {
	*result.Affected
	Newest, Older []lineView
	// Clean counts the lines in which no release had it.
	Clean int
}

// lineView is a bar, one unit wide for each release.
type lineView struct {
	result.Line
	Width    int
	Segments []segment
	// Flawed words the releases that have the flaw.
	Flawed string
}

type segment struct {
	result.Span
	From int
	// Said words the span's state.
	Said string
}

// newReleasesView returns nil if nothing is known.
func newReleasesView(affected *result.Affected) *releasesView {
	if affected == nil {
		return nil
	}
	v := &releasesView{Affected: affected}
	for _, line := range slices.Backward(affected.Lines) {
		bar := v.newLineView(line)
		switch {
		case bar.Flawed == "":
			v.Clean++
		case len(v.Newest) < linesShown:
			v.Newest = append(v.Newest, bar)
		default:
			v.Older = append(v.Older, bar)
		}
	}
	return v
}

func (v *releasesView) newLineView(line result.Line) lineView {
	bar := lineView{Line: line}
	var flawed []string
	for _, span := range line.Spans {
		bar.Segments = append(bar.Segments, segment{Span: span, From: bar.Width, Said: v.Describe(span.State)})
		bar.Width += span.Count
		if span.State == result.ReleaseAffected {
			flawed = append(flawed, spanned(span))
		}
	}
	bar.Flawed = strings.Join(flawed, ", ")
	return bar
}

// spanned words a span by its first and last release.
func spanned(span result.Span) string {
	if len(span.Releases) < 2 {
		return strings.Join(span.Releases, "")
	}
	return span.Releases[0] + " to " + span.Releases[len(span.Releases)-1]
}
