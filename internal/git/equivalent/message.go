package equivalent

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// hashWords hashes the letters and digits of s, in lower case, and counts them.
// It runs on every subject, so it looks bytes up where a test would be mispredicted.
func hashWords(s string) (hash uint64, length int) {
	const fnvPrime = 1099511628211
	for i := range len(s) {
		c := uint64(wordBytes[s[i]])
		counts := (c + 0xff) >> 8
		hash = (hash + c) * (1 + counts*(fnvPrime-1))
		length += int(counts)
	}
	return hash, length
}

// wordBytes maps letters to lower case, and punctuation to zero.
var wordBytes = func() (table [256]byte) {
	for i := range table {
		if c := byte(i); isLetter(c) || isDigit(c) || c >= 0x80 {
			table[i] = c | 0x20
		}
	}
	return table
}()

// bareSubject is a message's first line, less what backporting adds to it:
// "[1.2.x] Fix a leak (#12) (#34)" and "Backport: Fix a leak" give "Fix a leak".
func bareSubject(message string) string {
	s, _, _ := strings.Cut(message, "\n")
	for {
		for s != "" && isPadding(s[0]) {
			s = s[1:]
		}
		for s != "" && isPadding(s[len(s)-1]) {
			s = s[:len(s)-1]
		}
		if strings.HasSuffix(s, ")") {
			if open := strings.LastIndexByte(s, '('); open > 0 && isRemark(s[open+1:len(s)-1]) {
				s = s[:open]
				continue
			}
		}
		if end := strings.IndexByte(s, ']'); end > 0 && s[0] == '[' && isRemark(s[1:end]) {
			s = s[end+1:]
		} else if end := strings.IndexByte(s, ':'); end > 0 && end < 24 && s[0] != '#' && s[end+1] == ' ' && isRemark(s[:end]) {
			s = s[end+1:]
		} else {
			return s
		}
	}
}

// isRemark tells whether s names a pull request, a branch or the act of backporting.
func isRemark(s string) bool {
	if strings.HasPrefix(s, "#") || strings.Contains(s, "ackport") || strings.Contains(s, "herry") || strings.Contains(s, "stable") {
		return true
	}
	dot := strings.IndexByte(s, '.')
	return dot > 0 && isDigit(s[dot-1]) && len(s) < 24
}

// ticketsOf hashes the first two of "#123", "PROJ-123" and "id=123" in the opening of a message.
func ticketsOf(message string) (tickets [2]uint64) {
	s := message[:min(len(message), 200)]
	n := 0
	for i := 1; i < len(s) && n < len(tickets); i++ {
		if !isDigit(s[i]) {
			continue
		}
		start, mark := i, s[i-1]
		for i < len(s) && (isDigit(s[i]) || s[i] == '-' && i+1 < len(s) && isDigit(s[i+1])) {
			i++
		}
		if i < len(s) && (isLetter(s[i]) || s[i] == '.' && i+1 < len(s) && isDigit(s[i+1])) {
			continue
		}
		if mark == '#' || mark == '=' || mark == '-' && start > 2 && isUpper(s[start-2]) && isUpper(s[start-3]) && i-start > 1 {
			tickets[n], _ = hashWords(s[start:i])
			n++
		}
	}
	return tickets
}

// sourcesOf returns the hashes, full or short, that a message says it was copied
// from. It runs on every message, so it searches only for rare letters.
func sourcesOf(message string) (hashes []string) {
	add := func(rest string) {
		if hash := hashAfterFiller(rest); hash != "" && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	for _, rare := range [...]byte{'k', 'U'} {
		for at := 0; len(hashes) < maxCopies; {
			i := strings.IndexByte(message[at:], rare)
			if i < 0 {
				break
			}
			at += i + 1
			switch before, after := message[:at-1], message[at:]; {
			case strings.HasSuffix(before, "ic") && strings.Contains(before[max(0, len(before)-9):], "herry"):
				add(after)
			case strings.HasSuffix(before, "ac") && (strings.HasPrefix(after, "port") || strings.HasPrefix(after, "-port")):
				add(after[strings.IndexByte(after, 't')+1:])
			case strings.HasPrefix(after, "pstream commit") || strings.HasPrefix(after, "pstream-commit"):
				add(after[len("pstream"):])
			}
		}
	}
	// The Linux stable trees open the body with "commit HASH upstream."
	_, body, _ := strings.Cut(message, "\n")
	if rest, ok := strings.CutPrefix(body, "\ncommit "); ok && strings.HasPrefix(rest[min(len(rest), 40):], " upstream") {
		add(rest)
	}
	return hashes
}

var filler = []string{"ed", "s", "of", "from", "commit", "the", "master", "main", "trunk", "fix"}

// hashAfterFiller reads the hash in "ed from commit HASH" or " of https://.../commit/HASH".
func hashAfterFiller(s string) string {
	for range 8 {
		s = strings.TrimLeft(s, " \t\r\n:-")
		if strings.HasPrefix(s, "https://") {
			link, _, _ := strings.Cut(s[:min(len(s), 200)], " ")
			_, s, _ = strings.Cut(link, "/commit/")
		}
		end := 0
		for end < len(s) && (isLetter(s[end]) || isDigit(s[end])) {
			end++
		}
		word := strings.ToLower(s[:end])
		if _, ok := commits.ParsePrefix(word); ok && end >= 7 {
			return word
		}
		if !slices.Contains(filler, word) {
			break
		}
		s = s[end:]
	}
	return ""
}

func isPadding(c byte) bool { return c <= ' ' || c == '.' || c == ':' }
func isDigit(c byte) bool   { return c >= '0' && c <= '9' }
func isUpper(c byte) bool   { return c >= 'A' && c <= 'Z' }
func isLetter(c byte) bool  { return c|0x20 >= 'a' && c|0x20 <= 'z' }
