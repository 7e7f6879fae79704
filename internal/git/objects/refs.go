package objects

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Ref is a short name, and the object that it points at.
type Ref struct {
	Name string
	Hash Hash
}

// Refs are a repository's branches and tags, sorted by name. Remote-tracking
// branches keep their remote's name, as in "origin/main". A bare repository that
// has branches of its own is a mirror, whose remote-tracking refs are leftovers
// that somebody pushed, so there they do not count.
type Refs struct {
	Branches, Tags []Ref
	// Head is the default branch's tip, or zero.
	Head Hash
	// State changes whenever the fields above do.
	State uint64
	// Shallow changes whenever the edge of a shallow clone does.
	Shallow uint64
}

// ReadRefs reads no objects, so it is cheap, and tags are not yet peeled. Call
// it before Open: a concurrent fetch writes objects before their refs.
func ReadRefs(path string) (Refs, error) {
	git, common, err := locate(path)
	if err != nil {
		return Refs{}, err
	}
	all, err := dotgit.New(withoutStrays{dotgit.NewRepositoryFilesystem(osfs.New(git), osfs.New(common))}).Refs()
	if errors.As(err, new(*fs.PathError)) {
		return Refs{}, fmt.Errorf("read refs of %s: %w", path, err)
	} else if err != nil {
		return Refs{}, corrupt("refs of %s: %v", path, err)
	}
	mirror := git == path && filepath.Base(git) != ".git" &&
		slices.ContainsFunc(all, func(ref *plumbing.Reference) bool { return ref.Name().IsBranch() })
	var refs Refs
	byName := make(map[plumbing.ReferenceName]*plumbing.Reference, len(all))
	for _, ref := range all {
		name := ref.Name()
		byName[name] = ref
		if ref.Type() != plumbing.HashReference || ref.Hash().IsZero() {
			continue
		}
		_, short, _ := strings.Cut(strings.TrimPrefix(name.String(), "refs/"), "/")
		if name.IsTag() {
			refs.Tags = append(refs.Tags, Ref{validText([]byte(short)), Hash(ref.Hash())})
		} else if name.IsBranch() || name.IsRemote() && !mirror {
			refs.Branches = append(refs.Branches, Ref{validText([]byte(short)), Hash(ref.Hash())})
		}
	}
	refs.Head = head(byName)

	state := xxhash.New()
	for _, list := range [][]Ref{refs.Branches, refs.Tags} {
		slices.SortFunc(list, func(a, b Ref) int {
			return cmp.Or(strings.Compare(a.Name, b.Name), slices.Compare(a.Hash[:], b.Hash[:]))
		})
		for _, ref := range list {
			_, _ = state.WriteString(ref.Name)
			_, _ = state.Write(ref.Hash[:])
		}
		_, _ = state.Write(refs.Head[:])
	}
	refs.State = state.Sum64()
	for _, line := range readLines(filepath.Join(common, "shallow")) {
		refs.Shallow += xxhash.Sum64String(line)
	}
	return refs, nil
}

// withoutStrays hides the files among the refs that git too passes over. go-git
// would fail on an empty one, such as the lock of a fetch under way.
type withoutStrays struct{ billy.Filesystem }

func (w withoutStrays) ReadDir(path string) ([]fs.FileInfo, error) {
	files, err := w.Filesystem.ReadDir(path)
	return slices.DeleteFunc(files, func(f fs.FileInfo) bool {
		return strings.HasPrefix(f.Name(), ".") || strings.HasSuffix(f.Name(), ".lock") || !f.IsDir() && f.Size() == 0
	}), err
}

// head falls back on the usual names, since a mirror's HEAD may name a branch that is gone.
func head(refs map[plumbing.ReferenceName]*plumbing.Reference) Hash {
	for _, name := range []plumbing.ReferenceName{plumbing.HEAD, "refs/remotes/origin/HEAD", plumbing.Main, plumbing.Master} {
		ref := refs[name]
		if ref != nil && ref.Type() == plumbing.SymbolicReference {
			ref = refs[ref.Target()]
		}
		if ref != nil && ref.Type() == plumbing.HashReference {
			return Hash(ref.Hash())
		}
	}
	return Hash{}
}

// Peel points each tag at its commit, and drops those that name none.
func (r *Reader) Peel(tags []Ref) ([]Ref, error) {
	const maxNesting = 16
	var peeled []Ref
	for _, tag := range tags {
		for range maxNesting {
			r.cache.release()
			kind, data, err := r.read(&tag.Hash, maxObject)
			if err != nil && !errors.Is(err, ErrMissing) && !errors.Is(err, ErrTooLarge) {
				return nil, fmt.Errorf("tag %q: %w", tag.Name, err)
			}
			if kind == plumbing.CommitObject {
				peeled = append(peeled, tag)
			}
			if kind != plumbing.TagObject || !parseHash(&tag.Hash, data, "object ") {
				break
			}
		}
	}
	return peeled, nil
}
