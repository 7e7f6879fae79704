package tracer

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Claims returns the commits that an advisory would take if it had no siblings,
// and the repository's URL as results show it.
func (t *Tracer) Claims(ctx context.Context, a advisory.Advisory, src Source, verdicts []result.Verdict) (url string, claims []ranking.Claim, err error) {
	err = t.With(ctx, src, func(v *View) (err error) {
		url = v.url
		claims, err = v.Claims(ctx, a, verdicts)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("rank %s: %w", a.ID, err)
	}
	return url, claims, nil
}

// Claims is [Tracer.Claims] on this view. It asks no language model.
func (v *View) Claims(ctx context.Context, a advisory.Advisory, verdicts []result.Verdict) ([]ranking.Claim, error) {
	req := ranking.Request{Advisory: a, Ranker: v.tracer.options.Ranker, Top: DefaultTop}
	err := v.index.Read(func(reader *objects.Reader) (err error) {
		req, err = v.Among(nil).newInquiry(ctx, reader, a, verdicts).testLinks(ctx, req)
		return err
	})
	if err != nil {
		return nil, err
	}
	return v.tracer.models.Claims(ctx, v.history(), v, req)
}

// Among returns the view in which answers yield to the claims of the
// repository's advisories. An advisory's own may be among them.
func (v *View) Among(claims []ranking.Claim) *View {
	among := *v
	among.claims = claims
	return &among
}

// claimsOf gathers the claims of one repository's jobs, on every CPU. An
// advisory that cannot be ranked claims nothing; its own answer says why.
func (b *batchRun) claimsOf(ctx context.Context, jobs []batchJob) []ranking.Claim {
	if len(jobs) < 2 {
		return nil
	}
	claims := make([][]ranking.Claim, len(jobs))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		workers.Go(func() error {
			if ctx.Err() == nil {
				_, claims[i], _ = b.tracer.Claims(ctx, b.advisories[job.place], job.source, nil)
			}
			return nil
		})
	}
	_ = workers.Wait()
	return slices.Concat(claims...)
}
