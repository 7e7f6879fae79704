package evaluation

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// How much of a repository goes into the corpus.
const (
	ordinaryCommits = 2200
	securityCommits = 400
	commitsOfAKind  = 40 // further commits whose subject names a kind of flaw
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
	// Role is advisory, fix, security, mending or ordinary.
	Role string `json:"role"`
	Case string `json:"case,omitempty"`
	// Kinds are the kinds of flaw that a fix's advisory, or another commit's subject, names.
	Kinds []query.Kind `json:"kinds,omitempty"`
	// Passages gives lengths: for a commit, of its message, added code, removed code, and files.
	Passages []int  `json:"passages"`
	Text     string `json:"text,omitempty"`
}

type corpus struct {
	out     files
	reader  *query.Reader
	numbers map[token.Term]uint32
	scanner token.Scanner
}

// ExportCorpus writes the texts that the built-in embedder is trained on, as terms.
func (s *Suite) ExportCorpus(ctx context.Context, dir string) (err error) {
	c := &corpus{out: files{dir: dir}, reader: query.NewReader(), numbers: map[token.Term]uint32{}}
	defer func() { err = errors.Join(err, c.out.close()) }()
	for k := range query.Kind(c.reader.KindCount()) {
		c.out.write("corpus.kinds", []byte(c.reader.Label(k)+"\n"))
	}
	return s.eachRepository(ctx, func(src tracer.Source, cases []*Case) error {
		return s.Tracer.With(ctx, src, func(v *tracer.View) error {
			labelled := map[int32]bool{}
			for _, k := range cases {
				if err := c.addCase(v, k); err != nil {
					return err
				}
				for _, fix := range fixGroups(v, k) {
					labelled[fix] = true
				}
			}
			return errors.Join(c.addHistory(ctx, v, cases[0].Repo, labelled), c.out.err)
		})
	})
}

// addCase adds an advisory's text in both settings, and its fixes.
func (c *corpus) addCase(v *tracer.View, k *Case) error {
	full := c.reader.Read(k.advisory(Full), nil)
	for _, text := range []string{c.reader.Read(k.advisory(Text), nil).Text, full.Text} {
		c.add(document{Repo: k.Repo, Role: "advisory", Case: k.ID, Text: text}, text)
	}
	for _, fix := range fixNumbers(v, k) {
		// The original says more than the merge that a curator may have linked.
		original := v.History().Equivalents().Group(fix)[0].Commit
		if err := c.addCommit(v, document{Repo: k.Repo, Role: "fix", Case: k.ID, Kinds: full.Kinds}, original, true); err != nil {
			return err
		}
	}
	return nil
}

// addHistory adds a sample of the commits that are no case's fix.
func (c *corpus) addHistory(ctx context.Context, v *tracer.View, repo string, labelled map[int32]bool) error {
	security, err := v.Search(ctx, lexical.Message, token.Terms(securityWords))
	if err != nil {
		return err
	}
	namesKind, err := v.Search(ctx, lexical.Message, c.reader.KindNames())
	if err != nil {
		return err
	}
	taken := quota{roles: map[string]int{}, kinds: map[query.Kind]int{}}
	for _, n := range usableCommits(v.Log()) {
		message := v.Log().Commits[n].Message
		d := document{Repo: repo}
		if namesKind[n] > 0 {
			subject, _, _ := strings.Cut(message, "\n")
			d.Kinds = c.reader.Kinds(subject, nil)
		}
		d.Role = taken.roleFor(d.Kinds, security[n] > 0 || strings.Contains(message, "SECURITY"))
		if d.Role == "" || labelled[n] || v.History().Equivalents().Group(n)[0].Commit != n {
			continue
		}
		taken.count(d)
		verbatim := d.Role == "ordinary" && taken.roles[d.Role] <= verbatimCommits
		if err := c.addCommit(v, d, n, verbatim); err != nil {
			return err
		}
	}
	return nil
}

// quota counts what one repository has given to the corpus.
type quota struct {
	roles map[string]int
	kinds map[query.Kind]int
}

// roleFor returns the role in which a commit is still wanted, or "".
func (q quota) roleFor(kinds []query.Kind, security bool) string {
	switch {
	case security && q.roles["security"] < securityCommits:
		return "security"
	case !security && q.roles["ordinary"] < ordinaryCommits:
		return "ordinary"
	case len(kinds) > 0 && q.kinds[kinds[0]] < commitsOfAKind:
		return "mending"
	}
	return ""
}

func (q quota) count(d document) {
	q.roles[d.Role]++
	for _, k := range d.Kinds {
		q.kinds[k]++
	}
}

// usableCommits lists the small commits of code that have a message.
func usableCommits(log *commits.Log) []int32 {
	const maxFiles, minMessage = 20, 12
	var usable []int32
	for i := range log.Commits {
		c := &log.Commits[i]
		smallCode := len(c.Files) > 0 && c.FileCount <= maxFiles && c.Files[0].Kind == commits.Code
		if log.Live[i] && smallCode && len(c.Parents) == 1 && len(c.Message) >= minMessage {
			usable = append(usable, int32(i))
		}
	}
	// The order of hashes is as good as random, and the same on every machine.
	slices.SortFunc(usable, func(a, b int32) int { return slices.Compare(log.Commits[a].Hash[:], log.Commits[b].Hash[:]) })
	return usable
}

// trailer matches the lines of a message that name people and systems, not the change.
var trailer = regexp.MustCompile(`(?m)^(?:[A-Za-z-]+-(?:[bB]y|[iI]d)|git-svn-id): .*$`)

func (c *corpus) addCommit(v *tracer.View, d document, commit int32, verbatim bool) error {
	change, err := v.Change(commit)
	if err != nil {
		return err
	}
	var added, removed strings.Builder
	var diffs []string
	for i, f := range change.Files[:min(len(change.Files), corpusFiles)] {
		diffs = append(diffs, f.Path+"\n"+f.Diff)
		if kind := v.Log().Commits[commit].Files[i].Kind; kind != commits.Code && kind != commits.Config {
			continue
		}
		for line := range strings.Lines(f.Diff) {
			switch line[0] {
			case '+':
				added.WriteString(line)
			case '-':
				removed.WriteString(line)
			}
		}
	}
	message := trailer.ReplaceAllString(change.Message, "")
	if verbatim {
		d.Text = "Commit message: " + message[:min(len(message), 400)] + ", Diff code: " + strings.Join(diffs, "")
		d.Text = d.Text[:min(len(d.Text), 2000)]
	}
	c.add(d, append([]string{message, added.String(), removed.String()}, diffs...)...)
	return nil
}

func (c *corpus) add(d document, passages ...string) {
	var terms, words []byte
	seen := map[uint32]bool{}
	for _, text := range passages {
		clear(seen)
		for piece := range strings.FieldsFuncSeq(text, partsWords) {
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
					seen[n] = true
					terms = binary.LittleEndian.AppendUint32(terms, n)
				}
			})
		}
		d.Passages = append(d.Passages, len(seen))
	}
	c.out.write("corpus.words", words)
	c.out.write("corpus.u32", terms)
	c.out.writeJSON("corpus.jsonl", d)
}

func partsWords(r rune) bool { return r < '0' || r > '9' && r < 'A' || r > 'z' && r < utf8.RuneSelf }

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
