package versions

import (
	"regexp"
	"strings"

	"deps.dev/util/semver"

	"github.com/patchtrace/patchtrace/internal/git/release"
)

// order compares two versions. It reports false if it cannot read one of them.
type order func(a, b string) (int, bool)

// orderOf returns an ecosystem's rules. Without an ecosystem, versions are read as tags are.
func orderOf(ecosystem string) order {
	switch strings.ToLower(ecosystem) {
	case "npm":
		return bySystem(semver.NPM, withoutV)
	case "pypi":
		return bySystem(semver.PyPI, withoutV)
	case "maven":
		return bySystem(semver.Maven, withoutV)
	case "nuget":
		return bySystem(semver.NuGet, withoutV)
	case "rubygems":
		return bySystem(semver.RubyGems, withoutV)
	case "crates.io", "hex", "pub", "swifturl":
		return bySystem(semver.Cargo, withoutV)
	case "go":
		return bySystem(semver.Go, spellGo)
	case "packagist":
		return bySystem(semver.Composer, spellComposer)
	}
	return release.Compare
}

func bySystem(system semver.System, spell func(string) string) order {
	parse := func(text string) (*semver.Version, bool) {
		// Maven reads any text as a version, even "${revision}" or "[1.0,2.0)".
		if !exactVersion.MatchString(text) {
			return nil, false
		}
		version, err := system.Parse(spell(text))
		return version, err == nil && !version.IsWildcard()
	}
	return func(a, b string) (int, bool) {
		first, firstRead := parse(a)
		second, secondRead := parse(b)
		if !firstRead || !secondRead {
			return 0, false
		}
		return first.Compare(second), true
	}
}

var (
	exactVersion  = regexp.MustCompile(`^(?:go|[vV])?\d[\w.+!-]*$`)
	composerPatch = regexp.MustCompile(`-?(?:patch|pl|p)\.?(\d+)$`)
	composerStage = regexp.MustCompile(`[-.]?(alpha|beta|rc)\.?(\d+)$`)
)

func withoutV(version string) string { return strings.TrimLeft(version, "vV") }

// spellGo takes a toolchain's "go1.22.1" and an advisory's "1.22.1" too.
func spellGo(version string) string { return "v" + withoutV(strings.TrimPrefix(version, "go")) }

// spellComposer says in SemVer's terms that 2.4.3-p1 follows 2.4.3, and that RC10 follows RC2.
func spellComposer(version string) string {
	version = strings.ToLower(withoutV(version))
	version = composerPatch.ReplaceAllString(version, ".$1")
	return composerStage.ReplaceAllString(version, "-$1.$2")
}
