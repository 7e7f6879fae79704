package inspect

import (
	"encoding/json"
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

const (
	maxManifests    = 2000
	maxManifestSize = 512 << 10
)

// manifest is a kind of file that declares a package.
type manifest struct {
	ecosystem string
	// pattern matches the file's name.
	pattern string
	// declared returns the package's name.
	declared func(file string, content []byte) string
}

var manifests = []manifest{
	{"npm", "package.json", jsonName},
	{"Packagist", "composer.json", jsonName},
	{"Maven", "pom.xml", artifactID},
	{"Maven", "build.gradle*", folderName},
	{"Go", "go.mod", matching(`(?m)^module\s+"?([^\s"]+)`)},
	{"crates.io", "Cargo.toml", assignedName},
	{"PyPI", "pyproject.toml", assignedName},
	{"PyPI", "setup.cfg", assignedName},
	{"PyPI", "setup.py", matching(`\bname\s*=\s*["']([\w.-]+)`)},
	{"RubyGems", "*.gemspec", fileStem},
	{"NuGet", "*.csproj", fileStem},
	{"NuGet", "*.nuspec", fileStem},
	{"Hex", "mix.exs", matching(`\bapp:\s*:(\w+)`)},
	{"Pub", "pubspec.yaml", matching(`(?m)^name:\s*(\w+)`)},
}

var assignedName = matching(`(?m)^name\s*=\s*["']?([\w.-]+)`)

func matching(pattern string) func(string, []byte) string {
	expression := regexp.MustCompile(pattern)
	return func(_ string, content []byte) string {
		if match := expression.FindSubmatch(content); match != nil {
			return string(match[1])
		}
		return ""
	}
}

func jsonName(_ string, content []byte) string {
	var m struct{ Name string }
	_ = json.Unmarshal(content, &m) // one that is malformed declares nothing
	return m.Name
}

func artifactID(_ string, content []byte) string {
	var pom struct {
		ArtifactID string `xml:"artifactId"`
	}
	_, body, _ := strings.Cut(string(content), "<project") // the prologue may name an encoding that Go lacks
	_ = xml.Unmarshal([]byte("<project"+body), &pom)       // one that is malformed declares nothing
	return pom.ArtifactID
}

func folderName(file string, _ []byte) string { return path.Base(path.Dir(file)) }

func fileStem(file string, _ []byte) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

func (r *Report) checkPackages(reader *objects.Reader, files []objects.Entry, packages []advisory.Package) {
	kinds := slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool {
		return !slices.ContainsFunc(packages, func(p advisory.Package) bool { return p.Ecosystem == m.ecosystem })
	})
	if len(kinds) == 0 {
		return
	}
	read := 0
	for _, file := range files {
		kind, ok := kindOf(kinds, file.Name)
		if !ok || read == maxManifests {
			continue
		}
		read++
		content, _ := reader.Blob(file.Hash, maxManifestSize) // one that cannot be read declares nothing
		name := kind.declared(file.Name, content)
		if slices.ContainsFunc(packages, func(p advisory.Package) bool { return p.Ecosystem == kind.ecosystem && declares(name, p) }) {
			r.Manifest = file.Name
			r.add(factorDeclared, "%.120s declares the package", file.Name)
			return
		}
	}
	r.add(factorNotDeclared, "no manifest in it declares the package")
}

// copiesOfOthers are the folders whose manifests are not the project's own.
var copiesOfOthers = strings.Fields("node_modules vendor vendored third_party third-party external fixtures testdata")

func holdsCopies(folder string) bool { return slices.Contains(copiesOfOthers, folder) }

func kindOf(kinds []manifest, file string) (manifest, bool) {
	for _, kind := range kinds {
		if matches, _ := path.Match(kind.pattern, path.Base(file)); matches {
			return kind, !slices.ContainsFunc(strings.Split(file, "/"), holdsCopies)
		}
	}
	return manifest{}, false
}

func declares(declared string, p advisory.Package) bool {
	name := p.Name
	switch p.Ecosystem {
	case "Go": // an advisory may name a folder of the module
		return declared != "" && strings.HasPrefix(name+"/", declared+"/")
	case "Maven":
		name = name[strings.LastIndexByte(name, ':')+1:]
	}
	return clue.Plain(declared) != "" && clue.Plain(declared) == clue.Plain(name)
}
