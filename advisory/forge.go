package advisory

import (
	"net/url"
	"slices"
	"strings"
)

// style is the layout of a forge's URLs.
type style int

const (
	unknownStyle style = iota
	githubStyle        // /owner/name/commit/SHA
	gitlabStyle        // /group/subgroup/name/-/commit/SHA
	gitilesStyle       // /any/path/+/SHA
	azureStyle         // /organisation/project/_git/name/commit/SHA
)

func styleOf(host string) style {
	switch host {
	case "github.com", "bitbucket.org", "codeberg.org", "gitea.com", "gitee.com", "gitcode.com",
		"opendev.org", "git.sr.ht", "code.ffmpeg.org":
		return githubStyle
	case "salsa.debian.org", "invent.kde.org", "code.videolan.org", "framagit.org", "git.drupalcode.org":
		return gitlabStyle
	}
	switch {
	case strings.HasPrefix(host, "gitlab."):
		return gitlabStyle
	case strings.HasSuffix(host, ".googlesource.com") && !strings.HasSuffix(host, "-review.googlesource.com"):
		return gitilesStyle
	case host == "dev.azure.com", strings.HasSuffix(host, ".visualstudio.com"):
		return azureStyle
	}
	return unknownStyle
}

// siteSection reports whether a forge keeps this first path element for itself.
func siteSection(name string) bool {
	return slices.Contains([]string{
		"about", "advisories", "api", "apps", "blog", "collections", "contact", "customer-stories", "downloads", "enterprise",
		"explore", "features", "groups", "help", "login", "marketplace", "notifications", "orgs", "search", "security",
		"settings", "site", "snippets", "sponsors", "topics", "user-attachments", "users",
	}, name)
}

func kernelTree(owner string) []string {
	name := "linux.git"
	if slices.Contains([]string{"tip", "bpf"}, owner) {
		name = owner + ".git"
	} else if owner == "netdev" {
		name = "net.git"
	}
	return []string{"pub", "scm", "linux", "kernel", "git", owner, name}
}

// cloneURL turns the address at which a repository is browsed into the one that
// git takes. It returns "" for a path that could step out of a mirror's folder.
func cloneURL(scheme, host string, path []string) string {
	if styleOf(host) == unknownStyle {
		if first := at(path, 0); first == "cgit" || first == "gitweb" || first == "cgi-bin" {
			path = path[1:]
		}
		path = slices.DeleteFunc(slices.Clone(path), func(s string) bool { return strings.HasSuffix(s, ".cgi") })
		switch bareHost(host) {
		case "git.kernel.org":
			if at(path, 0) != "pub" {
				path = append([]string{"pub", "scm"}, path...)
			}
		case "git.savannah.gnu.org", "git.savannah.nongnu.org", "git.postgresql.org":
			if at(path, 0) != "git" {
				path = append([]string{"git"}, path...)
			}
		case "cgit.freedesktop.org":
			host = "gitlab.freedesktop.org"
		case "sourceforge.net":
			host = "git.code.sf.net"
		case "gitbox.apache.org", "git-wip-us.apache.org", "git1-us-west.apache.org", "git.apache.org":
			host, path = "github.com", []string{"apache", last(path)}
		}
	} else if host == "go.googlesource.com" && len(path) == 1 {
		host, path = "github.com", []string{"golang", path[0]}
	}
	joined := strings.Join(path, "/")
	if styleOf(host) != unknownStyle && strings.HasSuffix(strings.ToLower(joined), ".git") {
		joined = joined[:len(joined)-len(".git")]
	}
	for name := range strings.SplitSeq(joined, "/") {
		if !pathName.MatchString(name) || strings.Trim(name, ".") == "" {
			return ""
		}
	}
	return scheme + "://" + host + "/" + joined
}

// RepositoryURL returns the clone URL of the repository that a link points
// into, if the link's host or shape shows that it points into one.
func RepositoryURL(link string) (string, bool) {
	l, _ := parseLink(link)
	return l.repository, l.repository != ""
}

// statedURL is [RepositoryURL] for a field that is known to hold a repository,
// and so may hold one of any shape.
func statedURL(raw string) string {
	if repository, ok := RepositoryURL(raw); ok {
		return repository
	}
	u, ok := parseURL(raw)
	if !ok || styleOf(bareHost(u.Host)) != unknownStyle || strings.HasSuffix(u.Host, ".github.com") {
		return ""
	}
	host, path := usualAddress(u.Host, segments(u.Path))
	return cloneURL(u.Scheme, host, path)
}

// RepositoryKey returns one key, such as "github.com/apache/tomcat", for all
// spellings of a repository's URL: any scheme or letter case, with or without
// "www.", ".git" or a final slash. What is not a URL is returned as it is.
func RepositoryKey(url string) string {
	repository := statedURL(url)
	if repository == "" {
		return url
	}
	_, key, _ := strings.Cut(strings.ToLower(repository), "://")
	return strings.TrimSuffix(bareHost(key), ".git")
}

// CommitURL returns the web page of a commit, or "" if the repository is not an http(s) URL.
func CommitURL(repository, hash string) string {
	u, err := url.Parse(repository)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || hash == "" {
		return ""
	}
	hash = url.PathEscape(hash)
	site, path, host := u.Scheme+"://"+u.Host, strings.TrimRight(u.EscapedPath(), "/"), bareHost(u.Hostname())
	home := site + strings.TrimSuffix(path, ".git")
	switch host {
	case "bitbucket.org":
		return home + "/commits/" + hash
	case "pagure.io", "src.fedoraproject.org":
		return home + "/c/" + hash
	case "git.code.sf.net":
		return "https://sourceforge.net" + path + "/ci/" + hash + "/"
	case "git.kernel.org", "git.busybox.net", "git.netfilter.org", "git.zx2c4.com", "git.launchpad.net":
		return site + path + "/commit/?id=" + hash
	case "git.savannah.gnu.org", "git.savannah.nongnu.org", "git.postgresql.org":
		return site + "/cgit" + strings.TrimPrefix(path, "/git") + "/commit/?id=" + hash
	case "sourceware.org":
		return site + "/cgit/" + strings.TrimSuffix(last(segments(path)), ".git") + "/commit/?id=" + hash
	case "gerrit.wikimedia.org":
		return site + "/g" + strings.TrimPrefix(strings.TrimSuffix(path, ".git"), "/r") + "/+/" + hash
	case "code.qt.io":
		return site + "/cgit" + strings.TrimSuffix(path, ".git") + ".git/commit/?id=" + hash
	case "git.ffmpeg.org":
		return site + "/gitweb" + path + "/commit/" + hash
	case "git.gnupg.org":
		return site + "/cgi-bin/gitweb.cgi?p=" + last(segments(path)) + ";a=commit;h=" + hash
	}
	switch styleOf(host) {
	case gitlabStyle:
		return home + "/-/commit/" + hash
	case gitilesStyle:
		return home + "/+/" + hash
	}
	return home + "/commit/" + hash
}
