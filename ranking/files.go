package ranking

import (
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

func searchable(k commits.Kind) bool { return k == commits.Code || k == commits.Config }

// readNamedFiles finds the paths that the advisory's entities spell: "lib/a.js",
// "a.js", a class "pkg.Parser" or its method "Parser.read".
func (s *search) readNamedFiles() {
	s.named = map[int32]float64{}
	for _, entity := range s.query.Entities {
		entity = strings.ToLower(strings.Trim(entity, "/"))
		asPath := strings.NewReplacer("::", "/", ".", "/", "#", "/").Replace(entity)
		for part := range strings.FieldsFuncSeq(entity, func(r rune) bool { return strings.ContainsRune("/.#:$( ", r) }) {
			paths := s.byName[part]
			for _, p := range paths {
				full := "/" + strings.ToLower(s.log.Paths[p])
				var sure float64
				switch folder := strings.LastIndexByte(full[:strings.LastIndexByte(full, '/')], '/'); {
				case strings.HasSuffix(full, "/"+entity):
					sure = 1
				case folder >= 0 && strings.Contains("/"+asPath, full[folder:strings.LastIndexByte(full, '/')+1]+part):
					sure = 0.9
				case len(paths) > 12 || len(part) < 3:
					continue
				case len(part) >= 10:
					sure = 0.8
				default:
					sure = 0.4
				}
				s.named[p] = max(s.named[p], sure)
			}
		}
	}
}

// namedFile returns the commit's file that the advisory names most surely.
func (s *search) namedFile(c int32) (path int32, sure float64) {
	for _, f := range s.log.Commits[c].Files {
		if v := s.named[f.Path]; v > sure && f.Kind != commits.Doc {
			path, sure = f.Path, v
		}
	}
	return path, sure
}
