package clones

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Mirror makes repositories under Prefix come from Replacement, which is an
// http(s) URL or a local folder. Prefix matches whole path segments, in any case.
type Mirror struct {
	Prefix, Replacement string
}

// ParseMirror reads "PREFIX=REPLACEMENT".
func ParseMirror(s string) (Mirror, error) {
	prefix, replacement, _ := strings.Cut(s, "=")
	m := Mirror{Prefix: prefix, Replacement: replacement}
	return m, m.validate()
}

func (m Mirror) validate() error {
	if m.Prefix == "" || m.Replacement == "" {
		return errors.New("a mirror is PREFIX=REPLACEMENT, such as https://github.com/=/srv/git")
	}
	_, _, err := m.target()
	return err
}

// target returns the replacement as a URL or as a folder.
func (m Mirror) target() (remote *url.URL, folder string, err error) {
	if !strings.Contains(m.Replacement, "://") && !scpLike.MatchString(m.Replacement) {
		return nil, m.Replacement, nil
	}
	u, err := url.Parse(m.Replacement)
	switch {
	case err != nil:
	case u.Scheme == "file":
		return nil, filePath(u), nil
	case (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery == "":
		return u, "", nil
	}
	return nil, "", fmt.Errorf("mirror %q: want a folder, or an http(s) URL with no query", redact(m.Replacement))
}

// findMirror returns the mirror with the longest prefix of u, and the rest of u.
func findMirror(mirrors []Mirror, u *url.URL) (best Mirror, rest string, found bool) {
	longest := -1
	for _, m := range mirrors {
		full := u.Host + u.Path
		prefix := m.Prefix
		if strings.Contains(prefix, "://") {
			full = u.Scheme + "://" + full
		}
		if !strings.HasSuffix(prefix, "://") {
			prefix = strings.TrimSuffix(strings.TrimRight(prefix, "/"), ".git")
		}
		if len(full) < len(prefix) || !strings.EqualFold(full[:len(prefix)], prefix) {
			continue
		}
		tail := full[len(prefix):]
		if tail == ".git" {
			tail = ""
		}
		matched := len(u.Host+u.Path) - len(tail)
		whole := tail == "" || tail[0] == '/' || strings.HasSuffix(prefix, "/")
		if whole && matched > longest {
			best, rest, found, longest = m, strings.Trim(tail, "/"), true, matched
		}
	}
	return best, rest, found
}

func (m Mirror) apply(src source, rest string) (source, error) {
	remote, folder, err := m.target()
	if err != nil {
		return source{}, err
	}
	// A prefix such as "https://" makes the host a part of the path.
	if !plainPath(rest) {
		return source{}, fmt.Errorf("%w: %q has no place in a mirror", ErrRefused, src.shown)
	}
	if remote != nil {
		remote.Path, remote.RawPath = strings.TrimRight(strings.TrimRight(remote.Path, "/")+"/"+rest, "/"), ""
		src.remote, src.trusted, src.mirrored = remote, true, true
		return src, nil
	}
	// An unmounted mirror may come back, so this is not ErrNotFound.
	if _, err := os.Stat(folder); err != nil {
		if _, again := os.Stat(folder + ".git"); again != nil {
			return source{}, fmt.Errorf("mirror of %s: %w", src.shown, err)
		}
	}
	dir, ok := descend(folder, rest)
	if !ok {
		return source{}, fmt.Errorf("%s: %w in the mirror folder", src.shown, ErrNotFound)
	}
	src.local, src.remote = dir, nil
	return src, nil
}

// descend finds the repository at rest under folder. It never enters a
// repository on the way: strangers write the files and links of a work tree.
func descend(folder, rest string) (string, bool) {
	if rest == "" {
		return findGitDir(folder)
	}
	segments := strings.Split(strings.TrimSuffix(rest, ".git"), "/")
	for i, segment := range segments {
		if _, inside := gitDir(folder); inside {
			return "", false
		}
		if i == len(segments)-1 {
			if dir, ok := gitDir(child(folder, segment+".git")); ok {
				return dir, true
			}
		}
		folder = child(folder, segment)
	}
	return gitDir(folder)
}

// child joins dir and name, or the entry that differs from name only in case.
func child(dir, name string) string {
	exact := filepath.Join(dir, name)
	if _, err := os.Stat(exact); err == nil {
		return exact
	}
	entries, _ := os.ReadDir(dir) // the caller finds no repository at exact
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return exact
}
