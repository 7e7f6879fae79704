package clones

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// evict deletes the least recently used clones and indexes that nobody holds,
// until the rest fit the budget. A clone left behind by a move goes in any case.
// It runs when a folder has grown, while that folder is still held.
func (s *Store) evict() {
	type entry struct {
		*folder
		size  int64
		used  time.Time
		moved bool
	}
	listing, err := os.ReadDir(s.repos)
	if err != nil {
		s.options.Logger.Warn("could not list clones", "error", err)
	}
	var entries []entry
	var total int64
	for _, item := range listing {
		f := s.folder(item.Name())
		info, err := item.Info()
		if err != nil || !info.IsDir() {
			continue
		}
		// A newer release's folder is left to that release.
		if st, err := f.readState(); err == nil && f.holdsData() {
			e := entry{folder: f, size: diskUsage(f.dir), used: info.ModTime(), moved: st.MovedTo != ""}
			entries, total = append(entries, e), total+e.size
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if total <= s.options.DiskBudget && !e.moved {
			continue
		}
		if alone, _ := e.use.TryLock(); !alone {
			continue
		}
		err := e.empty()
		e.drop()
		if err != nil {
			s.options.Logger.Warn("could not evict a repository", "key", e.key, "error", err)
			continue
		}
		total -= e.size
		s.options.Logger.Info("evicted a repository", "key", e.key, "bytes", e.size)
	}
}

func (f *folder) holdsData() bool {
	entries, _ := os.ReadDir(f.dir) // what cannot be listed cannot be evicted
	return slices.ContainsFunc(entries, fs.DirEntry.IsDir)
}

// empty deletes all but the state file, which may remember a move.
func (f *folder) empty() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := f.remove(f.path(entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// diskUsage adds up the files under dir, but for those that vanish meanwhile.
func diskUsage(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
