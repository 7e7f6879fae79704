package inventory

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/exposure/versions"
)

// Stake is what an advisory means to the operator. The zero value suits one who
// has named no packages.
type Stake struct {
	Uses []Use
	// Unrelated is true if the operator follows neither its packages nor its repository.
	Unrelated bool
}

// Use is a package in use that an advisory concerns.
type Use struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"`
	// Standing says whether that version has the flaw.
	Standing versions.Standing `json:"standing"`
	// Upgrade is the nearest fixed version, if the advisory gives one.
	Upgrade string `json:"upgrade,omitempty"`
}

// AtRisk reports whether a version in use is affected, or may be.
func (s Stake) AtRisk() bool {
	return slices.ContainsFunc(s.Uses, func(use Use) bool { return use.Standing != versions.Unaffected })
}
