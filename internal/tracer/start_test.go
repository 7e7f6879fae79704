package tracer_test

import (
	"fmt"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

func TestAStartOnAMaintenanceBranchAloneClearsNothing(t *testing.T) {
	s := newStory(t)
	s.release("1.0.0")
	s.Commit("Queue mail", gittest.Files{"src/outbox.ts": rewritten("")})
	s.release("2.0.0")
	s.Branch("1.x", "v1.0.0")
	s.write("Bring notices to the old line", sender())
	s.release("1.0.1")
	s.link(s.write("Check the subject", sender(noLineFeed)))
	s.release("1.0.2")
	s.Checkout("main")
	r := s.answer()
	s.wantMarked(r, withFound, "1.0.0 1.0.1 2.0.0")
	if r.Affected.Introduced != nil {
		t.Errorf("the start is %+v", r.Affected.Introduced)
	}
}

func TestARewriteThatKeepsABackportDoesNotHideIt(t *testing.T) {
	s, _ := twoLines(t)
	s.write("Mend "+mailerID, sender(stripped))
	s.release("1.0.1")
	rewrite := gittest.Files{mailer: rewritten("  assertSingleLine(title, HeaderError)\n")}
	for i := range 40 {
		rewrite[fmt.Sprintf("lib/part%d.js", i)] = fmt.Sprintf("register(PART_%d)\n", i)
	}
	s.Commit("Modernise", rewrite)
	s.release("1.1.0")
	s.Checkout("main")
	s.wantMarked(s.answer(), byDefault, "1.0.0 2.0.0")
}
