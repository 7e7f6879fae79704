package tracer

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// Bounds that keep a result small, whatever an advisory or a commit holds.
const (
	maxResult   = 60 << 10 // with DefaultTop; leaves room for what the daemon adds
	maxListed   = 20       // aliases, packages and CWEs
	maxFiles    = 10
	maxWarnings = 10
)

func blank(a advisory.Advisory, status result.Status) result.Result {
	summary, _, _ := strings.Cut(strings.TrimSpace(a.Description), "\n\n")
	if strings.HasPrefix(summary, "#") {
		summary = a.Description // a heading says nothing
	}
	r := result.Result{
		Schema: result.Schema, ID: a.ID, Aliases: append([]string{}, a.Aliases[:min(len(a.Aliases), maxListed)]...),
		Revision: 1, Status: status,
		Summary:  terse.Clip(strings.Join(strings.Fields(cmp.Or(a.Summary, summary)), " "), 300),
		Severity: a.Severity, CWEs: a.CWEs[:min(len(a.CWEs), maxListed)], Published: a.Published,
		Candidates: []result.Candidate{},
	}
	for _, p := range a.Packages[:min(len(a.Packages), maxListed)] {
		r.Packages = append(r.Packages, result.Package{Ecosystem: terse.Clip(p.Ecosystem, 40), Name: terse.Clip(p.Name, 160)})
	}
	return r
}

func withoutCredentials(location string) string {
	u, err := url.Parse(location)
	if err != nil || u.User == nil {
		return location
	}
	u.User = nil
	return u.String()
}

func (v *View) describe(c ranking.Candidate) result.Candidate {
	commit := &v.log.Commits[c.Members[0].Commit]
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	lead := v.describeCommit(c.Members[0].Commit)
	out := result.Candidate{
		Commit: lead.Commit, URL: lead.URL, Subject: terse.Clip(strings.TrimSpace(subject), 200), Date: lead.Date,
		Files: lead.Files, FileCount: int(commit.FileCount), Confidence: c.Confidence, Evidence: c.Evidence,
		Releases: lead.Releases, Equivalents: []result.Equivalent{},
	}
	// When a merge leads, the commit that it carries is on the same branch, so is no backport.
	carried := map[int32]bool{}
	for _, brought := range v.history().Equivalents().Brought(c.Members[0].Commit) {
		carried[brought] = true
	}
	for _, m := range c.Members[1:] {
		e := v.describeCommit(m.Commit)
		if m.Merge || carried[m.Commit] {
			e.Kind = result.Merge
		}
		out.Equivalents = append(out.Equivalents, e)
	}
	return out
}

func (v *View) describeCommit(c int32) result.Equivalent {
	commit := &v.log.Commits[c]
	hash := commit.Hash.String()
	e := result.Equivalent{
		Kind: result.Backport, Commit: hash, URL: advisory.CommitURL(v.url, hash),
		Releases: append([]string{}, v.history().Releases().Releases(c)...),
	}
	// JSON has no form for a later year.
	if date := time.Unix(commit.CommitTime, 0).UTC(); date.Year() >= 1 && date.Year() <= 9999 {
		e.Date = date
	}
	for _, f := range commit.Files[:min(len(commit.Files), maxFiles)] {
		e.Files = append(e.Files, terse.Clip(v.log.Paths[f.Path], 200))
	}
	return e
}

// shrink drops detail, the least useful first, until the result fits.
func shrink(r *result.Result, top int) {
	fits := func() bool {
		data, err := json.Marshal(r)
		return err != nil || len(data) <= maxResult*max(top, DefaultTop)/DefaultTop
	}
	for _, step := range []func(c *result.Candidate){
		func(c *result.Candidate) {
			for i := range c.Equivalents {
				c.Equivalents[i].Files = nil
			}
		},
		func(c *result.Candidate) { c.Files = c.Files[:min(len(c.Files), 2)] },
	} {
		if fits() {
			return
		}
		for i := range r.Candidates {
			step(&r.Candidates[i])
		}
	}
	for len(r.Candidates) > 1 && !fits() {
		r.Candidates = r.Candidates[:len(r.Candidates)-1]
	}
}
