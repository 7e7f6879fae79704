package verdicts

import (
	"encoding/json"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// historyRoom is how many bytes of a result its history may take.
const historyRoom = 3 << 10

// Apply adds to a result what ranking does not know of: the conclusion, the start
// and the latest history. The result was made from a repository in the given state.
func (b *Book) Apply(r result.Result, state string) result.Result {
	r.Conclusion = nil
	if c := b.Conclusion; c != nil && c.isAbout(r) {
		r = c.apply(r, state)
	}
	r.Affected = b.withStart(r.Affected)
	r.History = b.latest()
	return r
}

// withStart returns a copy that says whether its start is the confirmed one.
func (b *Book) withStart(affected *result.Affected) *result.Affected {
	if affected == nil || affected.Introduced == nil {
		return affected
	}
	start := *affected.Introduced
	start.Confirmed = start.Commit == b.Start
	marked := *affected
	marked.Introduced = &start
	return &marked
}

// ShownBy reports whether a result was made after the last act.
func (b *Book) ShownBy(r result.Result) bool {
	return slices.EqualFunc(b.latest(), r.History, Same)
}

// latest returns the last act, and as many before it as there is room for.
func (b *Book) latest() []result.Verdict {
	var latest []result.Verdict
	room := historyRoom
	for _, act := range slices.Backward(b.History) {
		encoded, _ := json.Marshal(act.Verdict) // it was stored as JSON
		room -= len(encoded)
		if room < 0 && len(latest) > 0 {
			break
		}
		latest = append(latest, act.Verdict)
	}
	slices.Reverse(latest)
	return latest
}

// isAbout is false once the advisory has moved to another repository, or is retracted.
func (c *Conclusion) isAbout(r result.Result) bool {
	return r.Status != result.Retracted && advisory.RepositoryKey(c.Repository) == advisory.RepositoryKey(r.Repository)
}

func (c *Conclusion) apply(r result.Result, state string) result.Result {
	shown := c.Conclusion
	r.Conclusion = &shown
	if c.Decision == result.WrongProject {
		return withoutRepository(r)
	}
	if len(r.Candidates) == 0 {
		shown.Reopened = state != c.State
		return r
	}
	// New commits reopen the question, but do not revive what the curator has seen.
	dismissed := slices.ContainsFunc(c.Dismissed, r.Candidates[0].Holds)
	shown.Reopened = state != c.State || !dismissed
	if dismissed {
		r.Status = result.Uncertain
		r.Affected = nil
	}
	return r
}

// withoutRepository keeps of a result only what the advisory and its curators say.
func withoutRepository(r result.Result) result.Result {
	return result.Result{
		Schema: r.Schema, ID: r.ID, Aliases: r.Aliases, Revision: r.Revision,
		Status: result.NoRepository, Reason: "a curator says that the flaw is not in " + r.Repository,
		Summary: r.Summary, Severity: r.Severity, CWEs: r.CWEs, Packages: r.Packages, Published: r.Published, Stated: r.Stated,
		RepositoryRunnersUp: r.RepositoryRunnersUp,
		Candidates:          []result.Candidate{}, Verdicts: r.Verdicts, Conclusion: r.Conclusion,
	}
}
