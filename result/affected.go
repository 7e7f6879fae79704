package result

import (
	"strings"
	"time"
)

// Stated is what the advisory itself says is affected.
type Stated struct {
	// PURLs are the package URLs of the affected packages, without versions.
	PURLs  []string `json:"purls,omitempty"`
	Ranges []Range  `json:"ranges,omitempty"`
	// Truncated is true if the ranges of some packages were left out for size.
	Truncated bool `json:"truncated,omitempty"`
}

// Range is a span of versions, or of commits if Git is true. A span that starts
// at the first version has no Introduced.
type Range struct {
	Package      Package `json:"package,omitzero"`
	Git          bool    `json:"git,omitempty"`
	Introduced   string  `json:"introduced,omitempty"`
	Fixed        string  `json:"fixed,omitempty"`
	LastAffected string  `json:"last_affected,omitempty"`
}

// Affected says which releases have the flaw, going by the code. It is as sure
// as the fix that it rests on, which the result's status tells.
type Affected struct {
	// Introduced is where the flaw began, if that could be traced.
	Introduced *Start `json:"introduced,omitempty"`
	// Lines are the release lines, oldest first.
	Lines []Line `json:"lines,omitempty"`
	// Unfixed names the lines whose newest release has the flaw.
	Unfixed []string `json:"unfixed,omitempty"`
	// Functions are what the fix changes.
	Functions     []Function     `json:"functions,omitempty"`
	Disagreements []Disagreement `json:"disagreements,omitempty"`
	// Firm is true if the advisory or a curator vouches for the fix, and not just the ranker.
	Firm bool `json:"firm,omitempty"`
	// Ranges start where the advisory says, or at the first commit. If Firm, they are safe to publish.
	Ranges []CommitRange `json:"ranges,omitempty"`
	// InferredRanges start at Introduced, so can clear releases wrongly.
	InferredRanges []CommitRange `json:"inferred_ranges,omitempty"`
	// Truncated is true if lines or releases were left out for size.
	Truncated bool `json:"truncated,omitempty"`
}

// Guessed tells whether the flaw's start is only inferred. A release that is
// [ReleaseNotAffected] may then have the flaw after all.
func (a *Affected) Guessed() bool {
	return a.Introduced != nil && !a.Introduced.Stated && !a.Introduced.Confirmed
}

// Describe words a release's state as surely as it is known, such as "probably not affected".
func (a *Affected) Describe(state string) string {
	words := strings.ReplaceAll(state, "_", " ")
	if state == ReleaseNotAffected && a.Guessed() {
		return "probably " + words
	}
	return words
}

// Start is the commit that brought a flaw in.
type Start struct {
	Commit  string    `json:"commit"`
	URL     string    `json:"url,omitempty"`
	Subject string    `json:"subject"`
	Date    time.Time `json:"date,omitzero"`
	// Releases are the first releases that hold the commit.
	Releases []string `json:"releases"`
	// Confidence estimates the chance that the first affected release is right.
	Confidence float64 `json:"confidence"`
	// Stated is true if the advisory names this commit.
	Stated bool `json:"stated,omitempty"`
	// Confirmed is true if a curator confirmed this start.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Line is a series of releases that were made one from another, such as "9.0.x".
type Line struct {
	Name string `json:"name"`
	// Spans cover the line's releases in order.
	Spans []Span `json:"spans"`
	// Fixed is the release from which on the line is fixed, if it had the flaw.
	Fixed string `json:"fixed,omitempty"`
}

// The states of a release.
const (
	ReleaseAffected    = "affected"
	ReleaseFixed       = "fixed"
	ReleaseNotAffected = "not_affected" // before the start: see [Affected.Guessed]
)

// Span is releases in a row that share a state.
type Span struct {
	State string `json:"state"`
	// Releases lists them in order; if there are fewer than Count, just the first and the last.
	Releases []string `json:"releases"`
	Count    int      `json:"count"`
}

// Disagreement is releases in a row on which the code and the advisory differ.
// Its State is what the code says.
type Disagreement struct {
	Span
	// Advisory is ReleaseAffected or ReleaseNotAffected.
	Advisory string `json:"advisory"`
}

// Function is a function or type.
type Function struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// CommitRange holds the commits that descend from one of Introduced, or are one,
// and from none of Fixed. Without Introduced it starts at the first commit.
type CommitRange struct {
	Introduced []string `json:"introduced,omitempty"`
	Fixed      []string `json:"fixed,omitempty"`
}

// The kinds of [Candidate.Doubt], each of which is also a kind of warning.
const (
	DoubtEarly    = "early"    // an affected release holds the commit: it is the cause, or only a part
	DoubtReverted = "reverted" // the commit was undone
	DoubtNoCode   = "no_code"  // the commit changes only documents, tests or a version, or nothing
	DoubtReplaced = "replaced" // a curator confirmed another fix
)
