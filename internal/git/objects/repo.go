// Package objects reads a git repository in place, and never writes to it.
// Refs and loose objects go through go-git. Packed objects do not, because its
// reader costs several times what git's does.
package objects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Hash names any object.
type Hash = commits.Hash

var (
	// ErrCorrupt means that the repository is damaged, and must be cloned again.
	ErrCorrupt = errors.New("corrupt git repository")
	// ErrNotRepository means that a path holds no repository that can be read.
	ErrNotRepository = errors.New("not a git repository")
	// ErrMissing means that an object is absent, as in a partial clone.
	ErrMissing = errors.New("object not found")
	// ErrTooLarge means that an object, or a history's text, would not fit in memory.
	ErrTooLarge = errors.New("too large to index")
)

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// Repo is a repository's objects as they were when it was opened. It is safe
// for concurrent use; each goroutine needs its own Reader.
type Repo struct {
	objectDirs []string
	packs      []*pack
	shallow    map[Hash]bool
	partial    bool
}

// Open opens a work tree or a bare repository.
func Open(path string) (*Repo, error) {
	_, common, err := locate(path)
	if err != nil {
		return nil, err
	}
	r := &Repo{shallow: map[Hash]bool{}}
	for _, line := range readLines(filepath.Join(common, "shallow")) {
		r.shallow[Hash(plumbing.NewHash(line))] = true
	}
	if err := r.addObjects(filepath.Join(common, "objects"), 0); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close unmaps the packs. No Reader may be used afterwards.
func (r *Repo) Close() error {
	var err error
	for _, p := range r.packs {
		err = errors.Join(err, p.close())
	}
	r.packs = nil
	return err
}

func (r *Repo) addObjects(dir string, depth int) error {
	const maxAlternateDepth = 5 // as in git
	r.objectDirs = append(r.objectDirs, dir)
	entries, err := os.ReadDir(filepath.Join(dir, "pack"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, e := range entries {
		r.partial = r.partial || strings.HasSuffix(e.Name(), ".promisor")
		if name, ok := strings.CutSuffix(e.Name(), ".idx"); ok {
			p, err := openPack(filepath.Join(dir, "pack", name), len(r.packs))
			if errors.Is(err, fs.ErrNotExist) {
				continue // git is replacing it
			} else if err != nil {
				return err
			}
			r.packs = append(r.packs, p)
		}
	}
	for _, line := range readLines(filepath.Join(dir, "info", "alternates")) {
		if depth < maxAlternateDepth && !strings.HasPrefix(line, "#") {
			if err := r.addObjects(resolve(dir, line), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand lists the objects whose hashes start with prefix.
func (r *Repo) expand(prefix commits.Prefix) map[Hash]bool {
	found := map[Hash]bool{}
	for _, p := range r.packs {
		for i := p.search(&prefix.Floor); i < p.count && prefix.Matches(p.hash(i)); i++ {
			found[*p.hash(i)] = true
		}
	}
	fan := prefix.Floor.String()[:2]
	for _, dir := range r.objectDirs {
		entries, _ := os.ReadDir(filepath.Join(dir, fan)) // most of these folders do not exist
		for _, e := range entries {
			if h := Hash(plumbing.NewHash(fan + e.Name())); prefix.Matches(&h) {
				found[h] = true
			}
		}
	}
	return found
}

var unsupported = regexp.MustCompile(`(?im)^\s*(objectformat\s*=\s*sha256|refstorage\s*=\s*reftable)`)

// locate returns the folder that holds HEAD, and the one that holds refs and
// objects. They differ in a linked work tree.
func locate(path string) (git, common string, err error) {
	git = path
	if info, err := os.Stat(filepath.Join(path, ".git")); err == nil && info.IsDir() {
		git = filepath.Join(path, ".git")
	} else if lines := readLines(filepath.Join(path, ".git")); len(lines) > 0 {
		git = resolve(path, strings.TrimSpace(strings.TrimPrefix(lines[0], "gitdir:")))
	}
	common = git
	if lines := readLines(filepath.Join(git, "commondir")); len(lines) > 0 {
		common = resolve(git, lines[0])
	}
	for _, need := range []string{filepath.Join(git, "HEAD"), filepath.Join(common, "objects")} {
		if _, err := os.Stat(need); err != nil {
			return "", "", fmt.Errorf("%s: %w: %w", path, ErrNotRepository, err)
		}
	}
	config, _ := os.ReadFile(filepath.Join(common, "config")) // optional
	if m := unsupported.FindSubmatch(config); m != nil {
		return "", "", fmt.Errorf("%s: %w that patchtrace can read: it has %s", path, ErrNotRepository, m[1])
	}
	return git, common, nil
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// readLines returns the lines of an optional file that are not blank.
func readLines(path string) []string {
	data, _ := os.ReadFile(path)
	var lines []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
