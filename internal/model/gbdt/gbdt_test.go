package gbdt

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// read returns a file that ranking/train/parity.py wrote. Its test sets
// PARITY_DIR, to hold Go to whichever LightGBM is installed.
func read(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("PARITY_DIR"), "testdata"), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestScoresEqualLightGBM(t *testing.T) {
	model, err := Parse(read(t, "model.txt"))
	if err != nil {
		t.Fatal(err)
	}
	distinct := map[float64]bool{}
	for line := range strings.Lines(read(t, "scores.jsonl")) {
		var want struct {
			Row   []*float32
			Score float64
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		row := make([]float32, len(want.Row))
		for i, v := range want.Row {
			if row[i] = float32(math.NaN()); v != nil {
				row[i] = *v
			}
		}
		if got := model.Score(row); math.Abs(got-want.Score) > 1e-12 {
			t.Errorf("Score(%v) = %v; LightGBM gives %v", row, got, want.Score)
		}
		distinct[want.Score] = true
	}
	if len(distinct) < 10 {
		t.Errorf("only %d distinct scores were compared", len(distinct))
	}
}

func TestRefusesWhatItCannotScore(t *testing.T) {
	text := read(t, "model.txt")
	for name, bad := range map[string]string{
		"cut short":       text[:len(text)/2],
		"newer":           strings.Replace(text, "version=v4", "version=v5", 1),
		"several outputs": strings.Replace(text, "num_tree_per_iteration=1", "num_tree_per_iteration=3", 1),
		"linear":          strings.Replace(text, "is_linear=0", "is_linear=1", 1),
		"unknown feature": strings.Replace(text, "split_feature=", "split_feature=9", 1),
	} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, "model.txt"))
	f.Fuzz(func(t *testing.T, text string) {
		model, err := Parse(text)
		if err != nil {
			return
		}
		row := make([]float32, len(model.Features))
		if a, b := model.Score(row), model.Score(row); math.Float64bits(a) != math.Float64bits(b) {
			t.Fatalf("one row scores %v and %v", a, b)
		}
	})
}
