package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// revise publishes the next revision of an advisory's result.
func revise(t *testing.T, l *ledger.Ledger, d *ledger.Dossier, status result.Status) {
	last := must(l.Answer(t.Context(), d))
	next := result.Result{Schema: result.Schema, ID: d.ID, Revision: last.Revision + 1, Status: status}
	check(l.Revise(t.Context(), last, next))
}

// newest lists each advisory's newest result as "ID#REVISION".
func newest(t *testing.T, l *ledger.Ledger) (list []string) {
	check(l.Results(t.Context(), false, func(r result.Result) error {
		list = append(list, fmt.Sprintf("%s#%d", r.ID, r.Revision))
		return nil
	}))
	return list
}

func TestTwoWorkersCannotPublishOneRevision(t *testing.T) {
	l := empty(t)
	d := &ledger.Dossier{ID: cve}
	revise(t, l, d, result.Uncertain)
	stale := must(l.Answer(t.Context(), d))
	revise(t, l, d, result.Found)

	err := l.Revise(t.Context(), stale, result.Result{ID: cve, Revision: 2, Status: result.Failed})
	if !errors.Is(err, bus.ErrConflict) {
		t.Errorf("the later worker: %v", err)
	}
	if got := must(l.Answer(t.Context(), d)); got.Revision != 2 || got.Status != result.Found {
		t.Errorf("the answer is %+v", got.Result)
	}
}

func TestRevisionsGoOnUnderANewID(t *testing.T) {
	l := empty(t)
	revise(t, l, &ledger.Dossier{ID: ghsa}, result.Uncertain)
	revise(t, l, &ledger.Dossier{ID: ghsa}, result.Found)

	joined := &ledger.Dossier{ID: cve, Former: []string{ghsa}}
	revise(t, l, joined, result.Found)
	check(l.DropFormer(t.Context(), joined))
	if got := newest(t, l); !slices.Equal(got, []string{cve + "#3"}) {
		t.Errorf("the stream shows %v", got)
	}
}

func TestJunkOnAResultsSubjectIsPassedOverAndReplaced(t *testing.T) {
	l := empty(t)
	js := must(bus.JetStream(l.Conn()))
	must(js.Publish(t.Context(), result.Subject(cve), []byte("not JSON")))
	must(js.Publish(t.Context(), result.Subject(ghsa), []byte(`{"id": "another", "revision": 1}`)))
	if got := newest(t, l); len(got) != 0 {
		t.Errorf("junk is listed as %v", got)
	}
	revise(t, l, &ledger.Dossier{ID: cve}, result.Found)
	if got := newest(t, l); !slices.Equal(got, []string{cve + "#1"}) {
		t.Errorf("the stream shows %v", got)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	l := empty(t)
	check(l.Revise(t.Context(), ledger.Answer{}, result.Result{Schema: result.Schema + 1, ID: cve, Revision: 1}))
	if _, err := l.Answer(t.Context(), &ledger.Dossier{ID: cve}); !errors.Is(err, bus.ErrNewer) {
		t.Errorf("got %v", err)
	}
}
