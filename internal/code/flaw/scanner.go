package flaw

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// Scanner judges one tree of files against many fixes, in one pass. The tree
// may have any layout, and may hold the project more than once. Wants, Add and
// Skip are safe for concurrent use.
type Scanner struct {
	fixes     []*Fix
	languages map[string]bool
	// byStem lists the probes by their file's name, less its extension.
	byStem    map[string][]*Probe
	byContent *shortlist

	mu        sync.Mutex
	sightings map[*Probe][]sighting
	// unread has the stems of the files that could not be read.
	unread map[string]string
}

// sighting is a file that may be a probe's, or may hold some of its code.
type sighting struct {
	Reading
	path string
	// quotes has the first line of each site.
	quotes []string
}

// NewScanner prepares to look for fixes.
func NewScanner(fixes []*Fix) *Scanner {
	s := &Scanner{
		fixes:     fixes,
		languages: map[string]bool{},
		byStem:    map[string][]*Probe{},
		sightings: map[*Probe][]sighting{},
		unread:    map[string]string{},
	}
	var probes []*Probe
	seen := map[*Probe]bool{}
	for _, f := range fixes {
		for _, p := range probesOf(slices.Concat(f.parts...)) {
			if !seen[p] {
				seen[p] = true
				probes = append(probes, p)
				s.register(p)
			}
		}
	}
	s.byContent = newShortlist(probes)
	return s
}

func (s *Scanner) register(p *Probe) {
	s.languages[source.LanguageOf(p.Path).Name()] = true
	for _, stem := range slices.Compact([]string{Stem(p.Path), Stem(p.OldPath)}) {
		s.byStem[stem] = append(s.byStem[stem], p)
	}
}

// Stem is a file's name in lower case, less its extension. It often outlives a move.
func Stem(file string) string {
	name := strings.ToLower(path.Base(file))
	return strings.TrimSuffix(name, path.Ext(name))
}

// Wants tells whether a file, named by its slash-separated path, is worth reading.
func (s *Scanner) Wants(file string) bool {
	if !s.languages[source.LanguageOf(file).Name()] {
		return false
	}
	// Tests and documents quote flawed code on purpose.
	return len(s.byStem[Stem(file)]) > 0 || CanHoldFix(commits.KindOf(file))
}

// Skip notes a wanted file that could not be read. No fix that may be in it is then called absent.
func (s *Scanner) Skip(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread[Stem(file)] = file
}

// Add reads one file. It keeps no reference to content.
func (s *Scanner) Add(file string, content []byte) {
	if len(content) > MaxFile || source.IsBinary(content) {
		s.Skip(file)
		return
	}
	text := source.Read(file, content)
	for _, p := range s.probesFor(file, text) {
		seen := sighting{Reading: p.Read(text), path: file}
		if !seen.worthKeeping(p) {
			continue
		}
		seen.quote(content)
		s.mu.Lock()
		s.sightings[p] = append(s.sightings[p], seen)
		s.mu.Unlock()
	}
}

// probesFor returns the probes of a file's name, and those whose code it may hold.
func (s *Scanner) probesFor(file string, text *source.Text) []*Probe {
	probes := slices.Clone(s.byStem[Stem(file)])
	for _, p := range s.byContent.probesFor(text) {
		if !slices.Contains(probes, p) {
			probes = append(probes, p)
		}
	}
	language := source.LanguageOf(file).Name()
	return slices.DeleteFunc(probes, func(p *Probe) bool { return source.LanguageOf(p.Path).Name() != language })
}

func (s *sighting) quote(content []byte) {
	const longest = 160
	lines := bytes.Split(content, []byte("\n"))
	for _, site := range s.sites {
		quote := ""
		if site.Line > 0 {
			line := bytes.TrimSpace(lines[site.Line-1])
			quote = terse.Clip(strings.ToValidUTF8(string(line[:min(len(line), 2*longest)]), ""), longest)
		}
		s.quotes = append(s.quotes, quote)
	}
}
