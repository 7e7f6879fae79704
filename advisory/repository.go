package advisory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The weight of each kind of evidence for a repository. A repository scores its
// strongest evidence in full and a little for the rest, so that no number of
// passing links outvotes a record's own statement.
const (
	weightStated   = 1000
	weightGitRange = 900
	weightPackage  = 800
	weightModule   = 600
	weightAdvisory = 400
	weightCommit   = 350
	weightUnknown  = 300 // stated as the source, but of no shape that shows it to be git
	weightPull     = 150
	weightRelease  = 140
	weightIssue    = 120
	weightHome     = 80
	weightPage     = 40
	weightInText   = 20

	bonusMore      = 5 // for each further piece of evidence
	maxMore        = 8
	bonusNamed     = 120 // its name is a package's
	bonusMentioned = 45  // its name is in the description
)

type candidate struct {
	key, url, reason string
	weight, count    int
	affinity, score  int
}

// ballot gathers the evidence for each repository, by key.
type ballot map[string]*candidate

func (b ballot) add(url string, weight int, reason string) {
	if url == "" {
		return
	}
	key := RepositoryKey(url)
	c := b[key]
	if c == nil {
		c = &candidate{key: key}
		b[key] = c
	}
	c.count++
	if cmp.Or(cmp.Compare(c.weight, weight), cmp.Compare(url, c.url), cmp.Compare(reason, c.reason)) < 0 {
		c.url, c.weight, c.reason = url, weight, reason
	}
}

var textURL = regexp.MustCompile("https?://[^\\s<>\"'`)\\]]+")

// Strength is the kind of evidence that an advisory gives for a repository.
type Strength int

// The strengths, from the weakest.
const (
	// Passing is a link to a repository's front page or a file, or one in the text.
	Passing Strength = iota
	// Claimed is a field for the source that holds an address of no shape known to be git's.
	Claimed
	// Tracked is a link to an issue, a pull request or a release.
	Tracked
	// Committed is a link to a commit, or to the repository's own advisory.
	Committed
	// Stated is a field that holds the source, a git range, or a package named by its address.
	Stated
)

// Lead is a repository that an advisory points to. Its URL is untrusted.
type Lead struct {
	URL      string
	Reason   string
	Strength Strength
	// Named is true if the advisory also calls the affected software by the repository's name.
	Named bool
	// Tied is true if another repository fits as well, and neither on strong evidence.
	Tied bool
}

// Repository chooses the project's source repository, and says why. The URL is
// untrusted, and may name any host. If there is none, reason says why not.
//
// A product's name only ever decides between repositories that the advisory links to.
func (a Advisory) Repository() (url, reason string, ok bool) {
	leads, linked := a.leads()
	switch {
	case len(leads) == 0 && linked > 0:
		return "", "the advisory links only to collections of exploits or advisories", false
	case len(leads) == 0:
		return "", "the advisory names no source repository", false
	case leads[0].Tied:
		return "", "the references fit " + leads[0].URL + " and " + leads[1].URL + " equally well", false
	}
	return leads[0].URL, leads[0].Reason, true
}

// Leads returns the repositories that the advisory points to, the best
// supported first. Collections of exploits or advisories are left out.
func (a Advisory) Leads() []Lead {
	leads, _ := a.leads()
	return leads
}

// leads also returns how many repositories are linked, collections included.
func (a Advisory) leads() (leads []Lead, linked int) {
	a.sortLists()
	project := a.project()
	votes := a.vote(project)
	ranked := slices.DeleteFunc(slices.Collect(maps.Values(votes)), func(c *candidate) bool { return project.foreign(c.key) })
	for _, c := range ranked {
		c.affinity = project.affinity(c.key)
		c.score = c.weight + bonusMore*min(c.count-1, maxMore) + c.affinity
	}
	slices.SortFunc(ranked, func(x, y *candidate) int { return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(x.key, y.key)) })
	tie := len(ranked) > 1 && ranked[0].score == ranked[1].score && ranked[0].weight < weightUnknown
	for _, c := range ranked {
		leads = append(leads, Lead{
			URL:      c.url,
			Reason:   c.reason,
			Strength: strengthOf(c.weight),
			Named:    c.affinity > 0,
			Tied:     tie && c.score == ranked[0].score,
		})
	}
	return leads, len(votes)
}

func strengthOf(weight int) Strength {
	switch {
	case weight >= weightModule:
		return Stated
	case weight >= weightCommit:
		return Committed
	case weight == weightUnknown:
		return Claimed
	case weight >= weightIssue:
		return Tracked
	}
	return Passing
}

