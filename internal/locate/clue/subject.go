package clue

import (
	"slices"
	"strings"
)

const (
	// openingBytes is how far into a text its subject is looked for.
	openingBytes    = 400
	maxSubjects     = 3
	maxSubjectWords = 6
	// MaxPhrase is the most words of a name that is looked for in running text.
	MaxPhrase = 5
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// versionCues follow a name, and lead to its versions.
	versionCues = wordSet(`before prior through thru version versions up from since until below release releases < <= >= commit`)
	// nameCues come before "in" or stand alone, and lead to a name.
	nameCues = wordSet(`found discovered identified detected exists vulnerability vulnerabilities issue flaw affects`)
	// flawNouns follow the name of a kind of flaw.
	flawNouns = wordSet(`bypass disclosure escalation execution injection overflow scripting traversal`)
	// notNames are the grammar and the jargon of descriptions.
	notNames = wordSet(`a about affected affecting all allow allowed allowing allows also an and any are as at be been
		being by can certain could contain contained contains did do does due earlier for had has have if in into is it
		its later lets may multiple n/a not of on or other provides several some such that the there these this to under used
		uses using various via was were when where which while will with within without
		arbitrary attacker attackers authenticated bug bypass classified critical cross-site csrf declared denial
		disclosure escalation execution exposure fail failed fails forgery improper improperly incorrect incorrectly
		injection insecure insufficient missing overflow possible potential problematic rated reflected scripting ssrf
		stored suffers traversal unauthenticated use-after-free vulnerable xss
		deserialization exploitable inadequate insertion supported unrestricted unsafe unsupported whereby`)
)

func opening(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), openingBytes)], "")
	return strings.ReplaceAll(text, ".This ", ". This ") // a common editor of CVE records drops the space
}

// phrase is a run of words that may be a name, and the words around it in lower case.
type phrase struct {
	words  []string
	before []string
	after  string
}

// subjects returns the names that an advisory's text seems to be about, the likeliest first.
func subjects(summary, description string) []string {
	all := phrases(opening(description))
	if len(all) == 0 {
		all = phrases(opening(summary))
	}
	var found []string
	for _, fits := range []func(phrase) bool{phrase.versioned, phrase.introduced, phrase.opens} {
		if i := slices.IndexFunc(all, fits); i >= 0 {
			found = append(found, strings.Join(all[i].words, " "))
		}
	}
	// Several CNAs title their records "Project: what went wrong".
	if head, _, ok := strings.Cut(summary, ": "); ok {
		if titled := phrases(opening(head)); len(titled) == 1 && titled[0].opens() {
			found = append(found, strings.Join(titled[0].words, " "))
		}
	}
	found = slices.Compact(found)
	return found[:min(len(found), maxSubjects)]
}

// versioned is true of "Widget" in "Widget before 1.2".
func (p phrase) versioned() bool { return versionCues[p.after] || isVersion(p.after) }

// introduced is true of "Widget" in "A flaw was found in the Widget".
func (p phrase) introduced() bool {
	before := p.before
	for _, filler := range []string{"the", "in"} {
		if len(before) > 0 && before[len(before)-1] == filler {
			before = before[:len(before)-1]
		}
	}
	return len(before) > 0 && nameCues[before[len(before)-1]]
}

// opens is true of "Widget" in "Widget is a library" and "In Widget, a flaw".
func (p phrase) opens() bool {
	for _, word := range p.before {
		if word != "the" && word != "in" {
			return false
		}
	}
	return !nameCues[p.after] && !flawNouns[p.after]
}

// phrases cuts text at punctuation, at versions and at the words that are in no name.
func phrases(text string) []phrase {
	var all []phrase
	var seen, run []string
	end := func(after string) {
		if len(run) > 0 && len(run) <= maxSubjectWords {
			all = append(all, phrase{words: run, before: seen[:len(seen)-len(run)], after: after})
		}
		run = nil
	}
	for token := range strings.FieldsSeq(text) {
		word := strings.Trim(token, ".,;:!?()[]{}\"'`*#")
		lower := strings.ToLower(word)
		breaks := notNames[lower] || versionCues[lower] || nameCues[lower] || isVersion(lower) || isNoWord(lower)
		if breaks || strings.HasPrefix(token, "(") {
			end(lower)
		}
		seen = append(seen, lower)
		if !breaks {
			run = append(run, word)
		}
		if strings.ContainsAny(token[len(token)-1:], ".,;:)") {
			end("")
		}
	}
	end("")
	return all
}

func isNoWord(word string) bool { return Plain(word) == "" || strings.HasPrefix(word, "cve-") }

// isVersion is true of "1.2", "v2" and "<=3.x", and false of "7-Zip" and "389-ds".
func isVersion(word string) bool {
	word = strings.TrimLeft(word, "<>=vV.")
	rest := strings.TrimLeft(word, "0123456789")
	return rest != word && (rest == "" || rest[0] == '.')
}

// Phrases calls each with every run of up to [MaxPhrase] words, joined, and with where it starts and ends.
func Phrases(words []string, each func(key string, start, end int)) {
	const minLength = 3
	text := strings.Join(words, "")
	offset := 0
	for start := range words {
		length := 0
		for end := start + 1; end <= min(start+MaxPhrase, len(words)); end++ {
			length += len(words[end-1])
			if length >= minLength {
				each(text[offset:offset+length], start, end)
			}
		}
		offset += len(words[start])
	}
}
