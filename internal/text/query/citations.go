package query

import "strings"

// Citations calls emit with each advisory id and ticket that a text names, in
// upper case: "CVE-2020-1234", "GHSA-AAAA-BBBB-CCCC", "PROJ-12", and "#12" for
// any bare issue, pull request or bug number. It reads every message of a
// history, so it uses no regular expression.
func Citations(text string, emit func(key string)) {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c|0x20 == 'g' && len(text) >= i+ghsaLength && isGHSA(text[i:i+ghsaLength]) {
			emit(strings.ToUpper(text[i : i+ghsaLength]))
			i += ghsaLength - 1
		} else if isDigit(c) {
			end := digitsEnd(text, i)
			key, end := ticket(text, i, end)
			if key != "" {
				emit(key)
			}
			i = end - 1
		}
	}
}

// IsAdvisory reports whether a key of [Citations] is a CVE or GHSA id.
func IsAdvisory(key string) bool {
	return strings.HasPrefix(key, "CVE-") || strings.HasPrefix(key, "GHSA-")
}

const ghsaLength = len("GHSA-xxxx-xxxx-xxxx")

func isGHSA(s string) bool {
	return s[4] == '-' && s[9] == '-' && s[14] == '-' && strings.EqualFold(s[:4], "ghsa")
}

// ticket reads the number text[start:end] by what precedes it.
func ticket(text string, start, end int) (string, int) {
	if start == 0 || end-start > 9 || end < len(text) && isLetter(text[end]) || end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]) {
		return "", end
	}
	number, separator := text[start:end], text[start-1]
	if separator == '#' {
		return "#" + number, end
	}
	wordEnd := start
	if !isLetter(separator) {
		wordEnd--
	}
	if separator == ' ' && wordEnd > 0 && text[wordEnd-1] == ':' {
		wordEnd--
	}
	wordStart := wordEnd
	for wordStart > 0 && wordEnd-wordStart < 16 && isLetter(text[wordStart-1]) {
		wordStart--
	}
	word := text[wordStart:wordEnd]
	switch upper := strings.ToUpper(word); upper {
	case "CVE":
		if end+1 < len(text) && text[end] == '-' && isDigit(text[end+1]) {
			end = digitsEnd(text, end+1)
			return "CVE-" + text[start:end], end
		}
	case "GH", "PR", "PULL", "ISSUE", "ISSUES", "BUG", "BZ", "TICKET", "ID", "REQUESTS":
		return "#" + number, end
	case "UTF", "SHA", "ISO", "CWE", "RFC", "AES", "HTTP", "TLS", "RC", "JDK":
	default:
		if separator == '-' && len(word) > 1 && (word == upper || len(number) > 2) {
			return upper + "-" + number, end
		}
	}
	return "", end
}

func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
