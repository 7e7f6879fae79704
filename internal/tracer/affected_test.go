package tracer_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func TestAFlawIsTracedPastMovesAndReformatting(t *testing.T) {
	s := newStory(t)
	helpers := "function formatDate(date) {\n  return calendar.render(date, settings.locale)\n}\n"
	s.Commit("Add helpers", gittest.Files{"util.js": helpers})
	s.release("0.9.0")
	cause := s.Commit("Send notices", gittest.Files{"util.js": helpers + sender()})
	s.release("1.0.0")
	s.Commit("Split the helpers", gittest.Files{"util.js": helpers, "post.js": sender()})
	s.release("1.1.0")
	s.Git("rm", "post.js")
	restyle := strings.NewReplacer("'", `"`, ", ", ",\r\n\t", ")\n", ");\r\n").Replace
	s.write("Tidy up", restyle(sender()))
	s.release("1.2.0")
	s.link(s.write("Check the subject", restyle(sender(noLineFeed))))
	s.release("1.2.1")

	r := s.answer()
	if start := r.Affected.Introduced; start.Commit != cause || start.Confidence <= 0 || start.Confidence >= 1 {
		t.Errorf("the start is %+v", start)
	}
	want := []result.Line{
		{Name: "0.x", Spans: []result.Span{{State: result.ReleaseNotAffected, Releases: []string{"0.9.0"}, Count: 1}}},
		{Name: "1.x", Fixed: "1.2.1", Spans: []result.Span{
			{State: result.ReleaseAffected, Releases: []string{"1.0.0", "1.1.0", "1.2.0"}, Count: 3},
			{State: result.ReleaseFixed, Releases: []string{"1.2.1"}, Count: 1},
		}},
	}
	if !reflect.DeepEqual(r.Affected.Lines, want) {
		t.Errorf("the lines are %+v", r.Affected.Lines)
	}
	if !slices.Equal(r.Affected.Functions, []result.Function{{Path: mailer, Name: "sendNotice"}}) {
		t.Errorf("the functions are %v", r.Affected.Functions)
	}

	s.wantMarked(r, byDefault, "0.9.0 1.0.0 1.1.0 1.2.0")
	s.wantMarked(r, withFound, "1.0.0 1.1.0 1.2.0")
	r.Affected.Introduced.Confirmed = true
	s.wantMarked(r, byDefault, "1.0.0 1.1.0 1.2.0")
}

func TestAFlawThatWasBackportedIsFoundOnThatBranch(t *testing.T) {
	s := newStory(t)
	s.release("1.0.0")
	cause := s.write("Send notices", sender())
	s.release("2.0.0")
	s.link(s.write("Check the subject", sender(noLineFeed)))
	s.release("2.0.1")
	s.Branch("1.x", "v1.0.0")
	s.release("1.0.1")
	s.CherryPick(cause)
	s.release("1.0.2")
	s.Checkout("main")
	r := s.answer()
	s.wantMarked(r, withFound, "1.0.2 2.0.0")
	if !slices.Equal(r.Affected.Unfixed, []string{"1.x"}) {
		t.Errorf("unfixed: %v", r.Affected.Unfixed)
	}
}

func TestAStatedStartOffTheMainLineClearsNoLaterRelease(t *testing.T) {
	s := flawedStory(t)
	for _, minor := range []string{"1.1", "1.2"} {
		s.chore()
		s.Branch("release-"+minor, "HEAD")
		s.release(minor + ".0")
		s.release(minor + ".1")
		s.Checkout("main")
	}
	s.link(s.write("Check the subject", sender(noLineFeed)))
	s.release("1.3.0")
	s.state("1.1.1", "1.3.0")
	r := s.answer()
	s.wantMarked(r, byDefault, "1.1.1 1.2.0 1.2.1")
	s.wantMarked(r, withFound, "1.1.1 1.2.0 1.2.1")
	if d := r.Affected.Disagreements; len(r.Warnings) > 0 || len(d) != 1 || !slices.Equal(d[0].Releases, []string{"1.0.0", "1.1.0"}) {
		t.Errorf("warnings %v, disagreements %+v", r.Warnings, d)
	}
	if want := []string{"pkg:npm/mailer"}; !slices.Equal(r.Stated.PURLs, want) || r.Stated.Ranges[0].Introduced != "1.1.1" {
		t.Errorf("stated: %+v", r.Stated)
	}
}

