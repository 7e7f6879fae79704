// Package query reads an advisory for what a search can use: its words, the
// identifiers that it names, the weakness, and the tickets. It does no I/O.
package query

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// Limits that keep a very long advisory from slowing or drowning a search.
const (
	maxText  = 12 << 10
	maxTerms = 160
)

// Query is an advisory as search terms.
type Query struct {
	// Prose is the advisory's text; Text is that less links, versions and boilerplate.
	Prose, Text string
	// Terms are Text's distinct terms, less stop words.
	Terms []token.Term
	// Headline holds the terms of the summary, or else of the opening words.
	Headline []token.Term
	// Words gives the advisory's own spelling of a term.
	Words map[token.Term]string
	// Pairs holds each two neighbouring terms, as [Pair] joins them.
	Pairs map[token.Term]bool
	// Entities are the identifiers and paths that the advisory names.
	Entities    []string
	EntityTerms []token.Term
	// PackageTerms spell the affected packages, and LinkTerms the numbers and ids in the advisory's links.
	PackageTerms, LinkTerms []token.Term
	// Kinds are the kinds of flaw that the advisory names.
	Kinds []Kind
	// Weakness holds names of the kind of flaw, and Remedy words that its fixes use.
	Weakness, Remedy []token.Term
}

// Pair returns one term for two neighbours, in either order.
func Pair(a, b token.Term) token.Term { return min(a, b)*31 + max(a, b) }

// Reader turns advisories into queries. It is safe for concurrent use.
type Reader struct {
	stop       Set
	weaknesses []weakness
}

// NewReader prepares the word lists.
func NewReader() *Reader {
	return &Reader{stop: NewSet(stopWords), weaknesses: compileWeaknesses()}
}

// Stop reports whether a term says nothing about where a fix is.
func (r *Reader) Stop(t token.Term) bool { return r.stop[t] }

// Set is a set of terms.
type Set map[token.Term]bool

// NewSet returns the terms of a list of words.
func NewSet(words string) Set {
	set := Set{}
	for _, t := range token.Terms(words) {
		set[t] = true
	}
	return set
}

var (
	link     = regexp.MustCompile(`https?://[^\s)>\]"']+`)
	blobLink = regexp.MustCompile(`/blob/[^/]+/([^#?\s]+)`)
	noise    = regexp.MustCompile(`(?i)\b(?:CVE-\d{4}-\d+|GHSA(?:-\w{4}){3}|CWE-\d+|CVSS:\S+|v?\d+(?:\.[\dx]+)+(?:[.-]?(?:rc|m|beta|alpha|final|release|b|a)[.-]?\d*)?)\b`)
	// An opening such as "Foo is a web server." describes the project, not the flaw.
	introduction = regexp.MustCompile("^(?:[\\w@/.`'-]+ ){1,5}(?:is (?:an?|the) |provides )[^\n]{0,200}?\\.\\s+")
	flawWords    = regexp.MustCompile(`(?i)vulnerab|attack|allows? |affected|flaw|issue`)
	closing      = regexp.MustCompile(`(?is)#+ *(?:for more information|credits?|acknowledge?ments?)\b.*`)
	product      = regexp.MustCompile(`([A-Za-z][\w-]*),? \(?(?:versions? )?(?:before |prior to |through |up to |<=? ?)?(?:versions? )?v?\d+\.[\dx]`)
	piece        = regexp.MustCompile(`[\pL\d_]+`)
)

// textsOf returns an advisory's distinct texts: as they are written, and cleaned for matching.
func textsOf(a advisory.Advisory) (prose, cleaned []string) {
	for _, text := range []string{a.Summary, a.Description, a.Details} {
		text = strings.TrimSpace(Plain(text[:min(len(text), maxText)]))
		if text != "" && !slices.Contains(prose, text) {
			prose = append(prose, text)
			cleaned = append(cleaned, clean(text))
		}
	}
	return prose, cleaned
}

