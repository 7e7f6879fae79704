package tracer

import (
	"context"

	"github.com/patchtrace/patchtrace/internal/code/origin"
	"github.com/patchtrace/patchtrace/ranking"
)

// reading says how far a view's answers go into the code.
type reading struct {
	shallow bool
	// fixOnly leaves out the affected releases, and the candidates beside links that stand.
	fixOnly      bool
	observeStart func(origin.Signs)
}

// Shallow returns a view whose answers leave out the backports that only the
// code shows, and the affected releases. It is for measuring the ranking alone.
func (v *View) Shallow() *View {
	shallow := *v
	shallow.shallow = true
	return &shallow
}

// Observing returns a view that tells observe how each flaw's start was traced. It is for training.
func (v *View) Observing(observe func(origin.Signs)) *View {
	observed := *v
	observed.observeStart = observe
	return &observed
}

// rank is [View.Candidates], unless the links are all that is wanted.
func (q *inquiry) rank(ctx context.Context, req ranking.Request) ([]ranking.Candidate, error) {
	if !q.fixOnly || len(q.links) == 0 || len(q.doubted) > 0 {
		return q.Candidates(ctx, req)
	}
	return q.history().Pinned(req), nil
}
