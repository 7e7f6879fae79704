package tracer_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func TestALinkThatWasRevertedYieldsToWhereItLandedAgain(t *testing.T) {
	for name, message := range map[string]func(hash string) string{
		"trailer": func(hash string) string { return "Unbreak the build\n\nThis reverts commit " + hash + "." },
		"subject": func(string) string { return `Revert "Check the subject"` },
		"content": func(string) string { return "Unbreak the build" },
	} {
		t.Run(name, func(t *testing.T) {
			s := flawedStory(t)
			undone := s.write("Check the subject", sender(noLineFeed))
			s.write(message(undone), sender())
			s.release("1.1.0")
			again := s.write("Second attempt", sender(noLineFeed))
			s.release("1.2.0")
			s.link(undone)
			r := s.answer()
			s.wantDoubt(r, undone, result.DoubtReverted)
			s.wantFirst(r, again)
			s.wantMarked(r, byDefault, "1.0.0 1.1.0")
		})
	}
}

func TestARevertAfterAReleaseGivesAFurtherRange(t *testing.T) {
	s := flawedStory(t)
	undone := s.write("Check the subject", sender(noLineFeed))
	s.release("1.1.0")
	s.write(`Revert "Check the subject"`, sender())
	s.release("1.2.0")
	s.link(undone)
	r := s.answer()
	s.wantDoubt(r, undone, result.DoubtReverted)
	s.wantMarked(r, byDefault, "1.0.0 1.2.0")

	s.write("Second attempt", sender(noLineFeed))
	s.release("1.3.0")
	s.wantMarked(s.answer(), byDefault, "1.0.0 1.2.0")
}

func TestLandingAgainAfterTheFixedReleaseIsNoSureFix(t *testing.T) {
	s := flawedStory(t)
	undone := s.write("Check the subject", sender(noLineFeed))
	s.write(`Revert "Check the subject"`, sender())
	s.release("1.1.0")
	again := s.write("Second attempt", sender(noLineFeed))
	s.release("1.2.0")
	s.link(undone)
	s.state("", "1.1.0")
	r := s.answer()
	s.wantFirst(r, again)
	if r.Status != result.Uncertain {
		t.Errorf("%s, at %v", r.Status, r.Candidates[0].Confidence)
	}
	s.wantMarked(r, byDefault, "")
}

func TestARevertOnOneBranchLeavesTheLinkStanding(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	s.release("1.1.0")
	s.Branch("1.1.x", "HEAD")
	s.write(`Revert "Check the subject"`, sender())
	s.release("1.1.1")
	s.Checkout("main")
	s.release("1.2.0")
	s.link(fix)
	r := s.answer()
	if r.Status != result.Linked || !slices.Contains(kinds(r.Warnings), result.DoubtReverted) {
		t.Errorf("%s, with %v", r.Status, r.Warnings)
	}
	s.wantMarked(r, byDefault, "1.0.0 1.1.1")
}

func TestNeitherAnUnmergedRevertNorAMovedCheckUndoesAFix(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	s.Branch("try-without", "HEAD")
	s.write(`Revert "Check the subject"`, sender())
	s.Checkout("main")
	s.Commit("Check in one place", gittest.Files{mailer: sender(), "lib/api.js": "function post(subject) {\n" + noLineFeed + "}\n"})
	s.release("1.1.0")
	s.link(fix)
	if r := s.answer(); r.Status != result.Linked || len(r.Warnings) > 0 {
		t.Errorf("%s, with %v", r.Status, r.Warnings)
	}
}

func TestALinkInAnAffectedReleaseYieldsToWhatCompletesIt(t *testing.T) {
	s := flawedStory(t)
	half := s.write("Check the subject", sender(noLineFeed))
	s.release("1.0.1")
	rest := s.write("Prevent header injection by a return in the subject", sender(noLineFeed, noReturn))
	s.release("1.0.2")
	s.link(half)
	s.state("", "1.0.2")
	r := s.answer()
	s.wantDoubt(r, half, result.DoubtEarly)
	s.wantFirst(r, rest)

	s.link(rest)
	r = s.answer()
	s.wantDoubt(r, half, result.DoubtEarly)
	s.wantMarked(r, byDefault, "1.0.0 1.0.1")
}

func TestALinkToTheCauseIsNoFix(t *testing.T) {
	s := newStory(t)
	s.write("Send notices", sender(stripped))
	s.release("1.0.0")
	cause := s.write("Send faster", sender())
	s.release("1.1.0")
	fix := s.write("Refuse a line feed in the subject", sender(noLineFeed))
	s.release("1.1.1")
	s.link(cause)
	s.state("1.1.0", "1.1.1")
	r := s.answer()
	s.wantDoubt(r, cause, result.DoubtEarly)
	s.wantFirst(r, fix)
}

