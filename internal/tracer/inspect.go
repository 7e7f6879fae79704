package tracer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

const (
	// maxSquashes is how many later commits are read in search of a squashed change.
	maxSquashes = 40
	// squashShare is how much of a commit's change another must hold to have taken it in.
	squashShare = 0.7
)

// Inspect looks a hash up, full or short. The pull request that it was linked under may be 0.
func (t *Tracer) Inspect(ctx context.Context, src Source, hash string, pull int) (s commits.Standing, err error) {
	err = t.With(ctx, src, func(v *View) (err error) {
		s, err = v.inspect(ctx, hash, pull)
		return err
	})
	return s, err
}

func (v *View) inspect(ctx context.Context, hash string, pull int) (commits.Standing, error) {
	if matches := v.matches(hash); len(matches) > 1 {
		return commits.Standing{Matches: matches}, nil
	}
	var s commits.Standing
	if c, ok := v.Find(hash); ok {
		s.Commit = v.hashOf(c)
		merged := false
		for _, m := range v.history().Equivalents().Group(c) {
			s.Group = append(s.Group, v.hashOf(m.Commit))
			merged = merged || v.isMerged(m.Commit)
		}
		if merged {
			return s, nil
		}
	}
	patch, err := v.index.Patch(ctx, hash)
	if err != nil && !errors.Is(err, objects.ErrMissing) {
		return commits.Standing{}, err
	}
	s.Commit = patch.Commit
	if c, ok := v.history().MergeOf(pull); ok && v.hashOf(c) != s.Commit {
		s.MergedAs = v.hashOf(c)
		return s, nil
	}
	s.MergedAs, err = v.squashOf(ctx, patch)
	return s, err
}

func (v *View) hashOf(c int32) string { return v.log.Commits[c].Hash.String() }

func (v *View) matches(hash string) []string {
	prefix, ok := commits.ParsePrefix(hash)
	if !ok {
		return nil
	}
	var matches []string
	for i := range v.log.Commits {
		if c := &v.log.Commits[i]; prefix.Matches(&c.Hash) {
			matches = append(matches, c.Hash.String())
		}
	}
	return matches
}

// isMerged is false for a commit that only a topic branch holds, or nothing does.
func (v *View) isMerged(c int32) bool {
	equivalents := v.history().Equivalents()
	return equivalents.OnDefault(c) || equivalents.Mainline(c) || len(v.history().Releases().Releases(c)) > 0
}

// squashOf returns the first merged commit that makes the same change, alone or among others, or "".
func (v *View) squashOf(ctx context.Context, patch commits.Patch) (string, error) {
	wanted := changedLines(patch)
	if len(wanted) == 0 {
		return "", nil
	}
	for _, c := range v.laterInSameFiles(patch) {
		later, err := v.index.Patch(ctx, v.hashOf(c))
		if err != nil {
			return "", err
		}
		held := 0
		for line := range changedLines(later) {
			if wanted[line] {
				held++
			}
		}
		if float64(held) >= squashShare*float64(len(wanted)) {
			return later.Commit, nil
		}
	}
	return "", nil
}

// laterInSameFiles lists, oldest first, merged commits that follow a patch in time and touch one of its files.
func (v *View) laterInSameFiles(patch commits.Patch) []int32 {
	paths := map[string]bool{}
	for _, f := range patch.Files {
		paths[f.Path] = true
	}
	touches := func(f commits.File) bool { return paths[v.log.Paths[f.Path]] }
	var later []int32
	for i := range v.log.Commits {
		c := &v.log.Commits[i]
		if v.log.Live[i] && c.CommitTime >= patch.Date.Unix() && slices.ContainsFunc(c.Files, touches) && v.isMerged(int32(i)) {
			later = append(later, int32(i))
		}
	}
	slices.SortFunc(later, func(a, b int32) int { return cmp.Compare(v.log.Commits[a].CommitTime, v.log.Commits[b].CommitTime) })
	return later[:min(len(later), maxSquashes)]
}

// changedLines returns the added and removed lines that say something, with their signs and without their layout.
func changedLines(patch commits.Patch) map[string]bool {
	const shortest = 5 // with its sign; shorter ones are braces and the like
	lines := map[string]bool{}
	for _, f := range patch.Files {
		for line := range strings.Lines(f.Text) {
			bare := strings.Join(strings.Fields(line), "")
			if (line[0] == '+' || line[0] == '-') && len(bare) >= shortest {
				lines[bare] = true
			}
		}
	}
	return lines
}
