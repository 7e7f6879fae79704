// Package adp writes a result as a CVE JSON 5 container of an Authorized Data
// Publisher, which adds the fixes to a CVE record as `patch` references.
package adp

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// placeholderOrg stands where the schema demands an organization's UUID and none was given.
const placeholderOrg = "00000000-0000-4000-8000-000000000000"

// The schema's bounds.
const (
	maxReferences = 512
	maxURL        = 2048
	maxName       = 512
)

// ErrNotCVE means that the advisory has no CVE record to add a container to.
var ErrNotCVE = errors.New("the advisory has no CVE id, so there is no CVE record to add to")

var (
	uuid4  = regexp.MustCompile(`(?i)^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	webURL = regexp.MustCompile(`^https?://[!-~]+$`)
)

type container struct {
	Provider   provider    `json:"providerMetadata"`
	Title      string      `json:"title"`
	References []reference `json:"references,omitempty"`
	Provenance provenance  `json:"x_patchtrace"`
}

type provider struct {
	Org     string    `json:"orgId"`
	Updated time.Time `json:"dateUpdated,omitzero"`
}

type reference struct {
	URL  string   `json:"url"`
	Name string   `json:"name"`
	Tags []string `json:"tags"`
}

// provenance names the CVE, as a container has no field for that, and says how sure the fixes are.
type provenance struct {
	ID         string        `json:"id"`
	Status     result.Status `json:"status"`
	Revision   int           `json:"revision"`
	Repository string        `json:"repository,omitempty"`
	Warnings   []result.Note `json:"warnings,omitempty"`
}

// CheckOrg refuses what cannot be an organization's id in the CVE Program. It may be empty.
func CheckOrg(org string) error {
	if org != "" && !uuid4.MatchString(org) {
		return fmt.Errorf("%.60q is not a version 4 UUID", org)
	}
	return nil
}

// Export returns the container on one line. A result that puts no fix forward gives one without references.
func Export(r result.Result, org string) ([]byte, error) {
	if !advisory.IsCVE(r.ID) {
		return nil, ErrNotCVE
	}
	if org == "" {
		org = placeholderOrg
	}
	line, err := json.Marshal(container{
		Provider:   provider{Org: org, Updated: r.Updated.UTC().Truncate(time.Second)},
		Title:      "Fix commits of " + r.ID,
		References: references(r),
		Provenance: provenance{ID: r.ID, Status: r.Status, Revision: r.Revision, Repository: r.Repository, Warnings: r.Warnings},
	})
	if err != nil {
		return nil, fmt.Errorf("export %s: %w", r.ID, err)
	}
	return append(line, '\n'), nil
}

func references(r result.Result) []reference {
	var list []reference
	listed := map[string]bool{}
	for _, fix := range osv.Fixes(r) {
		if listed[fix.URL] || len(fix.URL) > maxURL || !webURL.MatchString(fix.URL) {
			continue
		}
		listed[fix.URL] = true
		name := "Commit " + terse.Hash(fix.Commit)
		if len(fix.Releases) > 0 {
			name += ", first released in " + fix.Releases[0]
		}
		list = append(list, reference{URL: fix.URL, Name: terse.Clip(name, maxName), Tags: []string{"patch"}})
	}
	return list[:min(len(list), maxReferences)]
}
