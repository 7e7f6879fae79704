package locate

import (
	"fmt"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
)

// Bounds on an advisory's keys. Each that bears on it costs the daemon a read and a write.
const (
	maxOwnProducts = 1
	maxOwnPackages = 2
	maxTeaches     = 6
)

// Question is one advisory, read for finding its repository.
type Question struct {
	finder   *Finder
	advisory advisory.Advisory
	leads    []advisory.Lead
	profile  clue.Profile
	// identities are the clues whose lessons bear on it: its packages and products, or else its name.
	identities []clue.Clue
	// name has no key if the advisory gives none, or a generic one.
	name clue.Clue
	// fixed is true if it links a fix in the repository that it points to. Then only
	// a word on this very advisory can give it another.
	fixed bool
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
	if names := q.profile.Names; len(names) > 0 && !f.catalog.Generic(names[0]) {
		q.name = clue.Clue{Kind: clue.Name, Key: clue.Plain(names[0]), Text: names[0]}
	}
	q.identities = slices.Concat(q.first(clue.Package, maxOwnPackages), q.first(clue.Product, maxOwnProducts))
	// Two vendors' products may have one name, so it counts only where there is nothing else.
	if len(q.identities) == 0 && q.name.Key != "" {
		q.identities = []clue.Clue{q.name}
	}
	if len(q.leads) > 0 && q.leads[0].Strength >= advisory.Committed {
		q.fixed = slices.ContainsFunc(a.FixLinks(), func(l advisory.CommitLink) bool { return same(l.Repository, q.leads[0].URL) })
	}
	return q
}

// first returns the advisory's first clues of a kind.
func (q *Question) first(kind clue.Kind, limit int) []clue.Clue {
	var found []clue.Clue
	for _, c := range q.profile.Clues {
		if c.Kind == kind && len(found) < limit {
			found = append(found, c)
		}
	}
	return found
}

// Keys returns the keys, fit for a NATS subject, of the lessons that bear on the advisory.
func (q *Question) Keys() []string {
	if q.fixed {
		return nil
	}
	return keysOf(q.identities)
}

// Teaches returns the keys of the lessons to which the advisory can add. There are none if it names no product.
func (q *Question) Teaches() []string {
	clues := slices.Concat(q.first(clue.Package, maxTeaches/2), q.first(clue.Product, maxTeaches/2))
	if q.name.Key != "" {
		clues = append(clues, q.name)
	}
	return keysOf(clues)
}

func keysOf(clues []clue.Clue) []string {
	keys := make([]string, len(clues))
	for i, c := range clues {
		keys[i] = keyOf(c)
	}
	return keys
}

func keyOf(c clue.Clue) string { return fmt.Sprintf("%016x", c.Hash()) }

// Quick answers without I/O. It reports false if that takes a clone or the look-up: see [Question.Decide].
func (q *Question) Quick(k Known) (Choice, bool) {
	if c, ok := q.decreed(k); ok {
		_, elsewhere := q.mirrorOfChoice(c)
		return c, !elsewhere
	}
	race := q.contest(k)
	if race.worthInspecting() || len(q.unknownPackages(k)) > 0 {
		return Choice{}, false
	}
	return q.conclude(race), true
}

// Likeliest returns the repository that leads before any clone is seen, or "".
func (q *Question) Likeliest() string { return q.LikeliestGiven(Known{}) }

// LikeliestGiven is [Question.Likeliest] with what the daemon knows.
func (q *Question) LikeliestGiven(k Known) string {
	if c, ok := q.decreed(k); ok {
		return c.URL
	}
	if race := q.contest(k); race.worthInspecting() {
		return race.entrants[0].url
	}
	return ""
}

// decreed returns the choice that a person's word or the record's strong evidence makes, if any does.
func (q *Question) decreed(k Known) (Choice, bool) {
	if k.Word != nil {
		return overruling(k.Word.choice(), q.leads), true
	}
	if q.fixed {
		return own(q.leads), true
	}
	if word := q.productWord(k); word != nil {
		return overruling(word.choice(), q.leads), true
	}
	if c, ok := q.finder.overrides.choose(&q.profile, q.advisory.References); ok {
		return overruling(c, q.leads), true
	}
	if q.ownDecides() {
		return own(q.leads), true
	}
	return Choice{}, false
}

// productWord returns the repository that a curator named for the advisory's product.
func (q *Question) productWord(k Known) *Word {
	var latest *Word
	for _, c := range q.identities {
		if word := k.Lessons[keyOf(c)].Word; word != nil && word.Follows(latest) {
			latest = word
		}
	}
	return latest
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
	source, ok := q.finder.catalog.Source(q.leads[0].URL, q.advisory.Packages)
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

func same(a, b string) bool { return clue.Address(a) == clue.Address(b) }

func nameOf(url string) string {
	_, name := clue.OwnerAndName(clue.Address(url))
	return name
}
