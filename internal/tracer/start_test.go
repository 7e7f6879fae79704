package tracer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// senderWriting is the sender with other lines in place of the one that writes the subject.
func senderWriting(lines string) string {
	return strings.Replace(sender(), "  envelope.writeHeader('Subject: ' + subject)\n", lines, 1)
}

func TestAFlawBeginsWithALineOfWhichThereWasNoTrace(t *testing.T) {
	s := newStory(t)
	s.write("Send notices", senderWriting("  setEncodedSubject(envelope, subject)\n"))
	s.release("1.0.0")
	s.write("Save some time", senderWriting("  envelope.rawHeaders += `Subject: ${subject}`\n"))
	s.release("1.1.0")
	s.link(s.write("Check the subject", senderWriting("  envelope.headers.set(SUBJECT, singleLine(subject))\n")))
	s.release("1.1.1")
	s.wantMarked(s.answer(), withFound, "1.1.0")
}

func TestAFlawBeginsWithTheFeatureThatTheAdvisoryNames(t *testing.T) {
	const (
		subject = "  envelope.writeHeader('Subject: ' + subject)\n  stampDate(envelope, settings.timeZone, clock.now())\n"
		replyTo = "  envelope.appendRaw(REPLY_PREFIX + settings.replyAddress)\n"
	)
	for description, marked := range map[string]string{
		"A line feed in replyAddress adds headers to a mail.": "1.1.0",
		"A line feed adds headers to a mail.":                 "1.0.0 1.1.0",
	} {
		t.Run(description, func(t *testing.T) {
			s := newStory(t)
			s.flaw.Description = description
			s.write("Send notices", senderWriting(subject))
			s.release("1.0.0")
			s.write("Let people reply", senderWriting(subject+replyTo))
			s.release("1.1.0")
			mended := strings.NewReplacer("writeHeader(", "writeChecked(", "appendRaw(", "appendChecked(")
			s.link(s.write("Check headers", senderWriting(mended.Replace(subject+replyTo))))
			s.release("1.1.1")
			s.wantMarked(s.answer(), withFound, marked)
		})
	}
}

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
