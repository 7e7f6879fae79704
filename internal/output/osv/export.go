// Package osv writes an advisory with its fix added, as an OSV record. If the
// advisory came as OSV, that record is edited and otherwise left as it was.
//
// A wrong range hides a live vulnerability, so every doubt is settled towards
// calling more commits affected, or exporting no range.
package osv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// ErrNotGitHub means that the GitHub variant was asked of an advisory that has
// no GHSA id.
var ErrNotGitHub = errors.New("the advisory has no GHSA id, so GitHub's database has no file to edit")

// Options choose what an export holds.
type Options struct {
	// GitHub gives the file for a pull request to GitHub's advisory database:
	// commits become WEB references, and nothing else is added.
	GitHub bool
	// Found also gives a range to a fix that only the ranker vouches for, and
	// starts a range at the commit to which the flaw was traced.
	Found bool
}

// Export returns the record, ending in a newline: on one line, or indented for
// GitHub. With a zero advisory it uses only what the result says.
func Export(a advisory.Advisory, r result.Result, o Options) ([]byte, error) {
	if a.ID == "" {
		a = fromResult(r)
	}
	record, err := base(a, o.GitHub)
	if err != nil {
		return nil, fmt.Errorf("export %s: %w", r.ID, err)
	}
	now := r.Updated
	if now.IsZero() {
		now = time.Now()
	}
	if was, err := time.Parse(time.RFC3339, record.text("modified")); err != nil || now.After(was) {
		record.set("modified", timestamp(now))
	}
	if r.Status == result.Retracted && record.text("withdrawn") == "" {
		record.set("withdrawn", timestamp(now))
	}

	addReferences(record, r, o.GitHub)
	if !o.GitHub {
		rangeEditor{result: r, plan: plannedRanges(a, r, o.Found), inferred: usesInferredStart(r, o.Found)}.edit(record)
		record.child("database_specific").set("patchtrace", provenance(r))
	}
	if _, original := GitHubID(a); !o.GitHub || !original {
		mend(record, r)
	}

	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	if o.GitHub {
		e.SetIndent("", "  ")
	}
	if err := e.Encode(record); err != nil {
		return nil, fmt.Errorf("export %s: %w", r.ID, err)
	}
	return out.Bytes(), nil
}

// base returns the record to edit.
func base(a advisory.Advisory, github bool) (*object, error) {
	if github {
		id, original := GitHubID(a)
		if id == "" {
			return nil, ErrNotGitHub
		}
		if !original {
			return build(a, id, true), nil
		}
	}
	if len(a.OSV) == 0 {
		return build(a, a.ID, false), nil
	}
	record, err := parseObject(a.OSV)
	if err != nil {
		return nil, fmt.Errorf("read the original record: %w", err)
	}
	// People save dates with offsets or with no zone; the schema takes only UTC.
	for key, parsed := range map[string]time.Time{"modified": a.Modified, "published": a.Published, "withdrawn": a.Modified} {
		text := record.text(key)
		t, err := time.Parse(time.RFC3339, text)
		switch {
		case text == "" || err == nil && strings.HasSuffix(text, "Z"):
		case err == nil:
			record.set(key, timestamp(t))
		default:
			record.set(key, timestamp(parsed))
		}
	}
	aliases, _ := record.get("aliases").([]any)
	if record.text("id") != a.ID && !slices.Contains(aliases, any(a.ID)) {
		record.set("aliases", append(aliases, a.ID))
	}
	return record, nil
}

// fixes returns the candidates that the result puts forward as the fix.
func fixes(r result.Result) []result.Candidate {
	var list []result.Candidate
	for i, c := range r.Candidates {
		if r.Status == result.Confirmed && (c.Confirmed || c.Linked) || r.Status == result.Linked && c.Linked ||
			r.Status == result.Found && i == 0 {
			list = append(list, c)
		}
	}
	return list
}

func rejected(r result.Result, hash string) bool {
	return hash != "" && slices.ContainsFunc(r.Verdicts, func(v result.Verdict) bool {
		return v.Decision == result.Reject && strings.HasPrefix(v.Commit, hash)
	})
}

