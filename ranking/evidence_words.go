package ranking

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

const (
	maxSharedWords   = 6
	maxSecurityWords = 3
	minWordLength    = 3
	maxWordLength    = 48
	// minRarity leaves out a word that too many of the project's messages have.
	minRarity = 0.3
)

// plainWords may be shared by any two texts.
const plainWords = `let lets get gets got set put add added new old now not out off own via use run try see say take give keep
	make work change changed update updated remove removed move call called case cases time times first last next many much
	some other thing things part way end start code file files data value values name names user users test tests support
	check checks error errors return function method type line lines order instead whether never always already currently
	correct correctly proper properly handle handled handling provide provided pass passed create created default merge
	pull request branch commit master main http https`

var (
	// boilerplate matches the parts of a message that name people, places and branches.
	boilerplate = regexp.MustCompile(`(?m)https?://\S+|^Merge (?:pull request|branch|remote).*|^[A-Za-z-]+-(?:[bB]y|[iI]d): .*`)
	forgePath   = regexp.MustCompile(`(?i)^https?://(?:www\.)?(?:github|gitlab|bitbucket|codeberg)\.\w+/([^/]+/[^/#?]+)`)
)

// wordEvidence lists the telling words that a message shares with the advisory, and its words of security.
func (w *witness) wordEvidence(c int32) string {
	message := boilerplate.ReplaceAllString(terse.Clip(w.log.Commits[c].Message, maxWording), " ")
	var shared, security []string
	seen := map[token.Term]bool{}
	for word := range splitAt(message, " \t\r\n.,:;()[]{}<>'\"`/=*#!?-") {
		term, ok := query.Whole(word)
		if !ok || len(word) < minWordLength || seen[term] {
			continue
		}
		seen[term] = true
		switch {
		case w.isTelling(term) && !w.namesProject(word):
			shared = append(shared, terse.Clip(word, maxWordLength))
		case w.tellsOfSecurity(term):
			security = append(security, terse.Clip(word, maxWordLength))
		}
	}
	var facts []string
	if len(shared) > 0 {
		facts = append(facts, "shares with the advisory: "+strings.Join(shared[:min(len(shared), maxSharedWords)], ", "))
	}
	if len(security) > 0 {
		facts = append(facts, "says: "+strings.Join(security[:min(len(security), maxSecurityWords)], ", "))
	}
	if len(facts) == 0 {
		return ""
	}
	return "the message " + strings.Join(facts, "; and ")
}

// isTelling reports whether a term is the advisory's, and neither plain nor common in this project.
func (w *witness) isTelling(term token.Term) bool {
	return w.rarity[term] >= minRarity && !w.models.plain[term]
}

func (s *search) tellsOfSecurity(term token.Term) bool {
	return s.models.words.is(term, securityWord) && !s.models.reader.Stop(term) || slices.Contains(s.query.Weakness, term)
}

// readProjectWords collects the words of the project's and its owner's names, which any commit may hold.
func (s *search) readProjectWords() {
	a := s.req.Advisory
	var names []string
	for _, p := range a.Packages {
		names = append(names, p.Name)
	}
	urls := slices.Clone(a.Repositories)
	for _, ref := range a.References {
		urls = append(urls, ref.URL)
	}
	for _, url := range urls {
		if m := forgePath.FindStringSubmatch(url); m != nil {
			names = append(names, m[1])
		}
	}
	s.projectWords = map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(name)
		s.projectWords[name] = true
		for word := range splitAt(name, "./:@-") {
			s.projectWords[word] = true
		}
	}
}

func (s *search) namesProject(word string) bool { return s.projectWords[strings.ToLower(word)] }