func TestAnotherProjectsVersionsCastNoDoubt(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	s.release("1.0.1")
	s.release("2.0.0")
	s.write("Check the subject for returns", sender(noLineFeed, noReturn))
	s.release("2.0.1")
	s.link(fix)
	s.flaw.References = append(s.flaw.References, advisory.Reference{URL: "https://github.com/example/pager/pull/7"})
	s.flaw.Ranges = []advisory.Range{
		{Package: advisory.Package{Ecosystem: "npm", Name: filepath.Base(s.Dir)}, LastAffected: "1.0.0"},
		{Package: advisory.Package{Ecosystem: "npm", Name: "@example/pager"}, LastAffected: "2.0.0"},
	}
	r := s.answer()
	s.wantFirst(r, fix)
	if r.Status != result.Linked || len(r.Warnings) > 0 {
		t.Errorf("%s, with the warnings %v", r.Status, r.Warnings)
	}
}

func TestALinkThatTheCodeBearsOutOutweighsTheVersion(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	s.release("1.0.1")
	s.release("1.0.2")
	s.link(fix)
	s.state("", "1.0.2")
	r := s.answer()
	if r.Status != result.Linked || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].Text, "calls 1.0.1 affected") {
		t.Errorf("%s, with %v", r.Status, r.Warnings)
	}
	if d := r.Affected.Disagreements; len(d) != 1 || d[0].State != result.ReleaseFixed || !slices.Equal(d[0].Releases, []string{"1.0.1"}) {
		t.Errorf("the disagreements are %+v", d)
	}
	s.wantMarked(r, byDefault, "1.0.0")
}

func TestALinkThatChangesNoCodeIsNoFix(t *testing.T) {
	for name, files := range map[string]gittest.Files{
		"documents": {"CHANGELOG.md": "Safer subjects.\n"},
		"tests":     {"test/mailer.js": "expectRefusal('a\\nb')\n"},
		"comments":  {mailer: "// Sends notices.\n" + sender(noLineFeed)},
		"version":   {"package.json": "{\n\"version\": \"1.0.1\"\n}\n"},
		"nothing":   {},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.Commit("Send notices", gittest.Files{mailer: sender(), "package.json": "{\n\"version\": \"1.0.0\"\n}\n"})
			s.release("1.0.0")
			fix := s.write("Refuse a line feed in the subject of sendNotice", sender(noLineFeed))
			link := s.Commit("Ship it", files)
			s.Tag("v1.0.1")
			s.link(link)
			r := s.answer()
			s.wantDoubt(r, link, result.DoubtNoCode)
			s.wantFirst(r, fix)
		})
	}
}

func TestSettingsDependenciesAndBinariesCanBeTheFix(t *testing.T) {
	s := newStory(t)
	manifest := "{\n\"dependencies\": {\n\"smtp\": \"2.0.0\"\n}}\n"
	s.Commit("Start", gittest.Files{"package.json": manifest, "relay.yaml": "strict: false\n", "smtp.jar": "\x00old", "a.py": "if a:\n  b()\nc()\n"})
	s.link(
		s.Commit("Bump smtp", gittest.Files{"package.json": strings.Replace(manifest, "2.0.0", "2.0.1", 1)}),
		s.Commit("Be strict", gittest.Files{"relay.yaml": "strict: true\n"}),
		s.Commit("Update", gittest.Files{"smtp.jar": "\x00new"}),
		s.Commit("Indent", gittest.Files{"a.py": "if a:\n  b()\n  c()\n"}),
	)
	if r := s.answer(); len(r.Warnings) > 0 {
		t.Error(r.Warnings)
	}
}

func TestNoAncestorOfAStatedStartIsTheFix(t *testing.T) {
	s := flawedStory(t)
	earlier := s.write("Fix header injection in sendNotice: refuse a line feed in the subject", sender(noLineFeed))
	s.release("1.0.1")
	cause := s.write("Simplify", sender())
	s.release("1.0.2")
	fix := s.write("Clean the subject", sender(stripped))
	s.flaw.GitRanges = []advisory.GitRange{{Introduced: cause}}
	s.wantFirst(s.answer(), fix)

	s.link(earlier)
	s.wantDoubt(s.answer(), earlier, result.DoubtEarly)
}

func TestAConfirmedFixReplacesAWrongLink(t *testing.T) {
	s := flawedStory(t)
	fix := s.write("Check the subject", sender(noLineFeed))
	s.release("1.0.1")
	wrong := s.Commit("Retry", gittest.Files{"lib/retry.js": "retry(3)\n"})
	s.release("1.0.2")
	s.link(wrong)
	r := s.answer(result.Verdict{Commit: fix, Decision: result.Confirm})
	s.wantDoubt(r, wrong, result.DoubtReplaced)
	s.wantMarked(r, byDefault, "1.0.0")
}

func TestAFixLostInALargerChangeStaysTheFixOfItsReleases(t *testing.T) {
	s := flawedStory(t)
	s.link(s.write("Check the subject", sender(noLineFeed)))
	s.release("1.1.0")
	s.Commit("Import the new theme", gittest.Files{mailer: sender(), "lib/theme.js": "applyPalette(DUSK)\n"})
	s.release("1.2.0")
	r := s.answer()
	if r.Status != result.Linked || !slices.Contains(kinds(r.Warnings), result.DoubtReverted) {
		t.Errorf("%s, with %v", r.Status, r.Warnings)
	}
	s.wantMarked(r, byDefault, "1.0.0 1.2.0")
}
