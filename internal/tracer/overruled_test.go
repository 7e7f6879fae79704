package tracer_test

import (
	"testing"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// The first release could store both.
func TestOfTwoVerdictsOnOneChangeTheLaterStands(t *testing.T) {
	p, tr := newProject(t), open(t, tracer.Options{})
	rejection := result.Verdict{Commit: p.fix, Decision: result.Reject}
	confirmation := result.Verdict{Commit: p.backport, Decision: result.Confirm}
	if r := p.rank(t, tr, p.flaw, rejection, confirmation); r.Status != result.Confirmed || !r.Candidates[0].Holds(p.fix) {
		t.Errorf("confirmed last: %s, with %s first", r.Status, r.Candidates[0].Subject)
	}
	if r := p.rank(t, tr, p.flaw, confirmation, rejection); r.Status == result.Confirmed || r.Candidates[0].Holds(p.fix) {
		t.Errorf("rejected last: %s, with %s first", r.Status, r.Candidates[0].Subject)
	}
}
