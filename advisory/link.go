package advisory

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// page is the kind of page that a link into a repository shows.
type page int

const (
	homePage page = iota
	filePage
	otherPage
	issuePage
	releasePage
	pullPage
	commitPage
	advisoryPage
)

// link is what a URL says about a repository.
type link struct {
	repository string // a clone URL; empty if the URL does not reveal one
	page       page
	hash       string
	number     int    // of the issue or pull request
	file       string // the last element of a filePage's path
}

const maxURL = 4096

var (
	hexHash  = regexp.MustCompile(`^([0-9a-f]{7,40}|[0-9a-f]{64})$`)
	archived = regexp.MustCompile(`^https?://web\.archive\.org/web/[^/]+/(https?):/+(.*)$`)
	scpLike  = regexp.MustCompile(`^(?:(?:git|ssh|git\+ssh)://)?[\w.-]+@([\w.-]+):([A-Za-z_~].*)$`)
	noScheme = regexp.MustCompile(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+/`)
	hostName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(:\d+)?$`)
	pathName = regexp.MustCompile(`^[\w.~+@-]+$`)
)

// parseURL reads a web or git address as people write them, and returns it as
// http(s) without credentials.
func parseURL(raw string) (*url.URL, bool) {
	if len(raw) > maxURL {
		return nil, false
	}
	raw = strings.TrimRight(strings.TrimSpace(raw), ".,;)>")
	raw = strings.TrimPrefix(raw, "scm:git:")
	u, err := url.Parse(withScheme(raw))
	if err != nil {
		return nil, false
	}
	switch strings.TrimPrefix(u.Scheme, "git+") {
	case "https":
		u.Scheme = "https"
	case "http":
		// Old references predate https. A port, though, belongs to its scheme.
		if u.Scheme = "http"; u.Port() == "" || u.Port() == "80" {
			u.Scheme, u.Host = "https", u.Hostname()
		}
	case "git", "ssh":
		u.Scheme, u.Host = "https", u.Hostname()
	default:
		return nil, false
	}
	u.User, u.Host = nil, strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	return u, hostName.MatchString(u.Host)
}

// withScheme rewrites the forms of address that [url.Parse] would misread.
func withScheme(raw string) string {
	// Nearly every link is plain, and the patterns are slow.
	if strings.HasPrefix(raw, "https://") && !strings.HasPrefix(raw, "https://web.archive.org/") {
		return raw
	}
	if m := archived.FindStringSubmatch(raw); m != nil {
		return m[1] + "://" + m[2]
	}
	if m := scpLike.FindStringSubmatch(raw); m != nil {
		return "https://" + m[1] + "/" + m[2]
	}
	if noScheme.MatchString(raw) {
		return "https://" + raw
	}
	return raw
}

// parseLink reports whether raw has the shape of a link into a repository.
func parseLink(raw string) (link, bool) {
	u, ok := parseURL(raw)
	if !ok {
		return link{}, false
	}
	path := segments(u.Path)
	if slices.Contains(path, "..") || bareHost(u.Host) == "gist.github.com" {
		return link{}, false
	}
	// A change's number is left out: "#N" in a commit's message means an issue.
	if repository, ok := gerritProject(u); ok {
		return link{repository: repository, page: pullPage}, repository != ""
	}
	u.Host, path = usualAddress(u.Host, path)
	host := bareHost(u.Host)
	query := parseQuery(u.RawQuery)

	var root []string
	var l link
	switch style := styleOf(host); {
	case style != unknownStyle && style != gitilesStyle:
		u.Host = host
		if root, ok = forgeRoot(style, path); !ok {
			return link{}, false
		}
		l = forgePage(path[len(root):], query)
	case style == gitilesStyle || slices.Contains(path, "+"):
		root, l = gitilesPage(withoutGitiles(path))
	default:
		if root, l, ok = selfHostedPage(host, path, query); !ok {
			return link{}, false
		}
	}
	l.repository = cloneURL(u.Scheme, u.Host, root)
	return l, l.repository != "" || l.hash != ""
}

