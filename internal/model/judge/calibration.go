package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
)

// likely divides the ranker's first candidates into two kinds, which are tallied apart.
const likely = 0.5

// Calibration records how often a model's picks were right, on cases whose
// fixes are known. It holds for that model, prompt and ranker alone.
type Calibration struct {
	Model  string `json:"model"`
	Prompt int    `json:"prompt"`
	Ranker string `json:"ranker"`
	// AgreedLikely and AgreedUnlikely count its picks of the ranker's first candidate.
	AgreedLikely   Tally `json:"agreed_likely"`
	AgreedUnlikely Tally `json:"agreed_unlikely"`
	// Overruled counts its picks of another, and Spoiled those of them that displaced the fix.
	Overruled Tally `json:"overruled"`
	Spoiled   int   `json:"spoiled"`
}

// Tally counts picks.
type Tally struct {
	Right int `json:"right"`
	Picks int `json:"picks"`
}

// Pick is a model's choice of a candidate.
type Pick struct {
	// Agrees is true if the ranker had put that candidate first.
	Agrees bool
	// Confidence is the ranker's in that candidate.
	Confidence float64
}

// NewCalibration returns a calibration with nothing counted yet.
func NewCalibration(model, ranker string) Calibration {
	return Calibration{Model: model, Prompt: promptVersion, Ranker: ranker}
}

// Count notes whether a pick, and the ranker's own first candidate, were right.
func (c *Calibration) Count(pick Pick, right, rankerRight bool) {
	tally := c.tallyOf(pick)
	tally.Picks++
	if right {
		tally.Right++
	} else if rankerRight {
		c.Spoiled++
	}
}

// Chance is a floor for how often such a pick is right.
func (c *Calibration) Chance(pick Pick) float64 { return c.tallyOf(pick).lowerBound() }

// OverrulingPays reports whether the model's own picks mended more than they spoiled.
func (c *Calibration) OverrulingPays() bool { return c.Overruled.Right > c.Spoiled }

func (c *Calibration) tallyOf(pick Pick) *Tally {
	switch {
	case !pick.Agrees:
		return &c.Overruled
	case pick.Confidence >= likely:
		return &c.AgreedLikely
	}
	return &c.AgreedUnlikely
}

// lowerBound is Wilson's one-sided 95% bound, so that a few lucky cases prove nothing.
func (t Tally) lowerBound() float64 {
	if t.Picks <= 0 || t.Right <= 0 || t.Right > t.Picks {
		return 0
	}
	const z = 1.645
	n := float64(t.Picks)
	share := float64(t.Right) / n
	centre := share + z*z/(2*n)
	spread := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	return (centre - spread) / (1 + z*z/n)
}

// CalibrationFor returns the judge's calibration, if that was made for this model and ranker.
func (j *Judge) CalibrationFor(model, ranker string) (Calibration, bool) {
	c := j.calibration
	return c, c.Model == model && c.Ranker == ranker
}

func readCalibration(path string) (Calibration, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Calibration{}, fmt.Errorf("read the judge's calibration: %w", err)
	}
	var c Calibration
	if err := json.Unmarshal(data, &c); err != nil {
		return Calibration{}, fmt.Errorf("read the judge's calibration %s: %w", path, err)
	}
	if c.Prompt != promptVersion {
		return Calibration{}, fmt.Errorf("%s was not made for this release's prompt: run eval --calibrate-judge again", path)
	}
	return c, nil
}
