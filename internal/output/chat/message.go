package chat

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/result"
)

// Caps on a message, in UTF-16 units.
const (
	// maxMessage is Discord's limit, the lowest of the services.
	maxMessage = 2000
	maxText    = 200
	// maxList is for versions, of which a reader needs the one of their own branch.
	maxList = 400
)

// message is news in words, before any service's markup.
type message struct {
	// headline is our own wording around a checked id, so it is safe anywhere.
	headline string
	// facts quote strangers' text.
	facts []fact
	// links have passed through link.
	links []string
}

type fact struct{ label, text string }

// The labels of the facts that give way in a message that is too long.
const (
	summaryLabel = "Advisory"
	commitLabel  = "Commit"
	statedLabel  = "Fixed, by the advisory, in"
)

func (s *Sink) compose(n News) message {
	r := n.Result
	m := message{headline: identifier(r.ID)}
	if severityRank(r.Severity) >= 0 {
		m.headline += " (" + r.Severity + ")"
	}
	m.headline += ": " + verdictOn(n)
	m.add(summaryLabel, r.Summary, maxText)
	switch n.Event {
	case eventAnswer:
		m.add("In use", describeUses(n.InUse), maxList)
		m.addAnswer(r)
	case eventUnfixed:
		m.add("In use", describeUses(n.InUse), maxList)
		m.add(statedLabel, strings.Join(r.StatedFixes(), ", "), maxList)
	}
	if s.reviewURL != "" {
		m.addLink(s.reviewURL + "/advisories/" + url.PathEscape(r.ID))
	}
	m.fit()
	return m
}

func (m *message) addAnswer(r result.Result) {
	if len(r.Candidates) == 0 {
		m.add("Reason", r.Reason, maxText)
		return
	}
	first := r.Candidates[0]
	released := r.FixedReleases()
	m.add(commitLabel, short(first.Commit)+" "+first.Subject, maxText)
	m.add("Released in", strings.Join(released, ", "), maxList)
	m.add(statedLabel, strings.Join(beyond(r.StatedFixes(), released), ", "), maxList)
	if len(r.Warnings) > 0 {
		m.add("Warning", r.Warnings[0].Text, maxText)
	}
	m.addLink(first.URL)
}

func (m *message) add(label, text string, limit int) {
	if safe := defuse(text, limit); safe != "" {
		m.facts = append(m.facts, fact{label, safe})
	}
}

func (m *message) addLink(address string) {
	if safe := link(address); safe != "" {
		m.links = append(m.links, safe)
	}
}

// fit drops what a reader can best do without, until every service takes the message.
func (m *message) fit() {
	for _, label := range []string{summaryLabel, commitLabel, statedLabel, "Warning"} {
		if len(utf16.Encode([]rune(m.markdown()))) <= maxMessage {
			return
		}
		m.facts = slices.DeleteFunc(m.facts, func(f fact) bool { return f.label == label })
	}
}

func verdictOn(n News) string {
	r, previous := n.Result, short(n.Previous)
	switch {
	case n.Event == eventRetracted && previous != "":
		return "retracted; the CVE was rejected, so disregard " + previous
	case n.Event == eventRetracted:
		return "retracted; the CVE was rejected"
	case n.Event == eventUnfixed:
		return "no fix commit is known yet"
	case n.Event == eventWithdrawn:
		return previous + " is withdrawn as the fix"
	}
	var text string
	switch {
	case r.Status == result.NoRepository:
		text = "no source repository is known"
	case r.Status == result.Failed:
		text = "tracing failed"
	case len(r.Candidates) == 0:
		text = "no candidate yet"
	case r.Status == result.Confirmed:
		text = "fix confirmed by a curator"
	case r.Status == result.Linked:
		text = "fix linked by the advisory"
	case r.Status == result.Found:
		text = fmt.Sprintf("fix found, confidence %.2f", r.Candidates[0].Confidence)
	default:
		text = fmt.Sprintf("possible fix, confidence %.2f", r.Candidates[0].Confidence)
	}
	if previous != "" {
		text += "; replaces " + previous
	}
	return text
}

// beyond returns the versions that none of the tags names.
func beyond(stated, tags []string) []string {
	return slices.DeleteFunc(stated, func(version string) bool {
		return slices.ContainsFunc(tags, func(tag string) bool {
			order, ok := release.Compare(version, tag)
			return ok && order == 0
		})
	})
}

func describeUses(uses []inventory.Use) string {
	var sentences []string
	for _, use := range uses {
		sentence := strings.TrimSpace(use.Name + " " + use.Version)
		switch {
		case use.Standing == versions.Unaffected:
			sentence += " is not affected."
		case use.Standing == versions.Unknown:
			sentence += ": it is unknown whether this version is affected."
		case use.Upgrade == "":
			sentence += " is affected; the advisory gives no version to upgrade to."
		default:
			sentence += " is affected; upgrade to " + use.Upgrade + "."
		}
		sentences = append(sentences, sentence)
	}
	return strings.Join(sentences, " ")
}
