package embedding

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

func TestBuiltinBridgesMeaning(t *testing.T) {
	model, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	// No advisory shares a word with its change.
	advisories := []string{"Stored XSS", "Directory traversal", "ReDoS"}
	changes := []commits.Change{
		{Message: "add input sanitizer", Files: []commits.FileChange{{Path: "ui/post.js", Diff: "+node.innerHTML = escapeHtml(body)\n"}}},
		{Message: "stay inside the base folder", Files: []commits.FileChange{{Path: "store.py", Diff: "+path = os.path.realpath(filename)\n"}}},
		{Message: "avoid catastrophic backtracking", Files: []commits.FileChange{{Path: "lexer.go", Diff: "+pattern := regexp.MustCompile(word)\n"}}},
	}
	vectors, err := model.Changes(t.Context(), changes)
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range advisories {
		var cosines []float32
		for _, v := range vectors {
			cosines = append(cosines, Dot(model.Text(text), v.Commit))
		}
		if cosines[i] != slices.Max(cosines) || cosines[i] <= 0 {
			t.Errorf("%q has cosines %v; want number %d highest", text, cosines, i)
		}
		if length := Dot(vectors[i].Files[0], vectors[i].Files[0]); math.Abs(float64(length)-1) > 1e-4 {
			t.Errorf("a file's vector has the squared length %v", length)
		}
	}
	if v := model.Text("\x00 ?"); Dot(v, v) != 0 {
		t.Error("unreadable text has a vector")
	}
}

func tinyStatic(version uint32) []byte {
	data := []byte(staticMagic)
	for _, n := range []uint32{version, 1, 2} {
		data = binary.LittleEndian.AppendUint32(data, n)
	}
	data = append(data, "\x03xss"...)
	for _, f := range []float32{0.5, 1, 2} {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(f))
	}
	return append(data, 3, 0xfc)
}

func TestParseStatic(t *testing.T) {
	data := tinyStatic(staticVersion)
	model, err := ParseStatic(data)
	if err != nil {
		t.Fatal(err)
	}
	if got := model.Text("XSS"); math.Abs(float64(got[0])-0.6) > 1e-6 || math.Abs(float64(got[1])+0.8) > 1e-6 {
		t.Errorf("vector = %v, want [0.6 -0.8]", got)
	}
	for n := range data {
		if _, err := ParseStatic(data[:n]); err == nil {
			t.Errorf("a file cut at %d bytes was read", n)
		}
	}
	if _, err := ParseStatic(tinyStatic(staticVersion + 1)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format gives %v", err)
	}
}

func FuzzParseStatic(f *testing.F) {
	f.Add(tinyStatic(staticVersion))
	f.Fuzz(func(t *testing.T, data []byte) {
		if model, err := ParseStatic(data); err == nil && len(model.Text("xss")) != model.dim {
			t.Fatal("a vector of the wrong length")
		}
	})
}
