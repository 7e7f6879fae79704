package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

// filterFlags choose among a daemon's results.
type filterFlags struct {
	Status     []string `group:"Filters" placeholder:"STATUS" help:"Only results with one of these statuses, such as confirmed,linked."`
	Repository string   `group:"Filters" placeholder:"NAME" help:"Only this repository: owner/name or a URL."`
	Since      string   `group:"Filters" placeholder:"WHEN" help:"Only results last revised since a day (UTC), an RFC 3339 time, or so long ago, such as 8h."`
	Until      string   `group:"Filters" placeholder:"WHEN" help:"Only results last revised up to then. A day counts whole."`
}

// filter returns the test of a result, or a usage error.
func (f filterFlags) filter() (func(result.Result) bool, error) {
	var statuses []result.Status
	for _, name := range f.Status {
		status := result.Status(strings.ToLower(name))
		if !slices.Contains(result.Statuses(), status) {
			return nil, usageError{fmt.Errorf("--status is %q; use any of %v", name, result.Statuses())}
		}
		statuses = append(statuses, status)
	}
	since, until, err := listing.ParsePeriod(f.Since, f.Until)
	if err != nil {
		return nil, usageError{err}
	}
	inRepository := listing.RepositoryFilter(f.Repository)
	return func(r result.Result) bool {
		hasStatus := len(statuses) == 0 || slices.Contains(statuses, r.Status)
		inPeriod := !r.Updated.Before(since) && (until.IsZero() || r.Updated.Before(until))
		return hasStatus && inPeriod && inRepository(r.Repository)
	}, nil
}
