package evaluation

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Depth is how many commits of an answer are judged, and so the least Top that a Suite's Tracer needs.
const Depth = 100

// Outcome is how one case was answered.
type Outcome struct {
	ID   string `json:"id"`
	Repo string `json:"repo"`
	// Language is that of most of the repository.
	Language   string        `json:"language"`
	Status     result.Status `json:"status"`
	Commit     string        `json:"commit,omitempty"`
	Confidence float64       `json:"confidence"`
	// First is true if the first candidate, or an equivalent of it, is a fix.
	First          bool    `json:"first"`
	ReciprocalRank float64 `json:"reciprocal_rank"`
	Recall1        float64 `json:"recall@1"`
	Recall10       float64 `json:"recall@10"`
	Recall100      float64 `json:"recall@100"`
	NDCG10         float64 `json:"ndcg@10"`
	// Group counts the commits of the first candidate.
	Group int `json:"group"`
	// Judge is set if a language model read the case.
	Judge *JudgeOutcome `json:"judge,omitempty"`
}

// Summary holds the means over cases.
type Summary struct {
	Cases     int     `json:"cases"`
	MRR       float64 `json:"mrr"`
	Recall1   float64 `json:"recall@1"`
	Recall10  float64 `json:"recall@10"`
	Recall100 float64 `json:"recall@100"`
	NDCG10    float64 `json:"ndcg@10"`
	First     float64 `json:"first"`
	// Confident is the share of cases at [result.FoundConfidence], and Precision the share of those that are right.
	Confident  float64 `json:"confident"`
	Precision  float64 `json:"precision"`
	Group      float64 `json:"group"`
	Unanswered float64 `json:"unanswered"`
}

// Measure answers every case under a condition. Cases of a repository that
// cannot be read are left out, and the error names it.
func (s *Suite) Measure(ctx context.Context, under Condition) ([]Outcome, error) {
	var all []Outcome
	err := s.eachRepository(ctx, func(src tracer.Source, cases []*Case) error {
		return s.Tracer.With(ctx, src, func(v *tracer.View) error {
			outcomes, err := measureRepository(ctx, v.Shallow(), src, cases, under)
			if err == nil {
				all = slices.Concat(all, outcomes)
			}
			return err
		})
	})
	return all, err
}

// measureRepository answers one repository's cases as one trace of them all would.
func measureRepository(ctx context.Context, v *tracer.View, src tracer.Source, cases []*Case, under Condition) ([]Outcome, error) {
	claims, err := siblingClaims(ctx, v, cases, under)
	if err != nil {
		return nil, err
	}
	language := languageOf(v.Log())
	return eachCase(cases, func(c *Case) (Outcome, error) {
		q := under.apply(v, c)
		var rejections []result.Verdict
		for _, commit := range q.skipped {
			rejections = append(rejections, result.Verdict{Commit: v.Log().Commits[commit].Hash.String(), Decision: result.Reject})
		}
		r, err := q.view.Shallow().Among(claims).Answer(ctx, q.advisory, src, rejections)
		outcome := outcomeOf(c, r)
		outcome.Language = language
		return outcome, err
	})
}

// siblingClaims returns what the ranker, not the labels, gives each case on its own.
// A cut history gets none, since they would come from its future.
func siblingClaims(ctx context.Context, v *tracer.View, cases []*Case, under Condition) ([]ranking.Claim, error) {
	if len(cases) < 2 || under.cuts() {
		return nil, nil
	}
	under.History = Whole
	claims, err := eachCase(cases, func(c *Case) ([]ranking.Claim, error) {
		return v.Claims(ctx, under.apply(v, c).advisory, nil)
	})
	return slices.Concat(claims...), err
}

func outcomeOf(c *Case, r result.Result) Outcome {
	deep, ten := ranking.Measure(r, c.Fixes, Depth), ranking.Measure(r, c.Fixes, 10)
	o := Outcome{
		ID: c.ID, Repo: c.Repo, Status: r.Status, First: deep.First, ReciprocalRank: deep.ReciprocalRank,
		Recall1: ranking.Measure(r, c.Fixes, 1).Recall, Recall10: ten.Recall, Recall100: deep.Recall, NDCG10: ten.NDCG,
	}
	o.Judge = judgeOutcome(c, r)
	if len(r.Candidates) > 0 {
		first := r.Candidates[0]
		o.Commit, o.Confidence, o.Group = first.Commit, first.Confidence, 1+len(first.Equivalents)
	}
	return o
}

// Summarize averages outcomes.
func Summarize(outcomes []Outcome) Summary {
	s := Summary{Cases: len(outcomes)}
	share := 1 / float64(len(outcomes))
	count := func(sum *float64, holds bool) {
		if holds {
			*sum += share
		}
	}
	for _, o := range outcomes {
		s.MRR, s.NDCG10, s.Group = s.MRR+share*o.ReciprocalRank, s.NDCG10+share*o.NDCG10, s.Group+share*float64(o.Group)
		s.Recall1, s.Recall10, s.Recall100 = s.Recall1+share*o.Recall1, s.Recall10+share*o.Recall10, s.Recall100+share*o.Recall100
		count(&s.First, o.First)
		count(&s.Confident, o.Confidence >= result.FoundConfidence)
		count(&s.Precision, o.Confidence >= result.FoundConfidence && o.First)
		count(&s.Unanswered, o.Group == 0)
	}
	if s.Confident > 0 {
		s.Precision /= s.Confident
	}
	return s
}
