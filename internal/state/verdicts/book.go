// Package verdicts keeps what curators have said of one advisory: the verdicts
// that stand, and every one that was ever given. It does no I/O.
package verdicts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// Bounds on one advisory, whose standing verdicts all go into its result.
const (
	maxStanding = 100
	maxHistory  = 500
)

// The reasons for which [Book.Enter] refuses a ruling.
var (
	ErrOvertaken = errors.New("the verdict has changed since it was seen")
	ErrConfirmed = errors.New("a fix is confirmed; undo that first")
	ErrFull      = errors.New("the advisory takes no more verdicts")
)

// Book is an advisory's verdicts. The zero value has none.
type Book struct {
	// Verdicts are the confirmations and rejections that stand.
	Verdicts   []result.Verdict `json:"verdicts,omitempty"`
	Conclusion *Conclusion      `json:"conclusion,omitempty"`
	// Start is the commit that is confirmed to have brought the flaw in.
	Start string `json:"start,omitempty"`
	// History only grows. Read it through [Book.Acts].
	History []Act `json:"history,omitempty"`
}

// Act is a verdict of any kind, as it was given.
type Act struct {
	result.Verdict
	// Repository is the one that the result then named.
	Repository string `json:"repository,omitempty"`
	// After is the revision that then stood. Only later ones show the act.
	After int `json:"after,omitempty"`
	// Equivalents are kept of a rejected commit, as no later result lists them.
	Equivalents []string `json:"equivalents,omitempty"`
}

// Conclusion is a verdict on a whole repository, and what it was drawn from.
type Conclusion struct {
	result.Conclusion
	// State is that of the repository's branches and tags.
	State string `json:"state,omitempty"`
	// Dismissed lists the candidates that there were.
	Dismissed []string `json:"dismissed,omitempty"`
}

// Ruling is a verdict that is yet to be entered.
type Ruling struct {
	result.Verdict
	// Equivalents are the other commits that the verdict covers.
	Equivalents []string
	// Seen, if set, is how many of [Book.Acts] the curator knew of.
	Seen *int
}

// topic is what a verdict is about. It replaces only verdicts of its own topic.
type topic int

const (
	aboutFix topic = iota
	aboutRepository
	aboutStart
)

func topicOf(v result.Verdict) topic {
	switch {
	case v.Decision == result.ConfirmStart, v.Decision == result.UndoStart:
		return aboutStart
	case v.Commit == "":
		return aboutRepository
	}
	return aboutFix
}

// Members lists the commits that a verdict on a candidate covers.
func Members(c result.Candidate) []string {
	commits := []string{c.Commit}
	for _, e := range c.Equivalents {
		commits = append(commits, e.Commit)
	}
	return commits
}

