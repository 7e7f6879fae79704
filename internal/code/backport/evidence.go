package backport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// maxCompared is the number of files above which a commit's words are not read.
const maxCompared = 30

var (
	saysBackport = regexp.MustCompile(`(?i)\bback-?\s?port|\bcherry|\bport(?:ed|s)?\b`)
	// saysOtherwise marks a commit that names a fix in order to undo or prepare it.
	saysOtherwise = regexp.MustCompile(`(?i)^\W*(?:revert|prepar)`)
)

// evidence is what speaks for a commit being a backport.
type evidence struct {
	// mends is true if the code has the fix after the commit, and not before.
	mends bool
	// progress is the share of the fix's marks that the commit brings.
	progress float64
	// echo is the share of the fix's new words that the commit adds.
	echo float64
	// names is true if the message names the advisory or the fix's hash.
	names bool
	// speaksAlike is true if it has much the fix's subject.
	speaksAlike bool
	// sameTicket is true if it names the fix's ticket.
	sameTicket bool
	// stranger is true if it names another advisory, or is much older than the fix.
	stranger bool
	// sameHand is true if the fix's author made it within days, or it calls itself a backport.
	sameHand                   bool
	sharesFile, sharesFunction bool
	// leavesFlaw is true if the flawed code is there afterwards, untouched.
	leavesFlaw bool
}

func (e evidence) suffices() bool {
	likeness := max(e.progress, e.echo)
	switch {
	case e.mends:
		return true
	case e.names:
		return e.sharesFile || !e.leavesFlaw
	case e.stranger:
		return false
	case e.sameTicket && e.speaksAlike && e.sameHand && !e.leavesFlaw:
		return true
	case e.speaksAlike || e.sameTicket:
		return likeness >= 0.3 || e.sharesFunction && e.sameHand && !e.leavesFlaw
	}
	return e.sameHand && e.sharesFile && likeness >= 0.5
}

// inWindow scores a commit of a release that is said to hold the fix. Zero rules it out.
func (e evidence) inWindow() float64 {
	likeness := max(e.progress, e.echo)
	switch {
	case e.suffices():
		return 2 + likeness
	case e.stranger:
		return 0
	case likeness >= 0.3 && e.sharesFile:
		return 1 + likeness
	case e.sharesFile && (e.speaksAlike || e.sameTicket), e.sharesFunction && (e.sameHand || !e.leavesFlaw):
		return 0.1 + likeness
	}
	return 0
}

func (s *search) weigh(commit int32) evidence {
	c, fix := &s.history.Log.Commits[commit], &s.history.Log.Commits[s.fix.Commit]
	if len(c.Files) == 0 || !c.Files[0].Kind.ShapesProduct() || saysOtherwise.MatchString(c.Message) && !saysOtherwise.MatchString(fix.Message) {
		return evidence{}
	}
	e := evidence{
		names:       s.namesFix(commit),
		speaksAlike: s.speaksAlike(commit),
		sameTicket:  s.sharesTicket(commit),
		stranger:    s.isStranger(commit),
		sameHand:    c.Author == fix.Author && s.apart(commit) < 14*day || saysBackport.MatchString(c.Message) && s.apart(commit) < 90*day,
		sharesFile:  s.sharesFile(commit),
	}
	before, after := s.fix.Before(commit), s.fix.At(commit)
	e.mends = s.mends(commit)
	e.progress = after.Profile.Fixed - before.Profile.Fixed
	e.leavesFlaw = after.State() == flaw.Vulnerable && after.Profile.Flawed >= before.Profile.Flawed
	worthReading := e.names || !e.stranger && (e.speaksAlike || e.sameTicket || e.sharesFile && (e.sameHand || s.inAnyWindow(commit)))
	if e.mends || !worthReading || c.FileCount > maxCompared {
		return e
	}
	change := s.history.Change(commit)
	if len(change.Probes) == 0 || change.VersionOnly {
		return evidence{}
	}
	e.echo = s.fix.Change.EchoedBy(change)
	e.sharesFunction = s.fix.Change.SharesFunction(change)
	return e
}

func (s *search) inAnyWindow(commit int32) bool {
	return slices.ContainsFunc(s.Windows, func(w Window) bool { return slices.Contains(w.Commits, commit) })
}

// namesFix tells whether a message has the advisory's id or the hash of a known copy.
func (s *search) namesFix(commit int32) bool {
	const shortHash = 7
	c := &s.history.Log.Commits[commit]
	namesHash := slices.ContainsFunc(s.Known, func(known int32) bool {
		return strings.Contains(c.Message, s.history.Log.Commits[known].Hash.String()[:shortHash])
	})
	addsID := slices.ContainsFunc(s.IDs, func(id string) bool { return slices.Contains(c.AddedIDs, strings.ToUpper(id)) })
	// A release's notes name the advisory too, so an added id needs the fix's file beside it.
	return namesHash || slices.Contains(s.Citing, commit) || addsID && s.sharesFile(commit) && s.fix.Before(commit).Profile != s.fix.At(commit).Profile
}

func (s *search) speaksAlike(commit int32) bool {
	const alike = 0.5
	message := s.history.Log.Commits[commit].Message
	return slices.ContainsFunc(s.Known, func(known int32) bool {
		other := s.history.Log.Commits[known].Message
		return !strings.HasPrefix(other, "Merge ") && equivalent.SubjectOverlap(message, other) >= alike
	})
}

func (s *search) sharesTicket(commit int32) bool {
	message := s.history.Log.Commits[commit].Message
	return slices.ContainsFunc(s.Known, func(known int32) bool { return equivalent.ShareTicket(message, s.history.Log.Commits[known].Message) })
}

// isStranger tells whether a commit is likely another flaw's fix. A project's
// fixes often share their words, their author and their function.
func (s *search) isStranger(commit int32) bool {
	const headStart = 30 * day // a fix may reach an old branch first
	namesOther := false
	query.Citations(s.history.Log.Commits[commit].Message, func(key string) {
		namesOther = namesOther || query.IsAdvisory(key) && !slices.ContainsFunc(s.Known, func(known int32) bool {
			return strings.Contains(strings.ToUpper(s.history.Log.Commits[known].Message), key)
		})
	})
	return namesOther || s.timeOf(commit) < s.history.Log.Commits[s.fix.Commit].AuthorTime-headStart
}

// sharesFile tells whether a commit changes a file of the name of one of the fix's.
func (s *search) sharesFile(commit int32) bool {
	log := s.history.Log
	return slices.ContainsFunc(log.Commits[commit].Files, func(f commits.File) bool {
		return flaw.CanHoldFix(f.Kind) && s.fix.Change.Touches(log.Paths[f.Path])
	})
}

// CarriesMore tells whether a commit changes much more code than the fix that it carries.
func CarriesMore(log *commits.Log, commit, fix int32) bool {
	const slack = 8 // lines that adapting a fix may take
	stems := map[string]bool{}
	own := 0
	for _, f := range log.Commits[fix].Files {
		if f.Kind == commits.Code {
			stems[flaw.Stem(log.Paths[f.Path])] = true
			own += int(f.Added + f.Deleted)
		}
	}
	inside, outside := 0, 0
	for _, f := range log.Commits[commit].Files {
		switch {
		case f.Kind != commits.Code:
		case stems[flaw.Stem(log.Paths[f.Path])]:
			inside += int(f.Added + f.Deleted)
		default:
			outside += int(f.Added + f.Deleted)
		}
	}
	// A fix's code may be in a file of another name on another branch.
	return own > 0 && (inside+outside > 3*own+slack || inside > 0 && outside > slack && inside+outside > own+slack)
}
