package main

import (
	"fmt"
	"log/slog"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/git/clones"
)

var (
	localPath    = regexp.MustCompile(`^(\.\.?([/\\]|$)|/|~|[A-Za-z]:\\)`)
	manifestName = regexp.MustCompile(`(?i)\.(json|lock|xml|txt|toml|ya?ml|mod|sum)$`)
	mavenName    = regexp.MustCompile(`^([\w.-]+):([\w.-]+)$`)
	npmName      = regexp.MustCompile(`^(@[\w.-]+/[\w.-]+(@.+)?|[\w.-]+@v?\d.*)$`)
)

// warnOfWatches warns of each --watch pattern that is likely to match nothing.
func warnOfWatches(log *slog.Logger, o clones.Options) {
	hosts := slices.Concat(o.AllowedHosts, clones.DefaultHosts())
	for _, pattern := range o.Watch {
		if advice := adviseOnWatch(pattern, hosts); advice != "" {
			log.Warn("a --watch pattern may match nothing: "+advice, "pattern", pattern)
		}
	}
}

// adviseOnWatch returns the form that would work, or "" for a pattern that does.
func adviseOnWatch(pattern string, hosts []string) string {
	isWord := !strings.ContainsAny(pattern, "/*")
	isHost := slices.ContainsFunc(hosts, func(host string) bool {
		matches, _ := path.Match(host, strings.ToLower(pattern)) // hosts are validated
		return matches
	})
	file, err := os.Stat(pattern)
	switch {
	case versions.IsPURL(pattern) || isHost:
		return ""
	case localPath.MatchString(pattern), isWord && manifestName.MatchString(pattern), err == nil && file.Mode().IsRegular():
		return "it names repositories and packages, not files; use `serve --sbom sbom.json`, made with `" + inventory.MakeSBOM + "`"
	case mavenName.MatchString(pattern):
		return "for a package, write " + mavenName.ReplaceAllString(pattern, "pkg:maven/$1/$2")
	case npmName.MatchString(pattern):
		return "for a package, write a package URL such as pkg:npm/" + pattern
	case isWord:
		return fmt.Sprintf("it is read as an owner or a host; for a package, write a package URL such as pkg:npm/%[1]s; "+
			"for a repository, github.com/OWNER/%[1]s; for an owner, github.com/%[1]s", pattern)
	}
	return adviseOnAddress(pattern)
}

// adviseOnAddress looks at a clone address or a web page of a repository.
func adviseOnAddress(pattern string) string {
	address := pattern
	if rest, isSSH := strings.CutPrefix(pattern, "git@"); isSSH {
		address = strings.Replace(rest, ":", "/", 1)
	}
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = rest
	}
	repository, ok := advisory.RepositoryURL("https://" + address)
	if !ok || strings.Contains(pattern, "*") || clones.Watches([]string{pattern}, repository) {
		return ""
	}
	return "for that repository, write " + advisory.RepositoryKey(repository)
}

// warnOfChatRepositories warns of each --chat-repository pattern that lacks its host.
func warnOfChatRepositories(log *slog.Logger, patterns []string) {
	for _, pattern := range patterns {
		host, _, _ := strings.Cut(pattern, "/")
		if !strings.ContainsAny(host, ".*:") {
			log.Warn("a --chat-repository pattern matches nothing without a host: write github.com/OWNER/NAME", "pattern", pattern)
		}
	}
}
