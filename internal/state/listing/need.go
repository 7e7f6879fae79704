package listing

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// The degrees to which a result needs a person, from the least.
const (
	needsNobody = iota
	needsNothingMore
	// Most advisories without a repository are of closed products.
	needsRepository
	needsGlance
	needsRetry
	needsChoice
	needsSecondLook
)

// need says how much a result needs a person: by its kind, then by its
// severity, and then by how likely its first candidate is to settle it.
func need(r result.Result) int64 {
	const step = 1000
	severity := 1 + slices.Index([]string{"low", "medium", "high", "critical"}, r.Severity)
	var confidence float64
	if len(r.Candidates) > 0 {
		confidence = r.Candidates[0].Confidence
	}
	return int64((degreeOfNeed(r)*step+severity)*step) + int64(confidence*(step-1))
}

func degreeOfNeed(r result.Result) int {
	switch {
	case r.Status == result.Confirmed, r.Status == result.Retracted, r.Concluded() != "":
		return needsNobody
	case r.Status == result.NoRepository:
		return needsRepository
	case r.Status == result.Failed:
		return needsRetry
	case r.Conclusion != nil, slices.ContainsFunc(r.Warnings, contradicts):
		return needsSecondLook
	case r.Status == result.Uncertain:
		return needsChoice
	case r.Status == result.Found:
		return needsGlance
	}
	return needsNothingMore
}

// contradicts tells a warning about the answer from one about how it was made.
func contradicts(warning result.Note) bool {
	return !slices.Contains([]string{"stale", "unverified", "partial", "judge"}, warning.Kind)
}