// forgeRoot returns the leading elements of path that name a repository.
func forgeRoot(s style, path []string) ([]string, bool) {
	end := 2
	switch s {
	case azureStyle:
		marker := slices.Index(path, "_git")
		if marker < 0 {
			return nil, false
		}
		end = marker + 2
	case gitlabStyle:
		// Subgroups nest, and old links lack the "-" that ends the project's path.
		if end = slices.Index(path, "-"); end < 0 {
			end = firstPage(path)
		}
	}
	if end < 2 || len(path) < end || siteSection(strings.ToLower(path[0])) {
		return nil, false
	}
	return path[:end], true
}

// firstPage returns where the name of a page follows owner and repository, or len(path).
func firstPage(path []string) int {
	for i := 2; i < len(path); i++ {
		if _, ok := pageNamed(path[i]); ok {
			return i
		}
	}
	return len(path)
}

func pageNamed(name string) (page, bool) {
	switch name {
	case "commit", "commits", "changeset", "changesets":
		return commitPage, true
	case "pull", "pulls", "merge_requests", "pull-requests", "pull-request", "pullrequest":
		return pullPage, true
	case "issues", "issue", "work_items":
		return issuePage, true
	case "releases", "tags", "compare", "milestone", "milestones":
		return releasePage, true
	case "blob", "tree", "raw", "blame", "src", "uploads", "files":
		return filePage, true
	case "wiki", "wikis", "discussions", "security", "pipelines", "branches", "snippets":
		return otherPage, true
	}
	return otherPage, false
}

// forgePage reads what follows the repository in a link to GitHub, GitLab, Gitea or their like.
func forgePage(rest []string, query map[string]string) link {
	if len(rest) > 0 && rest[0] == "-" {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return link{page: homePage}
	}
	kind, _ := pageNamed(rest[0])
	l := link{page: kind}
	switch kind {
	case commitPage:
		// /commits/SHA/dir is the history of a folder.
		if len(rest) == 2 || len(rest) > 2 && (rest[0] == "commit" || rest[2] == "raw") {
			l.hash = parseHash(rest[1])
		}
		if l.hash == "" {
			l.page = otherPage
		}
	case pullPage, issuePage:
		if l.number = parseNumber(at(rest, 1)); l.number == 0 {
			return link{page: otherPage}
		}
		if kind == pullPage {
			if l.hash = cmp.Or(parseHash(at(rest, 3)), parseHash(query["commit_id"])); l.hash != "" {
				l.page = commitPage
			}
		}
	case filePage:
		l.file = last(rest)
	case otherPage:
		if rest[0] == "security" && at(rest, 1) == "advisories" {
			l.page = advisoryPage
		}
	}
	return l
}

func gitilesPage(path []string) ([]string, link) {
	i := slices.IndexFunc(path, func(s string) bool { return strings.HasPrefix(s, "+") })
	if i < 0 {
		return path, link{page: homePage}
	}
	// After the hash comes a path: a file at that commit, unless "^!" asks for the diff.
	revision, diff := strings.CutSuffix(at(path, i+1), "^!")
	if hash := parseHash(revision); hash != "" && path[i] == "+" && (diff || len(path) == i+2) {
		return path[:i], link{page: commitPage, hash: hash}
	}
	return path[:i], link{page: filePage, file: last(path)}
}

