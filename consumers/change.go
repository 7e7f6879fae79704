package consumers

import (
	"math"
	"reflect"
	"slices"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// confidenceStep is the least change of a confidence that is worth a revision.
// Every new commit moves them all a little.
const confidenceStep = 0.05

// change says how next differs from last, or returns "" if that is not worth a revision.
func change(last, next result.Result, cause ledger.Cause) string {
	switch {
	case last.Revision == 0:
		return "first answer"
	case last.ID != next.ID:
		return last.ID + " is now " + next.ID
	case next.Status == result.Retracted && last.Status != result.Retracted:
		return "the CVE was rejected"
	case last.Status == result.Retracted && next.Status != result.Retracted:
		return "the CVE was restored"
	case !sameVerdicts(last, next):
		return verdictChange(next)
	case last.Concluded() == result.NoFix && next.Concluded() == "":
		return "the repository changed since a curator found no fix"
	case repositoryChange(last, next) != "":
		return repositoryChange(last, next)
	}
	closely := cause != ledger.RepositoryChanged && cause != ledger.SiblingChanged
	what := difference(last, next, closely)
	switch {
	case what == "":
		return ""
	case next.Status == result.Failed || isStale(next) && !isStale(last):
		return "the answer could not be kept up to date"
	case last.Status == result.Failed || isStale(last) && !isStale(next):
		return "a new attempt worked: " + what
	case cause == ledger.AdvisoryChanged:
		return "the advisory changed: " + what
	case cause == ledger.RepositoryChanged:
		return "the repository changed: " + what
	case cause == ledger.SiblingChanged:
		return "another advisory of the repository changed: " + what
	}
	return what
}

// difference names the weightiest thing that differs. The order of the lesser
// candidates counts only if closely is true.
func difference(last, next result.Result, closely bool) string {
	a, b := leads(last), leads(next)
	switch {
	case ledger.RepositoryKey(last.Repository) != ledger.RepositoryKey(next.Repository):
		return "another repository"
	case len(a) > 0 && len(b) > 0 && !next.Candidates[0].Holds(a[0]):
		if !slices.ContainsFunc(next.Candidates, func(c result.Candidate) bool { return c.Holds(a[0]) }) {
			return terse.Hash(b[0]) + " replaces " + terse.Hash(a[0]) + ", which is no longer a candidate"
		}
		return terse.Hash(b[0]) + " is now the first candidate"
	case last.Status != next.Status:
		return "now " + string(next.Status)
	case !slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))):
		return "other candidates"
	}
	for _, c := range next.Candidates {
		if what := candidateDifference(last.Candidates[slices.Index(a, c.Commit)], c); what != "" {
			return what + " of " + terse.Hash(c.Commit)
		}
	}
	if what := affectedDifference(last.Affected, next.Affected); what != "" {
		return what
	}
	switch {
	case !samePick(last.Judge, next.Judge):
		return "another opinion of the judge"
	case !reflect.DeepEqual(last.Stated, next.Stated):
		return "other stated ranges"
	case !slices.EqualFunc(last.Warnings, next.Warnings, sameWarning):
		return "other warnings"
	case !slices.Equal(last.Aliases, next.Aliases):
		return "other aliases"
	case last.Summary != next.Summary || !slices.Equal(last.CWEs, next.CWEs) || !slices.Equal(last.Packages, next.Packages):
		return "other details"
	case closely && !slices.Equal(a, b):
		return "another order of candidates"
	}
	return ""
}

func candidateDifference(a, b result.Candidate) string {
	switch {
	case !slices.EqualFunc(a.Equivalents, b.Equivalents, sameEquivalent):
		return "other equivalents"
	case !reflect.DeepEqual(a.Parts, b.Parts):
		return "other parts"
	case !slices.Equal(a.AllReleases(), b.AllReleases()):
		return "other releases"
	case a.Linked != b.Linked || a.Unverified != b.Unverified || a.Partial != b.Partial || a.Confirmed != b.Confirmed:
		return "another standing"
	case !reflect.DeepEqual(a.Doubt, b.Doubt) || a.Unmerged != b.Unmerged:
		return "another standing"
	case math.Abs(a.Confidence-b.Confidence) >= confidenceStep:
		return "another confidence"
	}
	return ""
}

// samePick passes over the judge's wording.
func samePick(a, b *result.Opinion) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Commit == b.Commit
}

func sameEquivalent(a, b result.Equivalent) bool {
	return a.Commit == b.Commit && a.Kind == b.Kind && a.Bundled == b.Bundled && a.Unmerged == b.Unmerged
}

// sameWarning passes over the text of errors, which can hold a port or a time.
func sameWarning(a, b result.Note) bool {
	return a.Kind == b.Kind && (a.Text == b.Text || a.Kind == stale || a.Kind == "unverified")
}

func isStale(r result.Result) bool {
	return slices.ContainsFunc(r.Warnings, func(n result.Note) bool { return n.Kind == stale })
}

func leads(r result.Result) []string {
	commits := make([]string, len(r.Candidates))
	for i, c := range r.Candidates {
		commits[i] = c.Commit
	}
	return commits
}
