package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	cyclonedx "github.com/CycloneDX/cyclonedx-go"
	spdxjson "github.com/spdx/tools-golang/json"
	"github.com/spdx/tools-golang/spdx"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

// MakeSBOM is the way from a lockfile to an SBOM.
const MakeSBOM = "syft dir:. -o cyclonedx-json=sbom.json"

// parseSBOM lists the packages of a CycloneDX or SPDX document in JSON.
func parseSBOM(data []byte) ([]versions.PURL, error) {
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var head struct {
		BOMFormat   string          `json:"bomFormat"`
		SPDXVersion string          `json:"spdxVersion"`
		Graph       json.RawMessage `json:"@graph"`
		// GitHub's API wraps its SPDX document.
		Wrapped json.RawMessage `json:"sbom"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("is not an SBOM in JSON (%w); make one with `%s`", err, MakeSBOM)
	}
	switch {
	case strings.EqualFold(head.BOMFormat, cyclonedx.BOMFormat):
		return parseCycloneDX(data)
	case head.SPDXVersion != "":
		return parseSPDX(data)
	case head.Wrapped != nil:
		return parseSBOM(head.Wrapped)
	case head.Graph != nil:
		return nil, errors.New("is SPDX 3, which is not read; write it as SPDX 2.3 or CycloneDX")
	}
	return nil, fmt.Errorf("is neither CycloneDX nor SPDX; from a lockfile, make one with `%s`", MakeSBOM)
}

func parseCycloneDX(data []byte) ([]versions.PURL, error) {
	var bom cyclonedx.BOM
	if err := cyclonedx.NewBOMDecoder(bytes.NewReader(data), cyclonedx.BOMFileFormatJSON).Decode(&bom); err != nil {
		return nil, fmt.Errorf("is not valid CycloneDX: %w", err)
	}
	packages := cycloneDXPackages(bom.Components)
	if bom.Metadata != nil && bom.Metadata.Component != nil {
		subject := bom.Metadata.Component
		packages = append(packages, cycloneDXPackages(subject.Components)...)
		// Without a package URL, the subject is only the name of a folder or an image.
		if subject.PackageURL != "" {
			packages = append(packages, listed(subject.PackageURL, subject.Name, subject.Version, ""))
		}
	}
	return packages, nil
}

func cycloneDXPackages(components *[]cyclonedx.Component) []versions.PURL {
	if components == nil {
		return nil
	}
	var packages []versions.PURL
	for _, c := range *components {
		if c.Type != cyclonedx.ComponentTypeFile || c.PackageURL != "" {
			packages = append(packages, listed(c.PackageURL, c.Name, c.Version, cycloneDXSource(c)))
		}
		packages = append(packages, cycloneDXPackages(c.Components)...)
	}
	return packages
}

func cycloneDXSource(c cyclonedx.Component) string {
	if c.ExternalReferences == nil {
		return ""
	}
	for _, reference := range *c.ExternalReferences {
		if reference.Type == cyclonedx.ERTypeVCS {
			return reference.URL
		}
	}
	return ""
}

func parseSPDX(data []byte) ([]versions.PURL, error) {
	document, err := spdxjson.Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is not valid SPDX: %w", err)
	}
	var packages []versions.PURL
	for _, p := range document.Packages {
		if p == nil {
			continue
		}
		purl := spdxPURL(p)
		if purl != "" || p.PrimaryPackagePurpose != "FILE" {
			packages = append(packages, listed(purl, p.PackageName, p.PackageVersion, p.PackageDownloadLocation))
		}
	}
	return packages, nil
}

func spdxPURL(p *spdx.Package) string {
	for _, reference := range p.PackageExternalReferences {
		if reference != nil && reference.RefType == spdx.PackageManagerPURL {
			return reference.Locator
		}
	}
	return ""
}

// listed describes an entry by its package URL, and by its other fields where
// that is absent, broken or silent.
func listed(purl, name, version, source string) versions.PURL {
	p, err := versions.ParsePURL(purl)
	if err != nil {
		p = versions.PURL{Package: advisory.Package{Name: name}}
	}
	p.Version = cmp.Or(p.Version, version)
	p.Repository = cmp.Or(p.Repository, versions.SourceRepository(source))
	return p
}
