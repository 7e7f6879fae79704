package tracking

import (
	"path"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/code/source"
	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Index finds commits by the paths that they change. It is immutable, and serves any number of histories.
type Index struct {
	log    *commits.Log
	byStem map[string][]int32
	// touching lists, by path, the live commits that change it, in order.
	touching [][]int32
	// reverting lists the live commits whose message speaks of a revert.
	reverting []int32
}

// NewIndex indexes a log.
func NewIndex(log *commits.Log) *Index {
	x := &Index{log: log, byStem: map[string][]int32{}, touching: make([][]int32, len(log.Paths))}
	for i, file := range log.Paths {
		x.byStem[flaw.Stem(file)] = append(x.byStem[flaw.Stem(file)], int32(i))
	}
	for c := range log.Commits {
		if !log.Live[c] {
			continue
		}
		if strings.Contains(log.Commits[c].Message, "evert") {
			x.reverting = append(x.reverting, int32(c))
		}
		for _, f := range log.Commits[c].Files {
			if flaw.CanHoldFix(f.Kind) {
				x.touching[f.Path] = append(x.touching[f.Path], int32(c))
			}
		}
	}
	return x
}

// namesakes returns the paths that may be a file elsewhere or at another time:
// those of its name and language, the most alike first.
func (x *Index) namesakes(file string) []int32 {
	const most = 8
	language := source.LanguageOf(file).Name()
	list := slices.DeleteFunc(slices.Clone(x.byStem[flaw.Stem(file)]), func(i int32) bool {
		return len(x.touching[i]) == 0 || source.LanguageOf(x.log.Paths[i]).Name() != language
	})
	slices.SortFunc(list, func(a, b int32) int {
		p, q := x.log.Paths[a], x.log.Paths[b]
		if order := sharedFolders(q, file) - sharedFolders(p, file); order != 0 {
			return order
		}
		return strings.Compare(p, q)
	})
	return list[:min(len(list), most)]
}

// sharedFolders scores two paths by the folder names that they share, less those that they do not.
func sharedFolders(a, b string) int {
	folders := strings.Split(path.Dir(b), "/")
	score := 0
	for folder := range strings.SplitSeq(path.Dir(a), "/") {
		if slices.Contains(folders, folder) {
			score += 2
		} else {
			score--
		}
	}
	return score
}
