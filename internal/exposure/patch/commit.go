package patch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// Bounds on one commit, since a few small objects can name billions of files.
const (
	maxEntries = 2_000_000
	maxFiles   = 5_000
	maxDepth   = 256
	maxBytes   = 32 << 20
)

// commit is one commit's whole change. That of a merge is from its first parent.
type commit struct {
	objects.Commit
	files []file
	// omitted are the paths whose content could not be read.
	omitted []string
}

// file is one changed file. A side that does not exist is zero.
type file struct{ before, after version }

// version is a file as a tree holds it.
type version struct {
	objects.Node
	path    string
	content []byte
}

func (v version) exists() bool { return v.Mode != filemode.Empty }

func (f file) path() string { return cmp.Or(f.after.path, f.before.path) }

// reversed returns the changes that undo the commit.
func (c *commit) reversed() []file {
	var files []file
	for _, f := range slices.Backward(c.files) {
		files = append(files, file{before: f.after, after: f.before})
	}
	return files
}

func readCommit(ctx context.Context, reader *objects.Reader, hash objects.Hash) (*commit, error) {
	head, err := reader.Commit(hash)
	if err != nil {
		return nil, err
	}
	files, err := changedFiles(reader, head)
	if err != nil {
		return nil, fmt.Errorf("commit %s: %w", hash, err)
	}
	c := &commit{Commit: head}
	room := maxBytes
	for _, f := range pairRenames(files) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := cmp.Or(f.before.load(reader, room), f.after.load(reader, room))
		switch {
		case objects.Unreadable(err):
			c.omitted = append(c.omitted, f.path())
		case err != nil:
			return nil, err
		default:
			room = max(0, room-len(f.after.content)-len(f.before.content))
			c.files = append(c.files, f)
		}
	}
	return c, nil
}

func (v *version) load(reader *objects.Reader, limit int) error {
	switch v.Mode {
	case filemode.Empty:
		return nil
	case filemode.Submodule:
		v.content = fmt.Appendf(nil, "Subproject commit %s\n", v.Hash)
		return nil
	}
	content, err := reader.Blob(v.Hash, limit)
	v.content = slices.Clone(content)
	return err
}

func changedFiles(reader *objects.Reader, c objects.Commit) ([]file, error) {
	if c.Shallow {
		return nil, fmt.Errorf("the clone is shallow and lacks its parent: %w", objects.ErrMissing)
	}
	var before objects.Node
	if len(c.Parents) > 0 {
		parent, err := reader.Commit(c.Parents[0])
		if err != nil {
			return nil, err
		}
		before = folder(parent.Tree)
	}
	walk := treeWalk{reader: reader}
	err := walk.compare("", before, folder(c.Tree), 0)
	return walk.files, err
}

func folder(tree objects.Hash) objects.Node { return objects.Node{Hash: tree, Mode: filemode.Dir} }

// treeWalk lists the files that differ between two trees, with their modes.
type treeWalk struct {
	reader  *objects.Reader
	files   []file
	entries int
}

func (w *treeWalk) compare(name string, before, after objects.Node, depth int) error {
	switch {
	case before == after:
		return nil
	case w.entries > maxEntries || len(w.files) > maxFiles || depth > maxDepth:
		return fmt.Errorf("it changes too many files for a patch: %w", objects.ErrTooLarge)
	case before.Mode != filemode.Empty && after.Mode != filemode.Empty && typeOf(before) != typeOf(after):
		// A patch cannot turn a file into a link or a folder, only replace it.
		if err := w.compare(name, before, objects.Node{}, depth); err != nil {
			return err
		}
		return w.compare(name, objects.Node{}, after, depth)
	case before.Mode == filemode.Dir || after.Mode == filemode.Dir:
		return w.compareFolders(name, before, after, depth)
	}
	w.files = append(w.files, file{before: versionAt(name, before), after: versionAt(name, after)})
	return nil
}

func (w *treeWalk) compareFolders(name string, before, after objects.Node, depth int) error {
	old, err := children(w.reader, before)
	if err != nil {
		return err
	}
	current, err := children(w.reader, after)
	if err != nil {
		return err
	}
	w.entries += len(old) + len(current)
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(current))
	slices.Sort(names)
	for _, child := range slices.Compact(names) {
		if err := w.compare(path.Join(name, child), old[child], current[child], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func children(reader *objects.Reader, node objects.Node) (map[string]objects.Node, error) {
	if node.Mode != filemode.Dir {
		return nil, nil
	}
	return reader.Nodes(node.Hash)
}

func versionAt(name string, node objects.Node) version {
	if node.Mode == filemode.Empty {
		return version{}
	}
	return version{Node: node, path: name}
}

// typeOf is a mode less its permissions.
func typeOf(node objects.Node) filemode.FileMode { return node.Mode &^ 0o777 }

// pairRenames joins each removed file with a created one that has its content
// or its name. A removal applies only to the very same text, and a rename to any.
func pairRenames(files []file) []file {
	for i := 0; i < len(files); i++ {
		if files[i].after.exists() {
			continue
		}
		removed := files[i].before
		to := slices.IndexFunc(files, func(f file) bool {
			created := !f.before.exists() && f.after.Mode == removed.Mode
			return created && (f.after.Hash == removed.Hash || path.Base(f.after.path) == path.Base(removed.path))
		})
		if to >= 0 && files[to].after.path != removed.path {
			files[to].before = removed
			files = slices.Delete(files, i, i+1)
			i--
		}
	}
	return files
}
