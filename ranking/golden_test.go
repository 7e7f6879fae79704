package ranking_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

func TestGolden(t *testing.T) {
	shop := newShop(t)
	shop.view(t, func(v *tracer.View) {
		t.Run("features", func(t *testing.T) { compareGolden(t, "features.golden", featureTables(t, shop, v)) })
		t.Run("rankings", func(t *testing.T) { compareGolden(t, "rankings.golden", rankings(t, shop, v)) })
		// Unlike the goldens, this cannot be updated away.
		t.Run("fixes lead", func(t *testing.T) {
			for _, f := range shopFlaws() {
				first := rank(t, v, ranking.Request{Advisory: f.advisory})[0]
				if names := shop.members(v, first); !slices.Contains(names, f.fix) {
					t.Errorf("%s: %v leads; want %s", f.name, names, f.fix)
				}
			}
		})
	})
}

func rank(t *testing.T, v *tracer.View, req ranking.Request) []ranking.Candidate {
	t.Helper()
	if req.Ranker == "" {
		req.Ranker = ranking.Best
	}
	if req.Top == 0 {
		req.Top = 3
	}
	candidates, err := v.Among(req.Claims).Candidates(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return candidates
}

func (p *project) members(v *tracer.View, c ranking.Candidate) []string {
	var names []string
	for _, m := range c.Members {
		names = append(names, p.name(v, m.Commit))
	}
	return names
}

func rankings(t *testing.T, shop *project, v *tracer.View) string {
	var out strings.Builder
	for _, f := range shopFlaws() {
		for _, ranker := range []string{ranking.Best, ranking.Paper, ranking.Prerank} {
			fmt.Fprintf(&out, "%s, by %s\n", f.name, ranker)
			for i, c := range rank(t, v, ranking.Request{Advisory: f.advisory, Ranker: ranker}) {
				fmt.Fprintf(&out, "  %.2f %s\n", c.Confidence, strings.Join(shop.members(v, c), " = "))
				if i > 0 || ranker != ranking.Best {
					continue
				}
				for _, note := range c.Evidence {
					fmt.Fprintf(&out, "       %s: %s\n", note.Kind, note.Text)
				}
			}
		}
	}
	return out.String()
}

// sheet is one model's features, with a column for each commit of interest.
type sheet struct {
	features []string
	headings []string
	columns  [][]float32
}

// observeShop collects what each model is shown of every flaw's fix and decoy.
func observeShop(t *testing.T, shop *project, v *tracer.View) map[string]*sheet {
	sheets := map[string]*sheet{}
	for _, f := range shopFlaws() {
		observe := func(model string, names []string, rows [][]float32, commits [][]int32) {
			if sheets[model] == nil {
				sheets[model] = &sheet{features: names}
			}
			s := sheets[model]
			for _, wanted := range []string{f.fix, f.decoy} {
				commit, _ := v.Find(shop.hashes[wanted])
				row := slices.IndexFunc(commits, func(group []int32) bool { return slices.Contains(group, commit) })
				if row >= 0 {
					s.headings = append(s.headings, wanted)
					s.columns = append(s.columns, rows[row])
				}
			}
		}
		for _, ranker := range []string{ranking.Best, ranking.Paper} {
			rank(t, v, ranking.Request{Advisory: f.advisory, Ranker: ranker, Observe: observe})
		}
	}
	return sheets
}

func featureTables(t *testing.T, shop *project, v *tracer.View) string {
	sheets := observeShop(t, shop, v)
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 1, ' ', 0)
	for _, model := range []string{"pool", "best", "lead", "also", "paper", "paper-confidence"} {
		s := sheets[model]
		_, _ = fmt.Fprintf(w, "\n[%s]\t%s\n", model, strings.Join(s.headings, "\t"))
		for _, feature := range slices.Sorted(slices.Values(s.features)) {
			cells := []string{feature}
			for _, column := range s.columns {
				cells = append(cells, fmt.Sprintf("%.3g", column[slices.Index(s.features, feature)]))
			}
			_, _ = fmt.Fprintln(w, strings.Join(cells, "\t"))
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func compareGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got == string(want) {
		return
	}
	t.Errorf("%s differs; if that is intended, run go test ./ranking -update", path)
	wanted := strings.Split(string(want), "\n")
	for line := range strings.SplitSeq(got, "\n") {
		if !slices.Contains(wanted, line) {
			t.Logf("new line: %s", line)
		}
	}
}
