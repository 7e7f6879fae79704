package ranking

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/result"
)

// evidence states the facts that tie a group to the advisory, strongest first.
func (s *search) evidence(members []equivalent.Member) []result.Note {
	all := commitsOf(members)
	notes := []result.Note{}
	// note keeps the first text that any member gives.
	note := func(kind string, text func(c int32) string) {
		for _, c := range all {
			if t := text(c); t != "" {
				if c != all[0] {
					t += " (in " + s.log.Commits[c].Hash.String()[:10] + ")"
				}
				notes = append(notes, result.Note{Kind: kind, Text: t})
				return
			}
		}
	}
	note("id", s.idEvidence)
	note("reference", s.ticketEvidence)
	note("release", s.releaseEvidence)
	note("file", func(c int32) string {
		if path, sure := s.namedFile(c); sure >= 0.8 {
			return "changes " + terse.Clip(s.log.Paths[path], 200) + ", which the advisory names"
		}
		return ""
	})
	if text := s.codeEvidence(all[0]); text != "" {
		notes = append(notes, result.Note{Kind: "code", Text: text})
	}
	note("words", s.wordEvidence)
	if text := s.dateEvidence(all[0]); text != "" {
		notes = append(notes, result.Note{Kind: "time", Text: text})
	}
	return notes
}

func (s *search) idEvidence(c int32) string {
	switch ref := s.references.of[c]; {
	case ref != nil && ref.cites != "":
		return "the message names " + ref.cites
	case ref != nil && ref.adds != "":
		return "an added line names " + ref.adds
	case fromPrivateFork(s.log.Commits[c].Message):
		return "merged from the private fork of a GitHub security advisory"
	}
	return ""
}

func (s *search) ticketEvidence(c int32) string {
	switch ref := s.references.of[c]; {
	case ref == nil:
	case ref.pull:
		return "the message names pull request " + ref.ticket + ", which the advisory links"
	case ref.ticket != "":
		return "the message and the advisory both name " + ref.ticket
	case ref.merged != "":
		return "brought in by a merge that names " + ref.merged + ", as the advisory does"
	case ref.noted != "" && strings.HasPrefix(s.log.Commits[c].Hash.String(), ref.noted):
		return "another commit gives this one's hash beside the advisory's id"
	case ref.noted != "":
		return "another commit names " + ref.noted + " beside the advisory's id"
	}
	return ""
}

func (s *search) releaseEvidence(c int32) string {
	w, ok := s.windows.holding(c)
	switch {
	case !ok || !w.Exact:
		return ""
	case w.Tag < 0:
		return "not yet released; made after " + w.bound.Version + ", which the advisory names"
	case w.bound.Kind == release.Fixed:
		return "first released in " + w.Release + ", which the advisory names as fixed"
	case w.bound.Kind == release.LastAffected:
		return "first released in " + w.Release + ", the release after the last affected one"
	}
	return "first released in " + w.Release + ", the release after " + w.bound.Version + ", which the advisory names"
}

// codeEvidence names the advisory's identifiers that stand in the diff.
func (s *search) codeEvidence(c int32) string {
	if len(s.query.Entities) == 0 {
		return ""
	}
	change, err := s.src.Change(c)
	if err != nil {
		s.err = err
		return ""
	}
	var shared []string
	for _, term := range s.query.EntityTerms {
		word := s.query.Words[term]
		if len(word) < 5 || word == strings.ToLower(word) && !strings.Contains(word, "_") || s.namesProduct(word) {
			continue // a plain word is no identifier that a curator could search for
		}
		for _, f := range change.Files {
			if len(shared) < 4 && strings.Contains(f.Diff, word) {
				shared = append(shared, word)
				break
			}
		}
	}
	if len(shared) == 0 {
		return ""
	}
	return "the diff and the advisory both name " + strings.Join(shared, ", ")
}

func (s *search) wordEvidence(c int32) string {
	message := s.log.Commits[c].Message
	var shared, kind []string
	for word := range strings.FieldsFuncSeq(terse.Clip(message, 600), func(r rune) bool { return strings.ContainsRune(" \t\r\n.,:;()[]{}<>'\"`/=*#!?-", r) }) {
		term, ok := query.Whole(word)
		known := func(o string) bool { other, _ := query.Whole(o); return other == term }
		if !ok || len(word) < 3 || slices.ContainsFunc(shared, known) || slices.ContainsFunc(kind, known) {
			continue
		}
		if _, asked := s.query.Words[term]; asked && len(shared) < 6 && !s.namesProduct(word) {
			shared = append(shared, terse.Clip(word, 48))
		} else if s.tellsOfSecurity(term) && len(kind) < 3 {
			kind = append(kind, terse.Clip(word, 48))
		}
	}
	var facts []string
	if len(shared) > 0 {
		facts = append(facts, "shares with the advisory: "+strings.Join(shared, ", "))
	}
	if len(kind) > 0 {
		facts = append(facts, "says: "+strings.Join(kind, ", "))
	}
	if len(facts) == 0 {
		return ""
	}
	return "the message " + strings.Join(facts, "; and ")
}

// namesProduct reports whether a word is part of the project's own name, which any commit may hold.
func (s *search) namesProduct(word string) bool {
	return slices.ContainsFunc(s.req.Advisory.Packages, func(p advisory.Package) bool {
		return slices.Contains(strings.FieldsFunc(strings.ToLower(p.Name), func(r rune) bool { return strings.ContainsRune("./:@-", r) }), strings.ToLower(word))
	})
}

func (s *search) tellsOfSecurity(term token.Term) bool {
	class, ok := s.models.words[term]
	return ok && class == securityWord && !s.models.reader.Stop(term) || slices.Contains(s.query.Weakness, term)
}

func (s *search) dateEvidence(c int32) string {
	days, event := s.daysFrom(s.clock.published, c), "the advisory was published"
	if math.IsNaN(days) {
		days, event = s.daysFrom(s.clock.reserved, c), "the id was reserved"
	}
	switch whole := math.Round(math.Abs(days)); {
	case math.IsNaN(days):
		return ""
	case whole <= 1:
		return "committed within a day or so of when " + event
	case days < 0:
		return fmt.Sprintf("committed %.0f days before %s", whole, event)
	default:
		return fmt.Sprintf("committed %.0f days after %s", whole, event)
	}
}
