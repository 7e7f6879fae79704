package advisory

import (
	"regexp"
	"slices"
	"strings"
)

var (
	namedAfterFlaw = regexp.MustCompile(`cve[-_]?\d{4}[-_]\d{4}|ghsa(-\w{4}){3}`)
	collection     = regexp.MustCompile(`(^|[-_.])(my)?(cves?|cvelist(v5)?|pocs?|exploits?|exploitdb|0days?|vuls?|vulns?|vuldb|vulndb|vulhub|vulnerabilit(y|ies)|advisory|advisories|disclosures?|write-?ups?|(bug|vuln?)[-_]?reports?|security[-_]research|security-wg|oss-fuzz|metasploit|nuclei-templates|pentest(ing)?)($|[-_.\d])`)
)

// A name made of these words alone, with one of the first kind, is that of a
// place where flaws are announced.
var (
	noticeWords = strings.Fields(`advisory announcements bulletin bulletins cve cves disclosure disclosures
		notices research securitylab vulnerabilities vulnerability`)
	noticeFillers = strings.Fields(`database db list my product public reports sec security`)
)

// foreign reports whether a repository is about flaws, not the home of this one.
func (p project) foreign(key string) bool {
	name := last(segments(key))
	switch {
	case namedAfterFlaw.MatchString(key):
		return true
	case HoldsNotices(name):
		// It publishes the advisory, and the record then gives its name as the product's.
		return !p.registered[plain(name)]
	}
	// Security tools have such names too, and flaws of their own.
	return collection.MatchString(name) && !p.names[plain(name)] && !p.stated[key]
}

// HoldsNotices reports whether a repository's name says that it only holds notices of flaws.
func HoldsNotices(name string) bool {
	parts := words(name)
	if name == ".github" || slices.Contains(parts, "advisories") {
		return true
	}
	notice := false
	for _, word := range parts {
		if slices.Contains(noticeWords, word) {
			notice = true
		} else if !slices.Contains(noticeFillers, word) {
			return false
		}
	}
	return notice
}
