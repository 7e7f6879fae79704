package tracer

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/result"
)

// check is one advisory on its way to a finding.
type check struct {
	Answered
	// fixes are alternatives: any one of them mends the flaw.
	fixes   []*flaw.Fix
	finding result.Finding
}

// newCheck starts from unknown.
func newCheck(a Answered) *check {
	r := a.Result
	c := &check{Answered: a, finding: result.Finding{
		ID:         r.ID,
		Aliases:    r.Aliases,
		State:      result.Unknown,
		Reason:     ErrNoFix.Error(),
		Evidence:   []result.Place{},
		Summary:    r.Summary,
		Severity:   r.Severity,
		Repository: r.Repository,
		Status:     r.Status,
		Guess:      len(r.Candidates) > 0 && isGuess(r),
	}}
	if why := whyNoFix(r); why != "" {
		c.finding.Reason += ": " + why
		return c
	}
	for _, fix := range r.Fixes() {
		c.finding.Fix = append(c.finding.Fix, fix.Commit)
	}
	c.finding.Releases = r.FixedReleases()
	return c
}

func scannerFor(checks []*check) *flaw.Scanner {
	var fixes []*flaw.Fix
	for _, c := range checks {
		fixes = append(fixes, c.fixes...)
	}
	return flaw.NewScanner(fixes)
}

// concludeAll hands each check its share of what [scannerFor] found. closed are the folders that were not read.
func concludeAll(checks []*check, found []flaw.Finding, closed []string) {
	for _, c := range checks {
		if len(c.fixes) > 0 {
			c.conclude(mostTelling(found[:len(c.fixes)]), closed)
		}
		found = found[len(c.fixes):]
	}
}

// mostTelling chooses among the findings on alternative fixes. One branch's fix
// may bring along code that another has already, so only the whole of it outweighs a flaw.
func mostTelling(found []flaw.Finding) flaw.Finding {
	if i := slices.IndexFunc(found, func(f flaw.Finding) bool { return f.Verbatim }); i >= 0 {
		return found[i]
	}
	order := []flaw.State{flaw.Vulnerable, flaw.Fixed, flaw.Unknown, flaw.NotAffected}
	return slices.MinFunc(found, func(a, b flaw.Finding) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
}

func (c *check) conclude(found flaw.Finding, closed []string) {
	f := &c.finding
	f.State = result.State(found.State)
	f.Reason = found.Reason
	for _, e := range found.Evidence {
		f.Evidence = append(f.Evidence, result.Place(e))
	}
	if f.State == result.NotAffected && len(closed) > 0 {
		f.State = result.Unknown
		f.Reason += ", but " + closed[0] + " cannot be read or leads out of the folder"
	}
	if note := provenance(c.Result); note != "" {
		f.Reason += "; " + note
	}
	if f.Guess && f.State != result.Vulnerable {
		f.State = result.Unknown
	}
}
