package series

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// shortHash is the shortest abbreviation by which a message names a commit.
const shortHash = 7

var (
	// squashedPull ends the subject of a pull request that was squashed.
	squashedPull = regexp.MustCompile(`\(#\d+\)$`)
	// followUp is how a message says that it completes another commit. A "Fixes:"
	// trailer does not count: it names the commit that caused the flaw.
	followUp = regexp.MustCompile(`(?i)\bfollow[- ]?(up|on)\b|\bamends?\b|\bcompletes\b|\bcontinu(es|ation)\b|\baddendum\b|\bfixup\b`)
	undoing  = regexp.MustCompile(`(?i)\b(revert|back(ed|ing)? ?out)`)
)

// step is what a commit says of the work that it belongs to.
type step struct {
	*commits.Commit
	subject string
	// advisories come from the whole message, and tickets from the subject alone.
	advisories []string
	tickets    []string
}

func describe(log *commits.Log, commit int32) step {
	s := step{Commit: &log.Commits[commit]}
	subject, _, _ := strings.Cut(strings.TrimSpace(s.Message), "\n")
	s.subject = strings.TrimSpace(subject)
	query.Citations(s.Message, func(key string) {
		if query.IsAdvisory(key) {
			s.advisories = append(s.advisories, key)
		}
	})
	query.Citations(s.subject, func(key string) {
		if !query.IsAdvisory(key) {
			s.tickets = append(s.tickets, key)
		}
	})
	return s
}

// continues reports whether a commit carries on an earlier one's work.
func (s step) continues(earlier step) bool {
	if s.Patch == earlier.Patch || s.namesOtherAdvisory(earlier) || !s.refersTo(earlier) {
		return false
	}
	return !undoing.MatchString(s.subject) && !undoing.MatchString(earlier.subject)
}

// refersTo is asked of every neighbour, so its regular expression comes last.
func (s step) refersTo(earlier step) bool {
	switch {
	case strings.Contains(s.Message, earlier.Hash.String()[:shortHash]) && followUp.MatchString(s.Message):
		return true
	case share(s.advisories, earlier.advisories):
		// Release notes name advisories too.
		return s.changesCode() && earlier.changesCode()
	case share(s.tickets, earlier.tickets):
		return s.Author == earlier.Author && s.sharesCode(earlier)
	}
	return false
}

func (s step) namesOtherAdvisory(other step) bool {
	return len(s.advisories) > 0 && len(other.advisories) > 0 && !share(s.advisories, other.advisories)
}

func (s step) changesCode() bool { return len(s.codePaths()) > 0 }

func (s step) sharesCode(other step) bool { return share(s.codePaths(), other.codePaths()) }

func (s step) codePaths() []int32 {
	var paths []int32
	for _, f := range s.Files {
		if f.Kind == commits.Code {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// oneSubject reports whether a topic is one piece of work, and not a batch of
// pull requests or of fixes to several advisories.
func oneSubject(log *commits.Log, topic []int32) bool {
	var seen []step
	pulls := map[string]bool{}
	for _, commit := range topic {
		s := describe(log, commit)
		if slices.ContainsFunc(seen, s.namesOtherAdvisory) {
			return false
		}
		if pull := squashedPull.FindString(s.subject); pull != "" {
			pulls[pull] = true
		}
		seen = append(seen, s)
	}
	return len(pulls) <= 1
}

func share[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}
