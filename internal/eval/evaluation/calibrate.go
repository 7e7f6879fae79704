package evaluation

import (
	"context"
	"errors"

	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// JudgeOutcome is how the judge's opinion of one case fared.
type JudgeOutcome struct {
	result.Opinion
	// Confidence is that of the candidate that it picked.
	Confidence float64 `json:"confidence"`
	// Right is true if its pick is a fix, and RankerRight if the ranker's own first candidate is.
	Right       bool `json:"right"`
	RankerRight bool `json:"ranker_right"`
}

// judgeOutcome returns nil for a result that the judge did not read.
func judgeOutcome(c *Case, r result.Result) *JudgeOutcome {
	if r.Judge == nil {
		return nil
	}
	isFix := func(candidate result.Candidate) bool {
		return ranking.Measure(result.Result{Candidates: []result.Candidate{candidate}}, c.Fixes, Depth).First
	}
	outcome := &JudgeOutcome{Opinion: *r.Judge, RankerRight: isFix(r.Candidates[0])}
	for place, candidate := range r.Candidates {
		if candidate.Commit != r.Judge.Commit {
			continue
		}
		outcome.Confidence = candidate.Confidence
		outcome.Right = isFix(candidate)
		if overruled := place == 0 && r.Judge.Rank > 1; overruled {
			outcome.RankerRight = isFix(r.Candidates[1])
		}
	}
	return outcome
}

// CalibrateJudge counts how often the Tracer's judge is right. Each case is
// asked twice, once without its fix, since a live advisory often has none yet.
func (s *Suite) CalibrateJudge(ctx context.Context, under Condition, ranker string) (judge.Calibration, error) {
	var opinions []*JudgeOutcome
	unfixed := under
	unfixed.History = "unfixed"
	for _, condition := range []Condition{under, unfixed} {
		outcomes, err := s.Measure(ctx, condition)
		if err != nil {
			return judge.Calibration{}, err
		}
		for _, o := range outcomes {
			if o.Judge != nil {
				opinions = append(opinions, o.Judge)
			}
		}
	}
	if len(opinions) == 0 {
		return judge.Calibration{}, errors.New("the judge gave no opinion: it failed, or no case was uncertain")
	}
	calibration := judge.NewCalibration(opinions[0].Model, ranker)
	for _, o := range opinions {
		if o.Commit != "" {
			calibration.Count(judge.Pick{Agrees: o.Rank == 1, Confidence: o.Confidence}, o.Right, o.RankerRight)
		}
	}
	return calibration, nil
}
