package tracer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/lineage"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/result"
)

// likelyConfidence is that from which a guess is worth comparing code with.
const likelyConfidence = 0.5

// Errors that are the question's fault.
var (
	ErrNoRef = errors.New("no such tag, branch or commit")
	ErrNoFix = errors.New("no fix is known")
)

// Answered is a result, and where its commits are.
type Answered struct {
	Result result.Result
	Source Source
}

// answered takes the repository that a batch used for a result.
func (b Batch) answered(r result.Result) Answered {
	if b.Repo != "" {
		return Answered{r, Named(b.Repo)}
	}
	return Answered{r, Source{URL: r.Repository}}
}

// whyNoFix returns "" if a result has a fix that is at least likely, and that its repository holds.
func whyNoFix(r result.Result) string {
	if len(r.Candidates) == 0 {
		return r.Reason
	}
	first := r.Candidates[0]
	switch {
	case first.Unverified:
		return "the repository could not be read"
	case first.Doubt != nil && !first.Confirmed:
		return first.Doubt.Text
	case r.Status == result.Uncertain && first.Confidence < likelyConfidence:
		return "the best candidate is " + describeGuess(r)
	}
	return ""
}

// isGuess reports whether a result's fix is too unsure to clear code by.
func isGuess(r result.Result) bool {
	if r.Status == result.Linked || r.Status == result.Confirmed {
		return false
	}
	return r.Status != result.Found || contradiction(r) != ""
}

// contradiction returns the first warning against a ranked fix, or "". The
// ranker may be sure of some commit even in a clone that lacks the fix.
func contradiction(r result.Result) string {
	for _, warning := range r.Warnings {
		if warning.Kind == "unreachable" || warning.Kind == "release" {
			return warning.Text
		}
	}
	return ""
}

// provenance says who vouches for a fix that neither the advisory nor a curator does, or returns "".
func provenance(r result.Result) string {
	switch {
	case isGuess(r):
		return "the fix is " + describeGuess(r)
	case r.Status == result.Found:
		return fmt.Sprintf("the fix was found by ranking, at confidence %.2f", r.Candidates[0].Confidence)
	}
	return ""
}

func describeGuess(r result.Result) string {
	text := fmt.Sprintf("only a guess, at confidence %.2f", r.Candidates[0].Confidence)
	if against := contradiction(r); against != "" {
		text += ", and " + against
	}
	return text
}

// cut says how a fix is divided into changes.
type cut struct {
	// inParts takes a candidate's parts one by one, and otherwise just its own commit.
	inParts bool
	// wholeMerges takes a merge as one change even so.
	wholeMerges bool
	// bundles admits the backports that carry other changes too.
	bundles bool
}

// changesOf returns the steps of a fix that the view holds, each once.
func (v *View) changesOf(fixes []result.Candidate, how cut) []lineage.Change {
	var changes []lineage.Change
	for _, c := range fixes {
		for _, change := range v.stepsOf(c, how) {
			listed := slices.ContainsFunc(changes, func(known lineage.Change) bool { return slices.Contains(known, change[0]) })
			if !listed {
				changes = append(changes, change.Final(v.log))
			}
		}
	}
	return changes
}

func (v *View) stepsOf(c result.Candidate, how cut) []lineage.Change {
	lead, ok := v.Find(c.Commit)
	if !ok {
		return nil
	}
	own := lineage.Change{lead}
	for _, e := range c.Equivalents {
		if commit, ok := v.Find(e.Commit); ok && (how.bundles || !e.Bundled) {
			own = append(own, commit)
		}
	}
	isMerge := len(v.log.Commits[lead].Parents) > 1
	if len(c.Parts) == 0 || !how.inParts || isMerge && how.wholeMerges {
		return []lineage.Change{own}
	}
	var steps []lineage.Change
	if !isMerge {
		steps = append(steps, own)
	}
	for _, part := range c.Parts {
		if commit, ok := v.Find(part.Commit); ok && commit != lead {
			steps = append(steps, v.withEquivalents(commit))
		}
	}
	return steps
}

func (v *View) withEquivalents(commit int32) lineage.Change {
	change := lineage.Change{commit}
	for _, member := range v.history().Equivalents().Group(commit) {
		if member.Commit != commit {
			change = append(change, member.Commit)
		}
	}
	return change
}

// resolveRef reads the commit that a tag, a branch or a hash names.
func (v *View) resolveRef(reader *objects.Reader, ref string) (objects.Commit, error) {
	if c, ok := v.log.Resolve(ref); ok {
		return reader.Commit(v.log.Commits[c].Hash)
	}
	commit, err := reader.Find(ref)
	if errors.Is(err, objects.ErrMissing) {
		return commit, fmt.Errorf("%.100q in %s: %w", ref, v.url, ErrNoRef)
	}
	return commit, err
}
