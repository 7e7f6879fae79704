package clones

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// resolveLocal describes a repository that the operator named by its path.
func resolveLocal(path string) (source, error) {
	dir, ok := findGitDir(path)
	if !ok {
		if _, err := os.Stat(path); err != nil {
			return source{}, fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		return source{}, fmt.Errorf("%s: %w: want the top of a work tree, or a bare repository", path, ErrNotFound)
	}
	top := dir
	if filepath.Base(dir) == ".git" {
		top = filepath.Dir(dir)
	}
	src := source{key: makeKey("local-"+filepath.Base(top), dir), shown: origin(dir), local: dir}
	if src.shown == "" {
		src.shown = top
	}
	return src, nil
}

// findGitDir is gitDir for a path that may lack or add the ".git" suffix.
func findGitDir(path string) (string, bool) {
	if path == "" {
		return "", false
	}
	path = filepath.Clean(path)
	for _, candidate := range []string{path, path + ".git", strings.TrimSuffix(path, ".git")} {
		if dir, ok := gitDir(candidate); ok {
			return dir, true
		}
	}
	return "", false
}

// gitDir returns the real path of the folder that holds the objects and refs
// of the work tree or bare repository at path.
func gitDir(path string) (string, bool) {
	dir := filepath.Join(path, ".git")
	if target, ok := pointer(dir, "gitdir:"); ok {
		dir = target // a submodule or a linked work tree
	} else if !exists(dir) {
		dir = path
	}
	if common, ok := pointer(filepath.Join(dir, "commondir"), ""); ok {
		dir = common
	}
	if !exists(filepath.Join(dir, "HEAD")) || !exists(filepath.Join(dir, "objects")) {
		return "", false
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return dir, err == nil
}

// pointer reads a file that holds prefix and a path relative to the file.
func pointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(string(data), prefix)
	if err != nil || !ok {
		return "", false
	}
	if target = strings.TrimSpace(target); !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, true
}

// origin returns the web address of the remote "origin", or "".
func origin(gitDir string) string {
	data, err := os.ReadFile(filepath.Join(gitDir, "config"))
	cfg := config.New()
	if err != nil || config.NewDecoder(strings.NewReader(string(data))).Decode(cfg) != nil {
		return ""
	}
	u, err := url.Parse(sshAsURL(cfg.Section("remote").Subsection("origin").Option("url")))
	if err != nil || u.Host == "" {
		return ""
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		u.Scheme, u.Host = "https", u.Hostname()
	}
	return strings.TrimSuffix(bare(u), ".git")
}

func filePath(u *url.URL) string {
	if p := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(p) != "" {
		return filepath.FromSlash(p)
	}
	return filepath.FromSlash(u.Path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
