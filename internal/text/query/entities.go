package query

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/text/token"
)

const maxEntities = 40

var (
	candidate = regexp.MustCompile(`[A-Za-z_/][\w./#:$-]*\w(?:\(\))?`)
	codeLike  = regexp.MustCompile(`[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_|\w\w[./#]\w|::|\(\)|^/|[A-Za-z]{2}\d`)
	quoted    = regexp.MustCompile("[`\"']([\\w./#:$@() -]{2,60})[`\"']")
	// "the render function" names code, though "render" does not look like it.
	described = regexp.MustCompile(`(?i)\b([\w-]{3,}) (?:function|method|parameter|endpoint|class|module|option|header|field|attribute|property|argument|filter|handler|servlet|connector|directive|command|page|view|macro|builtin)s?\b`)
	acronym   = regexp.MustCompile(`^[A-Z]{3,}$`)
	// Words that look like identifiers but name attacks or common technology.
	notEntity = regexp.MustCompile(`(?i)^(?:xss|csrf|xsrf|ssrf|xxe|rce|d?dos|redos|sqli?|mitm|idor|poc|api|urls?|https?|html|javascript|github|note|and/or|node\.js|lts|cpu|read/write|overall/\w+)$`)
)

// findEntities picks the identifier-like words of a text.
func findEntities(text string) []string {
	var found []string
	for _, word := range candidate.FindAllString(text, -1) {
		if codeLike.MatchString(word) || acronym.MatchString(word) {
			found = append(found, strings.TrimSuffix(word, "()"))
		}
	}
	for _, pattern := range []*regexp.Regexp{quoted, described} {
		for _, m := range pattern.FindAllStringSubmatch(text, maxEntities) {
			found = append(found, strings.TrimSuffix(m[1], "()"))
		}
	}
	return slices.DeleteFunc(found, notEntity.MatchString)
}

// readEntities keeps each identifier whole: its parts are among the terms already.
func (q *Query) readEntities(entities []string, skip func(token.Term) bool) {
	for _, entity := range entities {
		if len(q.Entities) == maxEntities || slices.Contains(q.Entities, entity) {
			continue
		}
		useful := false
		for _, word := range piece.FindAllString(entity, -1) {
			t, ok := Whole(word)
			if !ok || skip(t) {
				continue
			}
			useful = true
			if !slices.Contains(q.EntityTerms, t) {
				q.EntityTerms = append(q.EntityTerms, t)
				q.Words[t] = word
			}
		}
		if useful {
			q.Entities = append(q.Entities, entity)
		}
	}
}

// Whole returns the one term that stands for an identifier.
func Whole(identifier string) (t token.Term, ok bool) {
	var scanner token.Scanner
	token.Scan(&scanner, identifier, func(word []byte, _ bool) { t, ok = token.Hash(word), true })
	return t, ok
}
