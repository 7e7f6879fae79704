package evaluation

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// How much of a repository goes into the corpus.
const (
	ordinaryCommits = 9000
	securityCommits = 600
	verbatimCommits = 50 // ordinary commits whose text is kept, for embedders with their own tokenizer
	corpusFiles     = 3
	passageTerms    = 256
)

// securityWords mark a commit as a likely security fix: a weak label.
const securityWords = `cve ghsa vulnerability vulnerable xss csrf ssrf xxe redos traversal exploit attacker malicious
	pollution smuggling insecure untrusted sanitize`

// document is a line of corpus.jsonl. Its passages are runs of corpus.u32,
// whose numbers are lines of corpus.words.
type document struct {
	Repo string `json:"repo"`
	// Role is advisory, fix, security or ordinary.
	Role string `json:"role"`
	Case string `json:"case,omitempty"`
	// Passages gives lengths: for a commit, of its message, added code, and files.
	Passages []int  `json:"passages"`
	Text     string `json:"text,omitempty"`
}

type corpus struct {
	out     files
	numbers map[token.Term]uint32
	scanner token.Scanner
}

// ExportCorpus writes the texts that the built-in embedder is trained on, as terms.
func (s *Suite) ExportCorpus(ctx context.Context, dir string) (err error) {
	c := &corpus{out: files{dir: dir}, numbers: map[token.Term]uint32{}}
	defer func() { err = errors.Join(err, c.out.close()) }()
	reader := query.NewReader()
	return s.eachRepository(ctx, func(src tracer.Source, cases []*Case) error {
		return s.Tracer.With(ctx, src, func(v *tracer.View) error {
			labelled := map[int32]bool{}
			for _, k := range cases {
				for _, setting := range []string{Text, Full} {
					text := reader.Read(k.advisory(setting), nil).Text
					c.add(document{Repo: k.Repo, Role: "advisory", Case: k.ID, Text: text}, text)
				}
				for _, fix := range fixGroups(v, k) {
					labelled[fix] = true
				}
				for _, fix := range fixNumbers(v, k) {
					// The original says more than the merge that a curator may have linked.
					original := v.History().Equivalents().Group(fix)[0].Commit
					if err := c.addCommit(v, document{Repo: k.Repo, Role: "fix", Case: k.ID}, original, true); err != nil {
						return err
					}
				}
			}
			return errors.Join(c.addHistory(ctx, v, cases[0].Repo, labelled), c.out.err)
		})
	})
}

func (c *corpus) addHistory(ctx context.Context, v *tracer.View, repo string, labelled map[int32]bool) error {
	security, err := v.Search(ctx, lexical.Message, token.Terms(securityWords))
	if err != nil {
		return err
	}
	log := v.Log()
	var usable []int32
	for i, commit := range log.Commits {
		n := int32(i)
		if log.Live[i] && !labelled[n] && len(commit.Parents) == 1 && len(commit.Files) > 0 && commit.FileCount <= 20 &&
			commit.Files[0].Kind == commits.Code && len(commit.Message) >= 12 && v.History().Equivalents().Group(n)[0].Commit == n {
			usable = append(usable, n)
		}
	}
	// The order of hashes is as good as random, and the same on every machine.
	slices.SortFunc(usable, func(a, b int32) int { return slices.Compare(log.Commits[a].Hash[:], log.Commits[b].Hash[:]) })
	taken := map[string]int{}
	for _, n := range usable {
		role, limit := "ordinary", ordinaryCommits
		if security[n] > 0 || strings.Contains(log.Commits[n].Message, "SECURITY") {
			role, limit = "security", securityCommits
		}
		if taken[role]++; taken[role] <= limit {
			if err := c.addCommit(v, document{Repo: repo, Role: role}, n, role == "ordinary" && taken[role] <= verbatimCommits); err != nil {
				return err
			}
		}
	}
	return nil
}

// trailer matches the lines of a message that name people and systems, not the change.
var trailer = regexp.MustCompile(`(?m)^(?:[A-Za-z-]+-(?:[bB]y|[iI]d)|git-svn-id): .*$`)

func (c *corpus) addCommit(v *tracer.View, d document, commit int32, verbatim bool) error {
	change, err := v.Change(commit)
	if err != nil {
		return err
	}
	var added strings.Builder
	var diffs []string
	for i, f := range change.Files[:min(len(change.Files), corpusFiles)] {
		diffs = append(diffs, f.Path+"\n"+f.Diff)
		for line := range strings.Lines(f.Diff) {
			if line[0] == '+' && v.Log().Commits[commit].Files[i].Kind < commits.Test {
				added.WriteString(line)
			}
		}
	}
	message := trailer.ReplaceAllString(change.Message, "")
	if verbatim {
		d.Text = "Commit message: " + message[:min(len(message), 400)] + ", Diff code: " + strings.Join(diffs, "")
		d.Text = d.Text[:min(len(d.Text), 2000)]
	}
	c.add(d, append([]string{message, added.String()}, diffs...)...)
	return nil
}

func (c *corpus) add(d document, passages ...string) {
	var terms, words []byte
	seen := map[uint32]bool{}
	for _, text := range passages {
		clear(seen)
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' && r < 'A' || r > 'z' && r < 0x80 }) {
			if len(seen) >= passageTerms {
				break
			}
			token.Scan(&c.scanner, piece, func(word []byte, compound bool) {
				n, known := c.numbers[token.Hash(word)]
				if !known {
					n = uint32(len(c.numbers))
					c.numbers[token.Hash(word)] = n
					words = append(words, string(word)+"\t"+cmp.Or(spelling(piece, word, compound), string(word))+"\n"...)
				}
				if !seen[n] {
					seen[n], terms = true, binary.LittleEndian.AppendUint32(terms, n)
				}
			})
		}
		d.Passages = append(d.Passages, len(seen))
	}
	c.out.write("corpus.words", words)
	c.out.write("corpus.u32", terms)
	c.out.writeJSON("corpus.jsonl", d)
}

var identifierPart = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)

// spelling returns a term as a language model would know it: unstemmed, and in parts.
func spelling(piece string, word []byte, compound bool) string {
	parts := identifierPart.FindAllString(piece, -1)
	if compound {
		return strings.ToLower(strings.Join(parts, " "))
	}
	for _, part := range parts {
		if term, _ := query.Whole(part); term == token.Hash(word) {
			return strings.ToLower(part)
		}
	}
	return ""
}
