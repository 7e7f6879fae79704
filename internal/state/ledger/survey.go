package ledger

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

const (
	checkedPrefix = statePrefix + "checked."
	sweepSubject  = statePrefix + "sweep"
)

// checked says that ranking a dossier gave nothing to publish.
type checked struct {
	ID      string `json:"id"`
	Trigger uint64 `json:"trigger"`
	// Revision is the one that stood. It is 0 for an advisory that gets no result.
	Revision int `json:"revision"`
}

// NoteChecked stores that a dossier's last answer, or its lack of one, is up to date.
func (l *Ledger) NoteChecked(ctx context.Context, d *Dossier, last Answer) error {
	if last.Revision > 0 && last.madeFor == d.Trigger {
		return nil
	}
	return l.state.Put(ctx, checkedPrefix+result.SubjectToken(d.ID), checked{ID: d.ID, Trigger: d.Trigger, Revision: last.Revision})
}

// IsCurrent reports whether an answer was made from, or checked against, the
// records and verdicts that its dossier has now.
func (l *Ledger) IsCurrent(ctx context.Context, d *Dossier, last Answer) (bool, error) {
	if last.Revision > 0 && (last.ID != d.ID || !d.ShownBy(last.Result)) {
		return false, nil
	}
	if last.Revision > 0 && madeFrom(d, last.madeFor, last.stored) {
		return true, nil
	}
	var c checked
	sequence, err := l.state.Get(ctx, checkedPrefix+result.SubjectToken(d.ID), &c)
	if errors.Is(err, bus.ErrMalformed) {
		return false, nil
	}
	return sequence > 0 && c.Trigger == d.Trigger && c.Revision == last.Revision, err
}

// madeFrom reports whether a result came of a dossier's present records. Those of
// the first release name no trigger, and are judged by their time.
func madeFrom(d *Dossier, trigger uint64, stored time.Time) bool {
	if trigger == 0 {
		return !stored.Before(d.Received)
	}
	return trigger == d.Trigger
}

func triggerOf(m bus.Message) uint64 {
	trigger, _ := strconv.ParseUint(m.Header.Get(triggerHeader), 10, 64) // 0 if absent
	return trigger
}

// survey is what one pass over the ledger has learned of every advisory.
type survey struct {
	ledger *Ledger
	// results has the newest of each advisory, by a hash of its id, until its dossier is seen.
	results map[uint64]gist
	// busy has the ids and repository keys that jobs wait for, by the same hash.
	busy map[uint64]bool
	// began is the state's sequence at the start. Later dossiers are on their way.
	began uint64
}

// gist is the little that a survey keeps of a result.
type gist struct {
	trigger         uint64
	storedMicro     int64
	judged, located bool
}

// Findings are the outcome of a survey.
type Findings struct {
	Advisories int
	// Suspects are the ids of those that deserve a close look.
	Suspects []string
	// Orphans counts the results that have no dossier.
	Orphans int
}

func surveyKey(id string) uint64 { return xxhash.Sum64String(result.SubjectToken(id)) }

// Survey reads every result and dossier once, and names the advisories that may
// lack a current result and have no job under way. When mending, it trusts no
// job, and also names those whose result has a repository.
func (l *Ledger) Survey(ctx context.Context, mending bool) (Findings, error) {
	state, err := l.state.Extent(ctx)
	if err != nil {
		return Findings{}, err
	}
	s := survey{ledger: l, began: state.Last, results: map[uint64]gist{}, busy: map[uint64]bool{}}
	if err := s.readJobs(ctx); err != nil {
		return Findings{}, err
	}
	if err := s.readResults(ctx); err != nil {
		return Findings{}, err
	}
	return s.readDossiers(ctx, mending)
}

func (s survey) readJobs(ctx context.Context) error {
	for m, err := range s.ledger.work.Scan(ctx, ">", 0) {
		if err != nil {
			return err
		}
		for token := range strings.SplitSeq(strings.TrimPrefix(m.Subject, workPrefix), ".") {
			s.busy[surveyKey(token)] = true
		}
	}
	return nil
}

func (s survey) readResults(ctx context.Context) error {
	return s.ledger.results.Everything(ctx, func(m bus.Message) error {
		r, err := DecodeResult(m)
		if errors.Is(err, bus.ErrMalformed) {
			delete(s.results, surveyKey(lastToken(m.Subject)))
			return nil
		} else if err != nil {
			return err
		}
		s.results[surveyKey(r.ID)] = gist{
			trigger:     triggerOf(m),
			storedMicro: m.Time.UnixMicro(),
			judged:      len(r.Verdicts)+len(r.History) > 0,
			located:     r.Repository != "",
		}
		return nil
	})
}

func (s survey) readDossiers(ctx context.Context, mending bool) (Findings, error) {
	var found Findings
	err := s.ledger.state.Everything(ctx, func(m bus.Message) error {
		if rest, ok := strings.CutPrefix(m.Subject, statePrefix+"follower."); ok {
			repository, id, _ := strings.Cut(rest, ".")
			if s.busy[surveyKey(repository)] {
				s.busy[surveyKey(id)] = true
			}
			return nil
		}
		d, err := s.ledger.dossierIn(ctx, m)
		if d == nil {
			return err
		}
		last, answered := s.results[surveyKey(d.ID)]
		delete(s.results, surveyKey(d.ID))
		if d.AliasOf != "" {
			return nil
		}
		found.Advisories++
		if m.Sequence > s.began && !mending {
			return nil
		}
		// A verdict needs the whole result to be compared with.
		judged := last.judged || len(d.Acts()) > 0
		doubtful := !answered || judged || !madeFrom(d, last.trigger, time.UnixMicro(last.storedMicro))
		if doubtful || mending && last.located {
			found.Suspects = append(found.Suspects, d.ID)
		}
		return nil
	})
	if !mending {
		found.Suspects = slices.DeleteFunc(found.Suspects, func(id string) bool { return s.busy[surveyKey(id)] })
	}
	found.Orphans = len(s.results)
	return found, err
}

// Sweep is what is remembered from one sweep to the next.
type Sweep struct {
	Next    time.Time `json:"next"`
	Orphans int       `json:"orphans,omitempty"`
}

// Sweep returns the last one's, which is zero before the first.
func (l *Ledger) Sweep(ctx context.Context) (Sweep, error) {
	var s Sweep
	_, err := l.state.Get(ctx, sweepSubject, &s)
	if errors.Is(err, bus.ErrMalformed) {
		return Sweep{}, nil
	}
	return s, err
}

// SaveSweep stores what [Ledger.Sweep] returns.
func (l *Ledger) SaveSweep(ctx context.Context, s Sweep) error {
	return l.state.Put(ctx, sweepSubject, s)
}
