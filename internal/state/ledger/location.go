package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// Location is what a dossier holds of its advisory's repository. Every worker
// reads the choice here, so that all agree whatever their catalogs say.
type Location struct {
	// Word is the repository that a curator named.
	Word *locate.Word `json:"word,omitempty"`
	// Choice is nil if it is what the records alone give, which saves most of them a write.
	Choice *locate.Choice `json:"choice,omitempty"`
	// Choosing is true while a job waits to look at clones or to look a package up.
	Choosing bool `json:"choosing,omitempty"`
}

// ChoiceFor returns the choice that stands for an advisory.
func (l Location) ChoiceFor(a advisory.Advisory) locate.Choice {
	if l.Choice != nil {
		return *l.Choice
	}
	return locate.Own(a)
}

// curatorSource marks the record as which the first release stored a curator's word.
const curatorSource = "curator"

// Word returns the repository that a curator named for the advisory, or nil.
func (d *Dossier) Word() *locate.Word {
	if d.Location.Word != nil {
		return d.Location.Word
	}
	for _, slot := range slices.Sorted(maps.Keys(d.Records)) {
		record := d.Records[slot].Advisory
		if !slices.Contains(record.Sources, curatorSource) {
			continue
		}
		if url, _, ok := record.Repository(); ok {
			return &locate.Word{URL: url, Scope: result.ScopeAdvisory}
		}
	}
	return nil
}

// SaveWord stores a curator's word under an id or alias, whose records may be
// yet to come, and returns the advisory's id. It takes a [RouteJob] or a submitted record to act on it.
func (l *Ledger) SaveWord(ctx context.Context, id string, word locate.Word) (string, error) {
	if err := CheckRecord(advisory.Advisory{ID: id}); err != nil {
		return "", err
	}
	for {
		d, err := l.Dossier(ctx, id)
		if err != nil {
			return "", err
		}
		d.Location.Word = &word
		if word.Time.After(d.Received) {
			d.Received = word.Time // so that the repository is fetched anew
		}
		if err := l.SaveDossier(ctx, d); !errors.Is(err, bus.ErrConflict) {
			return d.ID, err
		}
	}
}

// RouteJob asks whether an advisory's repository has changed, now that more is known.
type RouteJob struct {
	ID string `json:"id"`
	// Lane is for the work that follows. If it is empty, the advisory's age decides.
	Lane Lane `json:"lane,omitempty"`
}

// QueueRoute queues a route job.
func (l *Ledger) QueueRoute(ctx context.Context, job RouteJob) error {
	return l.work.Put(ctx, workPrefix+"route."+result.SubjectToken(job.ID), job)
}

// ChooseJob asks for an advisory's repository to be chosen with the help of clones and the look-up.
type ChooseJob struct {
	ID   string `json:"id"`
	Lane Lane   `json:"lane"`
	// Failures counts the attempts at which something could not be reached, and RetryAt is the earliest next one.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// QueueChoose queues a choose job. Only news has a lane to itself.
func (l *Ledger) QueueChoose(ctx context.Context, job ChooseJob) error {
	if job.Lane != News {
		job.Lane = Bulk
	}
	return l.work.Put(ctx, workPrefix+"choose."+string(job.Lane)+"."+result.SubjectToken(job.ID), job)
}
