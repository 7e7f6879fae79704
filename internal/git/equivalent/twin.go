package equivalent

import (
	"path"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// shapeOf hashes the names of a commit's code files and the lines that it adds
// and deletes in each. Copies that differ only in their tests share it.
func shapeOf(log *commits.Log, c *commits.Commit) (key uint64) {
	const prime = 1099511628211
	for _, f := range c.Files {
		if f.Kind != commits.Code {
			break
		}
		name, _ := hashWords(path.Base(log.Paths[f.Path]))
		key += (name ^ uint64(f.Added)<<32 ^ uint64(f.Deleted)) * prime
	}
	return key
}

// twins tells whether two commits do as much to the same code, at about the same
// time, under subjects that differ in a word or so.
func (m *matcher) twins(a, b *change) bool {
	const alike = 0.7
	shape := shapeOf(m.graph.log, a.Commit)
	return shape != 0 && shape == shapeOf(m.graph.log, b.Commit) && abs(a.AuthorTime-b.AuthorTime) < 60*day &&
		min(a.letters, b.letters) >= tellingSubject && SubjectOverlap(a.Message, b.Message) >= alike
}

// SubjectOverlap is the share of their words that two messages' subjects have in
// common, less what backporting adds.
func SubjectOverlap(a, b string) float64 {
	first, second := subjectWords(a), subjectWords(b)
	shared := 0
	for _, word := range first {
		if slices.Contains(second, word) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(first)+len(second)-shared, 1))
}

func subjectWords(message string) []string {
	const longest = 200
	subject := bareSubject(message)
	words := strings.FieldsFunc(strings.ToLower(subject[:min(len(subject), longest)]), func(r rune) bool {
		return r < 0x80 && wordBytes[r] == 0
	})
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 })
	slices.Sort(words)
	return slices.Compact(words)
}

// ShareTicket tells whether two messages open with the same issue or pull request.
func ShareTicket(a, b string) bool { return shareTicket(ticketsOf(a), ticketsOf(b)) }

func shareTicket(a, b [2]uint64) bool {
	return slices.ContainsFunc(a[:], func(t uint64) bool { return t != 0 && slices.Contains(b[:], t) })
}
