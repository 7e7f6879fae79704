package ledger

import (
	"context"

	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

const (
	lessonPrefix   = "lesson."
	siblingPrefix  = statePrefix + "sibling."
	catalogSubject = statePrefix + "catalog"
)

// Lesson is what the daemon has learned of one product or package.
type Lesson struct {
	locate.Lesson
	// Told is the gist for which the product's advisories were last reconsidered.
	Told string `json:"told,omitempty"`

	key      string
	sequence uint64
}

// Lesson returns the lesson under a key, which is zero if nothing was learned.
func (l *Ledger) Lesson(ctx context.Context, key string) (lesson *Lesson, err error) {
	lesson = &Lesson{key: key}
	lesson.sequence, err = l.state.Get(ctx, statePrefix+lessonPrefix+key, lesson)
	return lesson, err
}

// SaveLesson stores a lesson, or returns [bus.ErrConflict] if it changed since it was read.
func (l *Ledger) SaveLesson(ctx context.Context, lesson *Lesson) error {
	return l.swap(ctx, lessonPrefix+lesson.key, &lesson.sequence, lesson)
}

type sibling struct {
	ID string `json:"id"`
}

// AddSibling notes that the lesson under a key bears on an advisory.
func (l *Ledger) AddSibling(ctx context.Context, key, id string) error {
	return l.state.Put(ctx, siblingPrefix+key+"."+result.SubjectToken(id), sibling{id})
}

// Siblings lists the advisories on which the lesson under a key bears, or once did.
func (l *Ledger) Siblings(ctx context.Context, key string) ([]string, error) {
	var ids []string
	err := scan(ctx, l.state, siblingPrefix+key+".*", 0, func(s sibling, _ bus.Message) { ids = append(ids, s.ID) })
	return ids, err
}

type catalogState struct {
	Version uint64 `json:"version,string"`
}

// CatalogVersion returns the version of the catalog for which open advisories were last reconsidered, or 0.
func (l *Ledger) CatalogVersion(ctx context.Context) (uint64, error) {
	var state catalogState
	_, err := l.state.Get(ctx, catalogSubject, &state)
	return state.Version, err
}

// SaveCatalogVersion stores what [Ledger.CatalogVersion] returns.
func (l *Ledger) SaveCatalogVersion(ctx context.Context, version uint64) error {
	return l.state.Put(ctx, catalogSubject, catalogState{version})
}
