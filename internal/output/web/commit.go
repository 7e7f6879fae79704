package web

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

var hashPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// parseCommit reads a hash, full or short, or a link to a commit.
func parseCommit(text string) (advisory.CommitLink, error) {
	text = strings.TrimSpace(text)
	if hash := strings.ToLower(text); hashPattern.MatchString(hash) {
		return advisory.CommitLink{Hash: hash}, nil
	}
	links := advisory.Advisory{References: []advisory.Reference{{URL: text}}}.FixLinks()
	if len(links) == 0 {
		return advisory.CommitLink{}, invalid("%.100q is neither a commit's hash, of 7 digits or more, nor a link to one", text)
	}
	return links[0], nil
}

// holder returns the index of the candidate that a commit belongs to, or -1.
func holder(r result.Result, commit string) int {
	return slices.IndexFunc(r.Candidates, func(c result.Candidate) bool { return c.Holds(commit) })
}

// subject is the commit that a curator means.
type subject struct {
	// Hash is empty for a commit of a pull request that the clone lacks.
	Hash string
	// Group is the commit and its equivalents.
	Group []string
	// Stray is true if no branch or tag holds the commit.
	Stray bool
	// MergedAs is the commit that took in its change, if it was itself never merged.
	MergedAs string
}

// suggestion is a refusal that knows which commits may have been meant.
type suggestion struct {
	error
	commits []string
}

func (s suggestion) Unwrap() error { return s.error }

func newAmbiguous(prefix string, matches []string) error {
	return suggestion{invalid("%d commits start with %s; give more digits", len(matches), prefix), matches}
}

// resolve finds the commit that a text names. It asks the repository only for what the result does not say.
func (s *server) resolve(ctx context.Context, record Record, text string) (subject, error) {
	link, err := parseCommit(text)
	if err != nil {
		return subject{}, err
	}
	candidates := startingWith(link.Hash, candidateCommits(record.Result))
	if len(candidates) > 1 {
		return subject{}, newAmbiguous(link.Hash, candidates)
	}
	if len(candidates) == 1 {
		candidate := record.Result.Candidates[holder(record.Result, candidates[0])]
		known := subject{Hash: candidates[0], Group: verdicts.Members(candidate)}
		if candidate.Unmerged {
			inspected, _ := s.inspect(ctx, record, link) // without the clone, it stands for itself
			known.MergedAs = inspected.MergedAs
		}
		return known, nil
	}
	found, err := s.inspect(ctx, record, link)
	if err == nil || errors.As(err, new(suggestion)) {
		return found, err
	}
	// A verdict can be changed whatever has become of its commit, or of the clone.
	if judged := startingWith(link.Hash, judgedCommits(record.Book)); len(judged) == 1 {
		return subject{Hash: judged[0], Group: judged}, nil
	}
	return subject{}, err
}

func (s *server) inspect(ctx context.Context, record Record, link advisory.CommitLink) (subject, error) {
	for _, stated := range record.Advisory.FixLinks() {
		if link.PullRequest == 0 && verdicts.SameCommit(stated.Hash, link.Hash) {
			link.PullRequest = stated.PullRequest
		}
	}
	// Another repository numbers its pull requests by itself.
	if link.Repository != "" && !sameRepository(link.Repository, record.Result.Repository) {
		link.PullRequest = 0
	}
	standing, err := s.backend.Inspect(ctx, record.Result.Repository, link.Hash, link.PullRequest)
	switch {
	case errors.Is(err, ErrNotFound):
		return subject{}, invalid("%s has no clone in which to look for %s", record.Advisory.ID, terse.Hash(link.Hash))
	case err != nil:
		return subject{}, err
	case len(standing.Matches) > 0:
		return subject{}, newAmbiguous(link.Hash, standing.Matches)
	case standing.Commit == "" && standing.MergedAs == "":
		return subject{}, invalid("the repository has no commit %s", link.Hash)
	}
	return subject{Hash: standing.Commit, Group: standing.Group, Stray: len(standing.Group) == 0, MergedAs: standing.MergedAs}, nil
}

func candidateCommits(r result.Result) []string {
	var commits []string
	for _, c := range r.Candidates {
		commits = append(commits, verdicts.Members(c)...)
	}
	return commits
}

func judgedCommits(book verdicts.Book) []string {
	var commits []string
	for _, v := range book.Verdicts {
		commits = append(commits, v.Commit)
	}
	return commits
}

func startingWith(prefix string, commits []string) []string {
	matches := slices.DeleteFunc(commits, func(hash string) bool { return !strings.HasPrefix(hash, prefix) })
	slices.Sort(matches)
	return slices.Compact(matches)
}
