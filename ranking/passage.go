package ranking

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/query"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// place is where in a commit a word stands.
type place uint16

const (
	inHeadline place = 1 << iota
	inMessage
	inAdded       // lines of code
	inRemoved     // lines of code
	inContext     // unchanged lines of code
	inDeclaration // around changed code
	inPath
	inTest  // added lines and paths
	inProse // added lines of changelogs and documents

	inCode   = inAdded | inRemoved | inContext | inDeclaration
	anywhere = ^place(0)
)

// Bounds on the cost of reading a large commit, which is seldom a fix, or a large group.
const (
	maxReadFiles    = 16
	maxReadMessages = 4
	maxReadMessage  = 2000 // bytes
	maxReadBrought  = 3
)

// passage is what one group of commits says.
type passage struct {
	// commit is one of the group.
	commit int32
	places map[token.Term]place
	// order lists the terms as first seen, so that sums do not depend on a map's order.
	order []token.Term
	// pairs holds the advisory's neighbouring words that are neighbours here too.
	pairs map[token.Term]bool
	// The texts that are embedded.
	added, code, prose, paths strings.Builder
	// Counts of added lines of code.
	guards, comments, lines float64
	// names and namedFiles are the advisory's that the code changes.
	names      []string
	namedFiles []int32
	// ticket is one of the advisory's that an added line or a path gives.
	ticket string
}

// withDiff returns the commits whose diffs stand for a group. The index has
// none of a large merge, so the first commits that it brought in do.
func (h *History) withDiff(members []int32) []int32 {
	hasDiff := func(c int32) bool { return len(h.log.Commits[c].Files) > 0 }
	if i := slices.IndexFunc(members, hasDiff); i >= 0 {
		return members[i : i+1]
	}
	var brought []int32
	for _, c := range h.equivalents.Brought(members[0]) {
		if len(brought) < maxReadBrought && hasDiff(c) && !h.lacksCode(c) {
			brought = append(brought, c)
		}
	}
	if len(brought) == 0 {
		return members[:1]
	}
	return brought
}

func (r *reading) read(members []int32) (*passage, error) {
	p := &passage{commit: members[0], places: make(map[token.Term]place, 256), pairs: map[token.Term]bool{}}
	for _, c := range members[:min(len(members), maxReadMessages)] {
		message := r.log.Commits[c].Message
		r.scan(p, headline(message), inHeadline)
		r.scan(p, message[:min(len(message), maxReadMessage)], inMessage)
	}
	for _, c := range r.withDiff(members) {
		change, err := r.src.Change(c)
		if err != nil {
			return nil, fmt.Errorf("read commit %s: %w", r.log.Commits[c].Hash, err)
		}
		for i, file := range r.log.Commits[c].Files {
			if i < maxReadFiles || file.Kind == commits.Changelog {
				r.readFile(p, file, change.Files[i])
			}
		}
	}
	return p, nil
}

func (r *reading) readFile(p *passage, file commits.File, f commits.FileChange) {
	switch file.Kind {
	case commits.Code, commits.Config:
		r.scan(p, f.Path, inPath)
		p.code.WriteString(f.Path + "\n")
		p.paths.WriteString(f.Path + "\n")
		r.readCode(p, f.Diff)
		r.readNames(p, file, f)
	case commits.Dependency:
		r.readCode(p, f.Diff)
	case commits.Test:
		r.scan(p, f.Path, inTest)
		for line := range addedLines(f.Diff) {
			r.scan(p, line, inTest)
		}
	case commits.Changelog, commits.Doc, commits.Generated:
		for line := range addedLines(f.Diff) {
			r.scan(p, line, inProse)
			p.prose.WriteString(line)
		}
	}
	r.readTickets(p, f)
}

func (r *reading) readCode(p *passage, diff string) {
	p.code.WriteString(diff)
	for line := range strings.Lines(diff) {
		switch line[0] {
		case '+':
			r.scan(p, line, inAdded)
			p.added.WriteString(line)
			p.countLine(strings.TrimSpace(line[1:]))
		case '-':
			r.scan(p, line, inRemoved)
		case '@':
			r.scan(p, line, inDeclaration)
		default:
			r.scan(p, line, inContext)
		}
	}
}

func (r *reading) readNames(p *passage, file commits.File, f commits.FileChange) {
	if r.named[file.Path] > 0 && !slices.Contains(p.namedFiles, file.Path) {
		p.namedFiles = append(p.namedFiles, file.Path)
	}
	for _, name := range r.names {
		if !slices.Contains(p.names, name) && changesName(f, name) {
			p.names = append(p.names, name)
		}
	}
}

func (r *reading) readTickets(p *passage, f commits.FileChange) {
	if len(r.references.tickets) == 0 {
		return
	}
	note := func(key string) {
		if slices.ContainsFunc(r.references.tickets, func(t ticket) bool { return t.key == key }) {
			p.ticket = key
		}
	}
	query.Citations(f.Path, note)
	for line := range addedLines(f.Diff) {
		query.Citations(line, note)
	}
}

// addedLines yields the lines of a diff that start with a plus.
func addedLines(diff string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(diff) {
			if line[0] == '+' && !yield(line) {
				return
			}
		}
	}
}

func (r *reading) scan(p *passage, text string, at place) {
	var previous token.Term
	token.Scan(&r.scanner, text, func(word []byte, compound bool) {
		t := token.Hash(word)
		if p.places[t] == 0 {
			p.order = append(p.order, t)
		}
		p.places[t] |= at
		if _, asked := r.weight[t]; !asked {
			if !compound && previous != 0 && !r.models.reader.Stop(t) {
				previous = 0
			}
		} else if !compound {
			if pair := query.Pair(previous, t); r.query.Pairs[pair] {
				p.pairs[pair] = true
			}
			previous = t
		}
	})
}

func (p *passage) countLine(line string) {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	p.lines++
	p.comments += bit(starts("//", "/*", "*", "# "))
	p.guards += bit(starts("if ", "if(", "} else if", "elif ", "unless ", "throw ", "raise ", "assert", "return err", "return Err", "return false"))
}
