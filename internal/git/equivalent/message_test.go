package equivalent

import (
	"strings"
	"testing"
)

func TestBareSubject(t *testing.T) {
	for message, want := range map[string]string{
		"[1.2.x] Fix a leak (#12) (#34)\n\nMore": "Fix a leak",
		"Backport: Fix a leak.":                  "Fix a leak",
		"3.8: Fix a leak (backport #9)":          "Fix a leak",
		"[net] parser: Fix a leak (again)":       "[net] parser: Fix a leak (again)",
	} {
		if got := bareSubject(message); got != want {
			t.Errorf("bareSubject(%q) = %q; want %q", message, got, want)
		}
	}
}

func TestSourcesOf(t *testing.T) {
	const hash = "0123456789abcdef0123456789abcdef01234567"
	for message, want := range map[string]string{
		"Fix\n\n(cherry picked from commit " + hash + ")":    hash,
		"Fix\n\ncommit " + hash + " upstream.":               hash,
		"Fix\n\n[ Upstream commit " + hash + " ]":            hash,
		"Backport of https://example.com/o/r/commit/" + hash: hash,
		"Back-ported from 0123ABC":                           "0123abc",
		"This reverts commit " + hash:                        "",
		"Backport #1234567":                                  "",
	} {
		if got := strings.Join(sourcesOf(message), " "); got != want {
			t.Errorf("sourcesOf(%q) = %q; want %q", message, got, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("[1.x] KEY-12: Fix (#3)\n\n(cherry picked from commit 0123456789abcdef)")
	f.Fuzz(func(t *testing.T, message string) {
		ticketsOf(message)
		if subject := bareSubject(message); !strings.Contains(message, subject) {
			t.Errorf("the subject %q is not in the message", subject)
		}
		for _, hash := range sourcesOf(message) {
			if len(hash) < 7 || len(hash) > 40 {
				t.Errorf("%q is no hash", hash)
			}
		}
	})
}
