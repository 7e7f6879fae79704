package tracer

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/result"
)

// maxOverruling keeps a pick that the ranker does not share below `found`, as a
// commit's own text may have talked the model into it.
const maxOverruling = 0.89

// consultJudge has the judge, if there is one, read an uncertain result's leading
// candidates. If the judge fails, the result stays as it is, with a warning.
func (v *View) consultJudge(ctx context.Context, a advisory.Advisory, r *result.Result) error {
	reader := v.tracer.judge
	if reader == nil || StatusOf(r.Candidates) != result.Uncertain {
		return nil
	}
	question, err := v.questionFor(a, r.Candidates)
	if err != nil || len(question.Candidates) == 0 {
		return err
	}
	answer, err := reader.Read(ctx, question)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		v.tracer.options.Logger.Warn("going on without the judge", "id", a.ID, "error", err)
		r.Warnings = append(r.Warnings, result.Note{Kind: "judge", Text: "the judge gave no opinion, so the order is the ranker's"})
		return nil
	}

	calibration, calibrated := reader.CalibrationFor(answer.Model, r.Ranker)
	r.Judge = &result.Opinion{Model: answer.Model, Rank: answer.Choice, Reason: answer.Reason, Calibrated: calibrated}
	if answer.Choice == 0 {
		return nil
	}
	picked := answer.Choice - 1
	r.Judge.Commit = r.Candidates[picked].Commit
	if calibrated && picked > 0 && !calibration.OverrulingPays() {
		return nil
	}
	moveFirst(r.Candidates, picked)
	if calibrated {
		pick := judge.Pick{Agrees: picked == 0, Confidence: r.Candidates[0].Confidence}
		chance := calibration.Chance(pick)
		if !pick.Agrees {
			chance = min(chance, maxOverruling)
		}
		raiseFirst(r.Candidates, chance)
	}
	return nil
}

// questionFor shows the leading candidates, down to the first that the history has ruled out.
func (v *View) questionFor(a advisory.Advisory, candidates []result.Candidate) (judge.Question, error) {
	texts := slices.Compact([]string{a.Summary, a.Description, a.Details})
	question := judge.Question{Advisory: strings.Join(texts, "\n")}
	for _, c := range firstOf(candidates, judge.MaxCandidates) {
		commit, ok := v.Find(c.Commit)
		if !ok || c.Doubt != nil {
			break
		}
		change, err := v.Change(commit)
		if err != nil {
			return judge.Question{}, err
		}
		question.Candidates = append(question.Candidates, change)
	}
	return question, nil
}

func moveFirst(candidates []result.Candidate, i int) {
	moved := candidates[i]
	copy(candidates[1:], candidates[:i])
	candidates[0] = moved
}

// raiseFirst gives the first candidate at least that confidence, at the others' expense.
func raiseFirst(candidates []result.Candidate, confidence float64) {
	before := candidates[0].Confidence
	if confidence <= before {
		return
	}
	scale := (1 - confidence) / (1 - before)
	for i := range candidates {
		candidates[i].Confidence = roundDown(candidates[i].Confidence * scale)
	}
	candidates[0].Confidence = roundDown(confidence)
}

// roundDown keeps three decimals, as the ranker does.
func roundDown(confidence float64) float64 { return math.Floor(confidence*1000) / 1000 }
