package patchtrace

import (
	"context"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// Errors of [Tracer.Check] and [Tracer.Patch] that trying again cannot mend.
var (
	// ErrNoRef means that the repository has no such tag, branch or commit.
	ErrNoRef = tracer.ErrNoRef
	// ErrNoFix means that no commit is likely enough to be handed over as the fix.
	ErrNoFix = tracer.ErrNoFix
)

// Target is the code to check. Exactly one field is set.
type Target struct {
	// Tree is any folder. It needs no history, may hold the project in any
	// subfolder, and is never written to.
	Tree string
	// Ref is a tag, branch or commit of each advisory's repository.
	Ref string
}

// Check traces advisories, and says of each, in their order, whether the target
// has its flaw. It reads the target once for all of them.
//
// An advisory whose repository or ref cannot be read is [result.Unknown], and
// the error that comes with the findings joins every such cause.
func (t *Tracer) Check(ctx context.Context, advisories []advisory.Advisory, b Batch, target Target) ([]result.Finding, error) {
	return t.pipeline.Check(ctx, advisories, tracer.Batch(b), tracer.Target(target))
}

// PatchOptions say which patch is wanted.
type PatchOptions struct {
	// Onto is the tag, branch or commit to patch. Without it, the fix comes as it was made.
	Onto string
	// Commit, a candidate's hash or its start, is taken as the fix whatever its confidence.
	Commit string
}

// Patch traces an advisory, and returns its fix for `git am`. A conflict is no
// error: see [result.Patch.Clean].
func (t *Tracer) Patch(ctx context.Context, a advisory.Advisory, b Batch, o PatchOptions) (result.Patch, error) {
	return t.pipeline.Patch(ctx, a, tracer.Batch(b), tracer.PatchOptions(o))
}
