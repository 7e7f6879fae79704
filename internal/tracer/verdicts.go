package tracer

import (
	"slices"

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
	for i, verdict := range verdicts {
		commit, reachable := v.Find(verdict.Commit)
		switch {
		case reachable && v.isOverruled(commit, verdicts[i+1:]):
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

// isOverruled reports whether a later verdict is on an equivalent of a commit.
// Both stand if they were given before the two were known to be one change.
func (v *View) isOverruled(commit int32, later []result.Verdict) bool {
	if len(later) == 0 {
		return false
	}
	for _, member := range v.history().Equivalents().Group(commit) {
		hash := v.hashOf(member.Commit)
		if slices.ContainsFunc(later, func(verdict result.Verdict) bool { return verdict.Commit == hash }) {
			return true
		}
	}
	return false
}

// unreachableCommit is the warning for a linked or confirmed commit that the view lacks.
func unreachableCommit(role, hash string) result.Note {
	return result.Note{Kind: "unreachable", Text: "the " + role + " commit " + terse.Hash(hash) + " is on no branch or tag"}
}
