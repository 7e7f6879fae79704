// Package doubt tests a commit that an advisory gives as its fix against the
// history: whether it changes code, whether it was undone, and whether it came
// too early. Most links are right, so each test asks for evidence in the code.
package doubt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/commits"
)

var releaseSubject = regexp.MustCompile(`(?i)^\W*v?\d+\.\d+\S*$|\b(?:releas|bump|prepar|version|tag\b|publish|snapshot)`)

// NoCode says what a commit changes in place of code, or returns "" if it may
// change code. Tagged tells that a release's tag is on the commit.
func NoCode(h *tracking.History, commit int32, tagged bool) string {
	c := &h.Log.Commits[commit]
	switch {
	case len(c.Parents) == 0 || int(c.FileCount) > len(c.Files):
		return "" // its diff is not known
	case c.FileCount == 0 && len(c.Parents) > 1:
		return "" // it may join two branches that both have the fix
	case c.FileCount == 0:
		return "is empty"
	}
	has := func(kinds ...commits.Kind) bool {
		return slices.ContainsFunc(c.Files, func(f commits.File) bool { return slices.Contains(kinds, f.Kind) })
	}
	if !has(commits.Code, commits.Config, commits.Dependency, commits.Generated) {
		if has(commits.Test) {
			return "changes only tests and documents"
		}
		return "changes only documents"
	}
	change := h.Change(commit)
	subject, _, _ := strings.Cut(c.Message, "\n")
	switch {
	case change.VersionOnly && (tagged || releaseSubject.MatchString(subject)):
		return "changes only a version number"
	case change.CommentsOnly && !slices.ContainsFunc(c.Files, isOpaque):
		return "changes only comments and documents"
	}
	return ""
}

// isOpaque tells whether a file was changed without its lines being read, as a
// binary, a submodule or a file that was moved.
func isOpaque(f commits.File) bool {
	return f.Kind == commits.Generated || f.Kind.ShapesProduct() && f.Added+f.Deleted == 0
}
