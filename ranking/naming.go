package ranking

import (
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// minLiteral is the length from which an entity is unlikely to be in a diff by chance.
const minLiteral = 5

// searchable returns the advisory's identifiers and routes that a curator could search the code for.
func (s *search) searchable() []string {
	var names []string
	add := func(name string) {
		plainWord := name == strings.ToLower(name) && !strings.ContainsAny(name, "_/.")
		if len(name) >= minLiteral && !plainWord && !s.namesProject(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, entity := range s.query.Entities {
		add(entity)
	}
	for _, term := range s.query.EntityTerms {
		add(s.query.Words[term])
	}
	return names
}

// changesName reports whether a file's path or changed lines, or a declaration around them, hold a name.
func changesName(f commits.FileChange, name string) bool {
	if strings.Contains("/"+f.Path, name) {
		return true
	}
	if !strings.Contains(f.Diff, name) {
		return false
	}
	for line := range strings.Lines(f.Diff) {
		if line[0] != ' ' && strings.Contains(line, name) {
			return true
		}
	}
	return false
}

// addSoleNames weighs the identifiers, routes and files of the advisory by how
// few of the shortlisted groups change them. One that a single group changes counts 1.
func (r *reading) addSoleNames(t *table) {
	r.changers = map[string]int{}
	fileChangers := map[int32]int{}
	for _, p := range r.passages {
		for _, name := range p.names {
			r.changers[name]++
		}
		for _, file := range p.namedFiles {
			fileChangers[file]++
		}
	}
	t.addColumn("path.sole_name", func(row int) (best float64) {
		for _, name := range r.passages[row].names {
			best = max(best, 1/float64(r.changers[name]))
		}
		return best
	})
	t.addColumn("path.sole_names", func(row int) (sum float64) {
		for _, name := range r.passages[row].names {
			sum += 1 / float64(r.changers[name])
		}
		return sum / float64(len(r.changers)) // NaN if no group changes any
	})
	t.addColumn("path.sole_file", func(row int) (best float64) {
		for _, file := range r.passages[row].namedFiles {
			best = max(best, r.named[file]/float64(fileChangers[file]))
		}
		return best
	})
}
