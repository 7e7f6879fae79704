package clones

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// source is a location after the rules were applied. It has a local path or a remote.
type source struct {
	key   string
	shown string // the location as results and logs give it: no credentials
	local string
	// remote is where to fetch from. Its credentials are the operator's.
	remote *url.URL
	// trusted is true if the operator named remote's origin.
	trusted bool
	// mirrored is true if remote is not the repository's own address.
	mirrored bool
}

func (s *Store) resolve(location string, operator bool) (source, error) {
	if operator && !strings.Contains(location, "://") && !scpLike.MatchString(location) {
		return resolveLocal(location)
	}
	u, err := url.Parse(sshAsURL(location))
	if err != nil || u.Host == "" && (!operator || u.Scheme != "file") {
		return source{}, fmt.Errorf("%w: %q is not an https URL", ErrRefused, redact(location))
	}
	if operator && u.Scheme == "file" {
		return resolveLocal(filePath(u))
	}
	src := source{shown: bare(u), remote: u, trusted: operator}
	src.key = keyOf(src.shown)
	if !operator {
		u.User = nil
		if !s.options.watches(nameOf(src.shown)) {
			return source{}, fmt.Errorf("%s: %w", src.shown, ErrNotWatched)
		}
	}
	if u.RawQuery != "" || !plainPath(u.Path) {
		return source{}, fmt.Errorf("%w: %q is not the plain address of a repository", ErrRefused, src.shown)
	}
	u.Path, u.RawPath, u.Fragment = strings.TrimRight(u.Path, "/"), "", ""
	if m, rest, ok := findMirror(s.options.Mirrors, u); ok {
		return m.apply(src, rest)
	}
	if !operator {
		return src, s.options.admit(u)
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return source{}, fmt.Errorf("%w: %s: only http and https are cloned; clone it with git and give the folder",
			ErrRefused, src.shown)
	}
	return src, nil
}

// admit applies the rules for an address that the operator did not name.
func (o Options) admit(u *url.URL) error {
	if u.Scheme != "https" {
		return fmt.Errorf("%w: %s is not an https URL", ErrRefused, bare(u))
	}
	if !o.allows(u.Host) {
		return fmt.Errorf("%w: %s is not an allowed host (see --allow-host)", ErrRefused, u.Host)
	}
	return nil
}

var (
	plainSegment = regexp.MustCompile(`^[\pL\pN_.~+@=,-]+$`)
	scpLike      = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.*)$`)
	credentials  = regexp.MustCompile(`(^|//)[^/]*:?[^\s]*@`)
	notInKey     = regexp.MustCompile(`[^a-z0-9]+`)
)

// plainPath reports whether no server or file system can read p as leading
// out of the folder that it is joined to.
func plainPath(p string) bool {
	if p = strings.Trim(p, "/"); p == "" {
		return true
	}
	for segment := range strings.SplitSeq(p, "/") {
		if !plainSegment.MatchString(segment) || strings.Trim(strings.TrimSuffix(segment, ".git"), ".") == "" {
			return false
		}
	}
	return len(p) <= 512
}

// sshAsURL rewrites git's "user@host:path" as a URL, and leaves the rest alone.
func sshAsURL(location string) string {
	return scpLike.ReplaceAllString(location, "ssh://$1/$2")
}

// bare is u without the parts that may hold a secret.
func bare(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String()
}

// redact removes what may be a secret from text that need not parse as a URL.
func redact(text string) string {
	text, _, _ = strings.Cut(credentials.ReplaceAllString(text, "$1"), "?")
	return text
}

// nameOf is "host/path", the same for every spelling of a repository's URL.
// Unlike advisory.RepositoryKey it keeps the whole path: a file that is served
// from within a repository must not pass for the repository.
func nameOf(shown string) string {
	_, name, _ := strings.Cut(strings.ToLower(shown), "://")
	name = strings.Replace(strings.TrimPrefix(name, "www."), ":443/", "/", 1)
	return strings.TrimSuffix(name, ".git")
}

func keyOf(shown string) string {
	name := nameOf(shown)
	return makeKey(name, name)
}

// makeKey joins a label for people to a hash of identity. Keys are valid as
// file names, NATS tokens and index names.
func makeKey(label, identity string) string {
	label = notInKey.ReplaceAllString(strings.ToLower(label), "-")
	label = strings.Trim(label[:min(len(label), 48)], "-")
	sum := sha256.Sum256([]byte(identity))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", label, sum[:8]), "-")
}
