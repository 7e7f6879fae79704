// Package patch writes a fix as mails for `git am`, and chooses among its
// backports the ones that apply to a given commit.
//
// It promises that a file is either in the patch, byte for byte, or named as
// omitted. It does not promise that patched code builds.
package patch

import (
	"context"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/lineage"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// Fix is the changes that mend one flaw, in one repository.
type Fix struct {
	Reader *objects.Reader
	Log    *commits.Log
	// Changes are in any order, but for the first: the one that stands for the fix.
	Changes []lineage.Change
}

// Upstream returns the fix as it was made on the branch of its first change.
func (f Fix) Upstream(ctx context.Context) (result.Patch, error) {
	all := lineage.Arrange(f.Log, f.Changes)
	var chosen selection
	for _, change := range all[0] {
		c, err := f.read(ctx, f.byAuthor(change)[0])
		if err != nil {
			return result.Patch{}, err
		}
		chosen.add(trial{commit: c})
	}
	for _, other := range all[1:] {
		chosen.note("%s is the fix on another branch; name the code to patch to choose between them", f.short(other[0][0]))
	}
	return chosen.patch(), nil
}

// Onto returns the fix as it best applies to a commit, less the parts that the commit has.
func (f Fix) Onto(ctx context.Context, onto objects.Commit) (result.Patch, error) {
	history := make([]bool, len(f.Log.Commits))
	if tip, ok := f.Log.Find(onto.Hash.String()); ok {
		history = lineage.Ancestors(f.Log, tip)
	}
	var best *selection
	for _, changes := range lineage.Complete(lineage.Arrange(f.Log, f.Changes)) {
		chosen := &selection{tree: workTree{reader: f.Reader, root: onto.Tree}}
		for _, change := range changes {
			if err := f.choose(ctx, chosen, change, history); err != nil {
				return result.Patch{}, err
			}
		}
		merged := !slices.ContainsFunc(changes, func(change lineage.Change) bool { return !history[change[0]] })
		if merged && len(chosen.trials) == 0 {
			return chosen.patch(), nil
		}
		if best == nil || chosen.beats(best) {
			best = chosen
		}
	}
	return best.patch(), nil
}

// choose adds to a selection the commit of a change that applies best, unless the tree has the change.
func (f Fix) choose(ctx context.Context, chosen *selection, change lineage.Change, history []bool) error {
	var trials []trial
	undoable := false
	for _, number := range f.byAuthor(change) {
		c, err := f.read(ctx, number)
		if err != nil {
			return err
		}
		forward, err := chosen.tree.try(c, c.files)
		if err != nil {
			return err
		}
		backward, err := chosen.tree.try(c, c.reversed())
		if err != nil {
			return err
		}
		trials = append(trials, forward)
		undoable = undoable || len(c.files) > 0 && backward.codeApplies()
	}
	closest := slices.MinFunc(trials, func(a, b trial) int { return costOf(a).compare(costOf(b)) })
	merged := slices.ContainsFunc(change, func(c int32) bool { return history[c] })
	// A merged change that applies again, and cannot be undone, was reverted.
	codeApplies := closest.codeApplies()
	switch {
	case slices.ContainsFunc(chosen.trials, func(t trial) bool { return t.commit.Hash == closest.commit.Hash }):
		// One backport holds several parts.
	case undoable && (merged || !codeApplies):
		chosen.note("%s is there already", f.short(change[0]))
	case merged && !codeApplies:
		chosen.note("%s is in the history there, but its lines have changed since", f.short(change[0]))
	default:
		chosen.add(closest)
	}
	return nil
}

// byAuthor lets a commit go before the merge that only brought it in, as the
// merge's author is whoever merged.
func (f Fix) byAuthor(change lineage.Change) lineage.Change {
	lead := f.Log.Commits[change[0]]
	original := slices.IndexFunc(change, func(c int32) bool {
		return len(f.Log.Commits[c].Parents) < 2 && f.Log.Commits[c].Patch == lead.Patch
	})
	if original <= 0 {
		return change
	}
	return change.LedBy(original)
}

func (f Fix) read(ctx context.Context, number int32) (*commit, error) {
	return readCommit(ctx, f.Reader, f.Log.Commits[number].Hash)
}

func (f Fix) short(number int32) string { return terse.Hash(f.Log.Commits[number].Hash.String()) }

// selection is the commits chosen so far, and the tree that they leave.
type selection struct {
	trials []trial
	tree   workTree
	notes  []string
}

func (s *selection) add(t trial) {
	if len(t.commit.files) == 0 && len(t.commit.omitted) == 0 {
		// `git am` stops at an empty patch.
		s.note("%s changes no file, and is left out", terse.Hash(t.commit.Hash.String()))
		return
	}
	s.trials = append(s.trials, t)
	s.tree = t.tree
}

// beats prefers a fix that applies to another branch's that only looks to be there.
func (s *selection) beats(other *selection) bool {
	own := costOf(s.trials...)
	others := costOf(other.trials...)
	if own.conflicts == 0 && others.conflicts == 0 && min(len(s.trials), len(other.trials)) == 0 {
		return len(s.trials) > 0
	}
	return own.compare(others) < 0
}

func (s *selection) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *selection) patch() result.Patch {
	p := result.Patch{Notes: s.notes}
	for i, t := range s.trials {
		p.Mailbox = append(p.Mailbox, t.commit.mail(i+1, len(s.trials))...)
		p.Commits = append(p.Commits, t.commit.Hash.String())
		p.Conflicts = append(p.Conflicts, t.conflicts...)
		p.Omitted = append(p.Omitted, t.commit.omitted...)
	}
	return p
}
