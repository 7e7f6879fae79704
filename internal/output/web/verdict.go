package web

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

// Verdicts travel in every later result, which must stay small.
const (
	maxCurator = 80
	maxComment = 500
)

var hashPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// ruling is a verdict as a caller gives it.
type ruling struct {
	Commit   string `json:"commit"`
	Decision string `json:"decision"`
	Curator  string `json:"curator"`
	Comment  string `json:"comment"`
}

func isDecision(s string) bool { return s == result.Confirm || s == result.Reject || s == Undo }

// parseCommit reads a hash, full or short, or a link to a commit.
func parseCommit(text string) (string, error) {
	text = strings.TrimSpace(text)
	if hash := strings.ToLower(text); hashPattern.MatchString(hash) {
		return hash, nil
	}
	if hash := osv.LinkedHash(text); hash != "" {
		return hash, nil
	}
	return "", invalid("%.100q is neither a commit's hash, of 7 digits or more, nor a link to one", text)
}

// members lists a candidate's commit and its equivalents.
func members(c result.Candidate) []string {
	commits := []string{c.Commit}
	for _, e := range c.Equivalents {
		commits = append(commits, e.Commit)
	}
	return commits
}

func holder(r result.Result, commit string) int {
	return slices.IndexFunc(r.Candidates, func(c result.Candidate) bool { return c.Holds(commit) })
}

// expand returns the one commit of a result that starts with a prefix, or else the prefix.
func expand(r result.Result, prefix string) string {
	var known []string
	for _, c := range r.Candidates {
		known = append(known, members(c)...)
	}
	for _, v := range r.Verdicts {
		known = append(known, v.Commit)
	}
	known = slices.Compact(slices.DeleteFunc(known, func(hash string) bool { return !strings.HasPrefix(hash, prefix) }))
	if len(known) != 1 {
		return prefix
	}
	return known[0]
}

// verdictOn returns the verdict that covers a commit: its own, or an equivalent's.
func verdictOn(r result.Result, commit string) (result.Verdict, bool) {
	i := slices.IndexFunc(r.Verdicts, func(v result.Verdict) bool { return v.Commit == commit })
	if at := holder(r, commit); i < 0 && at >= 0 {
		i = slices.IndexFunc(r.Verdicts, func(v result.Verdict) bool { return r.Candidates[at].Holds(v.Commit) })
	}
	if i < 0 {
		return result.Verdict{}, false
	}
	return r.Verdicts[i], true
}

// judge checks a ruling and stores it.
func (s *server) judge(ctx context.Context, record Record, given ruling) (result.Verdict, error) {
	r := record.Result
	v := result.Verdict{
		Decision: given.Decision, Curator: strings.TrimSpace(given.Curator), Comment: strings.TrimSpace(given.Comment),
		Time: time.Now().UTC().Truncate(time.Second),
	}
	switch {
	case !isDecision(v.Decision):
		return v, invalid("decision is %.40q; use confirm, reject or undo", v.Decision)
	case utf8.RuneCountInString(v.Curator) > maxCurator || utf8.RuneCountInString(v.Comment) > maxComment:
		return v, invalid("a curator's name may have %d characters, and a comment %d", maxCurator, maxComment)
	case !utf8.ValidString(v.Curator) || !utf8.ValidString(v.Comment):
		return v, invalid("the name and the comment must be UTF-8")
	case v.Decision != Undo && (r.Status == result.Retracted || r.Status == result.NoRepository):
		return v, refuse(http.StatusConflict, "%s is %s, so it has no commit to judge", r.ID, r.Status)
	}
	prefix, err := parseCommit(given.Commit)
	if err != nil {
		return v, err
	}
	v.Commit = expand(r, prefix)
	if earlier, ok := verdictOn(r, v.Commit); ok {
		// Replacing it keeps one fix from being both confirmed and rejected.
		v.Commit = earlier.Commit
	} else if at := holder(r, v.Commit); at < 0 || r.Candidates[at].Unverified {
		patch, err := s.backend.Diff(ctx, r.ID, v.Commit)
		if errors.Is(err, ErrNotFound) {
			return v, invalid("the repository of %s has no commit %s", r.ID, v.Commit)
		} else if err != nil {
			return v, err
		}
		v.Commit = patch.Commit
	}
	return v, s.backend.Judge(ctx, r.ID, v)
}

// shows reports whether a result reflects a decision on a commit.
func shows(r result.Result, commit, decision string) bool {
	i := slices.IndexFunc(r.Verdicts, func(v result.Verdict) bool { return v.Commit == commit })
	return i < 0 && decision == Undo || i >= 0 && r.Verdicts[i].Decision == decision
}

func (s *server) awaitVerdict(ctx context.Context, record Record, v result.Verdict) (Record, bool) {
	return s.await(ctx, record.Result.ID, func(now Record) bool {
		stored, _ := verdictOn(now.Result, v.Commit)
		return shows(now.Result, v.Commit, v.Decision) && (v.Decision == Undo || stored.Curator == v.Curator && stored.Comment == v.Comment)
	})
}
