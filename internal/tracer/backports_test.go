package tracer_test

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

// rewritten is the sender as another major version has it.
func rewritten(guard string) string {
	return "export async function sendNotice({to, title}) {\n" + guard + "  await queue.push(new Mail(to).header('Subject', title))\n}\n"
}

// twoLines fixes 2.x, whose code was rewritten, and leaves 1.x checked out and flawed.
func twoLines(t *testing.T) (s *story, fix string) {
	s = flawedStory(t)
	s.write("Queue mail", rewritten(""))
	s.release("2.0.0")
	fix = s.write("Harden notices", rewritten("  assertSingleLine(title, HeaderError)\n"))
	s.release("2.0.1")
	s.link(fix)
	s.Branch("1.x", "v1.0.0")
	return s, fix
}

func equivalentOf(r result.Result, commit string) result.Equivalent {
	for _, e := range r.Candidates[0].Equivalents {
		if e.Commit == commit {
			return e
		}
	}
	return result.Equivalent{}
}

func TestABackportIsFoundByWord(t *testing.T) {
	for name, message := range map[string]func(fix string) string{
		"the advisory": func(string) string { return "Mend " + mailerID },
		"the hash":     func(fix string) string { return "The same as " + fix[:8] + ", for old code" },
	} {
		t.Run(name, func(t *testing.T) {
			s, fix := twoLines(t)
			backport := s.write(message(fix), sender(stripped))
			s.release("1.0.1")
			s.Checkout("main")
			r := s.answer()
			if equivalentOf(r, backport).Kind != result.Backport {
				t.Errorf("the equivalents are %+v", r.Candidates[0].Equivalents)
			}
			s.wantMarked(r, byDefault, "1.0.0 2.0.0")
		})
	}
}

func TestABackportAdaptedByHandIsFoundInItsReleasesWindow(t *testing.T) {
	s, _ := twoLines(t)
	s.write("Tighten up", sender("  assertSingleLine(subject, HeaderError)\n"))
	s.release("1.0.1")
	s.Checkout("main")
	s.state("", "1.0.1")
	s.state("2.0.0", "2.0.1")
	r := s.answer()
	s.wantMarked(r, byDefault, "1.0.0 2.0.0")
	if len(r.Warnings) > 0 {
		t.Error(r.Warnings)
	}
}

func TestWhatOnlySpeaksOfAFixIsNoBackport(t *testing.T) {
	s, _ := twoLines(t)
	s.Commit("Note "+mailerID, gittest.Files{"SECURITY.md": "Upgrade to 2.0.1.\n"})
	s.write("Harden notices against CVE-2020-11111", sender("  limitRate(recipient)\n"))
	s.release("1.0.1")
	s.Checkout("main")
	s.wantMarked(s.answer(), byDefault, "1.0.0 1.0.1 2.0.0")
}

func TestABackportInALargerCommitIsMarked(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	other := s.Commit("Add a calendar", gittest.Files{"lib/calendar.js": strings.Repeat("addHoliday(nextMonday())\n", 30)})
	s.release("2.0.0")
	s.Branch("1.x", "v1.0.0")
	s.Git("checkout", "main", "--", "lib")
	bundle := s.Commit("Catch up", nil)
	s.release("1.0.1")
	s.Checkout("main")
	s.link(fix)
	r := s.answer()
	if !equivalentOf(r, bundle).Bundled || r.Candidates[0].Holds(other) {
		t.Errorf("the equivalents are %+v", r.Candidates[0].Equivalents)
	}
	s.wantMarked(r, byDefault, "1.0.0")
}

func TestTwinsWithOtherTestsAreOneCandidate(t *testing.T) {
	s := flawedStory(t)
	fix := s.Commit("Refuse line feeds in the subjects of notices", gittest.Files{mailer: sender(noLineFeed), "test/a.js": "a(1)\nb(2)\nc(3)\nd(4)\n"})
	s.Branch("1.x", "v1.0.0")
	twin := s.Commit("Refuse line feeds in subjects of notices (#3)", gittest.Files{mailer: sender(noLineFeed), "test/b.js": "e(5)\nf(6)\ng(7)\n"})
	s.Checkout("main")
	if first := s.answer().Candidates[0]; !first.Holds(fix) || !first.Holds(twin) {
		t.Errorf("the first candidate is %+v", first)
	}
}

func TestALeadingMergesCommitIsItsOriginal(t *testing.T) {
	s := flawedStory(t)
	s.Branch("topic", "HEAD")
	fix := s.write("Check the subject", sender(noLineFeed))
	s.Checkout("main")
	s.link(s.Merge("topic", "Merge pull request #5 from topic"))
	if kind := equivalentOf(s.answer(), fix).Kind; kind != result.Original {
		t.Errorf("the kind is %q", kind)
	}
}

func TestACommitOnATopicBranchIsNoFixReference(t *testing.T) {
	s := flawedStory(t)
	s.chore()
	s.Branch("check-subject", "HEAD")
	draft := s.write("Check the subject", sender(noLineFeed))
	s.Checkout("main")
	s.chore()
	squashed := s.write("Check the subject (#5)", sender(noLineFeed))
	s.release("1.0.1")
	s.link(draft)
	r := s.answer()
	if record := s.export(r, byDefault); record.isFix(draft) || !record.isFix(squashed) {
		t.Errorf("the references are %v", record.References)
	}
	s.wantMarked(r, byDefault, "1.0.0")
}

func TestAFoundFixIsCheckedAgainstTheFixedReleases(t *testing.T) {
	s := flawedStory(t)
	s.Branch("1.x", "HEAD")
	s.release("1.0.1")
	s.Checkout("main")
	s.release("2.0.0")
	s.write("Fix "+mailerID+": header injection in sendNotice", sender(noLineFeed))
	s.release("2.0.1")
	s.state("", "1.0.1")
	s.state("2.0.0", "2.0.1")
	r := s.answer()
	if r.Status != result.Found || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].Text, "1.0.1 holds neither") {
		t.Errorf("%s, with %v", r.Status, r.Warnings)
	}
	s.wantMarked(r, byDefault, "")
}
