package ranking

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/git/release"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// History is a [commits.Log] prepared for ranking. The log holds the commits, as
// the index stores them; a History adds the look-up tables that every advisory
// needs, such as releases, equivalents and who cites what. Make one for each log,
// and share it: it is safe for concurrent use.
type History struct {
	log         *commits.Log
	releases    *release.Index
	equivalents *equivalent.Index
	// bumped is releases with those that only a manifest tells of. It is made when first needed.
	bumped   *release.Index
	bumpedMu sync.Mutex

	// byTime lists the live commits by commit time, and times gives those times.
	byTime []int32
	times  []int64
	// position counts, for each commit, the live commits with an earlier time.
	position []int32
	// citing lists the commits whose message names an id or ticket; adding, those
	// whose added lines name an id.
	citing, adding map[string][]int32
	// byName lists paths by their lower-case file name without extension.
	byName map[string][]int32
	// touches counts the commits that change each path; authored, those of each author.
	touches  []int32
	authored map[string]int32
}

// NewHistory prepares a log for ranking.
func NewHistory(log *commits.Log) *History {
	h := &History{log: log}
	var wg sync.WaitGroup
	wg.Go(func() { h.releases = release.New(log) })
	wg.Go(func() { h.equivalents = equivalent.New(log) })
	wg.Go(h.readCitations)
	h.readTimes()
	h.readPaths()
	wg.Wait()
	return h
}

// Releases returns the history's releases.
func (h *History) Releases() *release.Index { return h.releases }

// Equivalents returns the history's groups of commits that carry one change.
func (h *History) Equivalents() *equivalent.Index { return h.equivalents }

func (h *History) isMerge(c int32) bool { return len(h.log.Commits[c].Parents) > 1 }

// byPosition compares two commits by time.
func (h *History) byPosition(a, b int32) int { return cmp.Compare(h.position[a], h.position[b]) }

func (h *History) readTimes() {
	all := h.log.Commits
	for c, live := range h.log.Live {
		if live {
			h.byTime = append(h.byTime, int32(c))
		}
	}
	slices.SortFunc(h.byTime, func(a, b int32) int {
		if order := cmp.Compare(all[a].CommitTime, all[b].CommitTime); order != 0 {
			return order
		}
		return slices.Compare(all[a].Hash[:], all[b].Hash[:])
	})
	h.times = make([]int64, len(h.byTime))
	h.position = make([]int32, len(all))
	for i, c := range h.byTime {
		h.times[i] = all[c].CommitTime
		h.position[c] = int32(i)
	}
}

// positionAt counts the live commits made before a time.
func (h *History) positionAt(unix int64) int {
	return sort.Search(len(h.times), func(i int) bool { return h.times[i] >= unix })
}

func (h *History) readCitations() {
	h.citing = map[string][]int32{}
	h.adding = map[string][]int32{}
	for i := range h.log.Commits {
		if !h.log.Live[i] {
			continue
		}
		c := int32(i)
		query.Citations(h.log.Commits[i].Message, func(key string) {
			if list := h.citing[key]; len(list) == 0 || list[len(list)-1] != c {
				h.citing[key] = append(list, c)
			}
		})
		for _, id := range h.log.Commits[i].AddedIDs {
			h.adding[id] = append(h.adding[id], c)
		}
	}
}

func (h *History) readPaths() {
	h.byName = map[string][]int32{}
	h.touches = make([]int32, len(h.log.Paths))
	h.authored = map[string]int32{}
	for i, p := range h.log.Paths {
		h.byName[fileName(p)] = append(h.byName[fileName(p)], int32(i))
	}
	for _, c := range h.byTime {
		h.authored[h.log.Commits[c].Author]++
		for _, f := range h.log.Commits[c].Files {
			h.touches[f.Path]++
		}
	}
}

// fileName returns a path's last element, in lower case and without its extension.
func fileName(p string) string {
	base := path.Base(p)
	return strings.ToLower(strings.TrimSuffix(base, path.Ext(base)))
}

// Citing returns the commits whose messages name an advisory, given in upper case.
func (h *History) Citing(id string) []int32 { return h.citing[id] }

// MergeOf returns the commit as which a pull request was merged or squashed.
func (h *History) MergeOf(pull int) (int32, bool) {
	key := "#" + strconv.Itoa(pull)
	var merges []hit
	for _, c := range h.citing[key] {
		line := subject(h.log.Commits[c].Message)
		if strings.HasSuffix(line, "("+key+")") || strings.HasPrefix(line, "Merge pull request "+key+" ") {
			merges = append(merges, hit{c, -float64(h.log.Commits[c].CommitTime)})
		}
	}
	if len(merges) == 0 {
		return 0, false
	}
	h.sortHits(merges)
	return merges[0].commit, true
}
