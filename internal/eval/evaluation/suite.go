package evaluation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/internal/tracer"
)

// Suite is a set of cases, and the pipeline that answers them.
type Suite struct {
	Tracer *tracer.Tracer
	Cases  []Case
	// Repos is where clones lie, with {owner} and {name}. If empty, each case's repository is cloned.
	Repos string
	// Progress is told of each repository that is done.
	Progress func(subject, stage string, done, total int)
}

var ownerName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

func (s *Suite) source(repo string) tracer.Source {
	location := repo
	if parts := strings.Split(strings.TrimSuffix(strings.TrimRight(repo, "/"), ".git"), "/"); s.Repos != "" && len(parts) >= 2 {
		location = strings.NewReplacer("{owner}", parts[len(parts)-2], "{name}", parts[len(parts)-1]).Replace(s.Repos)
		return tracer.Source{URL: location, Operator: true}
	}
	if _, err := os.Stat(repo); err != nil && ownerName.MatchString(repo) {
		location = "https://github.com/" + repo
	}
	// Exported verdicts carry URLs that advisories chose, so those stay under the guard.
	return tracer.Source{URL: location, Operator: !strings.Contains(location, ":")}
}

// eachRepository calls visit with every repository, indexed, and its cases. One
// that fails does not stop the others.
func (s *Suite) eachRepository(ctx context.Context, visit func(src tracer.Source, cases []*Case) error) error {
	var repos []string
	byRepo := map[string][]*Case{}
	for i := range s.Cases {
		c := &s.Cases[i]
		if byRepo[c.Repo] == nil {
			repos = append(repos, c.Repo)
		}
		byRepo[c.Repo] = append(byRepo[c.Repo], c)
	}
	var errs []error
	for i, repo := range repos {
		src := s.source(repo)
		_, err := s.Tracer.Update(ctx, src)
		if err == nil {
			err = visit(src, byRepo[repo])
		}
		s.Progress("cases", "repositories", i+1, len(repos))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", repo, err))
		}
	}
	return errors.Join(errs...)
}

// eachCase works on cases concurrently, and returns the outcomes in the cases' order.
func eachCase[T any](cases []*Case, work func(*Case) (T, error)) ([]T, error) {
	outcomes := make([]T, len(cases))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		g.Go(func() (err error) {
			if outcomes[i], err = work(c); err != nil {
				return fmt.Errorf("%s: %w", c.ID, err)
			}
			return nil
		})
	}
	return outcomes, g.Wait()
}
