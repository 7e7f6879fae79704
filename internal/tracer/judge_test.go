package tracer_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/result"
)

// judgeSaying returns the options of a model that always gives one reply.
func judgeSaying(t *testing.T, reply string, calibration *judge.Calibration) judge.Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, reply)
	}))
	t.Cleanup(server.Close)
	o := judge.Options{URL: server.URL, Model: "reader"}
	if calibration != nil {
		o.Calibration = filepath.Join(t.TempDir(), "calibration.json")
		data, _ := json.Marshal(calibration)
		if err := os.WriteFile(o.Calibration, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

// calibrated returns a calibration in which that many of each kind's 200 picks were right.
func calibrated(model string, right int) *judge.Calibration {
	c := judge.NewCalibration(model, ranking.Prerank)
	for i := range 200 {
		c.Count(judge.Pick{Agrees: true, Confidence: 0.6}, i < right, i < right)
		c.Count(judge.Pick{Agrees: true}, i < right, i < right)
		c.Count(judge.Pick{}, i < right, i >= right)
	}
	return &c
}

func TestTheJudgeOnlyChoosesAmongOurCandidates(t *testing.T) {
	p := newProject(t)
	// The pre-rank is never sure, so its results are all read.
	own := p.rank(t, open(t, tracer.Options{Ranker: ranking.Prerank}), p.flaw)
	const agrees, overrules = `{"choice": 1, "reason": "Because."}`, `{"choice": 3, "reason": "Because."}`

	for name, c := range map[string]struct {
		reply       string
		calibration *judge.Calibration
		// first is the ranker's place of the candidate that must lead.
		first   int
		status  result.Status
		raised  bool
		warning bool
	}{
		"it overrules":                   {reply: overrules, first: 2, status: result.Uncertain},
		"it agrees, uncalibrated":        {reply: agrees, status: result.Uncertain},
		"it picks none":                  {reply: `{"choice": 0, "reason": "Because."}`, status: result.Uncertain},
		"it picks what was not offered":  {reply: `{"choice": 6}`, status: result.Uncertain, warning: true},
		"a good one agrees":              {reply: agrees, calibration: calibrated("reader", 198), status: result.Found, raised: true},
		"a good one overrules":           {reply: overrules, calibration: calibrated("reader", 198), first: 2, status: result.Uncertain, raised: true},
		"a bad one overrules":            {reply: overrules, calibration: calibrated("reader", 20), status: result.Uncertain},
		"another model's was calibrated": {reply: agrees, calibration: calibrated("other", 198), status: result.Uncertain},
	} {
		t.Run(name, func(t *testing.T) {
			o := tracer.Options{Ranker: ranking.Prerank, Judge: judgeSaying(t, c.reply, c.calibration)}
			r := p.rank(t, open(t, o), p.flaw)
			got, want := r.Candidates[0], own.Candidates[c.first]
			if got.Commit != want.Commit || r.Status != c.status || len(r.Candidates) != len(own.Candidates) {
				t.Errorf("%q leads, as %s; want %q, as %s", got.Subject, r.Status, want.Subject, c.status)
			}
			if raised := got.Confidence != want.Confidence; raised != c.raised {
				t.Errorf("the confidence went from %v to %v", want.Confidence, got.Confidence)
			}
			if !slices.Equal(got.Evidence, want.Evidence) {
				t.Errorf("the evidence became %v", got.Evidence)
			}
			if warned := slices.Contains(kinds(r.Warnings), "judge"); warned != c.warning || warned == (r.Judge != nil) {
				t.Errorf("warnings %v, opinion %+v", r.Warnings, r.Judge)
			}
		})
	}
}

func TestTheJudgeIsNotAskedAboutALinkedFix(t *testing.T) {
	p := newProject(t)
	tr := open(t, tracer.Options{Judge: judgeSaying(t, `{"choice": 2}`, nil)})
	if r := p.rank(t, tr, p.linking(p.fix)); r.Judge != nil || r.Candidates[0].Commit != p.fix {
		t.Errorf("%q leads; opinion %+v", r.Candidates[0].Subject, r.Judge)
	}
}
