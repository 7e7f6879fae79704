package tracer

import "github.com/patchtrace/patchtrace/result"

// StatusOf is the status that a result has by its candidates, of which only the first counts.
func StatusOf(candidates []result.Candidate) result.Status {
	if len(candidates) == 0 {
		return result.Uncertain
	}
	first := candidates[0]
	switch {
	case first.Confirmed:
		return result.Confirmed
	case first.Linked:
		return result.Linked
	case first.Confidence >= result.FoundConfidence:
		return result.Found
	}
	return result.Uncertain
}
