package objects

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// checkEdits makes sure that the edits turn a into b by whole lines, and counts those lines.
func checkEdits(t *testing.T, d *differ, a, b []byte) (lines int) {
	t.Helper()
	var patched []byte
	at := 0
	for _, e := range d.diff(a, b) {
		if !atLineStart(a, e.OldStart) || !atLineStart(b, e.NewStart) || len(patched)+e.OldStart-at != e.NewStart {
			t.Fatalf("%q to %q: misplaced edit %v", a, b, e)
		}
		patched, at = slices.Concat(patched, a[at:e.OldStart], b[e.NewStart:e.NewEnd]), e.OldEnd
		lines += CountLines(a[e.OldStart:e.OldEnd]) + CountLines(b[e.NewStart:e.NewEnd])
	}
	if patched = append(patched, a[at:]...); !bytes.Equal(patched, b) {
		t.Fatalf("%q to %q: the edits give %q", a, b, patched)
	}
	return lines
}

func editDistance(a, b []byte) int {
	linesA, linesB := slices.Collect(bytes.Lines(a)), slices.Collect(bytes.Lines(b))
	shared := make([]int, len(linesB)+1)
	for _, line := range linesA {
		above := slices.Clone(shared)
		for j, other := range linesB {
			if shared[j+1] = max(above[j+1], shared[j]); bytes.Equal(line, other) {
				shared[j+1] = above[j] + 1
			}
		}
	}
	return len(linesA) + len(linesB) - 2*shared[len(linesB)]
}

func randomEdit(rng *rand.Rand, size, kinds, edits int) (a, b []byte) {
	line := func() string { return strings.Repeat("x", rng.IntN(2)*9) + fmt.Sprintln(rng.IntN(kinds)) }
	lines := make([]string, size)
	for i := range lines {
		lines[i] = line()
	}
	text := func() []byte {
		joined := []byte(strings.Join(lines, ""))
		return joined[:max(len(joined)-rng.IntN(4)/3, 0)] // sometimes without the last break
	}
	a = text()
	for range edits {
		at := rng.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+rng.IntN(3), len(lines)), []string{line(), line()}[:rng.IntN(3)]...)
	}
	return a, text()
}

func TestDiffIsShortest(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var d differ
	for range 2000 {
		a, b := randomEdit(rng, rng.IntN(60), 1+rng.IntN(30), rng.IntN(12))
		if got, want := checkEdits(t, &d, a, b), editDistance(a, b); got != want {
			t.Fatalf("%q to %q: %d lines changed, want %d", a, b, got, want)
		}
	}
}

func TestDiffPastItsSearchLimitIsNearlyShortest(t *testing.T) {
	a, b := randomEdit(rand.New(rand.NewPCG(3, 3)), 2000, 20, 800)
	got, best := checkEdits(t, new(differ), a, b), editDistance(a, b)
	if best < 2*maxCost || got > best*11/10 {
		t.Errorf("%d lines changed, where %d would do", got, best)
	}
}

func FuzzDiff(f *testing.F) {
	f.Add([]byte("a\nb\nc\nd\ne"), []byte("b\nc\nd\nee\n"))
	f.Add([]byte("class A {\n\tvoid f() {\n\t\tx();\n\t}\n}\n"), []byte("class A {\n\tvoid f() {\r\n\n\t\ty();\xff\n\t}\n}"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		var d differ
		checkEdits(t, &d, a, b)
		diff := Diff{Old: a, New: b, Edits: d.edits}
		if text, _ := diff.unified(1 << 20); (text == "") != bytes.Equal(a, b) {
			t.Fatalf("%q to %q gives the patch %q", a, b, text)
		}
	})
}

func TestDeclarationEnclosesTheEdit(t *testing.T) {
	for text, want := range map[string]string{
		"class A {\n    public int read(byte[] b) throws IOException {\n        if (x) {\n            EDIT\n": "public int read(byte[] b) throws IOException",
		"class A {\n    void done() {\n        x();\n    }\n\n    EDIT\n":                                     "class A",
		"class A:\n    @cached\n    def load(self, path):\n        for p in path:\n            EDIT\n":        "def load(self, path):",
		"func (s *Server) Serve(l net.Listener) error {\nretry:\n\tswitch {\n\tcase a:\n\t\tEDIT\n":           "func (s *Server) Serve(l net.Listener) error",
		"static int\nparse_header(char *p)\n{\n\t/* a comment (really) */\n\tEDIT\n":                          "parse_header(char *p)",
		"const escape = (text) => {\n  EDIT\n":                                                                "const escape = (text) =>",
		"func a() {\n}\n\nEDIT\n":                                                                             "",
		"The class of this function is prose.\n  EDIT\n":                                                      "",
	} {
		d := Diff{Old: []byte(text), New: []byte(strings.Replace(text, "EDIT", "edited", 1))}
		d.Edits = new(differ).diff(d.Old, d.New)
		var got []string
		for h := range d.Hunks(3) {
			got = append(got, string(h.Declaration()))
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
