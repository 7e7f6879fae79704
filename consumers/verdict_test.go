package consumers

import (
	"testing"

	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

func TestAConfirmationReplacesALinkWhileRankingFails(t *testing.T) {
	last := result.Result{
		Status:     result.Linked,
		Candidates: []result.Candidate{{Commit: "aaa", Linked: true, Confidence: 1}, {Commit: "bbb"}},
		Affected:   &result.Affected{Firm: true, Ranges: []result.CommitRange{{Fixed: []string{"aaa"}}}},
	}
	r := applyVerdicts(last, []result.Verdict{{Commit: "bbb", Decision: result.Confirm}})
	if fixes := osv.Fixes(r); len(fixes) != 1 || fixes[0].Commit != "bbb" || r.Affected != nil {
		t.Errorf("the fixes are %+v, and the ranges %+v", fixes, r.Affected)
	}
}
