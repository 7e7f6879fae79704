package release

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const day = 24 * 60 * 60

// tag is a version and the commit that it names.
type tag struct {
	version
	name, prefix string
	commit       int32
	// anchor is where a tag that sits just off a branch leaves it, else commit.
	anchor int32
	bit    int
	time   int64
	// released is true for final versions, and for the tags that stand in for them.
	released bool
	// previous is the release before this tag on its line, or nil.
	previous *tag
}

// scheme keeps apart the numberings that cannot be compared with each other.
type scheme uint8

const (
	dotted scheme = iota
	dated
	counted
)

func (t *tag) scheme() scheme {
	age := int64(time.Unix(t.time, 0).UTC().Year()) - t.numbers[0]
	switch {
	case t.hashed:
		return dotted
	case age >= -2 && age <= 5:
		return dated
	case len(t.numbers) == 1:
		return counted
	}
	return dotted
}

// family is the tags of one thing that is released, in order of version.
type family struct {
	name, last string // normal names of the prefix and of its last segment
	scheme     scheme
	tags       []*tag
	newest     int64
	// scoped marks the prefixes that only monorepos use: "pkg@" and "dir/v".
	scoped bool
	// own is true if the family numbers the whole project; component, if one of its folders.
	own, component bool
	released       bitset
}

// groupFamilies returns the families with the project's own first.
func (x *Index) groupFamilies(tags []*tag) []*family {
	type key struct {
		name   string
		scheme scheme
	}
	byKey := map[key]*family{}
	var families []*family
	var newest int64
	for _, t := range tags {
		k := key{normalName(t.prefix), t.scheme()}
		f := byKey[k]
		if f == nil {
			f = &family{name: k.name, last: lastName(t.prefix), scheme: k.scheme}
			f.scoped = k.name != "" && (strings.Contains(t.prefix, "@") || strings.HasSuffix(t.prefix, "/v"))
			byKey[k] = f
			families = append(families, f)
		}
		f.tags = append(f.tags, t)
		f.newest = max(f.newest, t.time)
		newest = max(newest, t.time)
	}
	if len(families) == 0 {
		return nil
	}
	weights := map[*family]int{}
	for _, f := range families {
		f.order()
		weights[f] = f.weight(newest)
	}
	slices.SortStableFunc(families, func(a, b *family) int { return weights[b] - weights[a] })

	main := families[0]
	kept := []*family{main}
	names := map[string]bool{"": true, main.name: true}
	for _, f := range families[1:] {
		if !f.scoped && !main.scoped && x.continues(main, f) {
			main.tags = append(main.tags, f.tags...)
			main.order()
			names[f.name] = true
		} else {
			kept = append(kept, f)
		}
	}
	for _, f := range kept {
		f.own = f == main || names[f.name] && f.scheme != counted
		x.link(f)
	}
	x.findComponents(kept)
	return kept
}

// weight is a family's claim to be the project's own: large, unnamed and still in use.
func (f *family) weight(newest int64) int {
	w := 0
	for _, t := range f.tags {
		if w++; t.stage() == final {
			w += 15
		}
	}
	if f.name == "" {
		w *= 6
	}
	if f.scheme != counted {
		w *= 10
	}
	if f.scheme == dotted {
		w *= 2
	}
	if newest-f.newest < 2*365*day {
		w *= 30
	}
	return w
}

// continues tells whether f is main under another prefix: its versions fit
// into main's without contradicting ancestry or naming other releases.
func (x *Index) continues(main, f *family) bool {
	conflicts := 0
	for _, t := range f.tags {
		i, same := main.search(t.version)
		if same && max(t.time-main.tags[i].time, main.tags[i].time-t.time) > 14*day ||
			slices.ContainsFunc(main.tags[max(0, i-20):i], func(low *tag) bool { return x.precedes(t, low) }) ||
			!same && slices.ContainsFunc(main.tags[i:min(i+20, len(main.tags))], func(high *tag) bool { return x.precedes(high, t) }) {
			conflicts++
		}
	}
	return conflicts*5 <= len(f.tags)
}

