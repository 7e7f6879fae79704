package locate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/locate/inspect"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// minChosen is the least confidence at which a repository is chosen.
	minChosen = 0.35
	// minLead is how many times likelier than the second it must be.
	minLead = 1.2
	// minInspected is the confidence from which a candidate's clone is always looked at.
	minInspected = 0.1
	// maxInspected bounds the clones for one advisory.
	maxInspected = 3
	minRunnerUp  = 0.005
	maxRunnersUp = 4
	maxReason    = 400
)

// entrant is a candidate repository.
type entrant struct {
	url    string
	reason string
	basis  result.Basis
	// odds are against "none of them".
	odds float64
	// passing is true if the record links to it in passing, as it would to a reporter's repository.
	passing bool

	inspected bool
	report    inspect.Report
	// err is why its clone could not be inspected.
	err error
}

func (e *entrant) absent() bool { return errors.Is(e.err, clones.ErrNotFound) }

// race is an advisory's candidates, the likeliest first.
type race struct {
	entrants []*entrant
}

// enter adds a candidate, or adds to its odds. The strongest reason is the one given.
func (r *race) enter(e entrant) {
	i := slices.IndexFunc(r.entrants, func(known *entrant) bool { return same(known.url, e.url) })
	if i < 0 {
		r.entrants = append(r.entrants, &e)
	} else {
		known := r.entrants[i]
		if e.odds > known.odds {
			known.reason = e.reason
			known.basis = e.basis
		}
		known.odds += e.odds
	}
	r.sort()
}

func (r *race) sort() {
	slices.SortStableFunc(r.entrants, func(a, b *entrant) int { return cmp.Compare(b.odds, a.odds) })
}

func (r *race) confidence(of *entrant) float64 {
	total := 1.0
	for _, e := range r.entrants {
		total += e.odds
	}
	return of.odds / total
}

func (r *race) worthInspecting() bool {
	return len(r.entrants) > 0 && r.confidence(r.entrants[0]) >= minInspected
}

// contenders returns the candidates whose clones are looked at whatever the others show.
func (r *race) contenders() []*entrant {
	var found []*entrant
	for _, e := range r.entrants[:min(len(r.entrants), maxInspected)] {
		if r.confidence(e) >= minInspected {
			found = append(found, e)
		}
	}
	return found
}

// next returns the likeliest candidate that has not been inspected, or nil if the first is sure enough.
func (r *race) next() *entrant {
	i := slices.IndexFunc(r.entrants, func(e *entrant) bool { return !e.inspected })
	if i < 0 || r.entrants[0].inspected && !r.entrants[0].absent() && r.confidence(r.entrants[0]) >= result.FoundConfidence {
		return nil
	}
	return r.entrants[i]
}

// conclude chooses the first candidate if it is likely enough, and clearly ahead.
func (q *Question) conclude(r *race) Choice {
	var c Choice
	rest := r.entrants
	switch {
	case len(rest) == 0 || r.confidence(rest[0]) < minInspected && len(q.leads) == 0:
		return nowhere(q.advisory)
	case len(rest) > 1 && rest[0].odds < minLead*rest[1].odds && r.confidence(rest[0]) >= minChosen:
		c.Reason = terse.Clip("the evidence fits "+rest[0].url+" and "+rest[1].url+" equally well", maxReason)
	case r.confidence(rest[0]) < minChosen:
		c.Reason = "no repository fits the advisory well enough"
	default:
		first := rest[0]
		c = Choice{URL: first.url, Reason: first.explain(), Basis: first.basis, Confidence: round(r.confidence(first))}
		rest = rest[1:]
	}
	for _, e := range rest[:min(len(rest), maxRunnersUp)] {
		if r.confidence(e) >= minRunnerUp || e.inspected {
			c.RunnersUp = append(c.RunnersUp, runnerUp(e.url, e.explain(), r.confidence(e)))
		}
	}
	return c
}

func (e *entrant) explain() string {
	reason := e.reason
	for _, finding := range e.report.Findings {
		reason += "; " + finding.Text
	}
	if e.absent() {
		reason += "; it was not found"
	}
	return terse.Clip(reason, maxReason)
}

func runnerUp(url, reason string, confidence float64) result.RunnerUp {
	return result.RunnerUp{URL: terse.Clip(url, maxReason), Reason: terse.Clip(reason, maxReason), Confidence: round(confidence)}
}

// round keeps two digits, and never rounds up to certainty. The tolerance is for 0.99's binary form.
func round(confidence float64) float64 {
	const tolerance = 1e-9
	return min(math.Floor(confidence*100+tolerance)/100, confidenceStrong)
}
