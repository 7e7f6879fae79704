package advisory

import (
	"fmt"
	"regexp"
	"strings"
)

var ownerAndName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// NamedRepository returns the clone URL of a repository that a person names: by
// its URL, by that of one of its pages, or as "owner/name" on GitHub. The URL is
// as untrusted as a record's.
func NamedRepository(text string) (string, error) {
	text = strings.TrimSpace(text)
	if ownerAndName.MatchString(text) {
		text = "https://github.com/" + text
	}
	url := statedURL(text)
	if url == "" {
		return "", fmt.Errorf("%.200q is not the URL of a repository", text)
	}
	return url, nil
}
