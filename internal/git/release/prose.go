package release

import (
	"regexp"
	"slices"
	"strings"
)

const (
	maxProse  = 32 << 10
	maxBounds = 40
	// cueReach is how many bytes around a version are read for its role.
	cueReach = 120
)

// between is what may stand between a cue and its version: "prior to Apache Struts version 2.3".
const between = `[\s:(]*(?:[\w@/'.-]+[\s:(]+){0,3}?(?:the\s+)?(?:(?:versions?|releases?|ver\.?|v\.?)[\s:]*)?(?:[\w@/.-]*[@-])?$`

var (
	notProse = regexp.MustCompile("(?s)```.*?```|https?://[^\\s)>\\]]+|CVSS:\\S+|CVE-\\d+-\\d+")
	tagLink  = regexp.MustCompile(`https?://\S+/releases/tag/`)
	numeral  = regexp.MustCompile(`(?i)\d+(?:[._+-]?[a-z0-9]+|_+|\.\*)*(?: (?:alpha|beta|rc|milestone|patch|update|sp)[ .-]?\d+\b| (?:alpha|beta|rc)\b| [pm]\d+\b)?`)
	dashed   = regexp.MustCompile(`^\d+(?:\.\d+)+(-)v?\d+\.\d`)
	isoDate  = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	address  = regexp.MustCompile(`^(?:0\.0\.0\.0|(?:127|255|224)(?:\.\d+){3}|(?:192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+|(?:\d+\.){3}255)$`)

	standard = regexp.MustCompile(`\b(?:https?|d?tls|ssl|cvss|score(?: of| is)?|oauth|saml|soap|xml|html|json-rpc|usb|bluetooth|rfc ?\d*,?|sections?|ieee|ip|address|host|license|cc-by)[ :(/-]*(?:v|version )?$`)
	unit     = regexp.MustCompile(`^\s*(?:%|[kmgt]i?b\b|ms\b|(?:milli)?seconds?\b|minutes?\b|hours?\b|days?\b|bytes?\b|bits?\b|times\b|characters\b)|^/\d{1,2}\b[^.]|^:\d{2,5}\b`)
	labelled = regexp.MustCompile(`\b(?:versions?|releases?|build)\s+$`)

	andEarlier = regexp.MustCompile(`^[\s,(]*(?:lts\s+)?(?:and|or|&)\s+(?:(?:all|any|possibly|probably|likely)\s+)*(?:earlier|older|prior|below|before|lower|previous|under|less)\b(\s+(?:to|than)\b|\s+(?:versions?\s+)?v?\d)?|^\s*\(?(?:inclusive|included|including)\)`)
	andLater   = regexp.MustCompile(`^\+|^[\s,(]*(?:(?:and|or)\s+(?:later|newer|above|higher|greater|up\b)|onwards?)`)
	hasFix     = regexp.MustCompile(`^[\s,)]*(?:of\s+\S+\s+)?(?:(?:which|that|also|both|all|each|releases?|versions?|will)\s+)*(?:fix(?:es|ed)?\b|patche[sd]|addresse[sd]|resolve[sd]|mitigates|corrects|remove[sd]|prevents|no longer|(?:contains?|includes?|has|have|introduces)\s+(?:\w+\s+){0,2}(?:patch|fix|update)|(?:is|are)\s+(?:not affected|not vulnerable|unaffected|patched|fixed))`)
	fixWords   = regexp.MustCompile(`\b(?:fix(?:ed|es)?|patch(?:ed|es)?|resolved|addressed|corrected|mitigated|remediated|solved|upgrad(?:e|ed|ing)|updat(?:e|ing) to)\b`)
	notFixed   = regexp.MustCompile(`\b(?:incomplete|insufficient|incorrect|inadequate|partial|regression|not|no)\b|n't|\b(?:bypass(?:es)?|circumvents?)(?: of| for)? (?:the|a) (?:\w+ )?(?:fix|patch)`)
	listGap    = regexp.MustCompile(`^(?:\s*\([^)]*\))?(?:\s+for(?:\s+\w+){1,3})?[\s,;/&*-]*(?:(?:and|or|as well as)\s+)?(?:[\w@/-]+[\s@]+){0,2}v?$`)
	rangeGap   = regexp.MustCompile(`^\s*(?:to|-|–|—|~|\.\.\.?)\s*(?:[\w-]+\s+){0,2}v?$`)
	spanGap    = regexp.MustCompile(`^[\s,]*(?:(?:versions?|releases?|series|branch|and|but)\s+)*(?:before|prior|through|thru|up to|until|<)`)

	// cues are tried in order, so that longer phrases win.
	cues = []struct {
		kind    Kind
		pattern *regexp.Regexp
	}{
		{Fixed, regexp.MustCompile(`\b(?:not including|excluding)\)?,?` + between)},
		{LastAffected, regexp.MustCompile(`(?:(?:and|or) (?:including|equal to)\)?,?|<=|=<|≤)` + between)},
		{Fixed, regexp.MustCompile(`(?:\b(?:before|prior(?: to)?|previous to|(?:earlier|older|less|lower) than|below|until|preceding)\b|<)` + between)},
		{LastAffected, regexp.MustCompile(`\b(?:through|thru|up ?to)\b` + between)},
		{Fixed, regexp.MustCompile(`\b(?:(?:upgrad|updat|migrat)\w+ to|(?:fixed|patched|resolved|addressed) (?:in|on|with|by|since|as of|from|starting \w+))\b` + between)},
		{Introduced, regexp.MustCompile(`(?:\b(?:since|from|(?:starting|beginning)(?: \w+)?|(?:introduced|added) [io]n|after|between|as of)\b|>|≥)=?` + between)},
	}
)

