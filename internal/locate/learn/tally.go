package learn

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/internal/locate/products"
)

const (
	maxPostings = 4
	// minShare is the least share of a clue's records for which a repository is listed.
	minShare = 0.04
	// openWeight is how far a flaw of open source with no known repository counts against a clue.
	openWeight = 0.25
)

// count is what became of the flaws that had one clue.
type count struct {
	kind     clue.Kind
	resolved int
	others   float64
	// weight sums the recency of the resolved ones.
	weight  float64
	targets []target
}

type target struct {
	url     string
	records int
	weight  float64
}

// tally counts, for each clue, the repositories that it led to.
type tally struct {
	counts map[uint64]*count
	// names holds the hash, as a mention, of every name of a resolved flaw.
	names        map[uint64]bool
	spelt        map[habitOf]bool
	repositories map[string]*cited
	latest       time.Time
}

type habitOf struct {
	key     string
	project *project
}

type cited struct {
	records int
	last    time.Time
}

func newTally() *tally {
	return &tally{
		counts:       map[uint64]*count{},
		names:        map[uint64]bool{},
		spelt:        map[habitOf]bool{},
		repositories: map[string]*cited{},
	}
}

// add counts a flaw. Flaws come in the order of their publication.
func (t *tally) add(f *flaw) {
	t.latest = f.published
	url := ""
	if f.home != nil {
		url = f.home.url()
		t.cite(url, f)
	}
	for _, c := range f.clues {
		t.countOf(c.Hash(), c.Kind).add(f, url)
	}
	for _, hash := range f.mentions {
		t.countOf(hash, clue.Mention).add(f, url)
	}
	t.addSpellings(f)
}

func (t *tally) cite(url string, f *flaw) {
	if t.repositories[url] == nil {
		t.repositories[url] = &cited{}
	}
	t.repositories[url].records++
	t.repositories[url].last = f.published
	for _, hash := range f.names() {
		t.names[hash] = true
	}
}

// addSpellings counts, for each habit that the flaw's names may follow, whether one of them does.
func (t *tally) addSpellings(f *flaw) {
	if f.home == nil && f.open {
		return
	}
	prefixes := map[clue.Clue]string{}
	for _, s := range f.spellings {
		habit := clue.Clue{Kind: clue.Habit, Key: s.Habit.Key}
		prefixes[habit] = cmp.Or(prefixes[habit], prefixOf(f.home, s.Suffix))
	}
	for habit, prefix := range prefixes {
		// A habit shows in many projects, not in one project's many flaws.
		if seen := (habitOf{habit.Key, f.home}); !t.spelt[seen] {
			t.spelt[seen] = true
			t.countOf(habit.Hash(), clue.Habit).add(f, prefix)
		}
	}
}

// prefixOf returns what precedes a suffix in a project's URL, or "" if that does not end so.
func prefixOf(p *project, suffix string) string {
	if p == nil {
		return ""
	}
	url := strings.TrimSuffix(strings.ToLower(p.url()), ".git")
	prefix, ok := strings.CutSuffix(url, suffix)
	if ok && (strings.HasSuffix(prefix, "/") || strings.HasSuffix(prefix, "-")) {
		return prefix
	}
	return ""
}

func (t *tally) countOf(hash uint64, kind clue.Kind) *count {
	c := t.counts[hash]
	if c == nil {
		c = &count{kind: kind}
		t.counts[hash] = c
	}
	return c
}

// add counts a flaw for a URL, which is empty if it led to none.
func (c *count) add(f *flaw, url string) {
	switch {
	case f.home == nil && f.open:
		c.others += openWeight
		return
	case f.home == nil:
		c.others++
		return
	}
	weight := recency(f.published)
	c.resolved++
	c.weight += weight
	if url == "" {
		return
	}
	i := slices.IndexFunc(c.targets, func(t target) bool { return t.url == url })
	if i < 0 {
		i = len(c.targets)
		c.targets = append(c.targets, target{url: url})
	}
	c.targets[i].records++
	c.targets[i].weight += weight
}

// telling reports whether a count is worth its room in the catalog.
func (c *count) telling() bool {
	const minOthers = 2
	switch {
	case c.kind == clue.Habit:
		return slices.ContainsFunc(c.targets, func(t target) bool { return t.records > 1 })
	case c.resolved == 0:
		return c.others >= minOthers
	}
	return true
}

// table returns the catalog's content as of the flaws so far, without a model.
func (t *tally) table(projects map[string]*project) *products.Table {
	w := tableWriter{tally: t, places: map[string]int{}}
	w.Entries = map[uint64]products.Entry{}
	for _, hash := range slices.Sorted(maps.Keys(t.counts)) {
		c := t.counts[hash]
		if c.telling() && (c.kind != clue.Mention || t.names[hash]) {
			w.Entries[hash] = w.entry(c)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(projects)) {
		w.addMirrors(address, projects[address])
	}
	return &w.Table
}

type tableWriter struct {
	products.Table
	tally  *tally
	places map[string]int
}

func (w *tableWriter) entry(c *count) products.Entry {
	e := products.Entry{Resolved: c.resolved, Others: int(math.Round(c.others))}
	targets := slices.DeleteFunc(slices.Clone(c.targets), func(t target) bool { return t.weight < minShare*c.weight })
	slices.SortFunc(targets, func(a, b target) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.url, b.url)) })
	for _, t := range targets[:min(len(targets), maxPostings)] {
		e.Postings = append(e.Postings, products.Posting{Repository: w.place(t.url), Records: t.records, Share: t.weight / c.weight})
	}
	return e
}

// addMirrors files under an address the project's best address on each other host.
func (w *tableWriter) addMirrors(address string, p *project) {
	var e products.Entry
	hosts := []string{hostOf(address)}
	for _, mirror := range p.places {
		if host := hostOf(mirror.url); !slices.Contains(hosts, host) && len(e.Postings) < maxPostings {
			hosts = append(hosts, host)
			e.Postings = append(e.Postings, products.Posting{Repository: w.place(mirror.url)})
		}
	}
	if len(e.Postings) > 0 {
		w.Entries[clue.Clue{Kind: clue.Mirror, Key: address}.Hash()] = e
	}
}

// place returns a URL's place in the list of repositories, and adds it if need be.
func (w *tableWriter) place(url string) int {
	if place, ok := w.places[url]; ok {
		return place
	}
	r := products.Repository{URL: url}
	if c := w.tally.repositories[url]; c != nil {
		r.Records = c.records
		r.Age = int(w.tally.latest.Sub(c.last) / month)
	}
	w.places[url] = len(w.Repositories)
	w.Repositories = append(w.Repositories, r)
	return w.places[url]
}
