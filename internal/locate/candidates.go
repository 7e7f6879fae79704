package locate

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/internal/locate/depsdev"
	"github.com/patchtrace/patchtrace/internal/locate/products"
	"github.com/patchtrace/patchtrace/result"
)

// The odds of a candidate against "none of them", by what put it forward.
const (
	oddsStated       = 200
	oddsTracked      = 30
	oddsNamedPassing = 12 // a link to the front page or a file of a repository with the product's name
	oddsPassing      = 1  // the same with another name, which is often a reporter's
	oddsLookup       = 40
	oddsAttested     = 200
	oddsTaught       = 19
	oddsTaughtName   = 0.5 // too low to be chosen unless the clone agrees
	oddsChallenger   = 2   // several advisories against what is established
	// maxCatalogOdds and minCatalogOdds leave room for the clones to disagree.
	maxCatalogOdds = 19
	minCatalogOdds = 0.02

	factorSource    = 20  // a project against its split
	factorOutranked = 0.2 // a record's lesser lead against its first
	factorNamesake  = 0.1 // a stranger against the known project of its name
)

// establishedChance is the catalog's chance from which one record cannot teach otherwise.
const establishedChance = 0.8

// contest gathers the candidates that need no I/O.
func (q *Question) contest(k Known) *race {
	r := &race{}
	matches := q.matches()
	q.enterLeads(r, matches)
	enterMatches(r, matches)
	q.enterLessons(r, k, matches)
	return r
}

// matches returns the catalog's matches that are worth a thought.
func (q *Question) matches() []products.Match {
	const minChance = 0.002
	return slices.DeleteFunc(q.finder.catalog.Matches(&q.profile), func(m products.Match) bool { return m.Chance < minChance })
}

func (q *Question) enterLeads(r *race, matches []products.Match) {
	for i, lead := range q.leads {
		odds := q.oddsOf(lead, matches)
		if i > 0 && !lead.Tied && !q.maybeSplit() {
			odds *= factorOutranked
		}
		passing := lead.Strength == advisory.Passing
		r.enter(entrant{url: lead.URL, reason: lead.Reason, basis: result.ByAdvisory, odds: odds, passing: passing})
	}
	if source := q.sourceOfSplit(); source != "" {
		reason := "the advisory gives " + q.leads[0].URL + ", whose flaws are fixed in it"
		r.enter(entrant{url: source, reason: reason, basis: result.ByCatalog, odds: oddsStated * factorSource})
	}
}

func (q *Question) oddsOf(lead advisory.Lead, matches []products.Match) float64 {
	switch {
	case lead.Strength >= advisory.Committed:
		return oddsStated
	case lead.Strength > advisory.Passing:
		return oddsTracked
	}
	odds := float64(oddsPassing)
	if lead.Named && !q.finder.catalog.Generic(nameOf(lead.URL)) {
		odds = oddsNamedPassing
	}
	known := slices.ContainsFunc(matches, func(m products.Match) bool { return same(m.URL, lead.URL) })
	if !known && slices.ContainsFunc(matches, isKnownProject) {
		odds *= factorNamesake
	}
	return odds
}

// isKnownProject is false for an address that is only spelt by a habit, and may not exist.
func isKnownProject(m products.Match) bool {
	return m.Chance >= minChosen && m.Clue.Kind != clue.Habit
}

func enterMatches(r *race, matches []products.Match) {
	if len(matches) == 0 {
		return
	}
	none := 1.0
	for _, m := range matches {
		none -= m.Chance
	}
	none = max(none, matches[0].Chance/maxCatalogOdds)
	for _, m := range matches {
		r.enter(entrant{url: m.URL, reason: reasonOf(m), basis: result.ByCatalog, odds: max(m.Chance/none, minCatalogOdds)})
	}
}

func reasonOf(m products.Match) string {
	switch m.Clue.Kind {
	case clue.Habit:
		return fmt.Sprintf("similar products' repositories are named as it would be for %.80q", m.Clue.Text)
	case clue.Called:
		return fmt.Sprintf("it is a known repository with the name %.80q", m.Clue.Text)
	}
	return ledThere(m.Records, m.Clue)
}

// ledThere words how many advisories with a clue led to a repository.
func ledThere(advisories int, c clue.Clue) string {
	subject := "an earlier advisory"
	if advisories > 1 {
		subject = fmt.Sprintf("%d earlier advisories", advisories)
	}
	relation := "about"
	switch c.Kind {
	case clue.Package:
		relation = "of the package"
	case clue.Product:
		relation = "of the product"
	case clue.Link, clue.Site:
		relation = "with a link to"
	case clue.Group:
		relation = "of packages in"
	case clue.Vendor, clue.Assigner:
		relation = "from"
	}
	return fmt.Sprintf("%s %s %.80q led to it", subject, relation, c.Text)
}

func (q *Question) enterLessons(r *race, k Known, matches []products.Match) {
	for _, c := range q.identities {
		established := q.finder.catalog.Established(c) || len(matches) > 0 && matches[0].Chance >= establishedChance
		for place, s := range k.Lessons[keyOf(c)].standings(q.advisory.ID) {
			odds := float64(oddsTaught)
			if c.Kind == clue.Name {
				if q.linksOnlyOthers(s.url) {
					continue // two projects may share a name, and the record says which it means
				}
				odds = oddsTaughtName
			}
			if established || place > 0 {
				if s.votes < votesToChallenge {
					continue
				}
				odds = min(odds, oddsChallenger)
			}
			r.enter(entrant{url: s.url, reason: ledThere(s.advisories, c), basis: result.ByCatalog, odds: odds})
		}
	}
}

// linksOnlyOthers reports whether the record links repositories, and not this one.
func (q *Question) linksOnlyOthers(url string) bool {
	linked := slices.ContainsFunc(q.leads, func(lead advisory.Lead) bool { return same(lead.URL, url) })
	return len(q.leads) > 0 && !linked
}

// unknownPackages returns the packages to look up: none if the catalog or a lesson knows one of them.
func (q *Question) unknownPackages(k Known) []advisory.Package {
	const maxLookups = 2
	if q.finder.packages == nil || len(q.leads) > 0 && q.leads[0].Strength >= advisory.Committed {
		return nil
	}
	var unknown []advisory.Package
	for _, p := range q.advisory.Packages {
		if !depsdev.Covers(p) {
			continue
		}
		c, _ := clue.OfPackage(p)
		if _, listed := q.finder.catalog.ForPackage(p); listed || len(k.Lessons[keyOf(c)].standings(q.advisory.ID)) > 0 {
			return nil
		}
		unknown = append(unknown, p)
	}
	return unknown[:min(len(unknown), maxLookups)]
}
