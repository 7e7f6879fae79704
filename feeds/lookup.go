package feeds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

// How long a lookup waits. Someone is waiting for it, as nobody is for a poll.
const (
	// lookupLimit bounds it while no feed has given a record.
	lookupLimit = 45 * time.Second
	// lookupGrace is what the other feeds have once one has. It covers NVD's pace.
	lookupGrace = 10 * time.Second
	// hungGrace is that for a feed that a patient lookup gave up on within hungFor.
	hungGrace = time.Second
	hungFor   = 2 * time.Minute
)

var errLate = errors.New("it did not answer in time")

// lateness remembers when a lookup last gave up on a feed, in Unix seconds. A transport has one.
type lateness struct{ gaveUp atomic.Int64 }

func (l *lateness) ownLateness() *lateness { return l }

func latenessOf(source Feed) *lateness {
	if own, ok := source.(interface{ ownLateness() *lateness }); ok {
		return own.ownLateness()
	}
	return new(lateness)
}

// Lookup asks every source for an id, and for a GHSA id also for its CVE. It
// returns [ErrNotFound] only if all of them answered and none has it. If some
// failed, it returns their errors along with what the others had.
func Lookup(ctx context.Context, id string, sources ...Feed) ([]advisory.Advisory, error) {
	parsed, ok := advisory.ParseID(id)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s is not a CVE or GHSA id: %w", quote(id), ErrNotFound)
	case len(sources) == 0:
		return nil, fmt.Errorf("look up %s: no feed is enabled", parsed)
	}
	records, err := ask(ctx, parsed, sources)
	var cves []string
	for _, r := range records {
		cves = append(cves, slices.DeleteFunc(r.IDs(), func(id string) bool { return !advisory.IsCVE(id) })...)
	}
	if advisory.IsCVE(parsed) {
		cves = []string{parsed}
	} else {
		for _, cve := range slices.Compact(slices.Sorted(slices.Values(cves))) {
			more, failed := ask(ctx, cve, sources)
			records, err = append(records, more...), errors.Join(err, failed)
		}
	}
	if len(records) == 0 && err == nil {
		return nil, fmt.Errorf("look up %s: %w in the feeds", parsed, ErrNotFound)
	}

	// A record of several CVEs must not bring in those that were not asked for.
	var kept []advisory.Advisory
	for _, record := range records {
		for _, r := range record.PerCVE() {
			repeated := slices.ContainsFunc(kept, func(k advisory.Advisory) bool { return k.ID == r.ID && k.Origin() == r.Origin() })
			if !repeated && (!advisory.IsCVE(r.ID) || slices.Contains(cves, r.ID)) {
				kept = append(kept, r)
			}
		}
	}
	return kept, err
}

// ask asks all sources at once. One that hangs does not hold back the others' records.
func ask(ctx context.Context, id string, sources []Feed) ([]advisory.Advisory, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lookupLimit, errLate)
	defer cancel()
	answered, markAnswered := context.WithCancel(ctx)
	defer markAnswered()
	found := make([][]advisory.Advisory, len(sources))
	errs := make([]error, len(sources))
	var group sync.WaitGroup
	for i, source := range sources {
		group.Go(func() {
			records, err := askOne(ctx, answered, id, source)
			if len(records) > 0 {
				found[i] = records
				markAnswered()
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				errs[i] = fmt.Errorf("look up %s: %w", id, err)
			}
		})
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

// askOne gives up on a source a while after answered has ended.
func askOne(ctx, answered context.Context, id string, source Feed) ([]advisory.Advisory, error) {
	record := latenessOf(source)
	grace := lookupGrace
	hung := time.Since(time.Unix(record.gaveUp.Load(), 0)) < hungFor
	if hung {
		grace = hungGrace
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(answered, func() {
		if sleep(ctx, grace) == nil {
			cancel(errLate)
		}
	})
	defer stop()
	records, err := source.Lookup(ctx, id)
	if err == nil || !errors.Is(context.Cause(ctx), errLate) {
		record.gaveUp.Store(0)
		return records, err
	}
	if !hung {
		record.gaveUp.Store(time.Now().Unix())
	}
	return nil, fmt.Errorf("%s: %w", source.Name(), errLate)
}
