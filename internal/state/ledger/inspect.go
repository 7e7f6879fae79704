package ledger

// InspectCall is the subject on which a process with a clone says what it makes of a hash.
const InspectCall = "patchtrace_internal.call.inspect"

// InspectRequest is what [InspectCall] takes.
type InspectRequest struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
	// PullRequest is the one that the commit was linked under, or 0.
	PullRequest int `json:"pull_request,omitempty"`
}
