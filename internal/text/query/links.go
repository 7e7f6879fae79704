package query

import (
	"regexp"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// maxListed is how many of an advisory's packages or links are read.
const maxListed = 50

// packageTerms returns the words of the packages' own names, which in a monorepo name a folder.
func packageTerms(packages []advisory.Package) []token.Term {
	var terms []token.Term
	for _, p := range packages[:min(len(packages), maxListed)] {
		name := p.Name[strings.LastIndexAny(p.Name, ":/")+1:]
		terms = append(terms, token.Terms(name)...)
	}
	return distinct(terms)
}

// reportID matches the id of a report in a tracker or on a bounty site.
var reportID = regexp.MustCompile(`\b(?:\d{5,9}|[0-9a-f]{8,12})\b`)

// linkTerms returns the ids in an advisory's links, which a commit that cites the same page has too.
func linkTerms(references []advisory.Reference) []token.Term {
	var terms []token.Term
	for _, ref := range references[:min(len(references), maxListed)] {
		for _, id := range reportID.FindAllString(noise.ReplaceAllString(ref.URL, " "), maxListed) {
			if t, ok := Whole(id); ok {
				terms = append(terms, t)
			}
		}
	}
	return distinct(terms)
}
