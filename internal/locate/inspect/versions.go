package inspect

import (
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/ranking"
)

// oldTag is the age from which a tag is more likely another product's version of the same number.
const oldTag = 2 * 365 * 24 * time.Hour

func (r *Report) checkVersions(reader *objects.Reader, tags []objects.Ref, head objects.Commit, a advisory.Advisory) {
	versions := statedVersions(a)
	if len(versions) == 0 {
		return
	}
	matching, anyVersion, anyLater := compareTags(tags, versions)
	name, tagged := newest(reader, matching)
	switch {
	case name != "" && advisoryDate(a, head).Sub(tagged) > oldTag:
		r.add(factorOldTag, "its tag %.80s is years older than the advisory", name)
	case name != "" && !slices.ContainsFunc(versions, isDistinctive):
		r.add(factorCommonTag, "it has the tag %.80s", name)
	case name != "":
		r.add(factorRecentTag, "it has the tag %.80s", name)
	case !anyVersion:
		r.add(factorNoTags, "it tags no versions")
	case !anyLater:
		r.add(factorNotYet, "its tags have not reached %.80s", versions[0])
	default:
		r.add(factorOtherTags, "its tags hold none of the advisory's versions")
	}
}

// statedVersions leaves out where ranges begin, which is often long ago.
func statedVersions(a advisory.Advisory) []string {
	const maxVersions = 12
	var versions []string
	for _, b := range ranking.Bounds(a) {
		_, isVersion := release.Compare(b.Version, b.Version)
		if isVersion && b.Kind != release.Introduced && len(versions) < maxVersions {
			versions = append(versions, b.Version)
		}
	}
	return versions
}

func isDistinctive(version string) bool {
	return strings.Trim(version, "v01.") != ""
}

// compareTags returns the tags of the versions, whether any tag is a version, and whether any is past one of them.
func compareTags(tags []objects.Ref, versions []string) (matching []objects.Ref, anyVersion, anyLater bool) {
	for _, tag := range tags {
		for _, version := range versions {
			order, ok := release.Compare(tag.Name, version)
			anyVersion = anyVersion || ok
			anyLater = anyLater || order > 0
			if ok && order == 0 {
				matching = append(matching, tag)
			}
		}
	}
	return matching, anyVersion, anyLater
}

// newest returns the tag with the latest commit, or "" if none can be read.
func newest(reader *objects.Reader, tags []objects.Ref) (name string, date time.Time) {
	peeled, _ := reader.Peel(tags) // a damaged clone is for indexing to report
	for _, tag := range peeled {
		commit, err := reader.Commit(tag.Hash)
		if committed := time.Unix(commit.CommitTime, 0); err == nil && committed.After(date) {
			name = tag.Name
			date = committed
		}
	}
	return name, date
}

// advisoryDate is when the flaw became known, or the project's last commit if that was before.
func advisoryDate(a advisory.Advisory, head objects.Commit) time.Time {
	date := time.Unix(head.CommitTime, 0)
	for _, known := range []time.Time{a.Reserved, a.Published} {
		if !known.IsZero() && known.Before(date) {
			date = known
		}
	}
	return date
}
