package tracer_test

import (
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/tracer"
)

func TestAPartialCloneIsWarnedOfUntilItIsFilledIn(t *testing.T) {
	p := newProject(t)
	p.Repo = p.PartialClone("blob:none")
	tr := open(t, tracer.Options{})
	fingerprints := func() (state, substance string) {
		err := tr.With(t.Context(), tracer.Named(p.Dir), func(v *tracer.View) error {
			state = v.State()
			substance = v.Substance()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return state, substance
	}
	if r := p.rank(t, tr, p.flaw); !slices.Contains(kinds(r.Warnings), "partial") {
		t.Errorf("the warnings are %v", r.Warnings)
	}
	oldState, oldSubstance := fingerprints()

	p.Git("fetch", "--quiet", "--refetch", "--no-filter")
	r := p.rank(t, tr, p.flaw)
	if slices.Contains(kinds(r.Warnings), "partial") || !slices.Contains(members(r.Candidates[0]), p.fix) {
		t.Errorf("filled in, %s leads, with the warnings %v", r.Candidates[0].Subject, r.Warnings)
	}
	if state, substance := fingerprints(); state == oldState || substance == oldSubstance {
		t.Error("the daemon would not know to rank its advisories again")
	}
}
