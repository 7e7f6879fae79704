package main

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/internal/text/terse"
)

func report(outcomes []outcome, misses bool) {
	const shown = 3 // tags of a miss
	for _, o := range outcomes {
		if misses && !o.isExact() {
			fmt.Printf("%s %s %s: missed [%s], extra [%s]\n", o.Kind, o.Repo, o.ID, terse.List(o.missed, shown), terse.List(o.extra, shown))
		}
	}
	for _, kind := range []string{"start", "branches"} {
		cases := where(outcomes, func(o outcome) bool { return o.Kind == kind })
		noMiss := share(cases, func(o outcome) bool { return len(o.missed) == 0 })
		fmt.Printf("%s: %d cases, exact %.3f, no miss %.3f\n", kind, len(cases), share(cases, outcome.isExact), noMiss)
	}
	reportCalibration("as shipped", traced(outcomes))
}

// traced returns the cases that ask for a start and were given one.
func traced(outcomes []outcome) []outcome {
	return where(outcomes, func(o outcome) bool { return o.Kind == "start" && o.signs != nil })
}

func reportCalibration(title string, outcomes []outcome) {
	bounds := []float64{0, 0.3, 0.5, 0.7, 1}
	brier := 0.0
	for _, o := range outcomes {
		brier += (o.confidence - label(o)) * (o.confidence - label(o)) / float64(len(outcomes))
	}
	fmt.Printf("confidence, %s: Brier score %.3f\n", title, brier)
	for i, high := range bounds[1:] {
		band := where(outcomes, func(o outcome) bool { return o.confidence > bounds[i] && o.confidence <= high })
		if len(band) > 0 {
			fmt.Printf("  %.1f to %.1f: %d cases, exact %.2f\n", bounds[i], high, len(band), share(band, outcome.isExact))
		}
	}
}

func where(outcomes []outcome, wanted func(outcome) bool) []outcome {
	return slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return !wanted(o) })
}

func share(outcomes []outcome, wanted func(outcome) bool) float64 {
	return float64(len(where(outcomes, wanted))) / float64(max(len(outcomes), 1))
}
