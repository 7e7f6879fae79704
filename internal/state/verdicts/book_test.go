package verdicts_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

const repository = "https://github.com/example/unpack"

func found(commits ...string) result.Result {
	r := result.Result{Revision: 1, Status: result.Found, Repository: repository, Affected: &result.Affected{}}
	for _, commit := range commits {
		r.Candidates = append(r.Candidates, result.Candidate{Commit: commit})
	}
	return r
}

func ruling(decision, commit string, equivalents ...string) verdicts.Ruling {
	return verdicts.Ruling{Verdict: result.Verdict{Decision: decision, Commit: commit, Time: time.Now()}, Equivalents: equivalents}
}

func enter(t *testing.T, b *verdicts.Book, rulings ...verdicts.Ruling) {
	t.Helper()
	for _, r := range rulings {
		if _, err := b.Enter(r, found("aaa", "bbb"), "first state"); err != nil {
			t.Fatalf("%+v: %v", r, err)
		}
	}
}

func TestARulingIsOvertakenOnlyByOneThatItWouldReplace(t *testing.T) {
	for _, c := range []struct {
		first, second verdicts.Ruling
		overtaken     bool
	}{
		{ruling(result.Confirm, "aaa"), ruling(result.Reject, "aaa"), true},
		{ruling(result.Confirm, "aaa"), ruling(result.Undo, "ccc", "aaa"), true},
		{ruling(result.Reject, "aaa", "ccc"), ruling(result.Confirm, "ccc"), true},
		{ruling(result.NoFix, ""), ruling(result.Confirm, "aaa"), true},
		{ruling(result.NoFix, ""), ruling(result.WrongProject, ""), true},
		{ruling(result.ConfirmStart, "aaa"), ruling(result.UndoStart, ""), true},
		{ruling(result.Confirm, "aaa"), ruling(result.Confirm, "bbb"), false},
		{ruling(result.NoFix, ""), ruling(result.Reject, "aaa"), false},
		{ruling(result.Reject, "aaa"), ruling(result.ConfirmStart, "aaa"), false},
	} {
		var b verdicts.Book
		enter(t, &b, c.first)
		c.second.Seen = new(b.SeenAt(1))
		if _, err := b.Enter(c.second, found(), ""); errors.Is(err, verdicts.ErrOvertaken) != c.overtaken {
			t.Errorf("%s after %s: %v", c.second.Decision, c.first.Decision, err)
		}
		c.second.Seen = new(b.SeenAt(2))
		if _, err := b.Enter(c.second, found(), ""); c.overtaken && err != nil {
			t.Errorf("%s, having seen %s: %v", c.second.Decision, c.first.Decision, err)
		}
	}
}

func TestVerdictsThatWereStoredWithoutAHistoryEnterIt(t *testing.T) {
	var b verdicts.Book
	if err := json.Unmarshal([]byte(`{"verdicts": [{"commit": "aaa", "decision": "confirm", "comment": "Kept."}]}`), &b); err != nil {
		t.Fatal(err)
	}
	if !b.ShownBy(found()) {
		t.Error("the stored result seems out of date")
	}
	enter(t, &b, ruling(result.Reject, "aaa"), ruling(result.Undo, "bbb"))
	if acts := b.Acts(); len(acts) != 2 || acts[0].Comment != "Kept." || len(b.Verdicts) != 1 {
		t.Errorf("got %+v", b)
	}
}

func TestNoFixIsReopenedButRevivesNoDismissedCandidate(t *testing.T) {
	var b verdicts.Book
	enter(t, &b, ruling(result.NoFix, ""))
	for _, c := range []struct {
		first, state string
		status       result.Status
		reopened     bool
	}{
		{"aaa", "first state", result.Uncertain, false},
		{"aaa", "later state", result.Uncertain, true},
		{"new", "later state", result.Found, true},
		{"new", "first state", result.Found, true},
	} {
		r := b.Apply(found(c.first), c.state)
		if r.Status != c.status || r.Conclusion.Reopened != c.reopened || (r.Affected == nil) != (c.status == result.Uncertain) {
			t.Errorf("%+v gives %s, %+v", c, r.Status, r.Conclusion)
		}
	}
	moved := found("aaa")
	moved.Repository += "-ng"
	if r := b.Apply(moved, "first state"); r.Conclusion != nil || r.Status != result.Found {
		t.Errorf("the conclusion followed to another repository: %+v", r)
	}
}

func TestAResultsHistoryIsBoundedAndTheBooksIsNot(t *testing.T) {
	const given = 40
	var b verdicts.Book
	for range given {
		r := ruling(result.Confirm, "aaa")
		r.Comment = strings.Repeat("x", 500)
		enter(t, &b, r)
	}
	r := b.Apply(found("aaa"), "")
	encoded, _ := json.Marshal(r.History)
	if len(encoded) > 4<<10 || !b.ShownBy(r) || len(b.Acts()) != given {
		t.Errorf("the result has %d bytes of history, and the book %d acts", len(encoded), len(b.Acts()))
	}
	enter(t, &b, ruling(result.Undo, "aaa"))
	if b.ShownBy(r) {
		t.Error("an earlier result seems to show the undoing")
	}
}

func TestAdoptingKeepsBothHistories(t *testing.T) {
	var home, joining verdicts.Book
	enter(t, &home, ruling(result.Reject, "aaa"), ruling(result.NoFix, ""))
	enter(t, &joining, ruling(result.Confirm, "aaa"), ruling(result.Confirm, "bbb"))
	home.Adopt(joining)
	if home.On("aaa", nil).Decision != result.Reject || home.On("bbb", nil).Decision != result.Confirm || home.Conclusion != nil {
		t.Errorf("got %+v", home)
	}
	enter(t, &home, ruling(result.Undo, "bbb"))
	home.Adopt(joining)
	if len(home.Acts()) != 5 || len(home.Verdicts) != 1 {
		t.Errorf("adopting again gave %+v", home)
	}
}