func TestAFixMergedForwardDoesNotClearALineThatNeedsMore(t *testing.T) {
	s := flawedStory(t)
	s.Branch("1.x", "HEAD")
	old := s.write("Check the subject", sender(noLineFeed))
	s.release("1.0.1")
	s.Checkout("main")
	s.release("2.0.0")
	s.Merge("1.x", "Merge branch '1.x'")
	s.release("2.0.1")
	s.link(old, s.write("Check for returns too", sender(noLineFeed, noReturn)))
	s.release("2.0.2")
	s.state("", "1.0.1")
	s.state("2.0.0", "2.0.2")
	s.wantMarked(s.answer(), byDefault, "1.0.0 2.0.0 2.0.1")
}

func TestAReleaseThatIsAffectedForOnePackageIsNotClearedInSilence(t *testing.T) {
	for later, warns := range map[string]bool{"example.org/mailer/ui": true, "example.org/mailer/v2": false} {
		t.Run(later, func(t *testing.T) {
			s := flawedStory(t)
			s.link(s.write("Check the subject", sender(noLineFeed)))
			s.release("1.0.1")
			s.release("2.0.0")
			s.flaw.Ranges = []advisory.Range{
				{Package: advisory.Package{Ecosystem: "Go", Name: "example.org/mailer"}, Fixed: "1.0.1"},
				{Package: advisory.Package{Ecosystem: "Go", Name: later}, Fixed: "2.0.0"},
			}
			if r := s.answer(); slices.Contains(kinds(r.Warnings), "release") != warns {
				t.Errorf("the warnings are %v", r.Warnings)
			}
		})
	}
}

func TestABranchNeedsEveryPartOfTheFix(t *testing.T) {
	s := flawedStory(t)
	s.Commit("Add invitations", gittest.Files{"lib/invite.js": rewritten("")})
	s.release("1.1.0")
	first := s.write("Check the subject", sender(noLineFeed))
	second := s.Commit("Check the title", gittest.Files{"lib/invite.js": rewritten("  assertSingleLine(title, HeaderError)\n")})
	s.release("2.0.0")
	s.Branch("1.x", "v1.1.0")
	s.CherryPick(second, "-x")
	s.release("1.1.1")
	s.CherryPick(first, "-x")
	s.release("1.1.2")
	s.Checkout("main")
	s.link(first, second)
	s.wantMarked(s.answer(), byDefault, "1.0.0 1.1.0 1.1.1")
}

func TestThousandsOfReleasesFitInAResult(t *testing.T) {
	s := flawedStory(t)
	var tags strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&tags, "create refs/tags/v%d.0.%d HEAD\n", 2+i/10, i%10)
		s.state(fmt.Sprint(2+i, ".0.0"), fmt.Sprint(2+i, ".0.5"))
	}
	s.Pipe(tags.String(), "update-ref", "--stdin")
	s.link(s.write("Check the subject", sender(noLineFeed)))
	s.release("900.0.0")
	r := s.answer()
	data, err := json.Marshal(r)
	if err != nil || len(data) > 64<<10 || !r.Affected.Truncated || !r.Stated.Truncated || len(r.Candidates) < 2 {
		t.Errorf("%d bytes, %d candidates: %v", len(data), len(r.Candidates), err)
	}
	if last := r.Affected.Lines[len(r.Affected.Lines)-1]; last.Fixed != "900.0.0" {
		t.Errorf("the last line is %+v", last)
	}
}

func TestALongerListOfForbiddenNamesClearsNoRelease(t *testing.T) {
	s := flawedStory(t)
	list := "forbidden.add('Bcc')\nforbidden.add('Cc')\n"
	s.Commit("Forbid headers", gittest.Files{"lib/headers.js": list + "freeze(forbidden)\n"})
	s.release("1.1.0")
	s.link(s.Commit("Forbid one more", gittest.Files{"lib/headers.js": list + "forbidden.add('Resent')\nfreeze(forbidden)\n"}))
	s.release("1.1.1")
	s.wantMarked(s.answer(), withFound, "1.0.0 1.1.0")
}
