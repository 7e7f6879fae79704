package tracer

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// Bounds that keep a result small, whatever an advisory or a commit holds.
const (
	maxListed   = 20 // aliases, packages and CWEs
	maxFiles    = 10
	maxWarnings = 10

	maxSummary   = 300
	maxSubject   = 200
	maxPath      = 200
	maxEcosystem = 40
	maxPackage   = 160
	maxVersion   = 80
	maxReason    = 1000
)

// blank is a result that says what the advisory is, and has no candidates yet.
func blank(a advisory.Advisory, status result.Status) result.Result {
	r := result.Result{
		Schema:     result.Schema,
		ID:         a.ID,
		Aliases:    append([]string{}, firstOf(a.Aliases, maxListed)...),
		Revision:   1,
		Status:     status,
		Summary:    summarize(a),
		Severity:   a.Severity,
		CWEs:       firstOf(a.CWEs, maxListed),
		Published:  a.Published,
		Candidates: []result.Candidate{},
		Stated:     describeStated(a),
	}
	for _, p := range firstOf(a.Packages, maxListed) {
		r.Packages = append(r.Packages, describePackage(p))
	}
	return r
}

func describePackage(p advisory.Package) result.Package {
	return result.Package{Ecosystem: terse.Clip(p.Ecosystem, maxEcosystem), Name: terse.Clip(p.Name, maxPackage)}
}

// summarize returns the advisory's own summary, or else its first paragraph, on one line.
func summarize(a advisory.Advisory) string {
	opening, _, _ := strings.Cut(strings.TrimSpace(a.Description), "\n\n")
	if strings.HasPrefix(opening, "#") {
		opening = a.Description // a heading says nothing
	}
	words := strings.Fields(cmp.Or(a.Summary, opening))
	return terse.Clip(strings.Join(words, " "), maxSummary)
}

func withoutCredentials(location string) string {
	u, err := url.Parse(location)
	if err != nil || u.User == nil {
		return location
	}
	u.User = nil
	return u.String()
}

// describe returns a candidate of some commits, led by the first, without the ranker's opinion of it.
func (v *View) describe(members []int32) result.Candidate {
	lead := v.describeCommit(members[0])
	return result.Candidate{
		Commit:      lead.Commit,
		URL:         lead.URL,
		Subject:     v.subjectOf(members[0]),
		Date:        lead.Date,
		Files:       lead.Files,
		FileCount:   int(v.log.Commits[members[0]].FileCount),
		Unmerged:    !v.history().Equivalents().Landed(members[0]),
		Releases:    lead.Releases,
		Equivalents: v.describeEquivalents(members),
		Parts:       v.describeParts(members[0]),
	}
}

func (v *View) subjectOf(commit int32) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(v.log.Commits[commit].Message), "\n")
	return terse.Clip(strings.TrimSpace(subject), maxSubject)
}

func (v *View) describeCommit(c int32) result.Equivalent {
	commit := &v.log.Commits[c]
	hash := commit.Hash.String()
	e := result.Equivalent{
		Kind:     result.Backport,
		Commit:   hash,
		URL:      advisory.CommitURL(v.url, hash),
		Releases: append([]string{}, v.history().Releases().Releases(c)...),
	}
	// JSON has no form for a later year.
	if date := time.Unix(commit.CommitTime, 0).UTC(); date.Year() >= 1 && date.Year() <= 9999 {
		e.Date = date
	}
	for _, f := range firstOf(commit.Files, maxFiles) {
		e.Files = append(e.Files, terse.Clip(v.log.Paths[f.Path], maxPath))
	}
	return e
}
