package versions

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/patchtrace/patchtrace/advisory"
)

// PURL is a package URL in the terms of advisories.
type PURL struct {
	// Package has no ecosystem if the URL's type is no language's registry.
	Package advisory.Package
	Version string
	// Repository is set if the URL names a forge's project, or gives its source.
	Repository string
	// Rebuilt is true for a distribution's package, which may hold backported
	// fixes under upstream's version.
	Rebuilt bool
}

var (
	hostOfType    = map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
	distributions = map[string]bool{"deb": true, "rpm": true, "apk": true, "alpm": true}
	separators    = regexp.MustCompile(`[-_.]+`)
	majorSuffix   = regexp.MustCompile(`^v\d+(/|$)`)
)

// IsPURL reports whether text is meant as a package URL.
func IsPURL(text string) bool { return strings.HasPrefix(strings.ToLower(text), "pkg:") }

// ParsePURL reads a package URL, such as pkg:npm/undici@6.11.0.
func ParsePURL(text string) (PURL, error) {
	// People write an npm scope's "@" as it is, though the standard wants it encoded.
	parsed, err := packageurl.FromString(strings.Replace(text, "/@", "/%40", 1))
	if err != nil {
		return PURL{}, fmt.Errorf("%.100q is not a package URL such as pkg:npm/undici@6.11.0: %w", text, err)
	}
	p := PURL{
		Package: advisory.Package{Name: parsed.Name},
		Version: parsed.Version,
		Rebuilt: distributions[parsed.Type],
	}
	if registered, ok := advisory.ParsePURL(parsed.String()); ok {
		p.Package = registered
	}
	if host, ok := hostOfType[parsed.Type]; ok {
		p.Repository, _ = advisory.RepositoryURL("https://" + host + "/" + parsed.Namespace + "/" + parsed.Name)
	} else {
		p.Repository = SourceRepository(parsed.Qualifiers.Map()["vcs_url"])
	}
	return p, nil
}

// SourceRepository returns the repository of a location such as
// "git+https://github.com/o/r.git@v1", or "".
func SourceRepository(location string) string {
	_, address, ok := strings.Cut(location, "://")
	if !ok {
		return ""
	}
	address, _, _ = strings.Cut(strings.TrimPrefix(address, "git@"), "@")
	repository, _ := advisory.RepositoryURL("https://" + address)
	return repository
}

// Key is the same for every spelling of a package's name that its registry accepts.
func Key(p advisory.Package) advisory.Package {
	key := advisory.Package{Ecosystem: strings.ToLower(p.Ecosystem), Name: strings.ToLower(p.Name)}
	switch key.Ecosystem {
	case "pypi", "crates.io":
		key.Name = separators.ReplaceAllString(key.Name, "-")
	case "swifturl":
		key.Name = strings.TrimSuffix(strings.TrimPrefix(key.Name, "https://"), ".git")
	}
	return key
}

// Owners returns the keys of the packages that would hold the one that an
// advisory names. Beyond its own, those are the modules above a Go import path.
func Owners(named advisory.Package) []advisory.Package {
	key := Key(named)
	owners := []advisory.Package{key}
	if key.Ecosystem != "go" {
		return owners
	}
	host, _, _ := strings.Cut(key.Name, "/")
	if !strings.Contains(host, ".") && host != "stdlib" && host != "toolchain" {
		return append(owners, advisory.Package{Ecosystem: "go", Name: "stdlib"})
	}
	for end := strings.LastIndexByte(key.Name, '/'); end > 0; end = strings.LastIndexByte(key.Name[:end], '/') {
		if majorSuffix.MatchString(key.Name[end+1:]) {
			break // another major version is another module
		}
		owners = append(owners, advisory.Package{Ecosystem: "go", Name: key.Name[:end]})
	}
	return owners
}
