package tracking

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

const (
	// maxSuspects bounds the files that are read to find where some code went.
	maxSuspects = 40
	// maxHomes bounds the paths of one file.
	maxHomes = 8
)

// follow looks for the sites that one revision has and another lacks, among the
// files in which the two differ. It reports whether it found a new home, which
// every later reading then takes into account.
func (t *Tracker) follow(has, lacks int32) bool {
	var differences []objects.Change
	found := false
	for _, f := range t.files {
		lost := t.lostSites(f, has, lacks)
		if len(lost) == 0 || len(f.homes) >= maxHomes {
			continue
		}
		if differences == nil {
			differences = t.history.differences(lacks, has)
		}
		if home := t.newHome(f, lost, differences); home != "" {
			f.homes = append(f.homes, home)
			found = true
		}
	}
	if found {
		clear(t.sights)
	}
	return found
}

// lostSites lists the sites of which much is at one revision and little at the other.
func (t *Tracker) lostSites(f *trackedFile, has, lacks int32) []int {
	const little = 0.25
	file := slices.Index(t.files, f)
	before, after := t.At(has).Readings[file], t.At(lacks).Readings[file]
	var lost []int
	for i, site := range f.probe.Sites {
		if site.Shape != flaw.Declares && after.Site(i).Likeness() < min(little, before.Site(i).Likeness()/2) {
			lost = append(lost, i)
		}
	}
	return lost
}

func (h *History) differences(from, to int32) []objects.Change {
	oldTree, okOld := h.tree(from)
	newTree, okNew := h.tree(to)
	if !okOld || !okNew {
		return nil
	}
	changes, err := h.reader.Differences(oldTree, newTree)
	h.ok(err)
	return changes
}

// newHome returns the path, on the old side of the differences, that holds most of the lost sites.
func (t *Tracker) newHome(f *trackedFile, lost []int, differences []objects.Change) string {
	const (
		sameFile = 0.3 // resemblance
		sameSite = 0.3 // likeness
	)
	home, best := "", 0.0
	for _, c := range suspects(f, differences) {
		path := oldPath(c)
		reading := t.readBlob(f, path, c.Old)
		if reading == nil {
			continue
		}
		score := 0.0
		if gone := c.Status == commits.Removed || c.OldPath != ""; gone && reading.Resemblance >= sameFile {
			score = reading.Resemblance
		}
		for _, i := range lost {
			if likeness := reading.Site(i).Likeness(); likeness >= sameSite {
				score += likeness
			}
		}
		if score > best {
			home = path
			best = score
		}
	}
	return home
}

// suspects returns the changed files that code may have come from, the likeliest first.
func suspects(f *trackedFile, differences []objects.Change) []objects.Change {
	language := source.LanguageOf(f.probe.Path).Name()
	kind := commits.KindOf(f.probe.Path)
	list := slices.DeleteFunc(slices.Clone(differences), func(c objects.Change) bool {
		path := oldPath(c)
		return c.Status == commits.Created || slices.Contains(f.homes, path) ||
			source.LanguageOf(path).Name() != language || commits.KindOf(path) != kind
	})
	rank := func(c objects.Change) int {
		switch {
		case slices.Contains(f.homes, c.Path):
			return 0
		case flaw.Stem(oldPath(c)) == flaw.Stem(f.homes[len(f.homes)-1]):
			return 1
		case c.Status == commits.Removed:
			return 2
		case c.OldPath == "":
			return 3
		}
		return 4
	}
	slices.SortStableFunc(list, func(a, b objects.Change) int { return rank(a) - rank(b) })
	return list[:min(len(list), maxSuspects)]
}

func oldPath(c objects.Change) string {
	if c.OldPath != "" {
		return c.OldPath
	}
	return c.Path
}
