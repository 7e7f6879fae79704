package index

import (
	"context"
	"errors"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// The catalog does not say why a file has no lines: it may be binary or moved,
// or a partial clone lacked it. So a sample of such commits is read again.
const (
	sampleSize = 32
	// noticeable is the share of commits that must lack something for a clone to count
	// as partial. One that lacks only huge files, which are never read, stays below it.
	noticeable = 0.05
	// usualUnread is above the share of such commits in a whole clone.
	usualUnread = 0.25
	// worthReindexing is the share of what was lacking that must have come. Less
	// trickles in whenever somebody checks out a branch.
	worthReindexing = 0.1
)

// PartialAdvice says what a partial clone costs, and how to fill it in.
const PartialAdvice = "the clone is partial, so some commits are ranked without their diffs, and far worse; " +
	"run `git fetch --refetch --no-filter` in it"

// Partial reports whether, at the last Update, the repository lacked contents that would be indexed.
func (x *Index) Partial() bool { return x.partial.Load() }

// contents counts the sampled commits that still lack something, and those that have gained something.
type contents struct {
	lacking, arrived int
	// weight is the share of the history that one sampled commit stands for.
	weight float64
}

func (c contents) filledIn() bool {
	return c.arrived > 0 && float64(c.arrived) >= worthReindexing*float64(c.arrived+c.lacking)
}

// fillIn indexes the history again if a partial clone has since got its contents.
func (x *Index) fillIn(ctx context.Context) (added int, err error) {
	found, err := x.sampleContents()
	if err != nil {
		return 0, err
	}
	if found.filledIn() {
		if added, err = x.reindex(ctx); err != nil {
			return added, err
		}
		if found, err = x.sampleContents(); err != nil {
			return added, err
		}
	}
	partial := float64(found.lacking)*found.weight >= noticeable
	wasPartial := x.partial.Swap(partial)
	if partial && !wasPartial {
		x.o.Logger.Warn(PartialAdvice, "repository", x.o.Git)
	}
	return added, nil
}

// reindex empties the stores too, since they keep what they have of a commit.
// The catalog goes last, so that a crash on the way leaves the need to be seen.
func (x *Index) reindex(ctx context.Context) (added int, err error) {
	if err := x.o.Lexical.Clear(ctx, x.Log()); err != nil {
		return 0, err
	}
	// The exported vectorstore.Store cannot gain a method, but both stores have this one.
	if vectors, ok := x.o.Vectors.(interface{ Clear(context.Context) error }); ok {
		if err := vectors.Clear(ctx); err != nil {
			return 0, err
		}
	}
	if err := x.resetCatalog(errors.New("the clone now has contents that it lacked")); err != nil {
		return 0, err
	}
	return x.updateText(ctx)
}

func (x *Index) sampleContents() (found contents, err error) {
	log := x.Log()
	unread := unreadCommits(log)
	share := float64(len(unread)) / float64(max(len(log.Commits), 1))
	if share < noticeable {
		return found, nil
	}
	repo, err := objects.Open(x.o.Git)
	if err != nil {
		return found, err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	if !repo.Partial() && share < usualUnread {
		return found, nil
	}
	reader := repo.NewReader(smallCache)
	step := len(unread)/sampleSize + 1
	found.weight = float64(step) / float64(len(log.Commits))
	for run := range slices.Chunk(unread, step) {
		if err := found.add(repo, reader, run[0]); err != nil {
			return found, err
		}
	}
	return found, nil
}

// unreadCommits lists the live commits of which a file, or even the list of files, was not read.
func unreadCommits(log *commits.Log) []*commits.Commit {
	var unread []*commits.Commit
	for i := range log.Commits {
		c := &log.Commits[i]
		if log.Live[i] && (unlisted(c) || slices.ContainsFunc(c.Files, hasNoLines)) {
			unread = append(unread, c)
		}
	}
	return unread
}

func unlisted(c *commits.Commit) bool {
	return len(c.Files) == 0 && c.FileCount > 0 && len(c.Parents) <= 1
}

func hasNoLines(f commits.File) bool { return f.Added+f.Deleted == 0 && f.Kind != commits.Generated }

// add compares a stored commit with what the repository has of it now.
func (c *contents) add(repo *objects.Repo, reader *objects.Reader, stored *commits.Commit) error {
	commit, err := reader.Commit(stored.Hash)
	if errors.Is(err, objects.ErrMissing) {
		return nil // pruned since the refs were read
	}
	if err != nil {
		return err
	}
	changes, _, err := reader.Changes(&commit)
	switch {
	case err != nil:
		return err
	case len(changes) > len(stored.Files):
		c.arrived++
	case len(changes) == 0 && repo.Partial():
		c.lacking++
	case len(changes) == len(stored.Files):
		return c.addFiles(repo, reader, stored.Files, changes)
	}
	return nil
}

// addFiles counts the commit by the first of its files that tells.
func (c *contents) addFiles(repo *objects.Repo, reader *objects.Reader, stored []commits.File, changes []objects.Change) error {
	for i := range changes {
		if !hasNoLines(stored[i]) {
			continue
		}
		if repo.Lacks(&changes[i]) {
			c.lacking++
			return nil
		}
		diff, err := reader.Diff(&changes[i])
		if err != nil {
			return err
		}
		if len(diff.Edits) > 0 {
			c.arrived++
			return nil
		}
	}
	return nil
}
