package chat

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/result"
)

func using(standing versions.Standing) inventory.Stake {
	return inventory.Stake{Uses: []inventory.Use{{Name: "undici", Version: "6.11.0", Standing: standing, Upgrade: "6.11.1"}}}
}

func TestWhatIsNewsToTheUserOfAPackage(t *testing.T) {
	found := answer(result.Found, "a")
	guess := answer(result.Uncertain, "a")
	otherGuess := answer(result.Uncertain, "b")
	affected := using(versions.Affected)
	for _, c := range []struct {
		filter    string
		stake     inventory.Stake
		revisions []result.Result
		want      string
	}{
		{"", affected, []result.Result{guess, found}, "- answer"},
		{"", using(versions.Unknown), []result.Result{found}, "answer"},
		{"", using(versions.Unaffected), []result.Result{found}, "-"},
		{"#Versions=ALL&status=Found", using(versions.Unaffected), []result.Result{found}, "answer"},
		{"#versions=all", inventory.Stake{Unrelated: true}, []result.Result{found}, "-"},
		{"#unfixed", affected, []result.Result{guess, otherGuess, found}, "unfixed - answer"},
		{"#unfixed", affected, []result.Result{answer(result.NoRepository), answer(result.Retracted)}, "unfixed retracted"},
		{"#unfixed", affected, []result.Result{found, guess}, "answer -"},
		{"#unfixed&versions=all", using(versions.Unaffected), []result.Result{guess}, "-"},
		{"#unfixed", inventory.Stake{}, []result.Result{guess}, "-"},
	} {
		s := sink(t, "slack=http://127.0.0.1/hook"+c.filter)
		if got := events(t, s, c.stake, c.revisions); got != c.want {
			t.Errorf("%q, %v: got %s, want %s", c.filter, c.stake, got, c.want)
		}
	}
}

func TestASparedAdvisoryIsNewsOnceItAffectsWhatIsInUse(t *testing.T) {
	s := sink(t, "slack=http://127.0.0.1/hook")
	r := answer(result.Found, "a")
	r.Revision = 1
	_, memory := s.Consider(Memory{}, r, using(versions.Unaffected))
	news, memory := s.Consider(memory, r, using(versions.Affected))
	if news == nil {
		t.Fatal("a downgrade is no news")
	}
	if again, _ := s.Consider(memory, r, using(versions.Affected)); again != nil {
		t.Error("it is news twice")
	}
}

func TestAMessageSaysWhatToUpgradeTo(t *testing.T) {
	r := answer(result.Linked, "five", "six", "part", "guess")
	for i, release := range []string{"v5.28.4", "v6.11.1", "v6.10.0", "v4.0.0"} {
		r.Candidates[i].Releases = []string{release}
		r.Candidates[i].Linked = i < 3
	}
	r.Candidates[2].Partial = true
	r.Stated = &result.Stated{Ranges: []result.Range{{Fixed: "6.11.1"}, {Fixed: "7.0.1"}, {Fixed: "abcdef", Git: true}}}
	s := sink(t, "slack=http://127.0.0.1/hook")
	for standing, advice := range map[versions.Standing]string{
		versions.Affected: "undici 6.11.0 is affected; upgrade to 6.11.1.",
		versions.Unknown:  "undici 6.11.0: it is unknown whether",
	} {
		text := s.compose(News{Event: eventAnswer, Result: r, InUse: using(standing).Uses}).markdown()
		for _, want := range []string{advice, "Released in: `v5.28.4, v6.11.1`", "in: `7.0.1`"} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is missing from\n%s", want, text)
			}
		}
	}
}
