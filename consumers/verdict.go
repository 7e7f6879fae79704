package consumers

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

func (w *Workers) fileVerdict(ctx context.Context, m bus.Message) error {
	var job ledger.VerdictJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	return repeatOnConflict(func() error {
		d, err := w.o.Ledger.Dossier(ctx, job.ID)
		if err != nil {
			return err
		}
		if d.Version == 0 {
			return bus.Malformed(m, "a verdict on an unknown advisory")
		}
		last, err := w.o.Ledger.Answer(ctx, d)
		if err != nil {
			return err
		}
		// A verdict covers a commit's equivalents, so it replaces one on any of them.
		d.Verdicts = slices.DeleteFunc(d.Verdicts, func(v result.Verdict) bool {
			return v.Commit == job.Verdict.Commit || slices.ContainsFunc(last.Candidates, func(c result.Candidate) bool {
				return c.Holds(v.Commit) && c.Holds(job.Verdict.Commit)
			})
		})
		if !job.Undo {
			d.Verdicts = append(d.Verdicts, job.Verdict)
		}
		if err := w.o.Ledger.SaveDossier(ctx, d); err != nil {
			return err
		}
		return w.o.Ledger.QueueRank(ctx, ledger.RankJob{ID: d.ID, Lane: ledger.News, Cause: ledger.Judged})
	})
}

func about(commit string) func(result.Verdict) bool {
	return func(v result.Verdict) bool { return v.Commit == commit }
}

// applyVerdicts does for a result that was made without the repository what
// ranking does for the others.
func applyVerdicts(r result.Result, verdicts []result.Verdict) result.Result {
	decided := func(c result.Candidate, decision string) bool {
		return slices.ContainsFunc(verdicts, func(v result.Verdict) bool { return v.Decision == decision && c.Holds(v.Commit) })
	}
	r.Verdicts = verdicts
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
	r.Candidates = append(confirmed, others...)
	r.Status = tracer.StatusOf(r.Candidates)
	if len(r.Candidates) == 0 {
		r.Reason = "every candidate was rejected"
	}
	return r
}