// Read prepares an advisory. Entities found by other means may be added.
func (r *Reader) Read(a advisory.Advisory, entities []string) *Query {
	q := &Query{Words: map[token.Term]string{}, Pairs: map[token.Term]bool{}}
	prose, texts := textsOf(a)
	q.Prose = strings.Join(prose, "\n")
	q.Text = strings.Join(texts, "\n")

	products := Set{}
	for _, m := range product.FindAllStringSubmatch(q.Prose, 20) {
		if terms := token.Terms(m[1]); len(terms) > 0 {
			products[terms[len(terms)-1]] = true
		}
	}
	skip := func(t token.Term) bool { return r.stop[t] || products[t] }

	named := slices.Concat(a.Routines, a.Files, linkedFiles(a, q.Prose), entities)
	q.readTerms(q.Text+"\n"+strings.Join(named, " "), skip)
	if len(texts) > 0 {
		q.Headline = slices.DeleteFunc(token.Terms(texts[0]), func(t token.Term) bool { return q.Words[t] == "" })
		q.Headline = q.Headline[:min(len(q.Headline), 16)]
	}
	q.readEntities(slices.Concat(named, findEntities(q.Text)), skip)
	r.readWeakness(q, a.CWEs)
	q.PackageTerms = packageTerms(a.Packages)
	q.LinkTerms = linkTerms(a.References)
	return q
}

var typography = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "–", "-", "—", "-", "\u2011", "-", "…", "...", "\u00a0", " ", "\u200b", "")

// Plain undoes what word processors do to quotes, dashes, spaces and accents.
func Plain(text string) string { return typography.Replace(norm.NFC.String(text)) }

func clean(text string) string {
	if opening := introduction.FindString(text); len(opening) < len(text) && !flawWords.MatchString(opening) {
		text = text[len(opening):]
	}
	text = closing.ReplaceAllString(text, "")
	return noise.ReplaceAllString(link.ReplaceAllString(text, " "), " ")
}

// linkedFiles returns the paths of the source files that the advisory links.
func linkedFiles(a advisory.Advisory, prose string) []string {
	urls := link.FindAllString(prose, 20)
	for _, ref := range a.References[:min(len(a.References), 50)] {
		urls = append(urls, ref.URL)
	}
	var files []string
	for _, url := range urls {
		m := blobLink.FindStringSubmatch(url)
		if m != nil && !noise.MatchString(m[1]) && !strings.HasSuffix(m[1], ".md") && !strings.Contains(strings.ToLower(m[1]), "change") {
			files = append(files, m[1])
		}
	}
	return files
}

func (q *Query) readTerms(text string, skip func(token.Term) bool) {
	var scanner token.Scanner
	var previous token.Term
	for _, word := range piece.FindAllString(text, -1) {
		if whole, ok := Whole(word); ok && skip(whole) {
			continue // nor does "GitHub" leave "git" and "hub"
		}
		token.Scan(&scanner, word, func(w []byte, compound bool) {
			t := token.Hash(w)
			if skip(t) {
				return
			}
			if _, seen := q.Words[t]; !seen && len(q.Terms) < maxTerms {
				q.Words[t], q.Terms = word, append(q.Terms, t)
			}
			if !compound {
				if previous != 0 && previous != t {
					q.Pairs[Pair(previous, t)] = true
				}
				previous = t
			}
		})
	}
}

const stopWords = `a an the and or but nor not no of in on at to for from by with without within via as is are was were be been
being it its this that these those there their they them then than thus so such if when where which who whom whose what while
also can could may might will would should must shall do does did done has have had having any all some each other another
either both into onto over under about after before prior through until up upon per e.g i.e etc aka we you your our us he she
his her how however because due since only more most very just like well even still here one two able same able possible
possibly potentially potential certain specific specially specifically particular various unspecified unknown multiple
vulnerability vulnerabilities vulnerable affected affects affect version versions earlier later older newer including
inclusive attacker attackers attack attacks malicious maliciously remote remotely crafted allow allows allowed allowing
issue issues discovered found flaw exists exist contain contains lead leads leading cause causes caused result results
resulting use used uses using users exploit exploited exploitation exploitable impact impacted patch patches patched fix
fixed fixes upgrade upgrading upgraded recommended recommend advised workaround workarounds known release released
releases please note cve ghsa github repository apache software open source product component vectors vector related
addressed resolved mitigate mitigation summary details description poc references reference advisory advisories see
following follows example make makes made need needs way arbitrary security unable immediately available starting
successful successfully has problem classified manipulation identifier vdb assigned apply named com org www lts
victim manually now demonstrated mishandles depending availability integrity confidentiality leverage already above below
threat actor ability abuse remediate latest though soon considered similarly further maintainers vendor conduct overall
whether anyone someone something therefore hence thereby along around described associated underlying utilize susceptible
unaffected alternatively actually likely scenario consequence strongly consult believed usually cvss severity thanks`
