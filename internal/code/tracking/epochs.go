package tracking

import "slices"

const (
	// sameEpoch is the distance of profiles below which the code has not changed.
	sameEpoch = 0.02
	// gone is the likeness below which no site is left.
	gone = 0.1
	// maxFollows bounds the searches for moved code in one survey.
	maxFollows = 6
)

// Epoch is a run of revisions in which the tracked code stayed much the same.
type Epoch struct {
	// Newest and Oldest are positions in the revisions that were surveyed.
	Newest, Oldest int
}

// Survey cuts a line of revisions, newest first, into epochs. It ends with the
// first epoch that has none of the code, wherever that may have been moved.
func (t *Tracker) Survey(revisions []int32) []Epoch {
	epochs := t.epochs(revisions)
	follows := 0
	for i := 1; i < len(epochs) && follows < maxFollows; i++ {
		newer, older := revisions[epochs[i-1].Oldest], revisions[epochs[i].Newest]
		if !t.loses(newer, older) || t.followed[[2]int32{newer, older}] {
			continue
		}
		t.followed[[2]int32{newer, older}] = true
		follows++
		change := t.Turn(newer, older)
		if parent := t.history.Parent(change); parent >= 0 && t.follow(change, parent) {
			epochs = t.epochs(revisions)
			i = 0
		}
	}
	return epochs
}

// Turn returns the commit, up to newer, with which the code became more like it
// is there than at an older revision.
func (t *Tracker) Turn(newer, older int32) int32 {
	to, from := t.At(newer).Profile, t.At(older).Profile
	before := t.history.Ancestors(older)
	return t.history.Since(newer, func(c int32) bool {
		return !before.Has(c) && t.At(c).Profile.Distance(to) < t.At(c).Profile.Distance(from)
	})
}

func (t *Tracker) epochs(revisions []int32) []Epoch {
	var epochs []Epoch
	for newest := 0; newest < len(revisions); {
		first := t.At(revisions[newest])
		if first.Gone() {
			return append(epochs, Epoch{newest, len(revisions) - 1})
		}
		length := gallop(len(revisions)-newest, func(i int) bool {
			other := t.At(revisions[newest+i])
			return !other.Gone() && other.Profile.Distance(first.Profile) < sameEpoch
		})
		epochs = append(epochs, Epoch{newest, newest + length - 1})
		newest += length
	}
	return epochs
}

// Gone tells whether nothing is left of the code.
func (s *Sight) Gone() bool { return !s.Unread && s.Profile.Peak < gone && s.Profile.Function == 0 }

// loses tells whether a site that is clearly at one revision is hardly at the other.
func (t *Tracker) loses(has, lacks int32) bool {
	return slices.ContainsFunc(t.files, func(f *trackedFile) bool { return len(t.lostSites(f, has, lacks)) > 0 })
}

// gallop counts how many of n items in a row, from the first, have a property
// that the first has. It doubles its steps, and then halves them.
func gallop(n int, holds func(int) bool) int {
	low, high := 0, n // low has it, and high does not
	for step := 1; low+1 < high; step *= 2 {
		next := min(low+step, high-1)
		if high < n {
			next = (low + high) / 2
		}
		if holds(next) {
			low = next
		} else {
			high = next
		}
	}
	return high
}
