package consumers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// stale is the kind of the warning on an answer that could not be kept up to date.
const stale = "stale"

// Rank answers advisories, that many at once in each lane, until ctx ends.
func (w *Workers) Rank(ctx context.Context, workers int) {
	w.ranking.Store(true)
	group := workerGroup{Workers: w}
	for _, q := range w.o.Queues.Rank {
		group.start(ctx, ledger.Rank, q, workers, w.rankMessage)
	}
	group.Wait()
}

// inputs is everything that an answer is made from, as of one moment.
type inputs struct {
	dossier  *ledger.Dossier
	advisory advisory.Advisory
	choice   locate.Choice
	// repo is nil for an advisory that needs none.
	repo *ledger.Repository
}

// awaitsFetch reports whether the repository must be fetched before the advisory
// is ranked. A verdict does not wait for newer commits.
func (in inputs) awaitsFetch(cause ledger.Cause) bool {
	if in.repo == nil {
		return false
	}
	if in.repo.Fetched.IsZero() {
		return true
	}
	return in.dossier.Received.After(in.repo.Fetched) && cause != ledger.Judged
}

func (w *Workers) read(ctx context.Context, id string) (in inputs, err error) {
	if in.dossier, err = w.o.Ledger.Dossier(ctx, id); err != nil {
		return in, err
	}
	if in.dossier.Version == 0 {
		return in, fmt.Errorf("advisory %.40q: %w", id, bus.ErrNotFound)
	}
	in.advisory = in.dossier.Advisory()
	in.choice = in.dossier.Location.ChoiceFor(in.advisory)
	if in.choice.URL != "" && !in.advisory.Rejected {
		in.repo, err = w.o.Ledger.Repository(ctx, ledger.RepositoryKey(in.choice.URL))
	}
	return in, err
}

// recheck returns [bus.ErrConflict] if the inputs have changed since they were read.
func (w *Workers) recheck(ctx context.Context, in inputs) error {
	version, err := w.o.Ledger.Version(ctx, in.dossier.ID)
	if err != nil {
		return err
	}
	same := version == in.dossier.Version
	if same && in.repo != nil {
		repo, err := w.o.Ledger.Repository(ctx, in.repo.Key)
		if err != nil {
			return err
		}
		same = repo.State == in.repo.State && (repo.GaveUp == "") == (in.repo.GaveUp == "")
	}
	if !same {
		return bus.ErrConflict
	}
	return nil
}

func (w *Workers) rankMessage(ctx context.Context, m bus.Message) error {
	var job ledger.RankJob
	if err := m.Decode(&job); err != nil {
		return err
	}
	if wait := time.Until(job.RetryAt); wait > 0 {
		return bus.Later(min(wait, maxDelay))
	}
	err := repeatOnConflict(func() error { return w.rank(ctx, job) })
	if errors.Is(err, bus.ErrNotFound) {
		return bus.Malformed(m, err.Error())
	}
	return err
}

func (w *Workers) rank(ctx context.Context, job ledger.RankJob) error {
	if err := w.awaitMending(ctx); err != nil {
		return err
	}
	in, err := w.read(ctx, job.ID)
	if err != nil {
		return err
	}
	return w.rankFrom(ctx, job, in)
}

func (w *Workers) rankFrom(ctx context.Context, job ledger.RankJob, in inputs) error {
	choosing := in.dossier.Location.Choosing && job.Cause != ledger.Judged
	if choosing || in.awaitsFetch(job.Cause) {
		return nil // The job that it waits for will send it again.
	}
	last, err := w.o.Ledger.Answer(ctx, in.dossier)
	if err != nil {
		return err
	}
	if recovered, err := w.recoverCuration(ctx, in.dossier, last, false); recovered || err != nil {
		return cmp.Or(err, bus.ErrConflict)
	}
	if in.repo != nil && in.repo.Unwatched && !in.dossier.Backfill && last.Revision == 0 {
		return w.o.Ledger.NoteChecked(ctx, in.dossier, last)
	}
	var next result.Result
	failure := bus.Guard(func() (err error) {
		next, err = w.answer(ctx, in)
		return err
	})
	if failure == nil {
		if err := w.learnFrom(ctx, in, last.Result, job); err != nil {
			return err
		}
		return w.publish(ctx, in, last, next, job.Cause)
	}
	overtaken := errors.Is(failure, bus.ErrConflict) || errors.Is(failure, bus.ErrLeaseLost)
	if overtaken || errors.As(failure, new(bus.Later)) || isLocalTrouble(ctx, failure) {
		return failure
	}
	return w.rankFailed(ctx, job, in, last, failure)
}

