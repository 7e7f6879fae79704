package release

import (
	"regexp"
	"slices"
	"strings"
)

// filler are the words of a tag's prefix that name no project.
var filler = []string{"v", "vv", "r", "rel", "release", "releases", "version", "versions", "ver", "tag", "tags", "stable"}

// lettered matches a version whose numbers are parted by letters: r1rv73 is 1.73, and r1rv78v1 is 1.78.1.
var lettered = regexp.MustCompile(`^[rRvV](\d+)(?:rv|[rRvV])(\d+)(?:[rRvV](\d+))?$`)

// parseTag splits a tag's name into what precedes the version, and the version.
func parseTag(name string) (prefix string, v version, ok bool) {
	if m := lettered.FindStringSubmatch(name); m != nil {
		v, ok = parseVersion(strings.TrimSuffix(strings.Join(m[1:], "."), "."))
		return "", v, ok
	}
	single := -1
	for i := strings.LastIndexAny(name, "/@") + 1; i < len(name); i++ {
		if !isDigit(name[i]) {
			continue
		}
		end := digitsEnd(name, i)
		if continues(name, end) && !endsName(name, i, end) {
			v, ok = parseVersion(name[i:])
			return name[:i], v, ok
		}
		if single < 0 && !continues(name, end) {
			// A lone number counts only if all that follows it makes sense.
			if v, ok = parseVersion(name[i:]); ok && v.stage() != variant && v.early == nil && !looksHashed(name[:i], v) {
				single = i
				if i == 0 {
					break
				}
			}
		}
		i = end
	}
	if single < 0 {
		return "", version{}, false
	}
	v, ok = parseVersion(name[single:])
	return name[:single], v, ok
}

// looksHashed tells whether a lone number is merely part of a hash or a word.
func looksHashed(prefix string, v version) bool {
	last := prefix[strings.LastIndexAny(prefix, "/@._- ")+1:]
	return strings.ContainsAny(last, "0123456789") || len(v.suffix) > 2
}

// endsName tells whether name[start:end] belongs to the project's name, as the 9 in openj9-0.38.0.
func endsName(name string, start, end int) bool {
	if name[end] == '.' || end-start >= 4 {
		return false
	}
	word := start
	for word > 0 && isLetter(name[word-1]) {
		word--
	}
	if normalName(name[:start]) == "" || word < start && normalName(name[word:start]) == "" {
		return false
	}
	next := digitsEnd(name, end+1)
	if !continues(name, next) {
		return false
	}
	return name[next] == '.' || word < start && (name[next] != name[end] || continues(name, digitsEnd(name, next+1)))
}

// normalName gives one spelling to a tag prefix or a package name.
func normalName(s string) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return r < 0x80 && !isDigit(byte(r)) && !isLetter(byte(r))
	})
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return slices.Contains(filler, w) }), "-")
}

// lastName is the normal name of the last segment of a scoped name, path or Maven coordinate.
func lastName(s string) string {
	segments := strings.FieldsFunc(s, func(r rune) bool { return r == '/' || r == ':' })
	for _, segment := range slices.Backward(segments) {
		goMajor := len(segment) > 1 && segment[0] == 'v' && digitsEnd(segment, 1) == len(segment)
		if name := normalName(segment); name != "" && !goMajor {
			return name
		}
	}
	return ""
}
