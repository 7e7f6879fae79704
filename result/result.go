// Package result is the wire format of patchtrace's answers, for subscribers.
// Fields are added over time and never renamed or removed, so readers must
// ignore what they do not know. It imports only the standard library.
package result

import "time"

// Schema is the value of [Result.Schema].
const Schema = 1

// FoundConfidence is the confidence from which a result is [Found].
const FoundConfidence = 0.9

// Status says what kind of answer a result is.
type Status string

// The statuses.
const (
	Linked       Status = "linked"        // the advisory names its fix
	Found        Status = "found"         // the first candidate reaches FoundConfidence
	Uncertain    Status = "uncertain"     // no candidate is that sure; the fix may not exist yet
	Confirmed    Status = "confirmed"     // a curator confirmed a candidate
	NoRepository Status = "no_repository" // no source repository could be determined
	Retracted    Status = "retracted"     // the CVE was rejected
	Failed       Status = "failed"        // gave up; Reason says why
)

// Result is the current answer for one advisory.
type Result struct {
	Schema  int      `json:"schema"`
	ID      string   `json:"id"`
	Aliases []string `json:"aliases"`
	// Revision starts at 1 and rises whenever the answer changes.
	Revision int `json:"revision"`
	// Change says why this revision exists.
	Change string `json:"change,omitempty"`
	// Updated is when the daemon made this revision.
	Updated time.Time `json:"updated,omitzero"`
	// Backfill is true for a revision that came of submitted records, and so is not news.
	Backfill bool   `json:"backfill,omitempty"`
	Status   Status `json:"status"`
	// Reason explains a result without candidates.
	Reason string `json:"reason,omitempty"`

	Summary   string    `json:"summary,omitempty"`
	Severity  string    `json:"severity,omitempty"`
	CWEs      []string  `json:"cwes,omitempty"`
	Packages  []Package `json:"packages,omitempty"`
	Published time.Time `json:"published,omitzero"`

	Repository       string `json:"repository,omitempty"`
	RepositoryReason string `json:"repository_reason,omitempty"`
	// RepositoryBasis says on whose word the repository was chosen.
	RepositoryBasis Basis `json:"repository_basis,omitempty"`
	// RepositoryConfidence estimates the chance that it is the right repository.
	RepositoryConfidence float64 `json:"repository_confidence,omitempty"`
	// RepositoryGuess is true if that chance is too low for the status to be Found.
	RepositoryGuess bool `json:"repository_guess,omitempty"`
	// RepositoryRunnersUp are the other repositories that were considered, the likeliest first.
	RepositoryRunnersUp []RunnerUp `json:"repository_runners_up,omitempty"`

	Ranker   string `json:"ranker,omitempty"`
	Embedder string `json:"embedder,omitempty"`

	Warnings   []Note      `json:"warnings,omitempty"`
	Candidates []Candidate `json:"candidates"`
	Verdicts   []Verdict   `json:"verdicts,omitempty"`

	// Judge is set if a language model has read the candidates.
	Judge *Opinion `json:"judge,omitempty"`

	Stated *Stated `json:"stated,omitempty"`
	// Affected is set if a fix is known, or was and has been reverted.
	Affected *Affected `json:"affected,omitempty"`

	Conclusion *Conclusion `json:"conclusion,omitempty"`
	// History holds the latest verdicts of any kind, oldest first, standing or not.
	History []Verdict `json:"history,omitempty"`
}

// Package is an affected package or product.
type Package struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name"`
}

// Candidate is one logical fix: a commit and the others that carry its change.
type Candidate struct {
	Commit  string    `json:"commit"`
	URL     string    `json:"url,omitempty"`
	Subject string    `json:"subject"`
	Date    time.Time `json:"date,omitzero"`
	// Files lists the first changed paths; FileCount counts them all.
	Files     []string `json:"files,omitempty"`
	FileCount int      `json:"file_count,omitempty"`
	// Confidence estimates the chance that this is the fix.
	Confidence float64 `json:"confidence"`
	// Linked is true if the advisory itself names this commit or an equivalent.
	Linked bool `json:"linked,omitempty"`
	// Doubt says why a commit that the advisory names is not taken as the fix. Linked is then false.
	Doubt *Note `json:"doubt,omitempty"`
	// Unmerged is true if only a topic branch holds the commit.
	Unmerged bool `json:"unmerged,omitempty"`
	// Unverified is true for a linked commit that was not seen in the repository.
	Unverified bool `json:"unverified,omitempty"`
	// Partial is true for a linked or confirmed candidate that another one builds on.
	Partial bool `json:"partial,omitempty"`
	// Confirmed is true if a curator confirmed this candidate.
	Confirmed bool   `json:"confirmed,omitempty"`
	Evidence  []Note `json:"evidence"`
	// Releases are the first releases that hold the commit, one per release line.
	Releases    []string     `json:"releases"`
	Equivalents []Equivalent `json:"equivalents"`
	// Parts are the commits that together make this fix, in the order in which
	// they apply. Commit is one of them, or merges them. A fix in one commit has none.
	Parts []Part `json:"parts,omitempty"`
}

// Part is one step of a fix that takes several commits.
type Part struct {
	Commit   string   `json:"commit"`
	URL      string   `json:"url,omitempty"`
	Subject  string   `json:"subject"`
	Releases []string `json:"releases"`
}

// The kinds of [Equivalent].
const (
	Backport = "backport" // the same change on another branch
	Merge    = "merge"    // the merge that brought in just this change
	Original = "original" // the commit that the candidate, a merge, brought in
)

// Equivalent is another commit that carries a candidate's change.
type Equivalent struct {
	Kind     string    `json:"kind"`
	Commit   string    `json:"commit"`
	URL      string    `json:"url,omitempty"`
	Date     time.Time `json:"date,omitzero"`
	Files    []string  `json:"files,omitempty"`
	Releases []string  `json:"releases"`
	// Bundled is true if the commit carries more than the fix.
	Bundled bool `json:"bundled,omitempty"`
	// Unmerged is true if only a topic branch holds the commit.
	Unmerged bool `json:"unmerged,omitempty"`
}

// Note is one checkable fact: evidence for a candidate, or a warning.
type Note struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// The decisions of a [Verdict].
const (
	Confirm = "confirm"
	Reject  = "reject"
)

// Verdict is a curator's decision on one commit and its equivalents.
type Verdict struct {
	Commit   string    `json:"commit"`
	Decision string    `json:"decision"`
	Curator  string    `json:"curator,omitempty"`
	Comment  string    `json:"comment,omitempty"`
	Time     time.Time `json:"time,omitzero"`
}
