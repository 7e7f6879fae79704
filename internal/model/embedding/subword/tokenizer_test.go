package subword

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
)

// reference is a line that .ci/tokenizer_ids.py prints: the ids are Hugging Face's.
type reference struct {
	Name      string
	Tokenizer json.RawMessage
	Texts     []string
	IDs       [][]int32
}

func (r reference) check(t *testing.T) {
	const mostReported = 5
	tokenizer, err := Parse(r.Tokenizer)
	if err != nil {
		t.Fatal(err)
	}
	wrong := 0
	for i, text := range r.Texts {
		got := tokenizer.Encode(text, math.MaxInt)
		if slices.Equal(got, r.IDs[i]) {
			continue
		}
		wrong++
		if wrong <= mostReported {
			t.Errorf("%+q\n got %v\nwant %v", text, got, r.IDs[i])
		}
	}
	if wrong > 0 {
		t.Errorf("%d of %d texts differ", wrong, len(r.Texts))
	}
}

func checkReferences(t *testing.T, path string) {
	lines, err := os.ReadFile(path)
	if err != nil || len(lines) == 0 {
		t.Fatalf("no references in %s: %v", path, err)
	}
	for line := range strings.Lines(string(lines)) {
		var r reference
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		t.Run(r.Name, r.check)
	}
}

func TestEachStepAgreesWithHuggingFace(t *testing.T) {
	checkReferences(t, "testdata/made_up.jsonl")
}

func TestPublishedTokenizersAgreeWithHuggingFace(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector, and it runs on one goroutine")
	}
	checkReferences(t, servertest.TokenizerIDs(t))
}

func TestEncodeStopsAtItsLimitAndSkipsBadBytes(t *testing.T) {
	tokenizer, err := Parse([]byte(`{"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": {"vocab": {"a": 0, "b": 6}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := tokenizer.Encode("a\xffb unknown a b", 3); !slices.Equal(got, []int32{0, 6, 0}) {
		t.Errorf("got %v", got)
	}
	if tokenizer.Size() != 7 {
		t.Errorf("the size is %d", tokenizer.Size())
	}
}

func TestAFileThatCannotBeFollowedIsRefused(t *testing.T) {
	for file, want := range map[string]string{
		`{"normalizer": {"type": "Nmt"}}`:                                             `normalizer "Nmt"`,
		`{"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/wAAAA=="}}`: "cut short",
		`{"pre_tokenizer": {"type": "UnicodeScripts"}}`:                               `pre-tokenizer "UnicodeScripts"`,
		`{"pre_tokenizer": {"type": "Split", "behavior": "Removed"}}`:                 "no pattern",
		`{"model": {"type": "Other", "vocab": {"a": 0}}}`:                             `tokenizer "Other"`,
		`{"model": {"vocab": {}}}`:                                                    "empty",
		`{"model": {"vocab": {"a": -2}}}`:                                             "id -2",
		`{"model": {"vocab": {"a": 0}, "merges": ["a b"]}}`:                           "merge 0",
	} {
		_, err := Parse([]byte(file))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}
