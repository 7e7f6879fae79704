package tracer

import (
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// judgement is curators' verdicts, as commits of one view.
type judgement struct {
	confirmed []int32
	rejected  []int32
	warnings  []result.Note
}

func (v *View) resolveVerdicts(verdicts []result.Verdict) judgement {
	var j judgement
	for _, verdict := range verdicts {
		commit, reachable := v.Find(verdict.Commit)
		switch {
		case verdict.Decision == result.Confirm && reachable:
			j.confirmed = append(j.confirmed, commit)
		case verdict.Decision == result.Confirm:
			j.warnings = append(j.warnings, unreachableCommit("confirmed", verdict.Commit))
		case verdict.Decision == result.Reject && reachable:
			j.rejected = append(j.rejected, commit)
		}
	}
	return j
}

// unreachableCommit is the warning for a linked or confirmed commit that the view lacks.
func unreachableCommit(role, hash string) result.Note {
	return result.Note{Kind: "unreachable", Text: "the " + role + " commit " + terse.Hash(hash) + " is on no branch or tag"}
}
