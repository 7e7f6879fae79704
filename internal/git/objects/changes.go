package objects

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// MaxMergeFiles is the size above which a merge's diff says little about any one change.
const MaxMergeFiles = 40

// Change is one changed file. A moved file is Modified, under its new path.
type Change struct {
	Path string
	// OldPath is set for a moved file.
	OldPath string
	// Old and New are blobs; one is zero if the file is Created or Removed.
	Old, New Hash
	Kind     commits.Kind
	Status   commits.Status

	submodule bool
}

// HasDiff reports whether there are two different contents to compare.
func (c *Change) HasDiff() bool { return c.Old != c.New && !c.submodule }

// Changes lists up to commits.MaxFiles files that c changed from its first
// parent, in order of kind and then path, and counts them all. A merge of more
// than MaxMergeFiles lists none, and counts MaxMergeFiles+1.
func (r *Reader) Changes(c *Commit) (listed []Change, count int, err error) {
	if len(c.Parents) <= 1 {
		return r.changes(c, maxChanges)
	}
	listed, count, err = r.changes(c, MaxMergeFiles)
	if count > len(listed) {
		return nil, MaxMergeFiles + 1, err
	}
	return listed, count, err
}

// Overruns counts the commits, since the last call, whose trees were too large to read whole.
func (r *Reader) Overruns() (n int) {
	n, r.overruns = r.overruns, 0
	return n
}

// changes is allChanges, cut down to the files that are listed.
func (r *Reader) changes(c *Commit, limit int) (listed []Change, count int, err error) {
	all, count, err := r.allChanges(c, limit)
	return shortlist(all), count, err
}

// allChanges stops at limit, and then counts one more file than it saw.
func (r *Reader) allChanges(c *Commit, limit int) (listed []Change, count int, err error) {
	if c.Shallow {
		return nil, 0, nil
	}
	parentTree := c.parentTree
	if parentTree == nil && len(c.Parents) > 0 {
		data, err := r.commitObject(&c.Parents[0])
		if err != nil {
			return nil, 0, err
		}
		parentTree = new(Hash)
		parseHash(parentTree, data, "tree ")
	}
	r.cache.release()
	w := treeWalk{r: r, limit: limit}
	if err := w.compare(parentTree, &c.Tree); errors.Is(err, errEnough) {
		count++
		if w.bytes > maxTreeBytes || len(w.changes) == maxChanges {
			r.overruns++
		}
	} else if err != nil {
		return nil, 0, fmt.Errorf("commit %s: %w", c.Hash, err)
	}
	listed = pairMoves(w.changes)
	count += len(listed)
	for i := range listed {
		listed[i].Kind = commits.KindOf(listed[i].Path)
	}
	return listed, count, nil
}

// shortlist returns the files that are listed, in order. It moves them to the front of its argument.
func shortlist(listed []Change) []Change {
	if len(listed) > commits.MaxFiles {
		// Within a kind, what was edited says more than what was moved or removed.
		slices.SortStableFunc(listed, func(a, b Change) int { return a.priority() - b.priority() })
		listed = slices.Clone(listed[:commits.MaxFiles])
	}
	slices.SortFunc(listed, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Path, b.Path))
	})
	return listed
}

func (c *Change) priority() int {
	if !c.HasDiff() {
		return 4*int(c.Kind) + 3
	}
	return 4*int(c.Kind) + int(c.Status)
}

// pairMoves joins a removed file with a created one that has the same content,
// or failing that, is the only one with the same name.
func pairMoves(changes []Change) []Change {
	has := func(s commits.Status) bool {
		return slices.ContainsFunc(changes, func(c Change) bool { return c.Status == s })
	}
	if !has(commits.Removed) || !has(commits.Created) {
		return changes
	}
	moved := make([]bool, len(changes))
	pair := func(from, to int) {
		changes[to].Old, changes[to].Status, moved[from] = changes[from].Old, commits.Modified, true
		changes[to].OldPath = changes[from].Path
		changes[to].submodule = changes[to].submodule || changes[from].submodule
	}
	byContent := map[Hash][]int{}
	for i, c := range changes {
		if c.Status == commits.Removed {
			byContent[c.Old] = append(byContent[c.Old], i)
		}
	}
	for i, c := range changes {
		if from := byContent[c.New]; c.Status == commits.Created && len(from) > 0 {
			pair(from[0], i)
			byContent[c.New] = from[1:]
		}
	}
	byName := map[string][]int{}
	for i, c := range changes {
		if c.Status != commits.Modified && !moved[i] {
			byName[path.Base(c.Path)] = append(byName[path.Base(c.Path)], i)
		}
	}
	for _, same := range byName {
		if len(same) == 2 && changes[same[0]].Status != changes[same[1]].Status {
			if changes[same[0]].Status == commits.Created {
				slices.Reverse(same)
			}
			pair(same[0], same[1])
		}
	}
	kept := changes[:0]
	for i, c := range changes {
		if !moved[i] {
			kept = append(kept, c)
		}
	}
	return kept
}
