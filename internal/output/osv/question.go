package osv

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
)

var linkOrHash = regexp.MustCompile(`https?://[^\s<>"')\]]+|\b[0-9a-fA-F]{7,64}\b`)

// Question returns the advisory's record less all that gives its fixes away:
// links to commits, GIT ranges and the hashes themselves. It is for training.
func Question(a advisory.Advisory, fixes []string) (json.RawMessage, error) {
	record, err := base(a, false)
	if err != nil {
		return nil, fmt.Errorf("export %s: %w", a.ID, err)
	}
	question := newObject()
	for _, key := range record.keys {
		switch key {
		case "summary", "details":
			question.set(key, WithoutCommits(record.text(key), fixes))
		case "references":
			question.set(key, keep(record.objects(key), func(ref *object) bool {
				return WithoutCommits(ref.text("url"), fixes) == ref.text("url")
			}))
		case "affected":
			// Other fields can be an ecosystem's own list of fix commits.
			entries := []*object{}
			for _, affected := range record.objects(key) {
				if affected.get("package") != nil {
					ranges := keep(affected.objects("ranges"), func(span *object) bool { return span.text("type") != "GIT" })
					entries = append(entries, newObject("package", affected.get("package"), "ranges", ranges))
				}
			}
			question.set(key, entries)
		case "database_specific":
			for _, name := range []string{"cwe_ids", "severity"} {
				if value := record.child(key).get(name); value != nil {
					question.child(key).set(name, value)
				}
			}
		case "credits":
		default:
			question.set(key, record.get(key))
		}
	}
	return json.Marshal(question)
}

func keep(list []*object, wanted func(*object) bool) []*object {
	return slices.DeleteFunc(append([]*object{}, list...), func(o *object) bool { return !wanted(o) })
}

// WithoutCommits removes from a text every link to a commit, and every mention of the fixes.
func WithoutCommits(text string, fixes []string) string {
	return linkOrHash.ReplaceAllStringFunc(text, func(word string) string {
		lower := strings.ToLower(word)
		if LinkedHash(word) != "" || slices.ContainsFunc(fixes, func(fix string) bool { return strings.Contains(lower, fix[:min(len(fix), 7)]) }) {
			return ""
		}
		return word
	})
}

// LinkedHash returns the commit that an address links to, or "".
func LinkedHash(address string) string {
	if links := (advisory.Advisory{References: []advisory.Reference{{URL: address}}}).FixLinks(); len(links) > 0 {
		return links[0].Hash
	}
	return ""
}
