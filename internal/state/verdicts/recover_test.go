package verdicts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

func TestRecoverKeepsEveryActAndTheLatestWord(t *testing.T) {
	acts := map[rune]result.Verdict{
		'A': {Commit: "aaaaaaa", Decision: result.Confirm, Time: time.Unix(1, 0)},
		'B': {Commit: "bbbbbbb", Decision: result.Reject, Time: time.Unix(2, 0)},
		'a': {Commit: "aaaaaaa", Decision: result.Undo, Time: time.Unix(3, 0)},
		'C': {Commit: "ccccccc", Decision: result.Confirm, Time: time.Unix(4, 0)},
	}
	after := func(letters string) (b verdicts.Book) {
		for _, letter := range letters {
			if _, err := b.Enter(verdicts.Ruling{Verdict: acts[letter]}, result.Result{}, ""); err != nil {
				t.Fatal(err)
			}
		}
		return b
	}
	for _, c := range []struct {
		own, saved, standing string
		history              int
	}{
		{"", "AB", "AB", 2},
		{"A", "ABa", "B", 3},
		{"ABa", "AB", "B", 3},
		{"C", "AB", "CAB", 3},
		{"Aa", "AB", "B", 3},
	} {
		b := after(c.own)
		b.Recover(after(c.saved))
		standing := ""
		for _, v := range b.Verdicts {
			standing += strings.ToUpper(v.Commit[:1])
		}
		if standing != c.standing || len(b.Acts()) != c.history || b.Recover(after(c.saved)) {
			t.Errorf("%q with the copy %q: %q stands, after %d acts", c.own, c.saved, standing, len(b.Acts()))
		}
	}
}
