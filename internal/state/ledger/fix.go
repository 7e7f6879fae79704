package ledger

import "github.com/patchtrace/patchtrace/result"

// The subjects on which a process with a clone checks a ref, and makes a patch.
const (
	CheckCall = "patchtrace_internal.call.check"
	PatchCall = "patchtrace_internal.call.patch"
)

// FixRequest is what [CheckCall] and [PatchCall] take.
type FixRequest struct {
	Result result.Result `json:"result"`
	// Ref is the code to check or to patch.
	Ref string `json:"ref,omitempty"`
	// Commit is the candidate to patch with, if not the fix.
	Commit string `json:"commit,omitempty"`
}
