package tracer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/patch"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/result"
)

// PatchOptions say which patch is wanted.
type PatchOptions struct {
	// Onto is the tag, branch or commit to patch. Without it, the fix comes as it was made.
	Onto string
	// Commit, a candidate's hash or its start, is taken as the fix whatever its confidence.
	Commit string
}

// Patch answers an advisory, and returns its fix.
func (t *Tracer) Patch(ctx context.Context, a advisory.Advisory, b Batch, o PatchOptions) (result.Patch, error) {
	var r result.Result
	var err error
	for r, err = range t.All(ctx, []advisory.Advisory{a}, b) {
		break
	}
	if err != nil {
		return result.Patch{}, err
	}
	return t.PatchOf(ctx, b.answered(r), o)
}

// PatchOf returns the fix of a result.
func (t *Tracer) PatchOf(ctx context.Context, a Answered, o PatchOptions) (p result.Patch, err error) {
	fixes, err := fixesToPatch(a.Result, o.Commit)
	if err != nil {
		return p, err
	}
	err = t.With(ctx, a.Source, func(v *View) error {
		return v.index.Read(func(reader *objects.Reader) (err error) {
			p, err = v.patch(ctx, reader, fixes, o.Onto)
			return err
		})
	})
	if err != nil {
		return p, fmt.Errorf("patch %s: %w", a.Result.ID, err)
	}
	if note := provenance(a.Result); note != "" && o.Commit == "" {
		p.Notes = slices.Insert(p.Notes, 0, note)
	}
	return p, nil
}

func fixesToPatch(r result.Result, commit string) ([]result.Candidate, error) {
	if commit == "" {
		if why := whyNoFix(r); why != "" {
			return nil, fmt.Errorf("%s: %w: %s", r.ID, ErrNoFix, why)
		}
		return r.Fixes(), nil
	}
	_, isHash := commits.ParsePrefix(commit)
	for _, c := range r.Candidates {
		if isHash && !c.Unverified && strings.HasPrefix(c.Commit, strings.ToLower(commit)) {
			return []result.Candidate{c}, nil
		}
	}
	return nil, fmt.Errorf("%.60q among the candidates of %s: %w", commit, r.ID, ErrNoRef)
}

func (v *View) patch(ctx context.Context, reader *objects.Reader, fixes []result.Candidate, onto string) (result.Patch, error) {
	fix := patch.Fix{Reader: reader, Log: v.log, Changes: v.changesOf(fixes, cut{inParts: true})}
	if len(fix.Changes) == 0 {
		return result.Patch{}, fmt.Errorf("%w: its commit is on no branch or tag", ErrNoFix)
	}
	if onto == "" {
		return fix.Upstream(ctx)
	}
	target, err := v.resolveRef(reader, onto)
	if err != nil {
		return result.Patch{}, err
	}
	closest, err := fix.Onto(ctx, target)
	if err != nil || closest.Clean() {
		return closest, err
	}
	// A backport may squash the parts into one commit, or come among other changes.
	for _, how := range []cut{{inParts: true, wholeMerges: true}, {inParts: true, wholeMerges: true, bundles: true}} {
		fix.Changes = v.changesOf(fixes, how)
		other, err := fix.Onto(ctx, target)
		if err != nil {
			return result.Patch{}, err
		}
		if !other.Clean() {
			continue
		}
		if how.bundles && len(other.Commits) > 0 {
			other.Notes = append(other.Notes, "the backport that applies carries other changes beside the fix")
		}
		return other, nil
	}
	return closest, nil
}