// mention is a version at text[start:end].
type mention struct {
	Bound
	start, end int
	// weak marks a date or a lone number, which counts only with a clear role.
	weak, wildcard bool
	// listed is true if it continues the list of the mention before it.
	listed bool
}

// FromText returns the versions that a description names, in order, without
// repeats. It cannot tell the product's versions from those of other software.
func FromText(description string) []Bound {
	text := tagLink.ReplaceAllString(description[:min(len(description), maxProse)], " ")
	text = notProse.ReplaceAllString(text, " ")
	text = lowerASCII(strings.NewReplacer("`", "", "**", "", `"`, "", "&lt;", "<", "&gt;", ">", "\u00a0", " ", "\r", "").Replace(text))
	mentions := findMentions(text)
	for i := range mentions {
		assignRole(text, mentions, i)
	}
	var bounds []Bound
	for _, m := range mentions {
		vague := m.Kind == Mentioned || m.Kind == Introduced
		if vague && (m.weak || m.wildcard) || m.wildcard && m.listed {
			continue
		}
		if len(bounds) < maxBounds && !slices.Contains(bounds, m.Bound) {
			bounds = append(bounds, m.Bound)
		}
	}
	return bounds
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r | 0x20
		}
		return r
	}, s)
}

func findMentions(text string) []mention {
	var mentions []mention
	for pos := 0; len(mentions) < 4*maxBounds; {
		span := numeral.FindStringIndex(text[pos:])
		if span == nil {
			break
		}
		start, end := pos+span[0], pos+span[1]
		if m := dashed.FindStringSubmatchIndex(text[start:end]); m != nil {
			end = start + m[2]
		}
		pos = end
		if m, ok := readMention(text, start, end); ok {
			mentions = append(mentions, m)
		}
	}
	return mentions
}

func readMention(text string, start, end int) (mention, bool) {
	v, ok := parseVersion(text[start:end])
	// Shed what is no part of the version: "1.2.3.jar", "2.0-based", "1.6.A new sentence".
	for ok && (v.stage() == variant || !v.wildcard && end-start > 2 && text[end-2] == '.' && isLetter(text[end-1])) {
		cut := strings.LastIndexAny(text[start:end], "._- ")
		if cut < 0 {
			return mention{}, false
		}
		end = start + cut
		v, ok = parseVersion(text[start:end])
	}
	if !ok {
		return mention{}, false
	}
	word, left := text[start:end], text[max(0, start-cueReach):start]
	bare := strings.TrimSuffix(strings.TrimSuffix(left, "v."), "v")
	if bare != "" {
		if c := bare[len(bare)-1]; isLetter(c) || isDigit(c) || strings.IndexByte("/#$_\\", c) >= 0 && !strings.Contains(word, ".") {
			return mention{}, false
		}
	}
	m := mention{Bound: Bound{Version: word, Kind: Mentioned}, start: start, end: end, wildcard: v.wildcard}
	if !strings.Contains(word, ".") {
		m.weak = true
		number := digitsEnd(word, 0) == len(word) && (bare != left || labelled.MatchString(left) ||
			len(word) > 1 && !isYear(v.numbers[0]) && (strings.HasSuffix(left, "before ") || strings.HasSuffix(left, "prior to ") || strings.HasSuffix(left, "through ")))
		if !number && !isoDate.MatchString(word) {
			return mention{}, false
		}
	}
	if address.MatchString(word) || standard.MatchString(left[max(0, len(left)-24):]) || unit.MatchString(text[end:min(end+20, len(text))]) {
		return mention{}, false
	}
	return m, true
}

