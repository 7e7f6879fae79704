package release

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const (
	// maxBumpReads bounds the commits whose diff is read for a version, the newest first.
	maxBumpReads = 3000
	// maxBumpLines is how many lines a bump may add to its manifest.
	maxBumpLines = 12
	// maxManifestDepth is how many folders deep the project's own version may be kept.
	maxManifestDepth = 2
)

var (
	// topManifests give the project's version only at the top of the tree.
	topManifests = strings.Fields(`package.json composer.json cargo.toml pyproject.toml setup.py setup.cfg pom.xml
		build.gradle gradle.properties mix.exs pubspec.yaml configure.ac`)
	versionFiles = strings.Fields(`version _version __version__ __about__ __init__`)

	assignedVersion = regexp.MustCompile(`(?im)^\+(?:(?:const|var|let|export)\s+)*["'$@]?_*version_*["']?\s*[:=]?\s*["']?v?(\d+\.\d[\w.+-]*)["',;\s]*(?:\.freeze)?$`)
	bareVersion     = regexp.MustCompile(`(?m)^\+v?(\d+\.\d[\w.+-]*)$`)
	autoconfVersion = regexp.MustCompile(`(?m)^\+AC_INIT\([^,]+,\s*\[?(\d+\.\d[\w.+-]*)`)
	// A POM has many versions. The project's own is the one that stops being a snapshot.
	mavenVersion = regexp.MustCompile(`(?m)^-<version>[^<]+-SNAPSHOT</version>\n\+<version>(\d[^<]*)</version>`)
)

// WithBumps is [New] with the releases that have no tag, but that a commit wrote
// into a manifest such as package.json. It gets each commit's text from read.
func WithBumps(log *commits.Log, read func(commit int32) (commits.Change, error)) (*Index, error) {
	bumps := map[int32]version{}
	// earliest holds the first commit to set each version: a revert or a merge may set it again.
	earliest := map[string]int32{}
	for _, c := range manifestChanges(log) {
		change, err := read(c)
		if err != nil {
			return nil, err
		}
		if v, ok := bumpIn(change); ok {
			if later, seen := earliest[v.text]; seen {
				delete(bumps, later)
			}
			earliest[v.text] = c
			bumps[c] = v
		}
	}
	return newIndex(log, bumps), nil
}

// manifestChanges lists the commits that may have changed the project's version, newest first.
func manifestChanges(log *commits.Log) []int32 {
	manifest := make([]bool, len(log.Paths))
	for i, p := range log.Paths {
		manifest[i] = holdsVersion(p)
	}
	mayBump := func(f commits.File) bool { return manifest[f.Path] && f.Added > 0 && f.Added <= maxBumpLines }
	var found []int32
	for c := range log.Commits {
		if log.Live[c] && slices.ContainsFunc(log.Commits[c].Files, mayBump) {
			found = append(found, int32(c))
		}
	}
	found = (&Index{log: log}).newestFirst(found)
	return found[:min(len(found), maxBumpReads)]
}

func holdsVersion(file string) bool {
	depth := strings.Count(file, "/")
	if depth > maxManifestDepth {
		return false
	}
	name := strings.ToLower(path.Base(file))
	if slices.Contains(versionFiles, strings.TrimSuffix(name, path.Ext(name))) {
		return true
	}
	return depth == 0 && (slices.Contains(topManifests, name) || path.Ext(name) == ".gemspec")
}

// bumpIn returns the version that a commit gives the project.
func bumpIn(change commits.Change) (version, bool) {
	for _, f := range change.Files {
		if !holdsVersion(f.Path) {
			continue
		}
		for _, pattern := range []*regexp.Regexp{assignedVersion, bareVersion, autoconfVersion, mavenVersion} {
			if m := pattern.FindStringSubmatch(f.Diff); m != nil {
				v, ok := parseVersion(m[1])
				return v, ok && v.stage() >= alpha && !v.wildcard
			}
		}
	}
	return version{}, false
}
