package ranking

import (
	"cmp"
	"math"
	"slices"
)

// maxConfidence leaves room for doubt in whatever no person or link vouches for.
const maxConfidence = 0.99

// maxForOrigin caps a commit that creates the flawed file. It matches the advisory
// best of all while there is no fix, and is far likelier the cause.
const maxForOrigin = 0.5

// setConfidences gives the first group its calibrated chance. Each other gets its
// share of what is left, plus its chance of being a fix as well, and is sorted by that.
func (s *search) setConfidences(order []scored) {
	if len(order) == 0 {
		return
	}
	short := order[:min(len(order), shortlist)]
	shares := shares(order)
	logit := s.score(s.req.Ranker+"-confidence", s.confidenceTable(order, shares[0]))[0]
	first := min(sigmoid(logit), maxConfidence)
	if s.bringsNamedFile(order[0].members[0].Commit) {
		first = min(first, maxForOrigin)
	}
	// No other may have better odds against the first than its score gives it.
	scale := min(first/shares[0], (1-first)/max(1-shares[0], 1e-9))
	for i, share := range shares {
		short[i].confidence = share * scale
	}
	if s.req.Ranker == Best {
		for i, also := range s.alsoChances(short) {
			other := &short[1+i]
			other.confidence = min(other.confidence+first*also, first, maxBesideFix)
		}
	}
	slices.SortStableFunc(short[1:], func(a, b scored) int { return cmp.Compare(b.confidence, a.confidence) })
	short[0].confidence = first
	for i := range short {
		short[i].confidence = roundDown(short[i].confidence)
	}
}

// shares turns the scores of the shortlist into shares of one.
func shares(order []scored) []float64 {
	var scores []float64
	for _, g := range order[:min(len(order), shortlist)] {
		scores = append(scores, g.score)
	}
	return softmax(scores)
}

func softmax(logits []float64) []float64 {
	if len(logits) == 0 {
		return nil
	}
	top := slices.Max(logits)
	chances := make([]float64, len(logits))
	total := 0.0
	for i, logit := range logits {
		chances[i] = math.Exp(logit - top)
		total += chances[i]
	}
	for i := range chances {
		chances[i] /= total
	}
	return chances
}

func sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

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
	t.add("order.claimed", order[0].rival.Chance)
	t.add("order.gain", share-order[0].shareAlone)
	// A history that stops before the advisory, or before its release, may not hold the fix yet.
	t.add("time.days_to_end", s.daysFrom(s.clock.published, s.byTime[len(s.byTime)-1]))
	t.flag("release.unreleased", len(s.windows.list) > 0 && !s.windows.released.known)
	for i, v := range order[0].features {
		t.add(s.groupFeatures[i], float64(v))
	}
	return t
}
