package consumers

import (
	"context"
	"errors"
	"slices"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// fileVerdict enters a verdict that the first release queued. Later ones write the dossier themselves.
func (w *Workers) fileVerdict(ctx context.Context, m bus.Message) error {
	var job ledger.VerdictJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	d, err := w.o.Ledger.Dossier(ctx, job.ID)
	if err != nil {
		return err
	}
	last, err := w.o.Ledger.Answer(ctx, d)
	if err != nil {
		return err
	}
	ruling := verdicts.Ruling{Verdict: job.Verdict}
	if job.Undo {
		ruling.Decision = result.Undo
	}
	for _, c := range last.Candidates {
		if c.Holds(ruling.Commit) {
			ruling.Equivalents = verdicts.Members(c)
		}
	}
	err = w.o.Ledger.Judge(ctx, job.ID, ruling)
	if errors.Is(err, bus.ErrNotFound) || errors.Is(err, verdicts.ErrFull) {
		return bus.Malformed(m, err.Error())
	}
	return err
}

// withCuration adds to a ranked result what else its curators have said.
func withCuration(r result.Result, in inputs) result.Result {
	var state string
	if in.repo != nil {
		state = in.repo.State
	}
	return in.dossier.Apply(r, state)
}

func sameVerdicts(a, b result.Result) bool {
	return slices.EqualFunc(a.Verdicts, b.Verdicts, verdicts.Same) && slices.EqualFunc(a.History, b.History, verdicts.Same)
}

// verdictChange names a result's newest verdict.
func verdictChange(r result.Result) string {
	given := r.History
	if len(given) == 0 {
		given = r.Verdicts
	}
	var newest result.Verdict
	if len(given) > 0 {
		newest = given[len(given)-1]
	}
	commit := terse.Hash(newest.Commit)
	switch newest.Decision {
	case result.Confirm:
		return "a curator confirmed " + commit
	case result.Reject:
		return "a curator rejected " + commit
	case result.ConfirmStart:
		return "a curator confirmed that the flaw began in " + commit
	case result.NoFix:
		return "a curator found that no fix exists yet"
	case result.WrongProject:
		return "a curator found that the flaw is not this project's"
	}
	return "a curator took back a verdict"
}

// applyVerdicts does for a result that was made without the repository what
// ranking does for the others.
func applyVerdicts(r result.Result, standing []result.Verdict) result.Result {
	decided := func(c result.Candidate, decision string) bool {
		return slices.ContainsFunc(standing, func(v result.Verdict) bool { return v.Decision == decision && c.Holds(v.Commit) })
	}
	if !slices.EqualFunc(r.Verdicts, standing, verdicts.Same) {
		// It rests on the fix that there was before.
		r.Affected = nil
	}
	r.Verdicts = standing
	if len(r.Candidates) == 0 {
		return r
	}
	confirmed, others := []result.Candidate{}, []result.Candidate{}
	for _, c := range r.Candidates {
		c.Confirmed = decided(c, result.Confirm)
		if c.Confirmed {
			confirmed = append(confirmed, c)
		} else if !decided(c, result.Reject) {
			others = append(others, c)
		}
	}
	if len(confirmed) > 0 && !slices.ContainsFunc(confirmed, func(c result.Candidate) bool { return c.Linked }) {
		doubtLinks(others)
	}
	r.Candidates = append(confirmed, others...)
	r.Status = tracer.StatusOf(r.Candidates)
	if len(r.Candidates) == 0 {
		r.Reason = "every candidate was rejected"
	}
	return r
}

// doubtLinks keeps the advisory's links from ending a range, once another commit is confirmed.
func doubtLinks(candidates []result.Candidate) {
	for i := range candidates {
		c := &candidates[i]
		if c.Linked {
			c.Linked = false
			c.Confidence = 0
			c.Doubt = &result.Note{
				Kind: result.DoubtReplaced,
				Text: "the linked commit " + terse.Hash(c.Commit) + " is not the fix that a curator confirmed",
			}
		}
	}
}
