package source

import (
	"regexp"
	"slices"
)

var (
	// namePatterns find the name in a declaration, the most particular first.
	namePatterns = []*regexp.Regexp{
		regexp.MustCompile(`^func\s*\([^)]*\)\s*(\w+)`),
		regexp.MustCompile(`^[^(]*?\b(?:func|function|fn|fun|defp?|sub|class)\s+[&*]?(?:self\.)?([\w$]+)`),
		regexp.MustCompile(`^[^(]*?([\w$]+)\s*(?::[^=(]*)?[=:]\s*(?:async\s*)?(?:function\b|\(|[\w$]+\s*=>)`),
		regexp.MustCompile(`([\w$]+)\s*(?:<[^()]*>)?\s*\(`),
		regexp.MustCompile(`\b(?:struct|interface|enum|trait|module|type|impl)\s+(\w+)`),
	}
	keywords = []string{"function", "func", "async", "static", "default", "return"}
)

// DeclaredName returns the name of the function or type that a line declares, or "".
func DeclaredName(declaration []byte) string {
	for _, pattern := range namePatterns {
		match := pattern.FindSubmatch(declaration)
		if match != nil && !slices.Contains(keywords, string(match[1])) {
			return string(match[1])
		}
	}
	return ""
}
