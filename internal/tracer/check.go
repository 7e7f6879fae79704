package tracer

import (
	"context"
	"errors"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/revisions"
	"github.com/patchtrace/patchtrace/internal/exposure/folder"
	"github.com/patchtrace/patchtrace/internal/git/lineage"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/result"
)

// Target is the code to check. Exactly one field is set.
type Target struct {
	// Tree is any folder.
	Tree string
	// Ref is a tag, branch or commit of each advisory's repository.
	Ref string
}

// Check answers advisories, and says of each whether the target has its flaw.
// An advisory that failed is unknown, and its cause is among the errors returned
// with the findings. There are no findings if the target's folder cannot be read.
func (t *Tracer) Check(ctx context.Context, advisories []advisory.Advisory, b Batch, target Target) ([]result.Finding, error) {
	if (target.Tree == "") == (target.Ref == "") {
		return nil, errors.New("name either a folder or a ref to check")
	}
	if target.Ref != "" {
		checks, failures := t.answerForCheck(ctx, advisories, b)
		failures = append(failures, t.checkRef(ctx, checks, target.Ref)...)
		return findingsOf(ctx, checks, failures)
	}
	tree, err := folder.Open(target.Tree)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tree.Close() }()
	checks, failures := t.answerForCheck(ctx, advisories, b)
	failures = append(failures, t.checkFolder(ctx, checks, tree)...)
	return findingsOf(ctx, checks, failures)
}

// CheckRef says whether a tag, branch or commit has the flaw of a result.
func (t *Tracer) CheckRef(ctx context.Context, a Answered, ref string) (result.Finding, error) {
	c := newCheck(a)
	failures := t.checkRef(ctx, []*check{c}, ref)
	return c.finding, errors.Join(failures...)
}

func (t *Tracer) answerForCheck(ctx context.Context, advisories []advisory.Advisory, b Batch) (checks []*check, failures []error) {
	for r, err := range t.all(ctx, advisories, b, reading{fixOnly: true}) {
		checks = append(checks, newCheck(b.answered(r)))
		failures = append(failures, err)
	}
	return checks, failures
}

func findingsOf(ctx context.Context, checks []*check, failures []error) ([]result.Finding, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	findings := make([]result.Finding, len(checks))
	for i, c := range checks {
		findings[i] = c.finding
	}
	return findings, errors.Join(failures...)
}

// checkRef reads the ref once in each repository.
func (t *Tracer) checkRef(ctx context.Context, checks []*check, ref string) []error {
	return t.withFixes(ctx, checks, func(v *View, reader *objects.Reader, group []*check) error {
		commit, err := v.resolveRef(reader, ref)
		if err != nil {
			return err
		}
		scanner := scannerFor(group)
		if err := revisions.Scan(ctx, reader, commit.Hash, scanner); err != nil {
			return err
		}
		concludeAll(group, scanner.Findings(), nil)
		for _, c := range group {
			c.finding.Checked = commit.Hash.String()
		}
		return nil
	})
}

// checkFolder reads the folder once for the fixes of all repositories.
func (t *Tracer) checkFolder(ctx context.Context, checks []*check, tree *folder.Folder) []error {
	var ready []*check
	failures := t.withFixes(ctx, checks, func(_ *View, _ *objects.Reader, group []*check) error {
		ready = append(ready, group...)
		return nil
	})
	if len(ready) == 0 {
		return failures
	}
	scanner := scannerFor(ready)
	closed, err := tree.Scan(ctx, scanner)
	if err != nil {
		return append(failures, err)
	}
	concludeAll(ready, scanner.Findings(), closed)
	return failures
}

// withFixes reads the fixes of the checks that have one, and calls use with
// those of each repository. A repository that fails leaves its checks unknown.
func (t *Tracer) withFixes(ctx context.Context, checks []*check, use func(*View, *objects.Reader, []*check) error) []error {
	var failures []error
	for _, group := range byRepository(checks) {
		err := t.With(ctx, group[0].Source, func(v *View) error {
			return v.index.Read(func(reader *objects.Reader) error {
				for _, c := range group {
					if err := v.readFixes(reader, c); err != nil {
						return err
					}
				}
				return use(v, reader, group)
			})
		})
		if err == nil {
			continue
		}
		failures = append(failures, err)
		for _, c := range group {
			c.finding.Reason = err.Error()
		}
	}
	return failures
}

func byRepository(checks []*check) [][]*check {
	var groups [][]*check
	for _, c := range checks {
		if whyNoFix(c.Result) != "" {
			continue
		}
		i := slices.IndexFunc(groups, func(group []*check) bool { return sameRepository(group[0].Source.URL, c.Source.URL) })
		if i < 0 {
			groups = append(groups, []*check{c})
		} else {
			groups[i] = append(groups[i], c)
		}
	}
	return groups
}

// readFixes gives a check the fix of each branch that has one of its own.
func (v *View) readFixes(reader *objects.Reader, c *check) error {
	c.fixes = nil
	steps := v.changesOf(c.Result.Fixes(), cut{inParts: true, wholeMerges: true})
	for _, changes := range lineage.Complete(lineage.Arrange(v.log, steps)) {
		parts := make([][]*flaw.Change, len(changes))
		for i, change := range changes {
			for _, commit := range change {
				variant, err := revisions.Change(reader, v.log.Commits[commit].Hash)
				if err != nil {
					return err
				}
				parts[i] = append(parts[i], variant)
			}
		}
		c.fixes = append(c.fixes, flaw.NewFix(parts))
	}
	return nil
}
