package ranking

import (
	"iter"
	"path"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

func isSource(k commits.Kind) bool { return k == commits.Code || k == commits.Config }

// How surely an entity names a path.
const (
	byWholePath = 1
	byFolder    = 0.9 // its name and its folder's
	byLongName  = 0.8
	byShortName = 0.4
)

const (
	// A file name counts by itself from minNameLength letters on, and is long from longNameLength.
	minNameLength  = 3
	longNameLength = 10
	// maxNamesakes is how many paths may share a name that is to count by itself.
	maxNamesakes = 12
)

var scopesToFolders = strings.NewReplacer("::", "/", ".", "/", "#", "/")

// readNamedFiles finds the paths that the advisory's entities spell: "lib/a.js",
// "a.js", a class "pkg.Parser" or its method "Parser.read".
func (s *search) readNamedFiles() {
	s.named = map[int32]float64{}
	for _, entity := range s.query.Entities {
		entity = strings.ToLower(strings.Trim(entity, "/"))
		for name := range splitAt(entity, "/.#:$( ") {
			for _, p := range s.byName[name] {
				if sure := s.naming(entity, name, p); sure > 0 {
					s.named[p] = max(s.named[p], sure)
				}
			}
		}
	}
}

// naming says how surely an entity means a path whose file name is part of it.
func (h *History) naming(entity, name string, p int32) float64 {
	full := "/" + strings.ToLower(h.log.Paths[p])
	folder := path.Base(path.Dir(full))
	switch {
	case strings.HasSuffix(full, "/"+entity):
		return byWholePath
	case folder != "/" && strings.Contains("/"+scopesToFolders.Replace(entity), "/"+folder+"/"+name):
		return byFolder
	case len(h.byName[name]) > maxNamesakes || len(name) < minNameLength:
		return 0
	case len(name) >= longNameLength:
		return byLongName
	}
	return byShortName
}

// splitAt yields the pieces of a text between any of some separators.
func splitAt(text, separators string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// bringsNamedFile reports whether a commit creates a file that the advisory names, and changes none that it does.
func (s *search) bringsNamedFile(c int32) bool {
	creates := false
	for _, f := range s.log.Commits[c].Files {
		if s.named[f.Path] < byLongName || !isSource(f.Kind) {
			continue
		}
		if f.Status != commits.Created {
			return false
		}
		creates = true
	}
	return creates
}

// namedFile returns the commit's file that the advisory names most surely.
func (s *search) namedFile(c int32) (file int32, sure float64) {
	for _, f := range s.log.Commits[c].Files {
		if v := s.named[f.Path]; v > sure && f.Kind != commits.Doc {
			file = f.Path
			sure = v
		}
	}
	return file, sure
}
