package learn

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// halfLife is the age at which a record counts half, since projects move.
const halfLife = 2 * 365 * 24 * time.Hour

// recency is a record's weight. Only its ratio to another's means anything.
func recency(published time.Time) float64 {
	return math.Exp2(float64(published.Sub(time.Unix(0, 0))) / float64(halfLife))
}

// project is one history of commits, and all the addresses at which records have found it.
type project struct {
	// places are those addresses, the one to clone from first.
	places    []*place
	citations int
}

// place is one address of a project.
type place struct {
	url    string
	weight float64
}

func (p *project) url() string { return p.places[0].url }

// findProjects joins the addresses that are mirrors, forks or former names of
// each other, and returns the project at each address.
func findProjects(flaws []*flaw) map[string]*project {
	projects := citedProjects(flaws)
	for _, f := range flaws {
		for i, a := range f.evidence {
			for _, b := range f.evidence[:i] {
				if sameHistory(a, b) {
					join(projects, projects[clue.Address(a.url)], projects[clue.Address(b.url)])
				}
			}
		}
	}
	joinAcrossHosts(flaws, projects)
	joinKernelTrees(projects)
	for p := range maps.Values(projects) {
		slices.SortFunc(p.places, comparePlaces)
	}
	return projects
}

// citedProjects returns a project of its own for each address.
func citedProjects(flaws []*flaw) map[string]*project {
	projects := map[string]*project{}
	for _, f := range flaws {
		counted := map[string]bool{}
		for _, e := range f.evidence {
			address := clue.Address(e.url)
			if projects[address] == nil {
				projects[address] = &project{places: []*place{{url: e.url}}}
			}
			p := projects[address]
			// OSV lowers the case of what it derives.
			if e.url != strings.ToLower(e.url) {
				p.places[0].url = e.url
			}
			if !counted[address] {
				counted[address] = true
				p.places[0].weight += recency(f.published)
				p.citations++
			}
		}
	}
	return projects
}

// joinAcrossHosts joins repositories of one name on different hosts, if they have one owner or one package.
func joinAcrossHosts(flaws []*flaw, projects map[string]*project) {
	type likeness struct {
		name, owner string
		pkg         advisory.Package
	}
	first := map[likeness]string{}
	meet := func(l likeness, address string) {
		if other, ok := first[l]; !ok {
			first[l] = address
		} else if hostOf(other) != hostOf(address) {
			join(projects, projects[other], projects[address])
		}
	}
	for _, f := range flaws {
		for _, e := range f.evidence {
			address := clue.Address(e.url)
			owner, name := clue.OwnerAndName(address)
			meet(likeness{name: name, owner: owner}, address)
			for _, record := range f.records {
				if len(record.Packages) == 1 && record.Packages[0].Ecosystem != "" {
					meet(likeness{name: name, pkg: record.Packages[0]}, address)
				}
			}
		}
	}
}

// sameHistory reports whether two of a flaw's repositories are one project: they
// have one name, or one owner and one fix.
func sameHistory(a, b evidence) bool {
	ownerA, nameA := clue.OwnerAndName(clue.Address(a.url))
	ownerB, nameB := clue.OwnerAndName(clue.Address(b.url))
	return nameA == nameB || ownerA == ownerB && a.commit != "" && a.commit == b.commit
}

// joinKernelTrees makes one project of the trees of Linux's maintainers, which have names of their own.
func joinKernelTrees(projects map[string]*project) {
	const trees = "git.kernel.org/pub/scm/linux/kernel/git/"
	mainline := projects[trees+"torvalds/linux"]
	for address := range projects {
		if mainline != nil && strings.HasPrefix(address, trees) {
			join(projects, mainline, projects[address])
		}
	}
}

func join(projects map[string]*project, into, from *project) {
	if into == from {
		return
	}
	into.places = append(into.places, from.places...)
	into.citations += from.citations
	for _, p := range from.places {
		projects[clue.Address(p.url)] = into
	}
}

// comparePlaces puts first the hosts that may be cloned by default, and then the address most used of late.
func comparePlaces(a, b *place) int {
	if allowed := allowedByDefault(a.url); allowed != allowedByDefault(b.url) {
		if allowed {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.url, b.url))
}

func allowedByDefault(url string) bool {
	return slices.ContainsFunc(clones.DefaultHosts(), func(pattern string) bool {
		matches, _ := path.Match(pattern, hostOf(url))
		return matches
	})
}
