package result

import "time"

// The further decisions that [Result.History] holds.
const (
	// NoFix concludes that no fix exists yet. New commits reopen it.
	NoFix = "no_fix"
	// WrongProject concludes that the flaw is not the repository's.
	WrongProject = "wrong_project"
	// ConfirmStart confirms that a commit brought the flaw in.
	ConfirmStart = "confirm_start"
	// UndoStart takes that back.
	UndoStart = "undo_start"
	// Undo takes back the verdict on a commit, or with no commit the conclusion.
	Undo = "undo"
)

// Conclusion is a curator's verdict on all of a repository's commits at once.
type Conclusion struct {
	// Decision is [NoFix] or [WrongProject].
	Decision   string    `json:"decision"`
	Repository string    `json:"repository"`
	Curator    string    `json:"curator,omitempty"`
	Comment    string    `json:"comment,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	// Reopened is true once the repository has changed since a [NoFix].
	Reopened bool `json:"reopened,omitempty"`
}

// Concluded returns the decision of a conclusion that stands, or else "".
func (r Result) Concluded() string {
	if r.Conclusion == nil || r.Conclusion.Reopened {
		return ""
	}
	return r.Conclusion.Decision
}
