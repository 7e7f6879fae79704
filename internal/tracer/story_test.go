package tracer_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

const (
	mailer   = "lib/mailer.js"
	mailerID = "CVE-2020-90002"
)

// sender is a function that writes a subject into a mail's header, after some guards.
func sender(guards ...string) string {
	return "const transport = connect(settings.relay)\n\nfunction sendNotice(recipient, subject) {\n" +
		"  const envelope = openEnvelope(settings.sender, recipient)\n" + strings.Join(guards, "") +
		"  envelope.writeHeader('Subject: ' + subject)\n  return transport.deliver(envelope)\n}\n"
}

const (
	noLineFeed = "  if (subject.includes(LINE_FEED)) throw new HeaderError('line feed in subject')\n"
	noReturn   = "  if (subject.includes(CARRIAGE_RETURN)) throw new HeaderError('return in subject')\n"
	stripped   = "  subject = stripControlCharacters(subject, REPLACEMENT)\n"
)

// story is a small history of a mailer with a header injection.
type story struct {
	*gittest.Repo
	t      *testing.T
	chores int
	flaw   advisory.Advisory
}

func newStory(t *testing.T) *story {
	t.Parallel()
	s := &story{Repo: gittest.New(t), t: t}
	s.flaw = advisory.Advisory{
		ID:          mailerID,
		Description: "Header injection in sendNotice of mailer.js: a line feed in the subject adds headers to the mail.",
	}
	s.chore()
	return s
}

// flawedStory starts with the flaw released as 1.0.0.
func flawedStory(t *testing.T) *story {
	s := newStory(t)
	s.write("Send notices", sender())
	s.release("1.0.0")
	return s
}

func (s *story) chore() {
	s.chores++
	s.Now = s.Now.Add(48 * time.Hour)
	s.Commit(fmt.Sprint("Restyle widget ", s.chores), gittest.Files{fmt.Sprintf("ui/widget%d.js", s.chores): "paint(BLUE)\n"})
}

func (s *story) write(message, code string) string {
	s.Now = s.Now.Add(48 * time.Hour)
	return s.Commit(message, gittest.Files{mailer: code})
}

func (s *story) release(version string) {
	s.chore()
	s.Tag("v" + version)
}

func (s *story) link(hashes ...string) {
	for _, hash := range hashes {
		s.flaw.References = append(s.flaw.References, advisory.Reference{URL: "https://github.com/example/mailer/commit/" + hash, Tags: []string{"patch"}})
	}
}

func (s *story) state(introduced, fixed string) {
	s.flaw.Packages = []advisory.Package{{Ecosystem: "npm", Name: "mailer"}}
	s.flaw.Ranges = append(s.flaw.Ranges, advisory.Range{Package: s.flaw.Packages[0], Introduced: introduced, Fixed: fixed})
}

func (s *story) answer(verdicts ...result.Verdict) result.Result {
	s.t.Helper()
	s.flaw.Published = s.Now
	p := project{Repo: s.Repo}
	r := p.rank(s.t, open(s.t, tracer.Options{}), s.flaw, verdicts...)
	r.Repository = "https://github.com/example/mailer"
	for i, c := range r.Candidates {
		r.Candidates[i].URL = r.Repository + "/commit/" + c.Commit
		for j, e := range c.Equivalents {
			c.Equivalents[j].URL = r.Repository + "/commit/" + e.Commit
		}
	}
	return r
}

// export is the part of an OSV record that tests read.
type export struct {
	Affected []struct {
		Ranges []struct {
			Type   string
			Events []struct{ Introduced, Fixed string }
		}
	}
	References []struct{ Type, URL string }
}

func (s *story) export(r result.Result, o osv.Options) export {
	s.t.Helper()
	data, err := osv.Export(s.flaw, r, o)
	var record export
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return record
}

func (e export) isFix(hash string) bool {
	return slices.ContainsFunc(e.References, func(ref struct{ Type, URL string }) bool {
		return ref.Type == "FIX" && strings.HasSuffix(ref.URL, hash)
	})
}

// wantMarked asks git which tags an export's ranges have.
func (s *story) wantMarked(r result.Result, o osv.Options, want string) {
	s.t.Helper()
	var marked []string
	for _, entry := range s.export(r, o).Affected {
		for _, span := range entry.Ranges {
			args := []string{"tag"}
			for _, event := range span.Events {
				if event.Fixed != "" {
					args = append(args, "--no-contains", event.Fixed)
				} else if event.Introduced != "0" {
					args = append(args, "--contains", event.Introduced)
				}
			}
			if span.Type == "GIT" {
				marked = append(marked, strings.Fields(strings.ReplaceAll(s.Git(args...), "v", ""))...)
			}
		}
	}
	slices.Sort(marked)
	if got := strings.Join(slices.Compact(marked), " "); got != want {
		s.t.Errorf("with %+v the export marks %q, want %q; warnings: %v", o, got, want, r.Warnings)
	}
}

// wantDoubt checks that a link is shown with its reason, and is neither announced nor exported.
func (s *story) wantDoubt(r result.Result, link, kind string) {
	s.t.Helper()
	i := slices.IndexFunc(r.Candidates, func(c result.Candidate) bool { return c.Commit == link })
	if i < 0 || r.Candidates[i].Doubt == nil || r.Candidates[i].Doubt.Kind != kind || r.Candidates[i].Linked {
		s.t.Fatalf("the link is not doubted as %s: %+v", kind, r.Candidates)
	}
	if !slices.Contains(kinds(r.Warnings), kind) {
		s.t.Errorf("no %s warning in %v", kind, r.Warnings)
	}
	if s.export(r, osv.Options{Found: true}).isFix(link) {
		s.t.Error("the link is exported as a fix")
	}
}

func (s *story) wantFirst(r result.Result, commit string) {
	s.t.Helper()
	if first := r.Candidates[0]; first.Commit != commit {
		s.t.Errorf("%q leads", first.Subject)
	}
}

var (
	byDefault = osv.Options{}
	withFound = osv.Options{Found: true}
)
