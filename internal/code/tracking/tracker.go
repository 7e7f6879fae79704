package tracking

import (
	"cmp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// maxTracked bounds the files of one fix that are followed.
const maxTracked = 8

// Tracker follows the code that one commit changes.
type Tracker struct {
	Commit int32
	// Whole is the commit's change, and Change the weightiest files of it, which are followed.
	Whole, Change *flaw.Change

	history *History
	files   []*trackedFile
	sights  map[int32]*Sight
	// followed has the pairs of commits between which moves were looked for.
	followed map[[2]int32]bool
}

// trackedFile is one file of the change.
type trackedFile struct {
	probe *flaw.Probe
	// homes are the paths at which its code has been seen.
	homes     []string
	namesakes []string
	readings  map[objects.Hash]*flaw.Reading
}

// Sight is what one revision holds of a change.
type Sight struct {
	// Readings are in the order of the change's probes.
	Readings []flaw.Reading
	Tally    flaw.Tally
	Profile  flaw.Profile
	// Unread is true if a file could not be read, so that nothing is sure.
	Unread bool
}

// State judges the revision.
func (s *Sight) State() flaw.State {
	if s.Unread {
		return flaw.Unknown
	}
	return s.Tally.State()
}

// Track returns the tracker of a commit.
func (h *History) Track(commit int32) *Tracker {
	if t := h.trackers[commit]; t != nil {
		return t
	}
	whole := h.readChange(commit)
	t := &Tracker{
		Commit:   commit,
		Change:   whole.Weightiest(maxTracked),
		Whole:    whole,
		history:  h,
		sights:   map[int32]*Sight{},
		followed: map[[2]int32]bool{},
	}
	for _, p := range t.Change.Probes {
		f := &trackedFile{probe: p, homes: slices.Compact([]string{p.OldPath, p.Path}), readings: map[objects.Hash]*flaw.Reading{}}
		for _, path := range h.index.namesakes(p.OldPath) {
			f.namesakes = append(f.namesakes, h.Log.Paths[path])
		}
		t.files = append(t.files, f)
	}
	h.trackers[commit] = t
	return t
}

// At returns what a revision holds of the change.
func (t *Tracker) At(revision int32) *Sight {
	if s := t.sights[revision]; s != nil {
		return s
	}
	s := &Sight{Readings: make([]flaw.Reading, len(t.files))}
	for i, f := range t.files {
		reading, readable := t.read(f, revision)
		s.Readings[i] = reading
		s.Unread = s.Unread || !readable
	}
	s.Tally = t.Change.Tally(s.Readings)
	s.Profile = t.Change.Profile(s.Readings)
	t.sights[revision] = s
	return s
}

// Before returns what the tracked code was before a commit. Before a root there was none.
func (t *Tracker) Before(commit int32) *Sight {
	if parent := t.history.Parent(commit); parent >= 0 {
		return t.At(parent)
	}
	return &Sight{Readings: make([]flaw.Reading, len(t.files))}
}

// read joins what a file's homes hold. If none exists, it tries the namesakes.
func (t *Tracker) read(f *trackedFile, revision int32) (joined flaw.Reading, readable bool) {
	const alike = 0.2 // the resemblance from which a namesake is the same file
	exists := false
	for _, path := range f.homes {
		reading, ok := t.readPath(f, path, revision)
		if !ok {
			return joined, false
		}
		if reading != nil {
			exists = true
			joined = joined.Join(*reading)
		}
	}
	if exists || f.probe.Created {
		return joined, true
	}
	for _, path := range f.namesakes {
		reading, _ := t.readPath(f, path, revision)
		if reading != nil && (reading.Resemblance >= alike || reading.HoldsAny()) && !t.isAnothers(path) {
			return *reading, true
		}
	}
	return joined, true
}

// isAnothers tells whether a path is one of the change's own files.
func (t *Tracker) isAnothers(path string) bool {
	return slices.ContainsFunc(t.files, func(f *trackedFile) bool { return f.probe.OldPath == path })
}

// readPath returns nil if there is no such file.
func (t *Tracker) readPath(f *trackedFile, path string, revision int32) (_ *flaw.Reading, readable bool) {
	blob, ok := t.history.blobAt(revision, path)
	if !ok || blob == (objects.Hash{}) {
		return nil, ok
	}
	reading := t.readBlob(f, path, blob)
	return reading, reading != nil
}

func (t *Tracker) readBlob(f *trackedFile, path string, blob objects.Hash) *flaw.Reading {
	reading, known := f.readings[blob]
	if known {
		return reading
	}
	if text := t.history.text(path, blob); text != nil {
		reading = new(f.probe.Read(text))
	}
	f.readings[blob] = reading
	return reading
}

// Touching lists the live commits that change one of the tracked files or a namesake, in order.
func (t *Tracker) Touching() []int32 {
	var list []int32
	for _, f := range t.files {
		for _, home := range f.homes {
			for _, path := range t.history.index.namesakes(home) {
				list = append(list, t.history.index.touching[path]...)
			}
		}
	}
	slices.SortFunc(list, cmp.Compare)
	return slices.Compact(list)
}