// SameCommit compares two hashes. That of an unverified link may be short.
func SameCommit(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// isAbout reports whether an act is on the ruling's commit or an equivalent.
func (r Ruling) isAbout(act Act) bool {
	among := func(commit string, commits []string) bool {
		return slices.ContainsFunc(commits, func(other string) bool { return SameCommit(commit, other) })
	}
	return SameCommit(r.Commit, act.Commit) || among(act.Commit, r.Equivalents) || among(r.Commit, act.Equivalents)
}

// Overrules reports whether the ruling would take an act's place.
func (r Ruling) Overrules(act Act) bool {
	own := topicOf(r.Verdict)
	switch other := topicOf(act.Verdict); other {
	case aboutFix:
		return own == aboutFix && r.isAbout(act)
	case aboutRepository:
		return own == aboutRepository || r.Decision == result.Confirm
	default:
		return own == other
	}
}

// Acts returns the history, oldest first. Verdicts that were stored without one stand in for it.
func (b *Book) Acts() []Act {
	if len(b.History) > 0 {
		return b.History
	}
	acts := make([]Act, len(b.Verdicts))
	for i, v := range b.Verdicts {
		acts[i] = Act{Verdict: v}
	}
	return acts
}

func (b *Book) actOf(v result.Verdict) Act {
	if i := slices.IndexFunc(b.History, func(act Act) bool { return Same(act.Verdict, v) }); i >= 0 {
		return b.History[i]
	}
	return Act{Verdict: v}
}

// On returns the verdict that stands on a commit or one of its equivalents, or else a zero one.
func (b *Book) On(commit string, equivalents []string) result.Verdict {
	question := Ruling{Verdict: result.Verdict{Commit: commit}, Equivalents: equivalents}
	for _, v := range slices.Backward(b.Verdicts) {
		if question.isAbout(b.actOf(v)) {
			return v
		}
	}
	return result.Verdict{}
}

// SeenAt returns how many acts a revision shows.
func (b *Book) SeenAt(revision int) int {
	acts := b.Acts()
	if i := slices.IndexFunc(acts, func(act Act) bool { return act.After >= revision }); i >= 0 {
		return i
	}
	return len(acts)
}

// Enter records a ruling on the result that stands, which was made from a
// repository in some state. It reports whether that changed anything.
func (b *Book) Enter(r Ruling, current result.Result, state string) (changed bool, err error) {
	acts := b.Acts()
	if r.Seen != nil {
		unseen := acts[min(max(*r.Seen, 0), len(acts)):]
		if slices.ContainsFunc(unseen, r.Overrules) {
			return false, ErrOvertaken
		}
	}
	if len(acts) >= maxHistory {
		return false, fmt.Errorf("%w: its history has %d", ErrFull, maxHistory)
	}
	switch topicOf(r.Verdict) {
	case aboutFix:
		changed, err = b.judgeFix(r)
	case aboutRepository:
		changed, err = b.conclude(r.Verdict, current, state)
	case aboutStart:
		changed = b.judgeStart(r.Verdict)
	}
	if changed {
		act := Act{Verdict: r.Verdict, Repository: current.Repository, After: current.Revision}
		if r.Decision == result.Reject {
			act.Equivalents = r.Equivalents
		}
		b.History = append(acts, act)
	}
	return changed, err
}

func (b *Book) judgeFix(r Ruling) (changed bool, err error) {
	others := slices.DeleteFunc(slices.Clone(b.Verdicts), func(v result.Verdict) bool { return r.isAbout(b.actOf(v)) })
	if r.Decision == result.Undo {
		changed = len(others) < len(b.Verdicts)
		b.Verdicts = others
		return changed, nil
	}
	if len(others) >= maxStanding {
		return false, fmt.Errorf("%w: %d stand already", ErrFull, maxStanding)
	}
	b.Verdicts = append(others, r.Verdict)
	if r.Decision == result.Confirm {
		b.Conclusion = nil
	}
	return true, nil
}

func (b *Book) conclude(v result.Verdict, current result.Result, state string) (changed bool, err error) {
	if v.Decision == result.Undo {
		changed = b.Conclusion != nil
		b.Conclusion = nil
		return changed, nil
	}
	if b.HasConfirmation() {
		return false, ErrConfirmed
	}
	b.Conclusion = &Conclusion{State: state, Conclusion: result.Conclusion{
		Decision: v.Decision, Repository: current.Repository, Curator: v.Curator, Comment: v.Comment, Time: v.Time,
	}}
	for _, c := range current.Candidates {
		b.Conclusion.Dismissed = append(b.Conclusion.Dismissed, c.Commit)
	}
	return true, nil
}

func (b *Book) judgeStart(v result.Verdict) (changed bool) {
	if v.Decision == result.UndoStart {
		changed = b.Start != ""
		b.Start = ""
		return changed
	}
	b.Start = v.Commit
	return true
}

// HasConfirmation reports whether any commit stands confirmed as the fix.
func (b *Book) HasConfirmation() bool {
	return slices.ContainsFunc(b.Verdicts, func(v result.Verdict) bool { return v.Decision == result.Confirm })
}

// Adopt takes in the book of an advisory that turned out to be the same. Where
// the two differ, this one stands. Adopting twice changes nothing.
func (b *Book) Adopt(other Book) {
	acts := b.Acts()
	known := len(acts)
	for _, act := range other.Acts() {
		if !slices.ContainsFunc(acts[:known], func(own Act) bool { return Same(own.Verdict, act.Verdict) }) {
			acts = append(acts, act)
		}
	}
	if len(acts) == known {
		return
	}
	b.History = acts
	for _, v := range other.Verdicts {
		if b.On(v.Commit, nil).Commit == "" {
			b.Verdicts = append(b.Verdicts, v)
		}
	}
	if b.Conclusion == nil {
		b.Conclusion = other.Conclusion
	}
	if b.HasConfirmation() {
		b.Conclusion = nil
	}
	if b.Start == "" {
		b.Start = other.Start
	}
}

// Same reports whether two verdicts are one, however their times were stored.
func Same(a, b result.Verdict) bool {
	sameTime := a.Time.Equal(b.Time)
	a.Time = b.Time
	return sameTime && a == b
}
