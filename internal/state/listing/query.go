package listing

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/result"
)

// Bounds of [Query.Limit].
const (
	DefaultLimit = 50
	MaxLimit     = 500
)

// maxTerms bounds the words of a search, each of which costs a pass over the rows.
const maxTerms = 32

// The orders of a [Query].
const (
	ByUpdated    = "updated"
	ByPublished  = "published"
	ByConfidence = "confidence"
	ByNeed       = "need"
)

// ErrInvalid is wrapped by errors that are the query's fault.
var ErrInvalid = errors.New("invalid request")

// Query selects rows. Empty fields select every result.
type Query struct {
	// Statuses may include [Waiting].
	Statuses []result.Status
	// Waiting adds the advisories without a result to a query that names no status.
	Waiting bool
	// Repository is matched as by [RepositoryFilter].
	Repository string
	// Search holds words that must all occur in the id, aliases, summary,
	// packages, CWEs, repository or the first candidate's subject, or begin the
	// hash of a candidate, an equivalent or a verdict.
	Search string
	// Judged keeps only results that have a verdict.
	Judged bool
	// Open leaves out the rows that have a Conclusion.
	Open bool
	// Since and Until bound Updated. Until itself is left out.
	Since, Until time.Time
	// About keeps the results that name a package and do not clear its version.
	About versions.Question

	// Sort is an order, ByUpdated by default; highest first.
	Sort string
	// Cursor is an earlier [Page.Next] or [Row.Cursor].
	Cursor string
	// Limit defaults to DefaultLimit.
	Limit int
}

// RepositoryFilter returns a test of repositories' URLs, in any letter case. A
// filter with a slash names whole parts of the URL, such as "apache/tomcat",
// "github.com/apache" or a clone address. One without is any piece of it.
func RepositoryFilter(filter string) func(url string) bool {
	matches := keyFilter(filter)
	return func(url string) bool { return matches(strings.ToLower(advisory.RepositoryKey(url))) }
}

func keyFilter(filter string) func(key string) bool {
	filter = strings.ToLower(strings.TrimSpace(filter))
	if !strings.Contains(filter, "/") {
		return func(key string) bool { return strings.Contains(key, filter) }
	}
	parts := advisory.RepositoryKey(filter)
	if _, rest, isURL := strings.Cut(parts, "://"); isURL {
		parts = rest
	}
	parts = "/" + strings.TrimSuffix(strings.Trim(parts, "/"), ".git") + "/"
	return func(key string) bool { return strings.Contains("/"+key+"/", parts) }
}

func (q Query) wantsStatus(status string) bool {
	if len(q.Statuses) == 0 {
		return q.Waiting || status != string(Waiting)
	}
	return slices.Contains(q.Statuses, result.Status(status))
}

// filter is a query made ready for one table, less its statuses and most of About.
type filter struct {
	repositories        []bool
	required, forbidden uint8
	since, until        int64
	terms               []term
}

// term is one word of a search.
type term struct {
	// inWords says, by slot, whether a row's words hold it.
	inWords []bool
	// inID is the term as a CVE id would spell it, or "" if none can hold it. Other ids are among the words.
	inID   string
	hash   hashPrefix
	isHash bool
}

func (t *table) newFilter(q Query) filter {
	f := filter{
		repositories: t.repositories.which(keyFilter(q.Repository)),
		forbidden:    outdated,
		since:        q.Since.UnixMicro(),
		until:        math.MaxInt64,
	}
	if q.Judged {
		f.required |= judged
	}
	if q.Open {
		f.forbidden |= concluded
	}
	if !q.Until.IsZero() {
		f.until = q.Until.UnixMicro()
	}
	words := splitWords(searchWordOf(q.About.Package) + " " + q.Search)
	for _, word := range words[:min(len(words), maxTerms)] {
		next := term{inWords: t.words.holding(word, len(t.entries))}
		if strings.Trim(word, "cve-0123456789") == "" {
			next.inID = strings.ToUpper(word)
		}
		next.hash, next.isHash = parseHashPrefix(word)
		f.terms = append(f.terms, next)
	}
	return f
}

func (f *filter) passes(slot int, e *entry) bool {
	if e.flags&f.forbidden != 0 || e.flags&f.required != f.required || !f.repositories[e.repository] {
		return false
	}
	if updated := e.values[updatedValue]; updated < f.since || updated >= f.until {
		return false
	}
	for i := range f.terms {
		if !f.terms[i].occursIn(slot, e) {
			return false
		}
	}
	return true
}

func (t *term) occursIn(slot int, e *entry) bool {
	return t.inWords[slot] || t.inID != "" && strings.Contains(e.id, t.inID) || t.isHash && t.hash.beginsAny(e.hashes)
}