// doubted tells whether a hash is that of a link that the history contradicts.
func doubted(r result.Result, hash string) bool {
	return slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool { return c.Doubt != nil && holdsPrefix(c, hash) })
}

// disbelieved tells whether a hash is no fix to publish: it is rejected, doubted, or only on a topic branch.
func disbelieved(r result.Result, hash string) bool {
	unmerged := slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool {
		return slices.ContainsFunc(commitsOf(c), func(e result.Equivalent) bool { return e.Unmerged && hasPrefix(e, hash) })
	})
	return unmerged || rejected(r, hash) || doubted(r, hash)
}

func holdsPrefix(c result.Candidate, hash string) bool {
	return slices.ContainsFunc(commitsOf(c), func(e result.Equivalent) bool { return hasPrefix(e, hash) })
}

func hasPrefix(e result.Equivalent, hash string) bool {
	return hash != "" && strings.HasPrefix(e.Commit, strings.ToLower(hash))
}

// addReferences links each fix and its backports. A merge is left out, as it
// only repeats the commit that it brought in.
func addReferences(record *object, r result.Result, github bool) {
	kind := "FIX"
	if github {
		kind = "WEB"
	}
	references := record.objects("references")
	hashes := make(map[*object]string, len(references))
	// GitHub's files list a project's commits before the project itself.
	at := slices.IndexFunc(references, func(ref *object) bool { return github && ref.text("type") == "PACKAGE" })
	if at < 0 {
		at = len(references)
	}
	for _, ref := range references {
		hashes[ref] = LinkedHash(ref.text("url"))
		if ref.text("type") == "FIX" && disbelieved(r, hashes[ref]) {
			ref.set("type", "WEB")
		}
	}
	for _, c := range fixes(r) {
		for _, commit := range perBranch(c) {
			i := slices.IndexFunc(references, func(ref *object) bool {
				return ref.text("url") == commit.URL || hashes[ref] != "" && strings.HasPrefix(commit.Commit, hashes[ref])
			})
			switch {
			case i >= 0 && references[i].text("type") == "WEB":
				references[i].set("type", kind)
			case i < 0 && webURL(commit.URL) != "":
				references = slices.Insert(references, at, newObject("type", kind, "url", webURL(commit.URL)))
				at++
			}
		}
	}
	if len(references) > 0 {
		record.set("references", references)
	}
}

// commitsOf returns a candidate's commit, which has no kind, and its equivalents.
func commitsOf(c result.Candidate) []result.Equivalent {
	own := result.Equivalent{Commit: c.Commit, URL: c.URL, Date: c.Date, Releases: c.Releases, Unmerged: c.Unmerged}
	return append([]result.Equivalent{own}, c.Equivalents...)
}

// perBranch returns a candidate's commit, its original and its backports, less those that were never merged.
func perBranch(c result.Candidate) []result.Equivalent {
	return slices.DeleteFunc(commitsOf(c), func(e result.Equivalent) bool { return e.Kind == result.Merge || e.Unmerged })
}

// provenance says how sure the export is, for readers who set their own bar.
func provenance(r result.Result) *object {
	o := newObject("status", r.Status, "revision", r.Revision)
	var commits []*object
	for _, c := range fixes(r) {
		for _, commit := range perBranch(c) {
			fix := newObject("commit", commit.Commit, "confidence", c.Confidence, "first_releases", append([]string{}, commit.Releases...))
			if commit.Bundled {
				fix.set("bundled", true)
			}
			commits = append(commits, fix)
		}
	}
	if len(commits) > 0 {
		o.set("fixes", commits)
	}
	if r.Affected != nil && r.Affected.Introduced != nil {
		start := r.Affected.Introduced
		o.set("introduced", newObject("commit", start.Commit, "confidence", start.Confidence, "first_releases", start.Releases))
	}
	if len(r.Warnings) > 0 {
		o.set("warnings", r.Warnings)
	}
	return o
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