func (a Advisory) vote(project project) ballot {
	votes := ballot{}
	for _, stated := range a.Repositories {
		weight := weightStated
		if _, ok := RepositoryURL(stated); !ok {
			weight = weightUnknown
		}
		votes.add(statedURL(stated), weight, "the advisory states it as the source repository")
	}
	for _, r := range a.GitRanges {
		votes.add(statedURL(r.Repository), weightGitRange, "the advisory gives a range of its commits")
	}
	for _, p := range a.Packages {
		votes.add(p.repository(), weightModule, "it holds the affected package "+p.Name)
	}
	for _, r := range a.References {
		if l, ok := parseLink(r.URL); ok {
			if weight, reason := project.weigh(l, r.Tags); weight > 0 {
				votes.add(l.repository, weight, reason)
			}
		}
	}
	for _, url := range set(textURL.FindAllString(a.Description+"\n"+a.Details, 100)) {
		if l, ok := parseLink(url); ok && (l.page >= issuePage || project.affinity(RepositoryKey(l.repository)) > 0) {
			votes.add(l.repository, weightInText, "the description links to it")
		}
	}
	return votes
}

// project is what an advisory says of the affected project, for telling its
// repository from others.
type project struct {
	names      map[string]bool // of packages and their parts, as plain gives them
	registered map[string]bool // the same, of packages that a registry holds
	stated     map[string]bool // keys of the repositories that the record itself gives
	words      func() []string // of the summary and description; most records never need them
}

func (a Advisory) project() project {
	p := project{
		names:      map[string]bool{},
		registered: map[string]bool{},
		stated:     map[string]bool{},
		words:      sync.OnceValue(func() []string { return words(a.Summary + " " + a.Description) }),
	}
	for _, pkg := range a.Packages {
		p.names[plain(pkg.Name)] = true
		for part := range strings.FieldsFuncSeq(pkg.Name, func(r rune) bool { return r == '/' || r == ':' }) {
			p.names[plain(part)] = true
			if pkg.Ecosystem != "" {
				p.registered[plain(part)] = true
			}
		}
	}
	delete(p.names, "")
	for _, url := range a.Repositories {
		p.stated[RepositoryKey(url)] = true
	}
	for _, r := range a.GitRanges {
		p.stated[RepositoryKey(r.Repository)] = true
	}
	for _, r := range a.References {
		if l, ok := parseLink(r.URL); ok && (l.page == advisoryPage || slices.Contains(r.Tags, "package")) {
			p.stated[RepositoryKey(l.repository)] = true
		}
	}
	return p
}

var (
	document     = regexp.MustCompile(`(?i)^[^.]*$|\.(md|txt|pdf|docx?|png|jpe?g|gif|mp4|zip)$|poc|exploit`)
	projectNotes = regexp.MustCompile(`(?i)^(change|news|history|release|security)`)
)

// weigh says how strongly a reference suggests its repository; 0 is not at all.
func (p project) weigh(l link, tags []string) (int, string) {
	if slices.Contains(tags, "package") {
		return weightPackage, "the advisory gives it as the package's home"
	}
	switch l.page {
	case advisoryPage:
		return weightAdvisory, "it published the advisory"
	case commitPage:
		return weightCommit, "a reference links to one of its commits"
	case pullPage:
		return weightPull, "a reference links to one of its pull requests"
	case releasePage:
		return weightRelease, "a reference links to one of its releases"
	case issuePage:
		return weightIssue, "a reference links to one of its issues"
	}
	// Reporters keep their write-ups in repositories of any name.
	writeUp := slices.Contains(tags, "exploit") || slices.Contains(tags, "evidence") ||
		l.page == filePage && document.MatchString(l.file) && !projectNotes.MatchString(l.file)
	switch {
	case writeUp && p.affinity(RepositoryKey(l.repository)) == 0:
		return 0, ""
	case l.page == homePage:
		return weightHome, "a reference links to it"
	}
	return weightPage, "a reference links to one of its pages"
}

// affinity is the bonus that a repository earns by its name.
func (p project) affinity(key string) int {
	name := plain(last(segments(key)))
	if p.names[name] {
		return bonusNamed
	}
	said := p.words()
	for i := range said {
		// "Spring Framework" names spring-framework.
		for rest, j := name, i; len(name) >= 3 && j < len(said) && strings.HasPrefix(rest, said[j]); j++ {
			if rest = rest[len(said[j]):]; rest == "" {
				return bonusMentioned
			}
		}
	}
	return 0
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// plain reduces a name to its letters and digits.
func plain(name string) string { return strings.Join(words(name), "") }
