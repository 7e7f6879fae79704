package locate

import (
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// The confidence in a record's own evidence, and in what that outweighs.
const (
	confidenceStrong    = 0.99
	confidenceTracked   = 0.97
	confidenceOutranked = 0.01
)

// Own returns the choice that an advisory's records make by themselves.
func Own(a advisory.Advisory) Choice {
	leads := a.Leads()
	if len(leads) == 0 || leads[0].Tied {
		return nowhere(a)
	}
	return own(leads)
}

// nowhere says why an advisory's records give no repository.
func nowhere(a advisory.Advisory) Choice {
	_, reason, _ := a.Repository()
	return Choice{Reason: reason}
}

// own is the choice of the first lead.
func own(leads []advisory.Lead) Choice {
	first := leads[0]
	c := Choice{URL: first.URL, Reason: first.Reason, Basis: result.ByAdvisory, Confidence: confidenceTracked}
	if first.Strength >= advisory.Committed {
		c.Strong = true
		c.Confidence = confidenceStrong
	}
	return overruling(c, leads)
}

// overruling lists a record's other leads as a choice's runners-up.
func overruling(c Choice, leads []advisory.Lead) Choice {
	confidence := min(confidenceOutranked, 1-c.Confidence)
	for _, lead := range leads {
		if !same(lead.URL, c.URL) && len(c.RunnersUp) < maxRunnersUp {
			c.RunnersUp = append(c.RunnersUp, runnerUp(lead.URL, lead.Reason, confidence))
		}
	}
	return c
}
