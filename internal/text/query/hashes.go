package query

import (
	"regexp"
	"slices"
)

var statedFix = regexp.MustCompile("(?i)(?:" +
	`(?:fixed|patched|addressed|resolved|fixes this issue) (?:in|by|with|as of|via)(?: the)?(?: git)?(?: commit)?` +
	`|(?:prior to|before) commit|patch is (?:named|identified as)|(?:name|identifier) of the patch is` +
	")[:\\s]+[`'\"\\[]?([0-9a-f]{7,40})\\b")

// StatedFixes returns the hashes that prose gives as a fix, such as "fixed in
// commit 1a2b3c4". A hash named in any other way may be of the vulnerable code.
func StatedFixes(text string) []string {
	var hashes []string
	for _, m := range statedFix.FindAllStringSubmatch(text[:min(len(text), maxText)], 10) {
		if !slices.Contains(hashes, m[1]) {
			hashes = append(hashes, m[1])
		}
	}
	return hashes
}
