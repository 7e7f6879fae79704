package chat

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// maxURL caps a link.
const maxURL = 400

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
func defuse(s string, limit int) string {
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
		if units >= limit {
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
