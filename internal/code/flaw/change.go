// Package flaw tells whether some code has a flaw, its fix, or neither. It
// works from the fix's hunks alone, in any language, and knows nothing of history.
//
// A fix changes a few sites. Each site is known by its marks: short runs of
// tokens that only the flawed file has, that only the fixed file has, and that
// surround the site in both. A file is judged by the shares of them that it holds.
package flaw

import (
	"cmp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// MaxFile is the size above which a file is not read.
const MaxFile = 16 << 20

// File is one file that a commit changes. Before is empty if it creates the
// file, and After if it removes it.
type File struct {
	Path string
	// OldPath is set if the commit also moves the file.
	OldPath       string
	Before, After []byte
}

// Change is what one commit does to code. It is immutable.
type Change struct {
	// Commit names the change in evidence.
	Commit string
	// Probes has one entry for each file in which the commit changes code.
	Probes []*Probe
	// VersionOnly is true if all that it changes looks like the project's own version.
	VersionOnly bool
	// CommentsOnly is true if it leaves every line of code in its files as it was written.
	CommentsOnly bool
}

// preferred lists the kinds of file that can hold a fix. A kind counts only if
// the commit changes none of an earlier row: beside code, settings are chores.
var preferred = [][]commits.Kind{
	{commits.Code},
	{commits.Config, commits.Dependency},
	{commits.Generated},
}

// NewChange finds the sites of a commit's files. It ignores tests, documents,
// changelogs, comments and layout.
func NewChange(commit string, files []File) *Change {
	var chores []*Probe
	commentsOnly := true
	for _, kinds := range preferred {
		drafts := draftFiles(files, kinds)
		if probes := compile(drafts, func(e edit) bool { return e.role == logic }); len(probes) > 0 {
			return &Change{Commit: commit, Probes: probes}
		}
		if probes := compile(drafts, func(e edit) bool { return e.role == imports }); len(probes) > 0 {
			return &Change{Commit: commit, Probes: probes}
		}
		commentsOnly = commentsOnly && !slices.ContainsFunc(drafts, (*draft).rewritesCode)
		if chores == nil {
			chores = compile(drafts, func(e edit) bool { return e.role == version })
		}
		if chores != nil && slices.Contains(kinds, commits.Dependency) {
			break // what a release generates is no fix
		}
	}
	return &Change{Commit: commit, Probes: chores, VersionOnly: chores != nil, CommentsOnly: commentsOnly}
}

// CanHoldFix tells whether [NewChange] may have a use for a kind of file.
func CanHoldFix(kind commits.Kind) bool {
	return slices.ContainsFunc(preferred, func(kinds []commits.Kind) bool { return slices.Contains(kinds, kind) })
}

func draftFiles(files []File, kinds []commits.Kind) []*draft {
	var drafts []*draft
	for _, f := range files {
		if slices.Contains(kinds, commits.KindOf(f.Path)) && !source.IsBinary(f.Before) && !source.IsBinary(f.After) {
			drafts = append(drafts, newDraft(f))
		}
	}
	return drafts
}

func compile(drafts []*draft, wanted func(edit) bool) []*Probe {
	var probes []*Probe
	for _, d := range drafts {
		if p := newProbe(d, drafts, wanted); len(p.Sites) > 0 {
			probes = append(probes, p)
		}
	}
	return probes
}

// Weightiest returns the change with at most count files, those that weigh most.
func (c *Change) Weightiest(count int) *Change {
	if len(c.Probes) <= count {
		return c
	}
	cut := *c
	cut.Probes = slices.Clone(c.Probes)
	slices.SortStableFunc(cut.Probes, func(a, b *Probe) int { return cmp.Compare(b.weight(), a.weight()) })
	cut.Probes = cut.Probes[:count]
	return &cut
}

func (p *Probe) weight() float64 {
	weight := 0.0
	for _, s := range p.Sites {
		weight += s.Weight
	}
	return weight
}

// Function is a function or type that a change edits.
type Function struct{ Path, Name string }

// Functions lists what the change edits, less what it only adds.
func (c *Change) Functions() []Function {
	var functions []Function
	for _, p := range c.Probes {
		for _, s := range p.Sites {
			f := Function{p.Path, s.Function}
			if f.Name != "" && s.Shape != Declares && !slices.Contains(functions, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// Touches tells whether the change edits a file of the same name, in any folder.
func (c *Change) Touches(file string) bool {
	stem := Stem(file)
	return slices.ContainsFunc(c.Probes, func(p *Probe) bool { return Stem(p.Path) == stem || Stem(p.OldPath) == stem })
}

// OnlyAdds tells whether the change removes no line.
func (c *Change) OnlyAdds() bool {
	return c.everySite(func(s Site) bool { return s.Shape == Inserts || s.Shape == Declares })
}

// OnlyExtendsLists tells whether the change does nothing but add entries to
// lists, such as one of forbidden names. The flaw is then older than the list.
func (c *Change) OnlyExtendsLists() bool {
	return c.everySite(func(s Site) bool { return s.ListEntry })
}

func (c *Change) everySite(has func(Site) bool) bool {
	return !slices.ContainsFunc(c.Probes, func(p *Probe) bool {
		return slices.ContainsFunc(p.Sites, func(s Site) bool { return !has(s) })
	})
}
