package doubt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/tracking"
	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const (
	// nextEdits is how many of the edits that follow a fix are read, whatever they say.
	nextEdits = 6
	// maxRead bounds the other commits and tips that are read for one fix.
	maxRead = 12
)

// Revert is the undoing of a commit.
type Revert struct {
	By int32
	// Deliberate is true if By says that it is a revert, or does nothing else.
	// Otherwise the fix was lost in a larger change.
	Deliberate bool
	// Again is the commit with which the same change landed again, or -1.
	Again int32
	// Successor is, without Again, the commit that next changed the flawed code, or -1.
	Successor int32
}

// Scope is where a revert counts.
type Scope struct {
	// Revisions are the releases and the tips of the lasting branches.
	Revisions []int32
	// Landed tells a commit of those from one that is only on a topic branch.
	Landed func(commit int32) bool
}

// reverts is one call of [Reverts].
type reverts struct {
	Scope
	history *tracking.History
	fix     *tracking.Tracker
	commit  int32
	// copies are the commits by which a revert may name the fix.
	copies []int32
	// edits are the later commits that change the fix's files.
	edits []int32
}

// Reverts returns the undoings of a commit that carries a fix, at most one on each
// branch. The fix is often that commit itself. Copies are the commit and its equivalents.
func Reverts(h *tracking.History, fix, commit int32, copies []int32, scope Scope) []Revert {
	r := reverts{Scope: scope, history: h, fix: h.Track(fix), commit: commit, copies: copies}
	r.edits = r.later(commit, r.fix.Touching())
	var found []Revert
	var undone []int32
	for _, c := range r.suspects() {
		if !h.HoldsAny(c, undone) && r.undoes(c) {
			undone = append(undone, c)
			found = append(found, r.describe(c))
		}
	}
	return found
}

// later returns those of some commits that landed on top of one, oldest first.
func (r *reverts) later(commit int32, commits []int32) []int32 {
	descendants := r.history.Descendants(commit)
	list := slices.DeleteFunc(slices.Clone(commits), func(c int32) bool { return c == commit || !descendants.Has(c) || !r.Landed(c) })
	slices.SortFunc(list, r.history.ByAge)
	return list
}

// suspects lists the commits that may be a revert, parents first.
func (r *reverts) suspects() []int32 {
	named := slices.DeleteFunc(r.later(r.commit, r.history.Reverting()), func(c int32) bool { return !r.names(c) })
	mirrored := slices.DeleteFunc(slices.Clone(r.edits), func(c int32) bool { return !r.mirrors(c) })
	list := slices.Concat(firstOf(named, maxRead), firstOf(mirrored, maxRead), firstOf(r.edits, nextEdits))
	for _, tip := range firstOf(r.history.Tips(r.later(r.commit, r.Revisions)), maxRead) {
		if r.isFlawed(tip) {
			// A merge can lose a fix, so the search must not go down its other side.
			lost := func(c int32) bool { return r.history.Descendants(r.commit).Has(c) && r.isFlawed(c) }
			list = append(list, r.history.Since(tip, lost))
		}
	}
	list = r.later(r.commit, list)
	slices.Sort(list)
	return slices.Compact(list)
}

// isFlawed tells whether nearly all of the flawed code is back.
func (r *reverts) isFlawed(revision int32) bool {
	const nearlyAll = 0.7
	sight := r.fix.At(revision)
	return sight.State() == flaw.Vulnerable && sight.Tally.Flawed >= nearlyAll*sight.Tally.Total()
}

func (r *reverts) undoes(commit int32) bool {
	if len(r.fix.Change.Probes) == 0 {
		return r.names(commit)
	}
	before, after := r.fix.Before(commit), r.fix.At(commit)
	if r.names(commit) {
		// A revert may name the fix and take back only its tests, or a side effect.
		return after.Tally.Mended < before.Tally.Mended/2
	}
	if !r.isFlawed(commit) || after.Profile.Flawed <= before.Profile.Flawed || before.State() == flaw.Vulnerable {
		return false
	}
	return r.mirrors(commit) || r.restores(commit)
}

// restores tells whether a larger commit puts the code back just as it was before
// the fix, and nothing in its place. Most that drop a check replace it, or move it.
func (r *reverts) restores(commit int32) bool {
	const alike, echo = 0.03, 0.3
	c := &r.history.Log.Commits[commit]
	isCode := commits.KindOf(r.fix.Change.Probes[0].Path) == commits.Code
	asBefore := r.fix.At(commit).Profile.Distance(r.fix.Before(r.fix.Commit).Profile) < alike
	return isCode && asBefore && len(c.Files) > 0 && !Guards(subjectOf(c.Message)) && r.fix.Change.EchoedBy(r.history.Change(commit)) < echo
}

var guarding = regexp.MustCompile(`(?i)secur|vulnerab|\bCVE-|\bGHSA-|exploit|attack|inject|traversal|overflow|xss\b|\bx?dos\b|redos|` +
	`sanit|escap(?:e|ing)\b|validat|authenticat|restrict|refuse|reject|prevent|forbid|disallow`)

// Guards tells whether a message speaks of guarding against a flaw.
func Guards(message string) bool { return guarding.MatchString(message) }

// names tells whether a message says that it reverts the fix, by hash or by subject.
func (r *reverts) names(commit int32) bool {
	const shortHash, tellingSubject = 7, 8
	message := r.history.Log.Commits[commit].Message
	subject := subjectOf(message)
	if strings.Count(strings.ToLower(subject), "revert") == 2 || !strings.Contains(message, "evert") {
		return false
	}
	return slices.ContainsFunc(r.copies, func(c int32) bool {
		fix := &r.history.Log.Commits[c]
		quoted := subjectOf(fix.Message)
		return strings.Contains(message, fix.Hash.String()[:shortHash]) ||
			len(quoted) >= tellingSubject && strings.Contains(subject, quoted) && strings.Contains(strings.Replace(subject, quoted, "", 1), "evert")
	})
}

// mirrors tells whether a commit adds as many lines to each code file as the fix deleted, and the reverse.
func (r *reverts) mirrors(commit int32) bool {
	return slices.EqualFunc(r.codeFiles(commit), r.codeFiles(r.fix.Commit), func(a, b commits.File) bool {
		return a.Path == b.Path && a.Added == b.Deleted && a.Deleted == b.Added
	})
}

func (r *reverts) codeFiles(commit int32) []commits.File {
	files := r.history.Log.Commits[commit].Files
	if end := slices.IndexFunc(files, func(f commits.File) bool { return f.Kind != files[0].Kind }); end >= 0 {
		return files[:end]
	}
	return files
}

func (r *reverts) describe(commit int32) Revert {
	revert := Revert{By: commit, Deliberate: r.names(commit) || r.mirrors(commit), Again: -1, Successor: -1}
	flawed := r.fix.At(commit)
	for _, c := range firstOf(r.later(commit, r.edits), 3*maxRead) {
		sight := r.fix.At(c)
		if sight.State() == flaw.Fixed {
			revert.Again = c
			revert.Successor = -1
			break
		}
		if revert.Successor < 0 && sight.Profile.Flawed < flawed.Profile.Flawed/2 {
			revert.Successor = c
		}
	}
	return revert
}

func subjectOf(message string) string {
	subject, _, _ := strings.Cut(message, "\n")
	return strings.TrimSpace(subject)
}

func firstOf(commits []int32, n int) []int32 { return commits[:min(len(commits), n)] }
