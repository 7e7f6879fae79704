package learn

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// flaw is all the records of one flaw, and what they show of its repository.
type flaw struct {
	published time.Time
	// records are the CVE's own first, if there is one.
	records  []advisory.Advisory
	evidence []evidence
	// open is true if a database of open source lists it, or it links to a project's tracker.
	open bool

	// clues are those of all its records, and mentions the known names in their text.
	clues     []clue.Clue
	mentions  []uint64
	spellings []clue.Spelling
	// home is its repository, if that is known.
	home *project
}

// grade says how surely a piece of evidence shows where a flaw was fixed.
type grade int

const (
	linked  grade = iota // a database links to a repository of its package's name
	ranged               // OSV derives most git ranges from CPEs, which include those who ship a project
	tracked              // an issue or release in a repository of the project's name
	stated
	fixed
)

// evidence is one repository that a flaw's records point to.
type evidence struct {
	url   string
	grade grade
	// commit is the start of a fix's hash.
	commit string
	// named is true if the records call the project by the repository's name.
	named bool
}

// groupFlaws files each record under its CVE, or else under its own id.
func groupFlaws(records []advisory.Advisory) []*flaw {
	var flaws []*flaw
	byID := map[string]*flaw{}
	for _, record := range records {
		f := byID[record.ID]
		if f == nil {
			f = &flaw{}
			byID[record.ID] = f
			flaws = append(flaws, f)
		}
		f.records = append(f.records, record)
	}
	for _, f := range flaws {
		slices.SortFunc(f.records, func(a, b advisory.Advisory) int {
			return cmp.Or(cmp.Compare(formatRank(a), formatRank(b)), cmp.Compare(a.Record, b.Record))
		})
		f.weigh()
	}
	slices.SortFunc(flaws, func(a, b *flaw) int {
		return cmp.Or(a.published.Compare(b.published), cmp.Compare(a.records[0].ID, b.records[0].ID))
	})
	return flaws
}

func formatRank(record advisory.Advisory) int {
	order := []string{advisory.MITRE, advisory.NVD, advisory.GitHub, advisory.OSV, ubuntu}
	return slices.IndexFunc(order, func(source string) bool { return slices.Contains(record.Sources, source) })
}

func ofCVEProgram(record advisory.Advisory) bool {
	return slices.Contains(record.Sources, advisory.MITRE) || slices.Contains(record.Sources, advisory.NVD)
}

// weigh gathers the evidence for the flaw's repository.
func (f *flaw) weigh() {
	a := advisory.Merge(f.records...)
	f.published = a.Published
	f.open = !ofCVEProgram(f.records[len(f.records)-1])
	ranges := a.GitRanges
	a.GitRanges = nil

	named := map[string]bool{}
	for _, lead := range a.Leads() {
		named[clue.Address(lead.URL)] = lead.Named
		f.open = f.open || lead.Strength >= advisory.Tracked
		switch {
		case lead.Strength >= advisory.Committed:
			f.note(evidence{url: lead.URL, grade: stated, named: lead.Named})
		case lead.Strength == advisory.Tracked && lead.Named:
			f.note(evidence{url: lead.URL, grade: tracked, named: true})
		case lead.Strength == advisory.Passing && isPackageName(lead.URL, a.Packages):
			f.note(evidence{url: lead.URL, grade: linked})
		}
	}
	for _, link := range a.FixLinks() {
		f.note(evidence{url: link.Repository, grade: fixed, commit: link.Hash, named: named[clue.Address(link.Repository)]})
	}
	a.GitRanges = ranges
	a.References = nil
	a.Repositories = nil
	for _, lead := range a.Leads() {
		for _, r := range ranges {
			if clue.Address(r.Repository) == clue.Address(lead.URL) {
				f.note(evidence{url: lead.URL, grade: ranged, commit: r.Fixed, named: lead.Named})
			}
		}
	}
}

// isPackageName reports whether a repository has the name of a registry's or a distribution's package.
func isPackageName(url string, packages []advisory.Package) bool {
	_, name := clue.OwnerAndName(clue.Address(url))
	return slices.ContainsFunc(packages, func(p advisory.Package) bool {
		return p.Ecosystem != "" && strings.HasSuffix(clue.Plain(p.Name), clue.Plain(name))
	})
}

// packagingHosts keep a distribution's patches to a project, not the project.
var packagingHosts = []string{
	"anonscm.debian.org", "git.debian.org", "salsa.debian.org", "git.launchpad.net", "kernel.ubuntu.com",
	"pkgs.fedoraproject.org", "src.fedoraproject.org", "git.centos.org", "gitweb.gentoo.org", "git.alpinelinux.org",
}

func (f *flaw) note(e evidence) {
	const hashStart = 12
	e.commit = e.commit[:min(len(e.commit), hashStart)]
	if e.url != "" && !slices.Contains(packagingHosts, hostOf(e.url)) && !slices.Contains(f.evidence, e) {
		f.evidence = append(f.evidence, e)
	}
}

func hostOf(url string) string {
	host, _, _ := strings.Cut(clue.Address(url), "/")
	return host
}

// settle chooses the flaw's home: the project with the best evidence, and of
// equals the most cited, which is a project's source and not its splits.
func (f *flaw) settle(projects map[string]*project) {
	if len(f.evidence) == 0 {
		return
	}
	of := func(e evidence) *project { return projects[clue.Address(e.url)] }
	best := slices.MaxFunc(f.evidence, func(a, b evidence) int {
		return cmp.Or(cmp.Compare(a.worth(), b.worth()), cmp.Compare(of(a).citations, of(b).citations), cmp.Compare(a.url, b.url))
	})
	contested := slices.ContainsFunc(f.evidence, func(e evidence) bool { return e.grade == best.grade && of(e) != of(best) })
	if best.grade <= ranged && !best.named && contested {
		return
	}
	f.home = of(best)
}

// worth lets a name decide only between the weaker grades, since a split is named after its package.
func (e evidence) worth() int {
	if e.named && e.grade < stated {
		return 2*int(e.grade) + 1
	}
	return 2 * int(e.grade)
}
