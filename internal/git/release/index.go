// Package release maps the versions that advisories name to tags, and tags to
// the commits first released in them. It does no I/O. A window is evidence and
// not a filter: advisories often name the wrong release.
package release

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Kind is the role of a version in an advisory.
type Kind uint8

// The kinds.
const (
	Fixed Kind = iota
	LastAffected
	Introduced
	Mentioned // in prose, with no clear role
)

// Bound is a version that an advisory names.
type Bound struct {
	Version string
	Kind    Kind
	// Package chooses among a monorepo's tag families. It may be empty or wrong.
	Package string
}

const (
	// maxTagged bounds the ancestry table, which grows with its square.
	maxTagged = 12000
	// maxOffBranch is how many commits a release tool may put between a branch and a tag.
	maxOffBranch = 3
	maxReleases  = 8
	maxFamilies  = 4
)

// Index holds the releases of one log. It is immutable, so safe for concurrent
// use, and its answers do not depend on how the commits are numbered.
type Index struct {
	log      *commits.Log
	reach    *reach
	families []*family // the project's own first
	// untagged is the first family plus the releases that only a commit announces.
	untagged *family
	tagged   map[int32]bool
}

// New indexes the tags of a log.
func New(log *commits.Log) *Index { return newIndex(log, nil) }

// newIndex takes the versions that commits wrote into a manifest as well.
func newIndex(log *commits.Log, bumps map[int32]version) *Index {
	x := &Index{log: log, tagged: map[int32]bool{}}
	var tags []*tag
	for _, ref := range log.Tags {
		if prefix, v, ok := parseTag(ref.Name); ok && !v.wildcard && x.live(ref.Commit) {
			tags = append(tags, &tag{version: v, name: ref.Name, prefix: prefix, commit: ref.Commit, time: log.Commits[ref.Commit].CommitTime})
		}
	}
	// Where there are too many, build counters and nightlies go first, then the oldest.
	minor := func(t *tag) int { return one(t.scheme() == counted) + one(t.stage() != final) }
	slices.SortFunc(tags, func(a, b *tag) int {
		return cmp.Or(minor(a)-minor(b), cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name))
	})
	bits := map[int32]int{}
	overflows := func(t *tag) bool {
		bit, ok := bits[t.commit]
		if !ok && len(bits) < maxTagged {
			bit, ok = len(bits), true
			bits[t.commit] = bit
		}
		t.bit = bit
		return !ok
	}
	tags = slices.DeleteFunc(tags, overflows)
	untagged := slices.DeleteFunc(announced(log, tags, bumps), overflows)
	x.reach = newReach(log, bits)
	x.anchor(tags)
	x.families = x.groupFamilies(tags)
	x.untagged = x.withAnnounced(untagged)
	for _, f := range x.families {
		for _, t := range f.tags {
			if f.own || f.component {
				x.tagged[t.commit] = true
			}
		}
	}
	return x
}

// anchor finds where each tag leaves the history that it shares with others.
func (x *Index) anchor(tags []*tag) {
	children := make([]int32, len(x.log.Commits))
	for c := range x.log.Commits {
		if x.log.Live[c] {
			for _, p := range x.log.Commits[c].Parents {
				children[p]++
			}
		}
	}
	for _, branch := range x.log.Branches {
		if x.live(branch.Commit) {
			children[branch.Commit]++
		}
	}
	for _, t := range tags {
		t.anchor = t.commit
		if children[t.commit] > 0 {
			continue
		}
		c := t.commit
		for range maxOffBranch {
			commit := &x.log.Commits[c]
			if len(commit.Parents) == 0 {
				break
			}
			parent := commit.Parents[0]
			if c == t.commit && commit.FileCount == 0 && len(commit.Parents) == 1 {
				// Imports from Subversion make an empty commit for a tag, at any later time.
				t.time = x.log.Commits[parent].CommitTime
			}
			if c = parent; children[c] > 1 {
				t.anchor = c
				break
			}
		}
	}
}

func (x *Index) live(commit int32) bool {
	return commit >= 0 && int(commit) < len(x.log.Live) && x.log.Live[commit]
}

// precedes tells whether b was built on a.
func (x *Index) precedes(a, b *tag) bool {
	return x.reach.holds(b, a.anchor) && !x.reach.holds(a, b.anchor)
}

// Tagged tells whether the tag of a release or pre-release points at the commit.
func (x *Index) Tagged(commit int32) bool { return x.tagged[commit] }

