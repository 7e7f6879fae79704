package locate

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/result"
)

// MaxKeys is the most keys that an advisory has.
const MaxKeys = 4

// Question is one advisory, read for finding its repository.
type Question struct {
	finder   *Finder
	advisory advisory.Advisory
	leads    []advisory.Lead
	profile  clue.Profile
	// identities are the clues under which lessons are kept: packages and products, and then one name.
	identities []clue.Clue
}

// Known is what the daemon knows beyond an advisory's records. `trace` knows nothing.
type Known struct {
	// Word is the repository that a curator named for this advisory.
	Word *Word
	// Lessons are by the advisory's keys.
	Lessons map[string]Lesson
}

// Ask reads an advisory.
func (f *Finder) Ask(a advisory.Advisory) *Question {
	q := &Question{finder: f, advisory: a, leads: a.Leads(), profile: clue.Read(a)}
	for _, c := range q.profile.Clues {
		if (c.Kind == clue.Package || c.Kind == clue.Product) && len(q.identities) < MaxKeys-1 {
			q.identities = append(q.identities, c)
		}
	}
	if names := q.profile.Names; len(names) > 0 && !f.catalog.Generic(names[0]) {
		q.identities = append(q.identities, clue.Clue{Kind: clue.Name, Key: clue.Plain(names[0]), Text: names[0]})
	}
	return q
}

// Keys returns the names, fit for a NATS subject, that the advisory shares with others of its product.
func (q *Question) Keys() []string {
	keys := make([]string, len(q.identities))
	for i, c := range q.identities {
		keys[i] = keyOf(c)
	}
	return keys
}

func keyOf(c clue.Clue) string { return fmt.Sprintf("%016x", c.Hash()) }

// Fixed reports whether the advisory links a fix in the repository that it
// points to. Then only a word on this very advisory can give it another.
func (q *Question) Fixed() bool {
	if len(q.leads) == 0 || q.leads[0].Strength < advisory.Committed {
		return false
	}
	return slices.ContainsFunc(q.advisory.FixLinks(), func(l advisory.CommitLink) bool { return same(l.Repository, q.leads[0].URL) })
}

// Quick answers without I/O. It reports false if that takes a clone or the look-up: see [Question.Decide].
func (q *Question) Quick(k Known) (Choice, bool) {
	if c, ok := q.decreed(k); ok {
		return c, !q.hasMirrors(c)
	}
	race := q.contest(k)
	if race.worthInspecting() || len(q.unknownPackages(k)) > 0 {
		return Choice{}, false
	}
	return q.conclude(race), true
}

// Likeliest returns the repository that leads before any clone is seen, or "".
func (q *Question) Likeliest() string {
	if c, ok := q.decreed(Known{}); ok {
		return c.URL
	}
	if race := q.contest(Known{}); race.worthInspecting() {
		return race.entrants[0].url
	}
	return ""
}

// decreed returns the choice that a person's word or the record's strong evidence makes, if any does.
func (q *Question) decreed(k Known) (Choice, bool) {
	if k.Word != nil {
		return q.overruling(k.Word.choice()), true
	}
	if q.Fixed() {
		return q.own(), true
	}
	if word := q.productWord(k); word != nil {
		return q.overruling(word.choice()), true
	}
	if c, ok := q.finder.overrides.choose(&q.profile, q.advisory.References); ok {
		return q.overruling(c), true
	}
	if q.ownDecides() {
		return q.own(), true
	}
	return Choice{}, false
}

// productWord returns the repository that a curator named for the advisory's product.
func (q *Question) productWord(k Known) *Word {
	for i, c := range q.identities {
		// Two vendors' products may have one name.
		if c.Kind == clue.Name && i > 0 {
			break
		}
		if word := k.Lessons[keyOf(c)].Word; word != nil {
			return word
		}
	}
	return nil
}

// ownDecides reports whether the record's own evidence needs no second opinion.
func (q *Question) ownDecides() bool {
	if len(q.leads) == 0 || q.leads[0].Tied {
		return false
	}
	switch first := q.leads[0]; first.Strength {
	case advisory.Stated:
		return q.sourceOfSplit() == "" && !q.maybeSplit()
	case advisory.Committed:
		return true
	case advisory.Tracked:
		rivalled := slices.ContainsFunc(q.leads[1:], func(l advisory.Lead) bool { return l.Named })
		return first.Named && !rivalled
	}
	return false
}

// sourceOfSplit returns the repository of which the record's is known to be a read-only part, or "".
func (q *Question) sourceOfSplit() string {
	if len(q.leads) == 0 || q.leads[0].Strength != advisory.Stated {
		return ""
	}
	source, ok := q.finder.catalog.Source(q.leads[0].URL)
	// One of the same name is a fork, which has flaws of its own, or a mirror.
	if !ok || nameOf(source) == nameOf(q.leads[0].URL) {
		return ""
	}
	return source
}

// maybeSplit reports whether a Composer package is stated to be in one repository
// and worked on in another. Packagist wants a repository for each package.
func (q *Question) maybeSplit() bool {
	composer := slices.ContainsFunc(q.advisory.Packages, func(p advisory.Package) bool { return p.Ecosystem == "Packagist" })
	return composer && len(q.leads) > 1 && q.leads[1].Strength >= advisory.Tracked
}

// The confidence in a record's own evidence, and in what that outweighs.
const (
	confidenceStrong    = 0.99
	confidenceTracked   = 0.97
	confidenceOutranked = 0.01
)

// own is the choice of the record's first lead.
func (q *Question) own() Choice {
	first := q.leads[0]
	c := Choice{URL: first.URL, Reason: first.Reason, Basis: result.ByAdvisory, Confidence: confidenceTracked}
	if first.Strength >= advisory.Committed {
		c.Strong = true
		c.Confidence = confidenceStrong
	}
	c.RunnersUp = q.otherLeads(c)
	return c
}

// overruling lists the record's own leads as a choice's runners-up.
func (q *Question) overruling(c Choice) Choice {
	c.RunnersUp = q.otherLeads(c)
	return c
}

func (q *Question) otherLeads(c Choice) []result.RunnerUp {
	var others []result.RunnerUp
	for _, lead := range q.leads {
		if !same(lead.URL, c.URL) && len(others) < maxRunnersUp {
			others = append(others, runnerUp(lead.URL, lead.Reason, min(confidenceOutranked, 1-c.Confidence)))
		}
	}
	return others
}

// hasMirrors reports whether the chosen repository could be had elsewhere. A person's choice of host stands.
func (q *Question) hasMirrors(c Choice) bool {
	byPerson := c.Basis == result.ByCurator || c.Basis == result.ByOperator
	return c.URL != "" && !byPerson && len(q.finder.catalog.Mirrors(c.URL)) > 0
}

func same(a, b string) bool { return clue.Address(a) == clue.Address(b) }

func nameOf(url string) string {
	_, name := clue.OwnerAndName(clue.Address(url))
	return name
}
