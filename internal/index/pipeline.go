package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/catalog"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
)

const (
	// window is how many commits have their trees compared at a time.
	window = 16384
	// batchFiles and batchBytes bound the files that are diffed at a time, and their results.
	batchFiles = 48_000
	batchBytes = 192 << 20
	// objectCache is shared out among the workers.
	objectCache = 128 << 20
	maxWorkers  = 8
	// overrunCost is charged to the budget for a tree too large to read, so that a
	// small repository of nothing but such commits is refused.
	overrunCost = 4 << 20
)

// analysis is all that is stored of one commit.
type analysis struct {
	entry catalog.Entry
	doc   lexical.Doc
}

// job is a commit on its way through the pipeline.
type job struct {
	commit  *objects.Commit
	changes []objects.Change
	count   int
	files   []fileSummary
}

// pipeline analyses commits in batches, oldest batch first. Within a batch it
// goes file by file and newest version first, the order in which packs store
// deltas, so that nearly every blob is one delta away from the last.
type pipeline struct {
	workers     []*worker
	budget      *objects.Budget
	done, total int
	progress    func(stage string, done, total int)
}

func newPipeline(repo *objects.Repo, budget *objects.Budget, total int, progress func(string, int, int)) *pipeline {
	p := &pipeline{workers: make([]*worker, workerCount()), budget: budget, total: total, progress: progress}
	for i := range p.workers {
		p.workers[i] = newWorker(repo, min(objectCache/len(p.workers), objectCache/2))
	}
	return p
}

func workerCount() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// inParallel calls do for 0 to n-1, each call with the number of its goroutine.
func inParallel(ctx context.Context, workers, n int, do func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(workers, n) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(worker, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// inRuns gives each worker runs of consecutive items, so that its cache serves it.
func (p *pipeline) inRuns(ctx context.Context, n int, do func(w *worker, i int) error) error {
	const runsEach, shortest = 16, 16
	length := max(n/(runsEach*len(p.workers)), shortest)
	return inParallel(ctx, len(p.workers), (n+length-1)/length, func(worker, run int) error {
		for i := run * length; i < min(n, (run+1)*length); i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := do(p.workers[worker], i); err != nil {
				return err
			}
		}
		return nil
	})
}

// run calls store with each batch in order, while it analyses the next.
func (p *pipeline) run(ctx context.Context, list []*objects.Commit, store func([]analysis) error) error {
	if len(list) == 0 {
		return nil
	}
	p.progress("commits", p.done, p.total)
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []analysis)
	group.Go(func() error {
		for batch := range batches {
			p.done += len(batch)
			if err := store(batch); err != nil {
				return err
			}
			p.progress("commits", p.done, p.total)
		}
		return nil
	})
	group.Go(func() error {
		defer close(batches)
		for part := range slices.Chunk(list, window) {
			jobs, err := p.compareTrees(ctx, part)
			if err != nil {
				return err
			}
			for len(jobs) > 0 {
				batch, err := p.nextBatch(ctx, jobs)
				if err != nil {
					return err
				}
				clear(jobs[:len(batch)])
				jobs = jobs[len(batch):]
				select {
				case batches <- batch:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	return group.Wait()
}

func (p *pipeline) compareTrees(ctx context.Context, list []*objects.Commit) ([]job, error) {
	jobs := make([]job, len(list))
	return jobs, p.inRuns(ctx, len(list), func(w *worker, i int) (err error) {
		i = len(list) - 1 - i
		jobs[i].commit = list[i]
		if jobs[i].changes, jobs[i].count, err = w.trees.Changes(list[i]); err != nil {
			return err
		}
		size := overrunCost * w.trees.Overruns()
		for j := range jobs[i].changes {
			size += len(jobs[i].changes[j].Path)
		}
		return p.budget.Spend(size)
	})
}

var errBatchTooLarge = errors.New("batch too large")

// nextBatch analyses as many of the first jobs as fit in memory.
func (p *pipeline) nextBatch(ctx context.Context, jobs []job) ([]analysis, error) {
	total := 0
	for i := range jobs {
		total += len(jobs[i].changes)
	}
	n := 0
	for room := total / (total/batchFiles + 1); n < len(jobs) && room >= 0; n++ { // equal batches
		room -= len(jobs[n].changes)
	}
	err := p.diffFiles(ctx, jobs[:n])
	for errors.Is(err, errBatchTooLarge) {
		for i := range n {
			jobs[i].files = nil
		}
		n = (n + 1) / 2
		err = p.diffFiles(ctx, jobs[:n])
	}
	if err != nil {
		return nil, err
	}
	batch := make([]analysis, n)
	return batch, p.inRuns(ctx, n, func(w *worker, i int) error {
		batch[i] = w.summarizeCommit(&jobs[i])
		return nil
	})
}

func (p *pipeline) diffFiles(ctx context.Context, jobs []job) error {
	type task struct{ job, file int32 }
	type versions struct {
		name, path string
		tasks      []task
	}
	var files []*versions
	byPath := map[string]*versions{}
	for i := len(jobs) - 1; i >= 0; i-- {
		jobs[i].files = make([]fileSummary, len(jobs[i].changes))
		for j := range jobs[i].changes {
			name := jobs[i].changes[j].Path
			file := byPath[name]
			if file == nil {
				file = &versions{name: path.Base(name), path: name}
				byPath[name], files = file, append(files, file)
			}
			file.tasks = append(file.tasks, task{int32(i), int32(j)})
		}
	}
	// Git looks for deltas among files of the same name, whatever their folder.
	slices.SortFunc(files, func(a, b *versions) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.path, b.path))
	})
	var tasks []task
	for _, file := range files {
		tasks = append(tasks, file.tasks...)
	}
	var size atomic.Int64
	return p.inRuns(ctx, len(tasks), func(w *worker, i int) (err error) {
		j, file := &jobs[tasks[i].job], tasks[i].file
		if j.files[file], err = w.summarizeFile(j.changes, int(file)); err != nil {
			return fmt.Errorf("commit %s: %w", j.commit.Hash, err)
		}
		if size.Add(int64(j.files[file].size())) > batchBytes && len(jobs) > 1 {
			return errBatchTooLarge
		}
		return nil
	})
}
