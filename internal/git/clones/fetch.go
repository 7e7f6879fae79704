package clones

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// update makes the clone of src sound, and current if fetch is true. It takes a
// held folder and returns one, also on failure: another if the repository moved.
func (s *Store) update(ctx context.Context, f *folder, src source, fetch bool) (*folder, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.options.Timeout,
		fmt.Errorf("not cloned or fetched within %s (see --clone-timeout)", s.options.Timeout))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	r := &remote{guard: &guard{options: s.options, network: s.network, src: src, abort: abort}}
	// The second pass is for the folder of the URL that the remote redirected to.
	for {
		key, err := s.updateFolder(ctx, f, r, fetch)
		if err == nil && key == f.key {
			return f, nil
		}
		if err == nil {
			err = s.recordMove(ctx, src.key, key)
		}
		if err == nil {
			f, err = s.exchange(ctx, f, key)
		}
		if err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return f, err
		}
	}
}

// updateFolder returns the key that the repository belongs under, and has done
// its work only if that is f's.
func (s *Store) updateFolder(ctx context.Context, f *folder, r *remote, fetch bool) (key string, err error) {
	unlock, err := f.lockWrites(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	st, err := s.soundState(f, r.src.shown)
	if err != nil || st.Files != nil && !fetch {
		return f.key, err
	}
	if err := st.recentlyTooLarge(s.options.MaxSize); err != nil {
		return "", err
	}
	if err := r.list(ctx); err != nil {
		return "", err
	}
	if key := r.key(); key != f.key {
		return key, nil
	}
	grew, err := s.receive(ctx, f, r, st)
	if errors.Is(err, ErrTooLarge) && st.Files == nil {
		_, how, _ := strings.Cut(err.Error(), ErrTooLarge.Error()+": ")
		err = errors.Join(err, f.writeState(state{OverCap: s.options.MaxSize, OverCapAt: time.Now(), OverCapHow: how}))
	}
	if grew {
		s.evict()
	}
	return f.key, err
}

// soundState returns the state of f's clone, after deleting one that is
// corrupt. Its Files are nil if there is no clone.
func (s *Store) soundState(f *folder, shown string) (state, error) {
	st, err := f.readState()
	if err != nil {
		return st, err
	}
	if !exists(f.path("git")) {
		st.Files = nil
		return st, nil
	}
	restamped, err := f.verify(st)
	if err != nil {
		s.options.Logger.Warn("clone is corrupt; cloning again", "repository", shown, "error", err)
		return state{}, f.remove(f.path("git"))
	}
	if restamped {
		err = f.writeState(st)
	}
	return st, err
}

// recordMove notes that the repository under one key is found under another,
// or, if they are equal, that it is no longer.
func (s *Store) recordMove(ctx context.Context, from, to string) error {
	f, err := s.hold(ctx, from)
	if err != nil {
		return err
	}
	defer f.drop()
	unlock, err := f.lockWrites(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	st, err := f.readState()
	if err != nil {
		return err
	}
	if st.MovedTo = to; to == from {
		st.MovedTo = ""
	}
	return f.writeState(st)
}

// receive fetches what f's clone lacks. A first clone is made in a scratch
// folder and renamed; later, packs land before the refs that need them.
func (s *Store) receive(ctx context.Context, f *folder, r *remote, st state) (grew bool, err error) {
	gitDir := f.path("git")
	first := st.Files == nil
	local, theirs := refs{}, advertisedRefs(r.adv)
	if !first {
		if local, err = readRefs(gitDir); err != nil {
			return false, err
		}
	}
	wants := theirs.missingFrom(local)
	if !first && len(wants) == 0 {
		return false, writeRefs(gitDir, r.adv)
	}

	scratch, err := f.scratchRepository()
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if first {
		gitDir, st = scratch, state{Files: map[string]stamp{}}
	}
	if len(wants) > 0 {
		pack := filepath.Join(scratch, incomingPack)
		if err := r.download(ctx, pack, wants, haves(gitDir, local, theirs), s.options.MaxSize-st.size()); err != nil {
			return false, err
		}
		if err := checkExpansion(ctx, pack, s.options.MaxSize); err != nil {
			return false, err
		}
		if err := s.installPack(ctx, pack, gitDir, st); err != nil {
			return false, err
		}
		if err := holdsAll(gitDir, wants); err != nil {
			return false, err
		}
	}
	if err := f.writeState(st); err != nil {
		return false, err
	}
	if err := writeRefs(gitDir, r.adv); err != nil {
		return false, err
	}
	if first {
		err = os.Rename(scratch, f.path("git"))
	}
	return err == nil, err
}

func openObjects(gitDir string) *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(gitDir), cache.NewObjectLRU(8*cache.MiByte),
		filesystem.Options{KeepDescriptors: true})
}

// haves lists what the remote need not send. A remote ignores a tip that a
// force push took from it, so ever sparser ancestors of moved tips go along.
func haves(gitDir string, local, theirs refs) []plumbing.Hash {
	const maxDepth, maxReads = 1 << 10, 1 << 14
	hashes := local.missingFrom(nil)
	objects := openObjects(gitDir)
	defer func() { _ = objects.Close() }()
	reads := 0
	for _, hash := range local.missingFrom(theirs) {
		for depth := 1; depth <= maxDepth && reads < maxReads; depth, reads = depth+1, reads+1 {
			commit, err := object.GetCommit(objects, hash)
			if err != nil || len(commit.ParentHashes) == 0 {
				break
			}
			if hash = commit.ParentHashes[0]; depth&(depth-1) == 0 && objects.HasEncodedObject(hash) == nil {
				hashes = append(hashes, hash)
			}
		}
	}
	return hashes
}

func holdsAll(gitDir string, wants []plumbing.Hash) error {
	objects := openObjects(gitDir)
	defer func() { _ = objects.Close() }()
	for _, hash := range wants {
		if err := objects.HasEncodedObject(hash); err != nil {
			return fmt.Errorf("the remote listed %s but did not send it: %w", hash, err)
		}
	}
	return nil
}
