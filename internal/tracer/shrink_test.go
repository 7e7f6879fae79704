package tracer

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/result"
)

func TestShrinkDropsTheLeastUsefulFirst(t *testing.T) {
	files := strings.Fields(strings.Repeat("some/long/path/to/a/file.go ", maxFiles))
	var whole result.Result
	for range 5 {
		whole.Candidates = append(whole.Candidates, result.Candidate{Files: files, Equivalents: []result.Equivalent{{Files: files}}})
	}
	before := encodedSize(whole)

	r := whole
	for _, want := range []struct{ candidates, files int }{{5, maxFiles}, {5, filesWhenShort}, {4, filesWhenShort}} {
		room := encodedSize(r) - 1
		r = Shrink(whole, room)
		first := r.Candidates[0]
		if encodedSize(r) > room || len(r.Candidates) != want.candidates || len(first.Files) != want.files || first.Equivalents[0].Files != nil {
			t.Errorf("in %d bytes: %d candidates, the first %+v; want %+v", room, len(r.Candidates), first, want)
		}
	}
	if left := len(Shrink(whole, 0).Candidates); left != 1 {
		t.Errorf("with no room, %d candidates are left", left)
	}
	if encodedSize(whole) != before {
		t.Error("the original was changed")
	}
}
