package advisory

import (
	"net/url"
	"strings"
)

// purlEcosystems gives OSV's name for each type of package URL that names a registry.
var purlEcosystems = map[string]string{
	"cargo":    "crates.io",
	"composer": "Packagist",
	"gem":      "RubyGems",
	"golang":   "Go",
	"hex":      "Hex",
	"maven":    "Maven",
	"npm":      "npm",
	"nuget":    "NuGet",
	"pub":      "Pub",
	"pypi":     "PyPI",
	"swift":    "SwiftURL",
}

// ParsePURL returns the package that a package URL names, spelt as OSV spells
// it. It reports false for a type that names no registry, such as deb or generic.
func ParsePURL(purl string) (Package, bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(purl), "pkg:")
	if !ok {
		return Package{}, false
	}
	rest, _, _ = strings.Cut(rest, "#")
	rest, _, _ = strings.Cut(rest, "?")
	kind, path, _ := strings.Cut(strings.Trim(rest, "/"), "/")
	// An npm scope opens with "@" too, and is often left unescaped.
	if at := strings.LastIndex(path, "@"); at > 0 {
		path = path[:at]
	}
	name, err := url.PathUnescape(path)
	ecosystem := purlEcosystems[strings.ToLower(kind)]
	if err != nil || name == "" || ecosystem == "" {
		return Package{}, false
	}
	if ecosystem == "Maven" {
		name = strings.Replace(name, "/", ":", 1)
	}
	return Package{Ecosystem: ecosystem, Name: name}, true
}

var cpeEscapes = strings.NewReplacer(`\:`, "_", `\`, "")

// ParseCPE returns the vendor and product of a CPE name, in version 2.3 or 2.2.
func ParseCPE(cpe string) (Product, bool) {
	rest, ok := strings.CutPrefix(cpe, "cpe:2.3:")
	if !ok {
		rest, ok = strings.CutPrefix(cpe, "cpe:/")
	}
	fields := strings.Split(cpeEscapes.Replace(rest), ":") // part, vendor, product, ...
	product := Product{Vendor: cpeValue(at(fields, 1)), Name: cpeValue(at(fields, 2))}
	if !ok || product.Name == "" {
		return Product{}, false
	}
	return product, true
}

// cpeValue returns "" for the values that mean "any" and "none".
func cpeValue(field string) string {
	if field == "*" || field == "-" {
		return ""
	}
	return field
}