// order sorts the tags and keeps one for each version.
func (f *family) order() {
	sort := func() {
		slices.SortFunc(f.tags, func(a, b *tag) int {
			if c := a.compare(b.version); c != 0 {
				return c
			}
			// A short tag such as v1 may float; a later tag supersedes an earlier one.
			return cmp.Or(len(a.readings())-len(b.readings()), len(b.numbers)-len(a.numbers), cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name))
		})
	}
	sort()
	var early []*tag
	for _, t := range f.tags {
		if t.early == nil {
			continue
		}
		if i, ok := f.search(version{numbers: t.early.numbers}); ok && f.tags[i].time > t.time {
			early = append(early, t)
		}
	}
	for _, t := range early {
		t.version = *t.early
	}
	if len(early) > 0 {
		sort()
	}
	f.tags = slices.CompactFunc(f.tags, func(a, b *tag) bool { return a.compare(b.version) == 0 })
}

func (v version) readings() []version {
	if v.early != nil {
		return []version{v, *v.early}
	}
	return []version{v}
}

// search finds v, or the position of the lowest tag above it.
func (f *family) search(v version) (int, bool) {
	return slices.BinarySearchFunc(f.tags, v, func(t *tag, v version) int { return t.compare(v) })
}

// find returns the tag of a version, or nil.
func (f *family) find(v version) *tag {
	if v.wildcard {
		return nil
	}
	for _, reading := range v.readings() {
		if i, ok := f.search(reading); ok {
			return f.tags[i]
		}
	}
	if t := f.lastDraft(v); t != nil && t.released {
		return t
	}
	// A packager's 1.2.3-1 is the first build of 1.2.3.
	if i, _ := f.search(v); i < len(f.tags) && len(v.suffix) == 0 {
		if t := f.tags[i]; t.early != nil && len(t.suffix) == 0 && t.early.compareNumbers(v) == 0 {
			return t
		}
	}
	return nil
}

// lastDraft returns the last pre-release or variant of a plain version, or nil.
func (f *family) lastDraft(v version) *tag {
	if i, _ := f.search(v); i > 0 && len(v.suffix) == 0 && f.tags[i-1].compareNumbers(v) == 0 {
		return f.tags[i-1]
	}
	return nil
}

// link decides which tags are releases, and what precedes each tag.
func (x *Index) link(f *family) {
	var unfinished []*tag
	finals := 0
	for i, t := range f.tags {
		t.released = t.stage() == final
		last := i+1 == len(f.tags) || f.tags[i+1].compareNumbers(t.version) != 0
		if t.released {
			finals++
		} else if last && (t.stage() == candidate || t.stage() == variant) {
			unfinished = append(unfinished, t)
		}
	}
	// Some projects vote on a candidate and never tag it again; others suffix every tag.
	if len(unfinished) >= max(3, finals) {
		for _, t := range unfinished {
			t.released = true
		}
	}
	f.released = newBitset(len(x.reach.bits))
	for i, t := range f.tags {
		if t.released {
			f.released.add(t.bit)
		}
		t.previous = x.before(f.tags[:i], t, false)
	}
}

// findComponents marks the families that are named after a folder. The rest
// may be another project's tags, and are used only when asked for by name.
func (x *Index) findComponents(families []*family) {
	if len(families) < 2 {
		return
	}
	folders := map[string]bool{}
	for _, path := range x.log.Paths {
		for folder := range topFolders(path) {
			folders[folder] = true
		}
	}
	names := map[string]bool{}
	for folder := range folders {
		names[normalName(folder)] = true
	}
	for _, f := range families {
		f.component = f.scoped || f.last != "" && f.scheme != counted && names[f.last]
	}
}

// topFolders yields the outermost folders of a path, where a monorepo keeps its packages.
func topFolders(path string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for range 3 {
			folder, rest, ok := strings.Cut(path, "/")
			if !ok || !yield(folder) {
				return
			}
			path = rest
		}
	}
}