// selfHostedPage recognises a repository browser on a host of any name.
func selfHostedPage(host string, path []string, query map[string]string) (root []string, l link, ok bool) {
	commit := func(root []string, revision string) ([]string, link, bool) {
		if hash := parseHash(revision); hash != "" {
			return root, link{page: commitPage, hash: hash}, true
		}
		return nil, link{}, false
	}
	isDiff := func(action string) bool {
		return slices.Contains([]string{"commit", "commitdiff", "commitdiff_plain", "patch"}, action)
	}
	if i := slices.Index(path, "-"); i >= 2 && i+1 < len(path) { // GitLab
		_, ok := pageNamed(path[i+1])
		return path[:i], forgePage(path[i:], query), ok
	}
	if project := query["p"]; strings.HasSuffix(project, ".git") || project != "" && isDiff(query["a"]) { // gitweb
		root = append(slices.Clone(path), segments(project)...)
		if hash := parseHash(query["h"]); hash != "" && isDiff(query["a"]) {
			return commit(root, hash)
		}
		return root, link{page: otherPage}, true
	}
	if isDiff(query["a"]) && query["h"] != "" {
		return commit(path, query["h"])
	}
	switch {
	case host == "git.kernel.org" && len(path) == 2 && path[0] == "linus":
		return commit(kernelTree("torvalds"), path[1])
	case host == "git.kernel.org" && len(path) == 3 && path[1] == "c":
		return commit(kernelTree(path[0]), path[2])
	case host == "sourceforge.net" && len(path) == 5 && path[0] == "p" && path[3] == "ci":
		return commit(path[:3], path[4])
	case (host == "pagure.io" || host == "src.fedoraproject.org") && len(path) > 2 && path[len(path)-2] == "c":
		return commit(path[:len(path)-2], last(path))
	case len(path) == 6 && path[0] == "projects" && path[2] == "repos" && path[4] == "commits": // Bitbucket Server
		return commit([]string{"scm", path[1], path[3] + ".git"}, path[5])
	case len(path) > 1 && path[len(path)-2] == "changeset" && len(last(path)) == 40: // Trac, whose numbers are Subversion's
		return commit(nil, last(path))
	}
	for i, name := range path {
		if revision := cmp.Or(query["id"], query["h"]); revision != "" && query["id2"] == "" && (name == "commit" || name == "patch" || name == "diff") { // cgit
			if hash := parseHash(revision); hash != "" {
				return commit(path[:i], hash)
			}
		}
		if i+2 == len(path) && (isDiff(name) && name != "patch" || name == "commits") || i > 0 && strings.HasSuffix(path[i-1], ".git") && isDiff(name) {
			if end := firstPage(path); end < i { // Gitea's /pulls/N/commits/SHA, or /src/commit/SHA
				l = forgePage(path[end:], query)
				return path[:end], l, l.hash != ""
			}
			if hash := parseHash(at(path, i+1)); hash != "" {
				return commit(path[:i], hash)
			}
		}
	}
	if i := slices.IndexFunc(path, func(s string) bool { return strings.HasSuffix(s, ".git") }); i >= 0 {
		if i+1 < len(path) {
			l.page = otherPage
		}
		return path[:i+1], l, true
	}
	return nil, link{}, false
}

// parseQuery also splits at semicolons, plain or escaped, which gitweb uses and net/url refuses.
func parseQuery(raw string) map[string]string {
	if unescaped, err := url.PathUnescape(raw); err == nil {
		raw = unescaped
	}
	query := map[string]string{}
	for pair := range strings.FieldsFuncSeq(raw, func(r rune) bool { return r == '&' || r == ';' }) {
		key, value, _ := strings.Cut(pair, "=")
		query[key] = value
	}
	return query
}

func trimPatch(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, ".patch"), ".diff") }

// parseHash returns s as a lower-case commit hash, or "" if it is anything else.
func parseHash(s string) string {
	if s = trimPatch(strings.ToLower(s)); hexHash.MatchString(s) {
		return s
	}
	return ""
}

func parseNumber(s string) int {
	n, err := strconv.ParseUint(trimPatch(s), 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func bareHost(host string) string { return strings.TrimPrefix(strings.ToLower(host), "www.") }

func at(list []string, i int) string {
	if i < 0 || i >= len(list) {
		return ""
	}
	return list[i]
}

func last(list []string) string { return at(list, len(list)-1) }
