package main

import (
	"encoding/json"
	"hash/crc32"
	"math"
	"os"

	"github.com/patchtrace/patchtrace/internal/code/origin"
)

const folds = 5

// refit reports how confidences hold on repositories that they were not fitted
// on, and writes the weights that all cases give.
func refit(outcomes []outcome, file string) error {
	cases := traced(outcomes)
	var heldOut []outcome
	for fold := range uint32(folds) {
		inFold := func(o outcome) bool { return crc32.ChecksumIEEE([]byte(o.Repo))%folds == fold }
		weights := fit(where(cases, func(o outcome) bool { return !inFold(o) }))
		for _, o := range where(cases, inFold) {
			o.confidence = weights.Chance(o.signs)
			heldOut = append(heldOut, o)
		}
	}
	reportCalibration("held out by repository", heldOut)

	data, err := json.MarshalIndent(fit(cases), "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(data, '\n'), 0o644)
}

// fit is logistic regression by gradient descent, with small weights preferred.
func fit(cases []outcome) origin.Weights {
	const steps, rate, shrinkage = 5000, 0.5, 0.5
	weights := origin.Weights{}
	for range steps {
		slope := map[string]float64{}
		for _, o := range cases {
			miss := label(o) - weights.Chance(o.signs)
			for name, value := range o.signs {
				slope[name] += miss * value
			}
		}
		for name := range slope {
			weights[name] += rate * (slope[name] - shrinkage*weights[name]) / float64(len(cases))
		}
	}
	for name, weight := range weights {
		weights[name] = math.Round(weight*1000) / 1000
	}
	return weights
}

func label(o outcome) float64 {
	if o.isExact() {
		return 1
	}
	return 0
}
