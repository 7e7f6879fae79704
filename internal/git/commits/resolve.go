package commits

import (
	"slices"
	"strings"
)

// Resolve returns the commit that HEAD, a tag or a branch names. As in git, a
// tag beats a branch. A version also finds its tag with a "v" before it.
func (l *Log) Resolve(name string) (int32, bool) {
	if name == "HEAD" {
		return l.Head, l.Head >= 0
	}
	bare := strings.TrimPrefix(name, "refs/")
	for _, try := range []struct {
		refs []Ref
		name string
	}{
		{l.Tags, name},
		{l.Branches, name},
		{l.Tags, strings.TrimPrefix(bare, "tags/")},
		{l.Branches, strings.TrimPrefix(bare, "heads/")},
		{l.Branches, strings.TrimPrefix(bare, "remotes/")},
		{l.Branches, "origin/" + name},
		{l.Branches, strings.TrimPrefix(name, "origin/")},
		{l.Tags, "v" + name},
	} {
		if i := slices.IndexFunc(try.refs, func(r Ref) bool { return r.Name == try.name }); i >= 0 {
			return try.refs[i].Commit, true
		}
	}
	return -1, false
}
