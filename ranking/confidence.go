package ranking

import "math"

// maxConfidence leaves room for doubt in whatever no person or link vouches for.
const maxConfidence = 0.99

// confidences gives the first group its calibrated chance, and shares what is
// left among the others by their scores.
func (s *search) confidences(order []scored) []float64 {
	if len(order) == 0 {
		return nil
	}
	// odds are against the first group.
	odds := make([]float64, len(order))
	total := 0.0
	for i, g := range order {
		odds[i] = math.Exp(g.score - order[0].score)
		if i < shortlist {
			total += odds[i]
		}
	}
	logit := s.score(s.req.Ranker+"-confidence", s.confidenceTable(order, 1/total))[0]
	first := min(1/(1+math.Exp(-logit)), maxConfidence)
	scale := min(first, (1-first)/(total-1))
	chances := []float64{roundDown(first)}
	for _, o := range odds[1:] {
		chances = append(chances, roundDown(o*scale))
	}
	return chances
}

// roundDown keeps three decimals, and never lifts a chance over a threshold.
func roundDown(chance float64) float64 { return math.Floor(chance*1000) / 1000 }

// confidenceTable describes the first group, which has a share of the softmax over all.
func (s *search) confidenceTable(order []scored, share float64) *table {
	margin := func(i int) float64 {
		if i >= len(order) {
			return math.NaN()
		}
		return order[0].score - order[i].score
	}
	t := &table{}
	t.begin(commitsOf(order[0].members))
	t.add("order.score", order[0].score)
	t.add("order.margin", margin(1))
	t.add("order.margin3", margin(3))
	t.add("order.share", share)
	// A history that stops before the advisory, or before its release, may not hold the fix yet.
	t.add("time.days_to_end", s.daysFrom(s.clock.published, s.byTime[len(s.byTime)-1]))
	t.flag("release.unreleased", len(s.windows.list) > 0 && !s.windows.released.known)
	for i, v := range order[0].features {
		t.add(s.groupFeatures[i], float64(v))
	}
	return t
}
