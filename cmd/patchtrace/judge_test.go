package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchtrace/patchtrace/internal/model/judge"
)

func TestEvalCalibratesAJudgeWithAndWithoutTheFix(t *testing.T) {
	const id = "CVE-2026-1001"
	w := newWorld(t)
	p, fix := w.fixed("unpack", id, 10)
	agreeing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"choices": [{"message": {"content": "{\"choice\": 1}"}}]}`)
	}))
	defer agreeing.Close()
	// The pre-rank is never sure, so the judge reads every case.
	flags := []string{"--ranker", "prerank", "--judge", agreeing.URL, "--judge-model", "reader"}
	flaw := p.flaw(id)
	known := asJSON(t, map[string]any{"id": id, "repo": p.Dir, "description": flaw.Description, "fixes": []string{fix}})
	file := filepath.Join(t.TempDir(), "reader.json")

	eval := []string{"eval", writeFile(t, "cases.jsonl", known), "--data", t.TempDir(), "--calibrate-judge", file}
	if got := command(t, "", append(eval, flags...)...); got.code != exitDone {
		t.Fatalf("%+v", got)
	}
	var c judge.Calibration
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &c) != nil {
		t.Fatalf("%v: %s", err, data)
	}
	picks := c.AgreedLikely.Picks + c.AgreedUnlikely.Picks
	right := c.AgreedLikely.Right + c.AgreedUnlikely.Right
	if picks != 2 || right != 1 || c.Overruled.Picks != 0 {
		t.Errorf("the calibration is %+v; want two picks, of which the one with no fix is wrong", c)
	}

	r := w.trace(asJSON(t, flaw.CVE()), append(flags, "--judge-calibration", file, "-")...).only(t)
	if r.Judge == nil || !r.Judge.Calibrated {
		t.Errorf("the opinion is %+v", r.Judge)
	}
}
