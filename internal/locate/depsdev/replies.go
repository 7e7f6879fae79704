package depsdev

import (
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

// packageReply is the part of GetPackage's reply that is read.
type packageReply struct {
	Versions []struct {
		VersionKey struct{ Version string } `json:"versionKey"`
		IsDefault  bool                     `json:"isDefault"`
	} `json:"versions"`
}

// currentVersion returns the default version, or the last if none is marked.
func (p packageReply) currentVersion() string {
	version := ""
	for _, v := range p.Versions {
		version = v.VersionKey.Version
		if v.IsDefault {
			break
		}
	}
	return version
}

// versionReply is the part of GetVersion's reply that is read.
type versionReply struct {
	Links           []struct{ Label, URL string } `json:"links"`
	RelatedProjects []struct {
		ProjectKey struct{ ID string } `json:"projectKey"`
		Type       string              `json:"relationType"`
		Provenance string              `json:"relationProvenance"`
	} `json:"relatedProjects"`
}

const sourceRepo = "SOURCE_REPO"

// source prefers an attested project to one that the metadata claims. Projects
// are on three forges only; a source elsewhere is just a link.
func (v versionReply) source() Source {
	var claimed []string
	for _, project := range v.RelatedProjects {
		url, ok := advisory.RepositoryURL("https://" + project.ProjectKey.ID)
		if !ok || project.Type != sourceRepo {
			continue
		}
		if strings.HasSuffix(project.Provenance, "_ATTESTATION") || project.Provenance == "GO_ORIGIN" {
			return Source{URL: url, Attested: true}
		}
		claimed = append(claimed, url)
	}
	for _, link := range v.Links {
		if link.Label == sourceRepo {
			claimed = append(claimed, link.URL)
		}
	}
	for _, link := range claimed {
		if url, _, ok := (advisory.Advisory{Repositories: []string{link}}).Repository(); ok {
			return Source{URL: url}
		}
	}
	return Source{}
}
