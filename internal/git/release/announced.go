package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const maxAnnounced = 1000

// releaseWords are all that a release commit's subject has besides the version.
// Any other word may name a dependency: "Bump serde to 1.0.3".
var releaseWords = map[string]bool{
	"build": true, "bump": true, "bumped": true, "bumping": true, "cargo": true, "changelog": true, "chore": true, "ci": true,
	"crate": true, "cut": true, "for": true, "gem": true, "main": true, "master": true, "maven": true, "new": true, "npm": true,
	"number": true, "of": true, "package": true, "plugin": true, "prep": true, "prepare": true, "preparing": true, "publish": true,
	"release": true, "released": true, "releasing": true, "set": true, "skip": true, "tag": true, "the": true, "to": true,
	"update": true, "updated": true, "v": true, "ver": true, "version": true, "versions": true,
}

// announced returns the untagged versions that commits such as "Release 1.2.3"
// name, or bump a manifest to. Many small packages are published without a tag.
func announced(log *commits.Log, tags []*tag, bumps map[int32]version) []*tag {
	tagged := family{tags: slices.Clone(tags)}
	slices.SortFunc(tagged.tags, func(a, b *tag) int { return a.compare(b.version) })
	var found []*tag
	for c := range log.Commits {
		commit := &log.Commits[c]
		v, ok := bumps[int32(c)]
		if !ok {
			v, ok = announcement(commit.Message)
		}
		if ok && log.Live[c] && tagged.find(v) == nil {
			found = append(found, &tag{version: v, name: commit.Hash.String(), commit: int32(c), anchor: int32(c), time: commit.CommitTime})
		}
	}
	slices.SortFunc(found, func(a, b *tag) int { return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name)) })
	return found[:min(len(found), maxAnnounced)]
}

func announcement(message string) (v version, ok bool) {
	subject, _, _ := strings.Cut(message, "\n")
	if dot := strings.IndexByte(subject, '.'); len(subject) > 60 || dot < 1 || !isDigit(subject[dot-1]) {
		return version{}, false
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(subject), func(r rune) bool { return r >= 0x80 || strings.ContainsRune(" \t\r:,!()[]`'\"", r) }) {
		word = strings.TrimRight(word, ".")
		if number := strings.TrimPrefix(word, "v"); !ok && strings.Contains(number, ".") && isDigit(number[0]) {
			if v, ok = parseVersion(number); !ok {
				return version{}, false
			}
		} else if !releaseWords[word] && !strings.HasPrefix(word, "#") && strings.Trim(word, "->") != "" {
			return version{}, false
		}
	}
	return v, ok && v.stage() >= alpha && !v.wildcard
}

// withAnnounced returns the project's own releases, tagged or only announced.
func (x *Index) withAnnounced(announced []*tag) *family {
	f := &family{tags: announced}
	if len(x.families) > 0 {
		for _, t := range x.families[0].tags {
			clone := *t
			f.tags = append(f.tags, &clone)
		}
	}
	f.order()
	x.link(f)
	return f
}
