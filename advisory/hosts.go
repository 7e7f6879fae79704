package advisory

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// savannahFront matches the hosts that Savannah has for each way to reach a repository.
var savannahFront = regexp.MustCompile(`^(?:(?:cgit|gitweb|git|https?)\.)?git\.(?:savannah|sv)\.((?:non)?gnu\.org)$`)

// usualAddress rewrites a link to one of a site's other hosts, or other layouts, as the usual one.
func usualAddress(host string, path []string) (string, []string) {
	if m := savannahFront.FindStringSubmatch(host); m != nil {
		return "git.savannah." + m[1], path
	}
	switch bare := bareHost(host); {
	case bare == "web.git.kernel.org":
		return "git.kernel.org", path
	case bare == "api.github.com" && at(path, 0) == "repos":
		return "github.com", path[1:]
	case bare == "raw.githubusercontent.com" && len(path) > 2:
		return "github.com", slices.Insert(path, 2, "raw")
	case bare == "sourceware.org" && at(path, 0) == "cgit" && len(path) > 1:
		name := strings.TrimSuffix(path[1], ".git") + ".git"
		return bare, append([]string{"git", name}, path[2:]...)
	case bare == "gerrit.wikimedia.org" && at(path, 0) == "g":
		return bare, append([]string{"r"}, path[1:]...)
	}
	return host, path
}

// gerritChange matches [/PREFIX]/c/PROJECT/+/NUMBER, and the older form with "/#" before the "/c".
var gerritChange = regexp.MustCompile(`^((?:/[\w-]+)??)(?:/#)?/c/(.+?)/\+/\d{1,9}(?:/|$)`)

// gerritProject returns the clone URL of the project that a change under review belongs to.
func gerritProject(u *url.URL) (string, bool) {
	address := u.Path
	if strings.HasPrefix(u.Fragment, "/c/") {
		address = strings.TrimSuffix(address, "/") + "/#" + u.Fragment
	}
	m := gerritChange.FindStringSubmatch(address)
	if m == nil || styleOf(u.Host) != unknownStyle {
		return "", false
	}
	return cloneURL(u.Scheme, gerritSource(u.Host), segments(m[1]+"/"+m[2])), true
}

// gerritSource returns the host that serves a Gerrit's repositories, which by default is Gerrit itself.
func gerritSource(host string) string {
	for _, suffix := range []string{"-review.googlesource.com", "-review.git.corp.google.com"} {
		if site, ok := strings.CutSuffix(host, suffix); ok {
			return site + ".googlesource.com"
		}
	}
	switch host {
	case "review.opendev.org", "review.openstack.org":
		return "opendev.org"
	case "codereview.qt-project.org":
		return "code.qt.io"
	}
	return host
}

// withoutGitiles drops the part of a path that leads to the browser inside a Gerrit.
func withoutGitiles(path []string) []string {
	i := slices.Index(path, "gitiles")
	if at(path, i-1) != "plugins" {
		return path
	}
	return slices.Concat(path[:i-1], path[i+1:])
}
