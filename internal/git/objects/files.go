package objects

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
)

// maxListedBytes bounds the trees and paths that [Reader.Files] goes through.
const maxListedBytes = 256 << 20

// Entry is a file or folder of a tree.
type Entry struct {
	Name   string
	Hash   Hash
	Folder bool
}

// Blob returns a file's content, valid until the Reader's next call. If it is
// over limit bytes, the error is ErrTooLarge.
func (r *Reader) Blob(h Hash, limit int) ([]byte, error) {
	return r.object(h, plumbing.BlobObject, limit)
}

func (r *Reader) object(h Hash, want plumbing.ObjectType, limit int) ([]byte, error) {
	r.cache.release()
	kind, data, err := r.read(&h, limit)
	if err == nil && kind != want {
		err = fmt.Errorf("%w: it is a %s", ErrMissing, kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", want, h, err)
	}
	return data, nil
}

// eachEntry calls visit for the files and folders of one tree, until it returns
// false. The entry is valid only during the call.
func (r *Reader) eachEntry(tree Hash, visit func(treeEntry) bool) error {
	if string(tree[:]) == emptyTree {
		return nil
	}
	data, err := r.object(tree, plumbing.TreeObject, maxObject)
	for len(data) > 0 {
		entry, ok := firstEntry(data)
		if !ok || entry.mode != modeSubmodule && !visit(entry) {
			break
		}
		data = data[entry.size:]
	}
	return err
}

// Entry finds a name in one tree. The zero Entry means that it is not there.
func (r *Reader) Entry(tree Hash, name string) (found Entry, err error) {
	wanted := []byte(name)
	err = r.eachEntry(tree, func(e treeEntry) bool {
		if bytes.Equal(e.name, wanted) {
			found = Entry{Name: name, Hash: *e.hash, Folder: e.mode == modeTree}
		}
		return found.Name == ""
	})
	return found, err
}

// Entries lists one tree, less its submodules.
func (r *Reader) Entries(tree Hash) (entries []Entry, err error) {
	err = r.eachEntry(tree, func(e treeEntry) bool {
		entries = append(entries, Entry{Name: validText(e.name), Hash: *e.hash, Folder: e.mode == modeTree})
		return true
	})
	return entries, err
}

// Files lists every file under a tree. Each Name is a whole path.
func (r *Reader) Files(tree Hash) ([]Entry, error) {
	var files []Entry
	spent := 0
	for folders := []Entry{{Hash: tree}}; len(folders) > 0; folders = folders[1:] {
		entries, err := r.Entries(folders[0].Hash)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			e.Name = folders[0].Name + e.Name
			spent += len(e.Name) + objectOverhead
			if e.Folder {
				e.Name += "/"
				folders = append(folders, e)
			} else {
				files = append(files, e)
			}
		}
		if spent > maxListedBytes {
			return nil, fmt.Errorf("tree %s: %w", tree, ErrTooLarge)
		}
	}
	return files, nil
}

// Unreadable tells whether an error only means that one object is absent or too
// large, so that the rest of the repository can still be read.
func Unreadable(err error) bool {
	return errors.Is(err, ErrMissing) || errors.Is(err, ErrTooLarge)
}

// Differences lists the files that differ between two trees, with moves paired.
// Of very many it lists the first.
func (r *Reader) Differences(oldTree, newTree Hash) ([]Change, error) {
	r.cache.release()
	w := treeWalk{r: r, limit: maxChanges}
	if err := w.compare(&oldTree, &newTree); err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return pairMoves(w.changes), nil
}
