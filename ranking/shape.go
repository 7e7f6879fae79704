package ranking

import (
	"math"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// The classes of word that say what kind of commit one is.
const (
	securityWord = iota
	guardWord
	fixWord
	choreWord
	featureWord
	wordClasses
)

// vocabulary gives the class of each such word.
type vocabulary map[token.Term]int

func newVocabulary() vocabulary {
	v := vocabulary{}
	for class, words := range [wordClasses]string{
		securityWord: `security vulnerability vulnerable vuln cve ghsa exploit attack attacker malicious xss csrf ssrf xxe rce dos redos
			injection traversal sanitize overflow pollution smuggling unsafe insecure untrusted bypass harden advisory huntr hackerone
			disclosure unauthorized escalation spoof fuzz 安全 漏洞 注入`,
		guardWord: `prevent avoid check validate verify ensure restrict limit reject disallow deny forbid block escape protect guard
			require enforce strict stricter invalid illegal only safe permission`,
		fixWord:     `fix bug bugfix hotfix patch resolve correct properly 修复`,
		choreWord:   `bump release prepare changelog version readme typo docs doc documentation translation translate snapshot lint format cleanup ci note javadoc revert`,
		featureWord: `feat feature refactor rename implement introduce support initial move new`,
	} {
		for t := range query.NewSet(words) {
			v[t] = class
		}
	}
	return v
}

func (v vocabulary) is(term token.Term, class int) bool {
	got, ok := v[term]
	return ok && got == class
}

func subject(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return line
}

// headline is a message's subject, or for a merge that only says so, the title below it.
func headline(message string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if strings.HasPrefix(first, "Merge ") && strings.TrimSpace(rest) != "" {
		return subject(rest)
	}
	return first
}

// fromPrivateFork reports whether GitHub wrote a message on merging an advisory's private fork.
func fromPrivateFork(message string) bool {
	return strings.HasPrefix(message, "Merge pull request from GHSA") || strings.HasPrefix(message, "Merge commit from fork")
}

func (s *search) addShape(t *table, c int32) {
	commit := &s.log.Commits[c]
	var files, lines [commits.Generated + 1]float64 // by kind
	var added, created float64
	for _, f := range commit.Files {
		files[f.Kind]++
		lines[f.Kind] += float64(f.Added + f.Deleted)
		added += bit(f.Kind == commits.Code) * float64(f.Added)
		created += bit(f.Kind == commits.Code && f.Status == commits.Created)
	}
	t.add("shape.files", float64(commit.FileCount))
	t.add("shape.code_files", files[commits.Code])
	t.add("shape.code_lines", lines[commits.Code])
	t.add("shape.code_added", added/lines[commits.Code])
	t.add("shape.code_created", created/files[commits.Code])
	t.add("shape.generated_files", files[commits.Generated])
	t.add("shape.test_lines", lines[commits.Test])
	t.add("shape.manifest_files", files[commits.Dependency])
	t.add("shape.changelog_lines", lines[commits.Changelog])
	t.flag("shape.merge", s.isMerge(c))
	t.flag("shape.private_fork", fromPrivateFork(commit.Message))
	t.add("shape.author_share", float64(s.authored[commit.Author])/float64(len(s.byTime)))
	t.add("shape.message_length", float64(len(commit.Message)))
	s.addWording(t, commit.Message)
}

// maxWording is how many bytes of a message tell what kind of commit it is.
const maxWording = 600

// addWording describes a message by the classes and the learned weights of its words.
func (s *search) addWording(t *table, message string) {
	var inHeadline, inMessage [wordClasses]float64
	var scanner token.Scanner
	token.Scan(&scanner, headline(message), func(word []byte, _ bool) {
		if class, ok := s.models.words[token.Hash(word)]; ok {
			inHeadline[class]++
		}
	})
	prior := 0.0
	seen := make([]token.Term, 0, 64)
	token.Scan(&scanner, message[:min(len(message), maxWording)], func(word []byte, _ bool) {
		term := token.Hash(word)
		if slices.Contains(seen, term) {
			return
		}
		seen = append(seen, term)
		if class, ok := s.models.words[term]; ok {
			inMessage[class]++
		}
		_, p := s.models.static.Term(term)
		prior += float64(p.Message)
	})
	t.add("shape.security_words", inMessage[securityWord])
	t.add("shape.guard_words", inHeadline[guardWord])
	t.add("shape.fix_words", inHeadline[fixWord])
	t.add("shape.chore_words", inHeadline[choreWord])
	t.add("shape.feature_words", inHeadline[featureWord])
	t.add("prior.message", prior/math.Sqrt(float64(len(seen)+1)))
}