// Holds tells whether the tag of the bound's own version has the commit as an
// ancestor. Known is false if there is no such tag.
func (x *Index) Holds(b Bound, commit int32) (holds, known bool) {
	v, ok := parseBound(b.Version)
	if !ok {
		return false, false
	}
	for _, f := range x.familiesOf(v, b.Package) {
		if t := f.find(v); t != nil {
			known = true
			holds = holds || x.live(commit) && x.reach.holds(t, commit)
		}
	}
	return holds, known
}

// Releases returns the first final release that holds the commit, lowest first.
// There are several only for release lines of which none descends from another.
// In a monorepo they are those of the package that the commit changes.
func (x *Index) Releases(commit int32) []string {
	if !x.live(commit) {
		return nil
	}
	var firsts []*tag
	holders := x.reach.holders(commit)
	for _, f := range x.familiesChanged(commit) {
		for _, t := range f.tags {
			if t.released && holders.has(t.bit) && (t.previous == nil || !holders.has(t.previous.bit)) {
				firsts = append(firsts, t)
			}
		}
	}
	slices.SortStableFunc(firsts, func(a, b *tag) int { return cmp.Compare(a.time, b.time) })
	var kept []*tag
	for _, t := range firsts {
		if len(kept) < maxReleases && !slices.ContainsFunc(kept, func(k *tag) bool {
			return k.sameLine(t.version) || x.reach.holds(t, k.commit) || x.precedes(k, t) ||
				(t.previous == nil || t.scheme() != k.scheme()) && t.time-k.time > 30*day
		}) {
			kept = append(kept, t)
		}
	}
	slices.SortStableFunc(kept, func(a, b *tag) int { return a.compare(b.version) })
	var versions []string
	for _, t := range kept {
		versions = append(versions, t.text)
	}
	return versions
}

// familiesChanged returns the package that holds the commit's foremost file, else the whole project.
func (x *Index) familiesChanged(commit int32) []*family {
	if files := x.log.Commits[commit].Files; len(files) > 0 && len(x.families) > 1 {
		for folder := range topFolders(x.log.Paths[files[0].Path]) {
			name := normalName(folder)
			for _, f := range x.families {
				if f.component && f.last == name && f.newest >= x.log.Commits[commit].CommitTime && x.reach.holders(commit).meets(f.released) && x.existed(f, commit) {
					return []*family{f}
				}
			}
		}
	}
	return x.filter(func(f *family) bool { return f.own })
}

// existed tells whether a family was in use by the time of a commit.
func (x *Index) existed(f *family, commit int32) bool {
	first := slices.MinFunc(f.tags, func(a, b *tag) int { return cmp.Compare(a.time, b.time) }).time
	// A project that goes over to a tag per package has released the commit already.
	succeeds := slices.ContainsFunc(x.families, func(old *family) bool {
		return old.own && old.newest < first && x.reach.holders(commit).meets(old.released)
	})
	return first < x.log.Commits[commit].CommitTime+90*day && !succeeds
}

// familiesOf chooses where to look for a version.
func (x *Index) familiesOf(v version, pkg string) []*family {
	if len(x.families) < 2 {
		return x.families
	}
	full, last := normalName(pkg), lastName(pkg)
	has := func(f *family) bool { return f.find(v) != nil }
	named := func(f *family) bool { return last != "" && f.last == last }
	for _, choose := range []func(*family) bool{
		func(f *family) bool { return full != "" && f.name == full && has(f) },
		func(f *family) bool { return named(f) && has(f) },
		func(f *family) bool { return f.name != "" && strings.HasSuffix(full, "-"+f.name) && has(f) },
		func(f *family) bool { return f.own && has(f) },
		func(f *family) bool { return named(f) && f.near(v) },
		func(f *family) bool { return f.own && f.near(v) || f.component && has(f) },
	} {
		if chosen := x.filter(choose); len(chosen) > 0 {
			return chosen
		}
	}
	return x.families[:1]
}

// near tells whether the family has a tag with v's major number.
func (f *family) near(v version) bool {
	i, _ := f.search(v)
	return slices.ContainsFunc(f.tags[max(0, i-1):min(i+1, len(f.tags))], func(t *tag) bool { return t.shared(v, 1) == 1 })
}

func (x *Index) filter(keep func(*family) bool) []*family {
	var kept []*family
	for _, f := range x.families {
		if len(kept) < maxFamilies && keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// newestFirst puts commits in an order that does not depend on their numbers.
func (x *Index) newestFirst(list []int32) []int32 {
	slices.SortFunc(list, func(a, b int32) int {
		ca, cb := &x.log.Commits[a], &x.log.Commits[b]
		if ca.CommitTime != cb.CommitTime {
			return cmp.Compare(cb.CommitTime, ca.CommitTime)
		}
		return bytes.Compare(ca.Hash[:], cb.Hash[:])
	})
	return list
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
