package tracer

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Batch says how [Tracer.All] treats its advisories.
type Batch struct {
	// Repo, a path or a URL, is looked in whichever repository the advisories name.
	Repo string
	// NoFetch uses clones as they are. A repository with no clone yet is still cloned.
	NoFetch bool
	// Redact, if set, rewrites an error's text before a result quotes it.
	Redact func(text string) string
}

// Named is the source for a repository that the operator named.
func Named(repo string) Source {
	return Source{URL: repo, Reason: "named by --repo", Basis: result.ByOperator, Confidence: 1, Operator: true}
}

// All answers advisories, repository by repository and on every CPU, and yields
// the answers in the order given. One that failed comes with its cause, and
// advisories that failed together share that error. If ctx ends, its error
// comes last, with an empty result.
func (t *Tracer) All(ctx context.Context, advisories []advisory.Advisory, b Batch) iter.Seq2[result.Result, error] {
	return t.all(ctx, advisories, b, reading{})
}

func (t *Tracer) all(ctx context.Context, advisories []advisory.Advisory, b Batch, depth reading) iter.Seq2[result.Result, error] {
	return func(yield func(result.Result, error) bool) {
		run := newBatchRun(t, advisories, b)
		run.depth = depth
		work, stop := context.WithCancel(ctx)
		var producer sync.WaitGroup
		defer producer.Wait()
		defer stop()
		producer.Go(func() { run.answerAll(work) })

		for _, turn := range run.outcomes {
			var next outcome
			select {
			case next = <-turn:
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				yield(result.Result{}, ctx.Err())
				return
			}
			if !yield(next.result, next.err) {
				return
			}
		}
	}
}

// batchRun is one call of [Tracer.All].
type batchRun struct {
	Batch
	tracer     *Tracer
	depth      reading
	inspector  inspector
	advisories []advisory.Advisory
	// outcomes holds each answer from when it is made until its turn comes.
	outcomes []chan outcome
	answered atomic.Int64
}

type outcome struct {
	result result.Result
	err    error
}

// batchJob is an advisory to rank, by its place in the batch.
type batchJob struct {
	place  int
	source Source
}

func newBatchRun(t *Tracer, advisories []advisory.Advisory, b Batch) *batchRun {
	run := &batchRun{Batch: b, tracer: t, advisories: advisories}
	run.inspector = inspector{clones: t.clones, noFetch: b.NoFetch}
	for range advisories {
		run.outcomes = append(run.outcomes, make(chan outcome, 1))
	}
	return run
}

func (b *batchRun) answerAll(ctx context.Context) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	defer func() { _ = workers.Wait() }() // errors travel with the outcomes

	for _, jobs := range b.plan(ctx) {
		unreadable := b.prepare(ctx, jobs[0].source)
		var claims []ranking.Claim
		if unreadable == nil {
			claims = b.claimsOf(ctx, jobs)
		}
		for _, job := range jobs {
			if ctx.Err() != nil {
				return
			}
			workers.Go(func() error {
				b.deliver(job.place, b.answer(ctx, job, claims, unreadable))
				return nil
			})
		}
	}
}

// plan answers the advisories that have no repository, and groups the others by theirs.
func (b *batchRun) plan(ctx context.Context) [][]batchJob {
	var jobs []batchJob
	for _, place := range b.order() {
		if ctx.Err() != nil {
			return nil
		}
		if job, ok := b.locate(ctx, place); ok {
			jobs = append(jobs, job)
		}
	}
	return groupBy(jobs, func(job batchJob) string { return advisory.RepositoryKey(job.source.URL) })
}

// groupBy gathers the items that share a key, in the order in which the keys first appear.
func groupBy[T any](items []T, keyOf func(T) string) [][]T {
	var groups [][]T
	position := map[string]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := position[key]; !seen {
			position[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], item)
	}
	return groups
}

// order returns the advisories' places, with those together that are likely to share a repository.
func (b *batchRun) order() []int {
	places := make([]int, len(b.advisories))
	for i := range places {
		places[i] = i
	}
	if b.Repo != "" {
		return places
	}
	likeliest := func(place int) string {
		return advisory.RepositoryKey(b.tracer.finder.Ask(b.advisories[place]).Likeliest())
	}
	return slices.Concat(groupBy(places, likeliest)...)
}

// locate finds an advisory's repository, or else answers it and reports false.
func (b *batchRun) locate(ctx context.Context, place int) (batchJob, bool) {
	a := b.advisories[place]
	if a.Rejected {
		b.deliver(place, outcome{result: Retracted(a)})
		return batchJob{}, false
	}
	if b.Repo != "" {
		return batchJob{place, Named(b.Repo)}, true
	}
	if !b.tracer.Follows(b.tracer.inventory, a) {
		b.deliver(place, outcome{Unfollowed(a), ErrNotFollowed})
		return batchJob{}, false
	}
	choice, _ := b.tracer.finder.Ask(a).Decide(ctx, locate.Known{}, &b.inspector)
	if choice.URL == "" {
		b.deliver(place, outcome{result: Nowhere(a, choice)})
		return batchJob{}, false
	}
	return batchJob{place, Chosen(choice)}, true
}

// prepare readies a repository for all its advisories.
func (b *batchRun) prepare(ctx context.Context, source Source) error {
	if b.NoFetch {
		return b.tracer.With(ctx, source, func(*View) error { return nil })
	}
	_, err := b.tracer.Update(ctx, source)
	return err
}

func (b *batchRun) answer(ctx context.Context, job batchJob, claims []ranking.Claim, unreadable error) outcome {
	if unreadable != nil {
		r := b.without(job, unreadable)
		// An advisory's own links can stand in for its repository, but not for the operator's.
		if r.Status != result.Failed && !job.source.Operator {
			b.tracer.options.Logger.Warn("the links are unverified", "id", r.ID, "error", unreadable)
			return outcome{result: r}
		}
		return outcome{r, unreadable}
	}
	r, err := b.tracer.rankAs(ctx, b.advisories[job.place], job.source, nil, func(v *View) *View {
		adapted := *v.Among(claims)
		adapted.reading = b.depth
		return &adapted
	})
	if err != nil {
		return outcome{b.without(job, err), err}
	}
	return outcome{result: r}
}

// without answers a job without its repository.
func (b *batchRun) without(job batchJob, cause error) result.Result {
	if b.Redact != nil {
		cause = errors.New(b.Redact(cause.Error()))
	}
	return Unreachable(b.advisories[job.place], job.source, cause)
}

func (b *batchRun) deliver(place int, o outcome) {
	answered := int(b.answered.Add(1))
	if progress := b.tracer.options.Progress; progress != nil && answered < len(b.advisories) {
		progress("", "advisories", answered, len(b.advisories))
	}
	b.outcomes[place] <- o
}