// assignRole reads the words around mentions[i], and may revise the mentions before it.
func assignRole(text string, mentions []mention, i int) {
	m := &mentions[i]
	from := max(0, m.start-cueReach)
	sentence := lastSentence(text[max(0, m.start-2*cueReach):m.start])
	var previous *mention
	if i > 0 && mentions[i-1].end >= max(from, m.start-len(sentence)) {
		previous = &mentions[i-1]
		from = previous.end
	}
	gap, right := lastSentence(text[from:m.start]), text[m.end:min(m.end+cueReach, len(text))]
	fixing := fixWords.MatchString(sentence) && !notFixed.MatchString(sentence)
	if m.Package = packageIn(gap); m.Package == "" && i > 0 {
		m.Package = mentions[i-1].Package
	}

	kind, cued := cueIn(gap)
	switch {
	case previous != nil && rangeGap.MatchString(gap):
		m.Kind, previous.Kind = LastAffected, Introduced
		if fixing && strings.Contains(sentence, "from") && strings.Contains(sentence, "upgrad") {
			m.Kind, previous.Kind = Fixed, Mentioned
		}
	case cued:
		m.Kind = kind
		if kind == Introduced && fixing && strings.Contains(gap, ">") {
			m.Kind = Fixed // "upgrade to >= 1.2"
		}
		if previous != nil && spanGap.MatchString(gap) && opens(previous, m) {
			previous.Kind = Introduced
		}
	case previous != nil && previous.Kind == Introduced && strings.HasPrefix(gap, " and ") && strings.Contains(sentence, "between"):
		m.Kind = LastAffected
	case previous != nil && listGap.MatchString(gap) && (!m.weak || !strings.HasSuffix(gap, " on ")):
		m.Kind, m.listed = previous.Kind, true
		if i > 1 && mentions[i-2].Kind == Introduced && previous.Kind == Fixed && !fixing {
			m.Kind = Mentioned // "2.x before 2.2, and 3.0.0"
		}
	case fixing:
		m.Kind = Fixed
	}

	if match := andEarlier.FindStringSubmatch(right); match != nil && match[1] == "" {
		m.Kind, m.listed = LastAffected, false
		reviseList(mentions[:i], previous != nil && listGap.MatchString(gap), LastAffected)
	} else if hasFix.MatchString(right) && (m.Kind == Mentioned || m.Kind == Introduced) {
		m.Kind = Fixed
		reviseList(mentions[:i], m.listed, Fixed)
	} else if m.Kind == Mentioned && andLater.MatchString(right) {
		m.Kind = Introduced
	}
}

// opens tells whether a starts the span that b ends. In "before 1.2 and before 2.1" it does not.
func opens(a, b *mention) bool {
	order, _ := Compare(a.Version, b.Version)
	return order <= 0 && (a.Kind == Mentioned || a.listed)
}

// reviseList gives a role to the list that ends with the last of mentions.
func reviseList(mentions []mention, listed bool, kind Kind) {
	for i := len(mentions) - 1; listed && i >= 0 && mentions[i].Kind == Mentioned && !mentions[i].wildcard; i-- {
		mentions[i].Kind, listed = kind, mentions[i].listed
	}
}

func cueIn(gap string) (Kind, bool) {
	for _, cue := range cues {
		if cue.pattern.MatchString(gap) {
			return cue.kind, true
		}
	}
	return Mentioned, false
}

func lastSentence(s string) string {
	for end := len(s); ; {
		i := max(strings.LastIndex(s[:end], ". "), strings.LastIndex(s[:end], ".\n"))
		if i < 0 {
			return s
		}
		if !strings.HasSuffix(s[:i], " v") && !strings.HasSuffix(s[:i], " ver") {
			return s[i+2:]
		}
		end = i
	}
}

var plainWords = strings.Fields(`a added addressed affected affects after all an and any are as at be been before beginning below between but by
	component crate earlier equal fix fixed for from gem has have in including introduced is issue it later less library lower lts module not of older
	on or package patch patched plugin prior problem release released releases resolved should since starting than that the this through thru to
	until up update upgrade users v ver version versions vulnerability vulnerable was with`)

// packageIn guesses the name that the words before a version give to its owner.
func packageIn(gap string) string {
	for _, word := range slices.Backward(strings.Fields(gap)) {
		word = strings.TrimRight(strings.TrimLeft(word, "([<>='*-"), ".,:;)]<>='@-")
		if word != "" && (isLetter(word[0]) || word[0] == '@') && !slices.Contains(plainWords, word) {
			return word
		}
	}
	return ""
}
