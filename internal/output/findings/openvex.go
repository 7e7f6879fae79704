package findings

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/package-url/packageurl-go"

	"github.com/patchtrace/patchtrace/result"
)

// VEXOptions describe an OpenVEX document.
type VEXOptions struct {
	// Product identifies the checked code, as a package URL or another IRI. The
	// default is a generic package URL, of Tree or else of the repository at Ref.
	Product   string
	Tree, Ref string
	Time      time.Time
}

var vexStatuses = map[result.State]string{
	result.Vulnerable:  "affected",
	result.Fixed:       "fixed",
	result.NotAffected: "not_affected",
	result.Unknown:     "under_investigation",
}

// OpenVEX writes an OpenVEX 0.2.0 document, with a statement for each finding.
func OpenVEX(found []result.Finding, o VEXOptions) ([]byte, error) {
	var statements []object
	for _, f := range found {
		statements = append(statements, vexStatement(f, o.productOf(f)))
	}
	timestamp := o.Time.UTC().Format(time.RFC3339)
	digest := sha256.Sum256(fmt.Append(nil, timestamp, statements))
	return encode(object{
		"@context":   "https://openvex.dev/ns/v0.2.0",
		"@id":        fmt.Sprintf("urn:patchtrace:vex:%x", digest),
		"author":     tool,
		"tooling":    tool,
		"timestamp":  timestamp,
		"version":    1,
		"statements": statements,
	})
}

func vexStatement(f result.Finding, product string) object {
	vulnerability := object{"name": f.ID}
	if len(f.Aliases) > 0 {
		vulnerability["aliases"] = f.Aliases
	}
	notes := f.Reason
	if len(f.Evidence) > 0 {
		notes += " (" + Where(f.Evidence[0]) + ")"
	}
	statement := object{
		"vulnerability": vulnerability,
		"products":      []object{{"@id": product}},
		"status":        vexStatuses[f.State],
		"status_notes":  notes,
	}
	switch f.State {
	case result.Vulnerable:
		statement["action_statement"] = Remedy(f)
	case result.NotAffected:
		statement["justification"] = "vulnerable_code_not_present"
	}
	return statement
}

func (o VEXOptions) productOf(f result.Finding) string {
	if o.Product != "" {
		return o.Product
	}
	purl := packageurl.PackageURL{Type: packageurl.TypeGeneric, Version: o.Ref}
	if o.Tree != "" {
		absolute, _ := filepath.Abs(o.Tree) // without it, the name is "."
		purl.Name = filepath.Base(absolute)
	} else {
		purl.Name = strings.TrimSuffix(path.Base(f.Repository), ".git")
	}
	if f.Checked != "" && strings.Contains(f.Repository, "://") {
		purl.Qualifiers = packageurl.Qualifiers{{Key: "vcs_url", Value: "git+" + f.Repository + "@" + f.Checked}}
	}
	return purl.String()
}
