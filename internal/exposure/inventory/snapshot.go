package inventory

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/git/clones"
)

// Snapshot is what was in use at one moment. It never changes.
type Snapshot struct {
	byPackage    map[advisory.Package][]versions.PURL
	byRepository map[string][]versions.PURL
	// patterns match the repositories that are followed whole.
	patterns []string
	digest   string
}

func newSnapshot(packages []versions.PURL, patterns []string, locate func(advisory.Package) string) *Snapshot {
	s := &Snapshot{
		byPackage:    map[advisory.Package][]versions.PURL{},
		byRepository: map[string][]versions.PURL{},
		patterns:     patterns,
	}
	slices.SortFunc(packages, func(a, b versions.PURL) int {
		return cmp.Or(
			cmp.Compare(a.Package.Name, b.Package.Name),
			cmp.Compare(a.Package.Ecosystem, b.Package.Ecosystem),
			cmp.Compare(a.Version, b.Version),
			cmp.Compare(a.Repository, b.Repository),
		)
	})
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, patterns) // a hash takes everything
	for _, p := range slices.Compact(packages) {
		_, _ = fmt.Fprintln(digest, p)
		key := versions.Key(p.Package)
		s.byPackage[key] = append(s.byPackage[key], p)
		for _, repository := range []string{p.Repository, locate(p.Package)} {
			if repository != "" {
				key := advisory.RepositoryKey(repository)
				s.byRepository[key] = append(s.byRepository[key], p)
			}
		}
	}
	s.digest = fmt.Sprintf("%x", digest.Sum(nil))
	return s
}

// Digest changes whenever a package, a version or a pattern does.
func (s *Snapshot) Digest() string { return s.digest }

// Stake says what an advisory means to the operator. Its repository may be "".
func (s *Snapshot) Stake(a advisory.Advisory, repository string) Stake {
	uses := s.uses(a, repository)
	watched := repository != "" && clones.Watches(s.patterns, repository)
	return Stake{Uses: uses, Unrelated: len(uses) == 0 && !watched}
}

// uses lists the packages in use that an advisory concerns, the affected ones first.
func (s *Snapshot) uses(a advisory.Advisory, repository string) []Use {
	var uses []Use
	for _, p := range append(s.named(a, repository), s.builtFrom(a, repository)...) {
		if use := judge(p, a); !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	urgency := []versions.Standing{versions.Affected, versions.Unknown, versions.Unaffected}
	slices.SortStableFunc(uses, func(a, b Use) int {
		return slices.Index(urgency, a.Standing) - slices.Index(urgency, b.Standing)
	})
	return uses
}

// named returns the packages that the advisory names.
func (s *Snapshot) named(a advisory.Advisory, repository string) []versions.PURL {
	var found []versions.PURL
	for _, named := range a.Packages {
		for _, key := range versions.Owners(named) {
			for _, p := range s.byPackage[key] {
				// Outside a registry, two projects may share a name.
				namesake := key.Ecosystem == "" && p.Repository != "" && repository != "" &&
					advisory.RepositoryKey(p.Repository) != advisory.RepositoryKey(repository)
				if !namesake {
					found = append(found, p)
				}
			}
		}
	}
	return found
}

// builtFrom returns the packages of the advisory's repository. A repository may
// hold many, so an advisory that lists those of a registry has the last word on it.
func (s *Snapshot) builtFrom(a advisory.Advisory, repository string) []versions.PURL {
	var found []versions.PURL
	for _, p := range s.byRepository[advisory.RepositoryKey(repository)] {
		registry := versions.Key(p.Package).Ecosystem
		listsRegistry := registry != "" && slices.ContainsFunc(a.Packages, func(named advisory.Package) bool {
			return versions.Key(named).Ecosystem == registry
		})
		if !listsRegistry {
			found = append(found, p)
		}
	}
	return found
}

func judge(p versions.PURL, a advisory.Advisory) Use {
	use := Use{Ecosystem: p.Package.Ecosystem, Name: p.Package.Name, Version: p.Version, Standing: versions.Unknown}
	if !p.Rebuilt {
		judgement := versions.Judge(p.Package.Ecosystem, p.Version, versions.RangesOf(p.Package, a.Ranges))
		use.Standing = judgement.Standing
		use.Upgrade = judgement.Upgrade
	}
	return use
}
