package result

import _ "embed" // for the schema

// FindingSchema describes [Finding] in JSON Schema 2020-12.
//
//go:embed finding.schema.json
var FindingSchema string

// State says whether some code has a flaw.
type State string

// The states.
const (
	Vulnerable  State = "vulnerable"   // the flawed code is there
	Fixed       State = "fixed"        // the fix is there
	NotAffected State = "not_affected" // the flawed code is absent
	Unknown     State = "unknown"      // Reason says why
)

// Finding says whether some code has one advisory's flaw.
type Finding struct {
	ID      string   `json:"id"`
	Aliases []string `json:"aliases,omitempty"`
	State   State    `json:"state"`
	// Reason explains the state in a sentence.
	Reason string `json:"reason"`
	// Evidence starts with the places that decided the state.
	Evidence []Place `json:"evidence"`

	Summary    string `json:"summary,omitempty"`
	Severity   string `json:"severity,omitempty"`
	Repository string `json:"repository,omitempty"`
	// Checked is the commit that a ref named. It is empty for a folder.
	Checked string `json:"checked,omitempty"`

	// Status is that of the [Result] whose fix the code was compared with.
	Status Status `json:"status"`
	// Fix has a commit for each part of that fix, and Releases the first ones with all of it.
	Fix      []string `json:"fix,omitempty"`
	Releases []string `json:"releases,omitempty"`
	// Guess is true if the fix is only a guess. The state is then never Fixed or NotAffected.
	Guess bool `json:"guess,omitempty"`
}

// The kinds of [Place].
const (
	FlawedCode  = "flawed"
	FixedCode   = "fixed"
	ChangedCode = "changed" // where the fix belongs, in a form that is neither
)

// Place is some lines of the checked code.
type Place struct {
	Kind string `json:"kind"`
	// Path is slash-separated, from the root of the folder or commit.
	Path string `json:"path"`
	// Line and EndLine count from 1. They are 0 if the place is the whole file.
	Line     int    `json:"line,omitempty"`
	EndLine  int    `json:"end_line,omitempty"`
	Function string `json:"function,omitempty"`
	// Text is the first of the lines.
	Text string `json:"text,omitempty"`
	// Commit is the change that the place was compared with.
	Commit string `json:"commit,omitempty"`
}
