package objects

import (
	"os"
	"path/filepath"
)

// Partial reports whether the repository was cloned with a filter, and so may lack trees and blobs.
func (r *Repo) Partial() bool { return r.partial }

// Lacks reports whether either side of a change is absent, without reading it.
func (r *Repo) Lacks(c *Change) bool {
	return c.HasDiff() && (!r.holds(&c.Old) || !r.holds(&c.New))
}

// holds is true also of the zero hash, which stands for no file.
func (r *Repo) holds(h *Hash) bool {
	if *h == (Hash{}) {
		return true
	}
	for _, p := range r.packs {
		if _, ok := p.find(h); ok {
			return true
		}
	}
	name := h.String()
	for _, dir := range r.objectDirs {
		if _, err := os.Stat(filepath.Join(dir, name[:2], name[2:])); err == nil {
			return true
		}
	}
	return false
}
