package main

import (
	"fmt"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

// siblings are two advisories of one release. The vague one fits two fixes
// alike, and the other links the fix that the vague one picks when alone.
type siblings struct {
	vague, linking feedtest.Record
	taken, left    string
}

func newSiblings(t *testing.T, w *world) siblings {
	const opener = "package %[1]s\n\nfunc open(%[1]sRoot, name string) error {\n%[2]s\treturn read(join(%[1]sRoot, name))\n}\n"
	p := w.project("unpack", 20)
	p.Commit("Read more formats", gittest.Files{"arj/open.go": fmt.Sprintf(opener, "arj", ""), "lzh/open.go": fmt.Sprintf(opener, "lzh", "")})
	p.release("1.1.0")
	var fixes []string
	for _, format := range []string{"arj", "lzh"} {
		guard := fmt.Sprintf("\tif escapes(%[1]sRoot, name) {\n\t\treturn %[1]sTraversal\n\t}\n", format)
		fixes = append(fixes, p.Commit("Prevent path traversal for "+format, gittest.Files{format + "/open.go": fmt.Sprintf(opener, format, guard)}))
	}
	p.release("1.1.1")

	s := siblings{vague: p.flaw("CVE-2026-1001"), linking: p.flaw("CVE-2026-1002"), taken: fixes[0], left: fixes[1]}
	s.vague.Description = "Path traversal in Unpack before 1.1.1."
	s.vague.Fixed = "1.1.1"
	alone := w.trace(asJSON(t, s.vague.CVE()), "-", "--data", t.TempDir()).only(t)
	if leads(s.left)(alone) {
		s.taken, s.left = s.left, s.taken
	}
	if !leads(s.taken)(alone) {
		t.Fatalf("alone, the vague advisory picks %q", alone.Candidates[0].Subject)
	}
	s.linking.Fixed = "1.1.1"
	s.linking.References = []string{p.url + "/commit/" + s.taken}
	return s
}

func TestTraceYieldsToASiblingInEitherOrder(t *testing.T) {
	w := newWorld(t)
	s := newSiblings(t, w)
	vague, linking := asJSON(t, s.vague.CVE())+"\n", asJSON(t, s.linking.CVE())+"\n"
	first := w.trace(vague+linking, "-").results(t)[0]
	last := w.trace(linking+vague, "-").results(t)[1]
	if !leads(s.left)(first) || first.Candidates[1].Commit != s.taken {
		t.Errorf("the candidates are %s", asJSON(t, first.Candidates[:2]))
	}
	if asJSON(t, first) != asJSON(t, last) {
		t.Errorf("the order matters:\n%s\n%s", asJSON(t, first), asJSON(t, last))
	}
}

func TestTheDaemonRevisesAnAnswerWhenASiblingComesAndGoes(t *testing.T) {
	w := newWorld(t)
	s := newSiblings(t, w)
	daemon := w.serve()
	w.Put(feedtest.MITRE, s.vague)
	daemon.result(s.vague.ID, "ranked alone", leads(s.taken))

	w.Put(feedtest.MITRE, s.linking)
	daemon.result(s.vague.ID, "yielding to its sibling", leads(s.left))

	s.linking.Rejected = true
	w.Put(feedtest.MITRE, s.linking)
	daemon.status(s.linking.ID, result.Retracted)
	daemon.result(s.vague.ID, "alone again", leads(s.taken))
}
