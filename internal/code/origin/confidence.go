package origin

import (
	_ "embed" // for the weights
	"encoding/json"
	"math"
	"sync"

	"github.com/patchtrace/patchtrace/internal/code/tracking"
)

// Signs describe how an origin was found, by name.
type Signs map[string]float64

func (o Origin) signs(h *tracking.History, fix int32, epochs int) Signs {
	const year = 365 * 24 * 60 * 60
	age := max(0, h.Log.Commits[fix].CommitTime-h.Log.Commits[o.Commit].CommitTime)
	return Signs{
		"bias": 1,
		// The share of the flawed lines that came all at once.
		"sudden": o.with.Flawed - o.without.Flawed,
		// How often the code changed between the origin and the fix, and over how long.
		"rewrites": math.Log(float64(epochs)),
		"years":    math.Log1p(float64(age) / year),
	}
}

// Weights are those of a logistic model over [Signs].
type Weights map[string]float64

// Chance applies the model.
func (w Weights) Chance(signs Signs) float64 {
	sum := 0.0
	for name, weight := range w {
		sum += weight * signs[name]
	}
	return 1 / (1 + math.Exp(-sum))
}

// fitted is written by internal/eval/starts.
//
//go:embed weights.json
var fitted []byte

var weights = sync.OnceValue(func() Weights {
	var w Weights
	if err := json.Unmarshal(fitted, &w); err != nil {
		panic("origin: weights.json: " + err.Error())
	}
	return w
})

// Confidence estimates the chance that the first release with the origin is the first affected one.
func (o Origin) Confidence() float64 { return math.Round(weights().Chance(o.Signs)*100) / 100 }
