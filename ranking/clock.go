package ranking

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Spans of time, in seconds.
const (
	hour = 60 * 60
	day  = 24 * hour
)

// moment is a date and its place in the history. The zero value is unknown.
type moment struct {
	known    bool
	unix     int64
	position int
}

// clock holds an advisory's dates.
type clock struct {
	reserved, published moment
	// year is the middle of the year in the CVE id: all that is left when dates are missing.
	year moment
}

func (h *History) momentAt(t time.Time) moment {
	if t.IsZero() {
		return moment{}
	}
	return moment{true, t.Unix(), h.positionAt(t.Unix())}
}

func (s *search) readClock() {
	a := s.req.Advisory
	s.clock = clock{reserved: s.momentAt(a.Reserved), published: s.momentAt(a.Published)}
	if parts := strings.Split(a.ID, "-"); len(parts) == 3 && parts[0] == "CVE" {
		if year, err := strconv.Atoi(parts[1]); err == nil {
			s.clock.year = s.momentAt(time.Date(year, time.July, 1, 0, 0, 0, 0, time.UTC))
		}
	}
}

// commitsFrom counts the commits from a moment to a commit; negative before it.
func (h *History) commitsFrom(m moment, c int32) float64 {
	if !m.known {
		return math.NaN()
	}
	return float64(int(h.position[c]) - m.position)
}

// daysFrom counts the days from a moment to a commit; negative before it.
func (h *History) daysFrom(m moment, c int32) float64 {
	if !m.known {
		return math.NaN()
	}
	return float64(h.log.Commits[c].CommitTime-m.unix) / day
}

// anchors returns the moments near which the fix is most likely.
func (s *search) anchors() []moment {
	var known []moment
	for _, m := range []moment{s.clock.reserved, s.clock.published, s.windows.released} {
		if m.known {
			known = append(known, m)
		}
	}
	if len(known) == 0 && s.clock.year.known {
		known = append(known, s.clock.year)
	}
	return known
}

// distance counts the commits to the nearest of some moments; zero if there is none.
func (h *History) distance(anchors []moment, c int32) int {
	nearest := 0
	for i, m := range anchors {
		d := abs(int(h.position[c]) - m.position)
		if i == 0 || d < nearest {
			nearest = d
		}
	}
	return nearest
}

func abs(n int) int { return max(n, -n) }

func (s *search) addTime(t *table, c int32) {
	t.add("time.commits_reserved", s.commitsFrom(s.clock.reserved, c))
	t.add("time.commits_published", s.commitsFrom(s.clock.published, c))
	t.add("time.days_reserved", s.daysFrom(s.clock.reserved, c))
	t.add("time.days_published", s.daysFrom(s.clock.published, c))
	t.add("time.days_year", s.daysFrom(s.clock.year, c))
	nearest := math.Abs(s.daysFrom(s.clock.published, c))
	if d := math.Abs(s.daysFrom(s.clock.reserved, c)); d < nearest || math.IsNaN(nearest) {
		nearest = d
	}
	t.add("time.days_nearest", nearest)
	commit := &s.log.Commits[c]
	t.add("time.days_held", float64(commit.CommitTime-commit.AuthorTime)/day)
}