// rankFailed counts a failed ranking, answers without it once that is due, and queues the next try.
func (w *Workers) rankFailed(ctx context.Context, job ledger.RankJob, in inputs, last ledger.Answer, failure error) error {
	w.o.Metrics.Failures.WithLabelValues(ledger.Rank).Inc()
	job.Failures++
	job.Error = fmt.Sprintf("%.1000s", failure)
	wait := w.delay(job.Failures)
	if job.Failures == 1 || job.Failures == w.o.Attempts {
		w.o.Logger.Warn("could not rank", append([]any{"id", job.ID, "attempt", job.Failures}, errorAttrs(failure)...)...)
	}
	// A curator does not wait for a store to come back.
	if isPermanent(failure) || job.Failures >= w.o.Attempts || job.Cause == ledger.Judged {
		if err := w.publish(ctx, in, last, fallback(in, last.Result, failure), job.Cause); err != nil {
			return err
		}
	}
	if isPermanent(failure) {
		return nil
	}
	if time.Since(in.dossier.Received) > w.o.FollowFor && job.Failures >= w.o.Attempts {
		return nil
	}
	// The count travels in a new job, as JetStream's own would include crashes.
	job.RetryAt = time.Now().Add(wait)
	return w.o.Ledger.QueueRank(ctx, job)
}

func (w *Workers) answer(ctx context.Context, in inputs) (result.Result, error) {
	verdicts := in.dossier.Verdicts
	if in.advisory.Rejected {
		return applyVerdicts(tracer.Retracted(in.advisory), verdicts), nil
	}
	if in.repo == nil {
		return applyVerdicts(tracer.Nowhere(in.advisory, in.choice), verdicts), nil
	}
	if in.repo.Unwatched {
		// Its links would make it `linked`, and so announce what the operator left out.
		bare := in.advisory
		bare.References = nil
		bare.GitRanges = nil
		return applyVerdicts(tracer.Unreachable(bare, tracer.Chosen(in.choice), errors.New(in.repo.GaveUp)), verdicts), nil
	}
	if in.repo.State == "" {
		return applyVerdicts(tracer.Unreachable(in.advisory, tracer.Chosen(in.choice), errors.New(in.repo.GaveUp)), verdicts), nil
	}
	if err := w.catchUp(ctx, in.repo); err != nil {
		return result.Result{}, err
	}
	r, err := w.rankAmongSiblings(ctx, in)
	if err != nil {
		return result.Result{}, err
	}
	w.o.Metrics.Rankings.Inc()
	if in.repo.GaveUp != "" {
		r = markStale(r, "the repository could not be updated, so newer commits may be missing: "+in.repo.GaveUp)
	}
	return r, nil
}

// fallback is the answer when ranking keeps failing. A failure says nothing
// against earlier candidates from the same repository, so those stand.
func fallback(in inputs, last result.Result, cause error) result.Result {
	r := tracer.Unreachable(in.advisory, tracer.Chosen(in.choice), cause)
	if len(last.Candidates) > 0 && ledger.RepositoryKey(last.Repository) == ledger.RepositoryKey(in.choice.URL) {
		last.ID = r.ID
		last.Aliases = r.Aliases
		r = markStale(last, "the advisory could not be ranked again: "+cause.Error())
	}
	return applyVerdicts(r, in.dossier.Verdicts)
}

func markStale(r result.Result, why string) result.Result {
	r.Warnings = slices.DeleteFunc(slices.Clone(r.Warnings), func(n result.Note) bool { return n.Kind == stale })
	r.Warnings = append(r.Warnings, result.Note{Kind: stale, Text: fmt.Sprintf("%.1000s", why)})
	return r
}

// wasRanked reports whether a result came of reading its repository.
func wasRanked(r result.Result) bool {
	if len(r.Candidates) == 0 {
		return r.Status == result.Uncertain
	}
	return !r.Candidates[0].Unverified
}

// publish makes next the revision after last, if it says something new.
func (w *Workers) publish(ctx context.Context, in inputs, last ledger.Answer, next result.Result, cause ledger.Cause) error {
	next = tracer.Shrink(withCuration(next, in), w.o.Ledger.ResultRoom())
	next.Change = change(last.Result, next, cause)
	if next.Change != "" {
		if err := w.recheck(ctx, in); err != nil {
			return err
		}
		// A late fix is news, whatever brought the advisory.
		lateFix := cause != ledger.AdvisoryChanged && wasRanked(last.Result) && !onlyYields(last.Result, next, cause)
		next.Backfill = in.dossier.Backfill && sameVerdicts(last.Result, next) && !lateFix
		next.Revision = last.NextRevision()
		next.Updated = time.Now().UTC()
		if err := w.withdrawStake(ctx, last.Result, next); err != nil {
			return err
		}
		if err := w.o.Ledger.Revise(ctx, last, next); err != nil {
			return err
		}
		w.o.Metrics.Results.WithLabelValues(string(next.Status)).Inc()
		w.o.Logger.Info("published a result", "id", next.ID, "revision", next.Revision, "status", next.Status, "change", next.Change)
	} else if cause == ledger.AdvisoryChanged {
		if err := w.o.Ledger.NoteChecked(ctx, in.dossier, last); err != nil {
			return err
		}
	}
	if err := w.o.Ledger.DropFormer(ctx, in.dossier); err != nil {
		return err
	}
	if last.Revision == 0 {
		return nil
	}
	// A worker with newer inputs may have compared them with last, and found nothing to say.
	return w.recheck(ctx, in)
}
