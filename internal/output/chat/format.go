package chat

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// Caps on a message's parts, which keep the whole under Discord's 2,000
// characters, the lowest limit of the services.
const (
	maxText     = 200
	maxURL      = 400
	maxReleases = 6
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

func (s *Sink) compose(n News) message {
	r := n.Result
	m := message{headline: identifier(r.ID)}
	if severityRank(r.Severity) >= 0 {
		m.headline += " (" + r.Severity + ")"
	}
	m.headline += ": " + verdictOn(n)
	add := func(label, text string) {
		if text = defuse(text); text != "" {
			m.facts = append(m.facts, fact{label, text})
		}
	}
	addLink := func(address string) {
		if address = link(address); address != "" {
			m.links = append(m.links, address)
		}
	}
	add("Advisory", r.Summary)
	if n.Event == eventAnswer && len(r.Candidates) > 0 {
		c := r.Candidates[0]
		add("Commit", short(c.Commit)+" "+c.Subject)
		add("Released in", releases(c))
		if len(r.Warnings) > 0 {
			add("Warning", r.Warnings[0].Text)
		}
		addLink(c.URL)
	} else if n.Event == eventAnswer {
		add("Reason", r.Reason)
	}
	if s.reviewURL != "" {
		addLink(s.reviewURL + "/advisories/" + url.PathEscape(r.ID))
	}
	return m
}

func verdictOn(n News) string {
	r, previous := n.Result, short(n.Previous)
	switch {
	case n.Event == eventRetracted && previous != "":
		return "retracted; the CVE was rejected, so disregard " + previous
	case n.Event == eventRetracted:
		return "retracted; the CVE was rejected"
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

func releases(c result.Candidate) string {
	all := c.AllReleases()
	if len(all) > maxReleases {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:maxReleases], ", "), len(all)-maxReleases)
	}
	return strings.Join(all, ", ")
}

func short(commit string) string { return identifier(terse.Hash(commit)) }

// identifier keeps the characters that no service reads as markup.
func identifier(s string) string {
	s = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, s)
	return s[:min(len(s), 64)]
}

// defuse makes one short line that cannot leave a code span, ping or form a
// link. A code span alone is not enough: Mattermost expands <!channel> and
// <url|text> before it parses Markdown.
func defuse(s string) string {
	s = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || unicode.IsControl(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, s)
	s = strings.NewReplacer("`", "'", "<", "‹", ">", "›", "@", "@\u200b", "://", ":\u200b//", "](", "]\u200b(", "www.", "www\u200b.").
		Replace(strings.Join(strings.Fields(s), " "))
	// Discord counts UTF-16 units, so a rune beyond that plane costs two.
	units := 0
	for i, r := range s {
		if units++; r > 0xffff {
			units++
		}
		if units >= maxText {
			return s[:i] + "…"
		}
	}
	// A trailing backslash would escape the closing backtick in Discord.
	return strings.TrimRight(s, `\ `)
}

// link returns an http(s) URL with everything that could end it or be read as
// markup percent-encoded, or "".
func link(address string) string {
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) {
		return ""
	}
	u.User = nil
	var b strings.Builder
	for _, c := range []byte(u.String()) {
		if c <= ' ' || c >= 0x7f || strings.IndexByte("<>|`@()*\"'\\", c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() > maxURL {
		return ""
	}
	return b.String()
}

func (m message) markdown() string {
	lines := []string{"**" + m.headline + "**"}
	for _, f := range m.facts {
		lines = append(lines, f.label+": `"+f.text+"`")
	}
	return strings.Join(append(lines, m.links...), "\n")
}

func slackPayload(s *Sink, n News) any {
	m := s.compose(n)
	section := func(text map[string]any) any { return map[string]any{"type": "section", "text": text} }
	ours := func(text string) any {
		return section(map[string]any{"type": "mrkdwn", "text": text, "verbatim": true})
	}
	blocks := []any{ours("*" + m.headline + "*")}
	var facts, links []string
	for _, f := range m.facts {
		facts = append(facts, f.label+": "+f.text)
	}
	if len(facts) > 0 {
		blocks = append(blocks, section(map[string]any{"type": "plain_text", "text": strings.Join(facts, "\n"), "emoji": false}))
	}
	for _, address := range m.links {
		links = append(links, "<"+strings.ReplaceAll(address, "&", "&amp;")+">")
	}
	if len(links) > 0 {
		blocks = append(blocks, ours(strings.Join(links, "\n")))
	}
	// Slack parses text, which notifications show, as markup: it quotes nobody.
	text := strings.Join(append([]string{m.headline}, links[:min(len(links), 1)]...), " ")
	return map[string]any{"text": text, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}

func discordPayload(s *Sink, n News) any {
	const suppressEmbeds = 1 << 2
	return map[string]any{
		"content":          s.compose(n).markdown(),
		"allowed_mentions": map[string]any{"parse": []string{}},
		"flags":            suppressEmbeds,
	}
}

func mattermostPayload(s *Sink, n News) any {
	return map[string]any{"text": s.compose(n).markdown()}
}

func webhookPayload(s *Sink, n News) any {
	return struct {
		News
		Text string `json:"text"`
	}{n, s.compose(n).markdown()}
}
