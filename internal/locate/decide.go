package locate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/depsdev"
	"github.com/patchtrace/patchtrace/internal/locate/inspect"
	"github.com/patchtrace/patchtrace/result"
)

// Cloner gets at the repositories that advisories may name.
type Cloner interface {
	// Inspect clones a repository if need be, and compares it with an advisory.
	Inspect(ctx context.Context, url string, a advisory.Advisory) (inspect.Report, error)
}

// RetryAfter is how long what could not be reached is not tried again.
const RetryAfter = depsdev.Rest

// The marks on a [Cloner]'s errors.
var (
	// ErrPassing is for those that trying again may mend.
	ErrPassing = errors.New("it may be had later")
	// ErrDenied is for a repository that its own host says it lacks. That a mirror lacks one proves less.
	ErrDenied = errors.New("its host denies it")
)

const (
	factorAbsent  = 0.02 // it does not exist
	factorProject = 20   // it is a project, where it might have been a reporter's write-up
	factorSplit   = 0.002
)

// Decide answers with the help of the look-up and the candidates' clones. What
// cannot be reached counts neither for nor against a candidate; complete is false
// if it may be reached later, so that asking again may do better.
func (q *Question) Decide(ctx context.Context, k Known, cloner Cloner) (c Choice, complete bool) {
	if c, ok := q.decreed(k); ok {
		return q.reachable(ctx, c, cloner), true
	}
	r := q.contest(k)
	complete = q.lookUp(ctx, r, k)
	q.preferMirrors(r)
	if r.worthInspecting() {
		q.inspectAll(ctx, r, cloner)
	}
	missed := slices.ContainsFunc(r.entrants, func(e *entrant) bool { return errors.Is(e.err, ErrPassing) })
	return q.conclude(r), complete && !missed
}

// reachable moves a choice to a mirror, if the rules refuse its own address.
func (q *Question) reachable(ctx context.Context, c Choice, cloner Cloner) Choice {
	mirror, ok := q.mirrorOfChoice(c)
	if !ok {
		return c
	}
	// Unless the mirror can be read, the advisory's links say more where they are.
	if _, err := cloner.Inspect(ctx, mirror, q.advisory); err == nil {
		c.Reason = mirrorReason(c.URL, c.Reason)
		c.URL = mirror
	}
	return c
}

func (q *Question) lookUp(ctx context.Context, r *race, k Known) (complete bool) {
	for _, p := range q.unknownPackages(k) {
		source, err := q.finder.packages.Source(ctx, p)
		if err != nil {
			if !errors.Is(err, depsdev.ErrResting) && ctx.Err() == nil {
				q.finder.logger.Warn("going on without the package look-up", "id", q.advisory.ID, "error", err)
			}
			return false
		}
		if source.URL == "" {
			continue
		}
		odds := float64(oddsLookup)
		if source.Attested {
			odds = oddsAttested
		}
		reason := fmt.Sprintf("the package look-up gives it as the source of %.80q", p.Name)
		r.enter(entrant{url: source.URL, reason: reason, basis: result.ByLookup, odds: odds})
		break
	}
	return true
}

// inspectAll looks at the contenders' clones, and then at others' until one is sure.
func (q *Question) inspectAll(ctx context.Context, r *race, cloner Cloner) {
	pending := r.contenders()
	for range maxInspected {
		e := r.next()
		if len(pending) > 0 {
			e = pending[0]
			pending = pending[1:]
		}
		if e == nil {
			break
		}
		report, err := cloner.Inspect(ctx, e.url, q.advisory)
		e.inspected = true
		e.err = err
		e.report = report
		e.odds *= report.Factor()
		if e.passing && report.Project {
			e.odds *= factorProject
		}
		r.sort()
	}
	r.compare()
}

// compare weighs what shows only beside another candidate's clone.
func (r *race) compare() {
	anyFits := slices.ContainsFunc(r.entrants, func(e *entrant) bool { return e.report.Factor() > 1 })
	anyWhole := slices.ContainsFunc(r.entrants, func(e *entrant) bool { return path.Dir(e.report.Manifest) != "." })
	for _, e := range r.entrants {
		// What a record gives is still the answer, and its result says that it could not be had.
		denied := errors.Is(e.err, ErrDenied) && e.basis != result.ByAdvisory
		if denied || e.absent() && anyFits {
			e.odds *= factorAbsent
		}
		// A split has at its root the package that its source has in a folder.
		if e.report.Manifest == "composer.json" && anyWhole {
			e.odds *= factorSplit
			e.report.Findings = append(e.report.Findings, inspect.Finding{Text: "it is a split of another"})
		}
	}
	r.sort()
}
