package advisory

import (
	"net/url"
	"strings"
)

// PURL returns the package's URL, without a version, or "" if its ecosystem has no such form.
func (p Package) PURL() string {
	for kind, ecosystem := range purlEcosystems {
		if strings.EqualFold(ecosystem, p.Ecosystem) && p.Name != "" {
			return "pkg:" + kind + "/" + purlPath(kind, p.Name)
		}
	}
	return ""
}

func purlPath(kind, name string) string {
	switch kind {
	case "maven":
		name = strings.Replace(name, ":", "/", 1)
	case "pypi":
		name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	case "composer":
		name = strings.ToLower(name)
	case "swift":
		name = strings.TrimSuffix(strings.TrimPrefix(name, "https://"), ".git")
	}
	segments := strings.Split(name, "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.QueryEscape(segment), "+", "%20")
	}
	return strings.Join(segments, "/")
}
