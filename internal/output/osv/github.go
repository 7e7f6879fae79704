package osv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

// GitHubID returns the GHSA id that the GitHub variant would have, or "", and
// whether GitHub's own file is at hand to be edited.
func GitHubID(a advisory.Advisory) (id string, original bool) {
	var record struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(a.OSV, &record) == nil && isGHSA(record.ID) {
		return record.ID, true
	}
	ids := a.IDs()
	if i := slices.IndexFunc(ids, isGHSA); i >= 0 {
		return ids[i], false
	}
	return linkedGitHubID(a.References), false
}

func isGHSA(id string) bool { return strings.HasPrefix(id, "GHSA-") }

// linkedGitHubID returns the id of the advisory's own page among its references.
// Of several pages, that is the one which the CNA marked as confirming the CVE.
func linkedGitHubID(references []advisory.Reference) string {
	var linked, confirming []string
	for _, reference := range references {
		id, ok := advisory.ParseID(reference.URL)
		if !ok || !isGHSA(id) {
			continue
		}
		linked = append(linked, id)
		if slices.Contains(reference.Tags, "x_refsource_confirm") {
			confirming = append(confirming, id)
		}
	}
	return cmp.Or(sole(confirming), sole(linked))
}

// sole returns the value that all of a list's entries have, or else "".
func sole(values []string) string {
	if distinct := slices.Compact(values); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

// GitHubPath returns where GitHub's advisory database keeps a file of the GitHub variant.
func GitHubPath(file []byte) (string, error) {
	var record struct {
		ID                  string
		Published, Modified time.Time
		Affected            []json.RawMessage
		References          []struct{ URL string }
		Specific            struct {
			Reviewed *bool `json:"github_reviewed"`
		} `json:"database_specific"`
	}
	if err := json.Unmarshal(file, &record); err != nil {
		return "", err
	}
	if id, ok := advisory.ParseID(record.ID); !ok || !strings.EqualFold(id, record.ID) {
		return "", fmt.Errorf("%.40q is no GHSA id, and cannot name a file", record.ID)
	}
	// Only the database's own files say so. Its unreviewed ones are imports, which
	// name no package and were not written in a project's repository.
	reviewed := len(record.Affected) > 0
	for _, reference := range record.References {
		reviewed = reviewed || strings.HasSuffix(reference.URL, "/security/advisories/"+record.ID)
	}
	if record.Specific.Reviewed != nil {
		reviewed = *record.Specific.Reviewed
	}
	folder := "unreviewed"
	if reviewed {
		folder = "github-reviewed"
	}
	month := cmp.Or(record.Published, record.Modified).UTC().Format("2006/01")
	return path.Join("advisories", folder, month, record.ID, record.ID+".json"), nil
}
