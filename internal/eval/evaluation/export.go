package evaluation

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
)

// table describes one query's rows in MODEL.f32, as a line of MODEL.jsonl.
type table struct {
	Case    string `json:"case"`
	Repo    string `json:"repo"`
	Variant string `json:"variant"`
	Fixes   int    `json:"fixes"`
	// Labels counts, for each row, the labelled fixes among its commits and their equivalents.
	Labels []int `json:"labels"`
	// Commits gives each row's first commit, and Sizes its number of commits; for short tables only.
	Commits []string `json:"commits,omitempty"`
	Sizes   []int    `json:"sizes,omitempty"`

	model  string
	names  []string
	values []byte
}

// conditions returns the variants of a case that a model is fitted on.
func conditions(c *Case, model string) map[string]Condition {
	setting := func(purpose string) string { return []string{Text, Full}[c.draw(purpose, 2)] }
	variants := map[string]Condition{
		"text":    {Setting: Text},
		"full":    {Setting: Full},
		"undated": {Setting: setting("undated"), Dates: []string{"none", "none", "published"}[c.draw("dates", 3)]},
	}
	if model == ranking.Paper {
		delete(variants, "full") // its features barely differ, and its tables are long
		return variants
	}
	if c.draw("fresh", 2) == 0 {
		variants["fresh"] = Condition{Setting: setting("fresh-setting"), History: "fresh"}
	}
	if strings.HasSuffix(model, "-confidence") {
		variants["unfixed"] = Condition{Setting: setting("unfixed"), History: "unfixed", Dates: []string{"both", "both", "both", "published", "none"}[c.draw("unfixed-dates", 5)]}
	}
	return variants
}

// Export writes the feature tables that some models of one ranker are fitted
// on: MODEL.names, MODEL.jsonl, and MODEL.f32 with little-endian rows.
func (s *Suite) Export(ctx context.Context, dir, ranker string, models []string) (err error) {
	out := files{dir: dir}
	defer func() { err = errors.Join(err, out.close()) }()
	return s.eachRepository(ctx, func(src tracer.Source, cases []*Case) error {
		var tables [][]table
		err := s.Tracer.With(ctx, src, func(v *tracer.View) (err error) {
			tables, err = eachCase(cases, func(c *Case) ([]table, error) { return observe(ctx, v, c, ranker, models) })
			return err
		})
		if err != nil {
			return err
		}
		for _, t := range slices.Concat(tables...) {
			if !out.has(t.model + ".names") {
				out.write(t.model+".names", []byte(strings.Join(t.names, "\n")+"\n"))
			}
			out.writeJSON(t.model+".jsonl", t)
			out.write(t.model+".f32", t.values)
		}
		return out.err
	})
}

func observe(ctx context.Context, whole *tracer.View, c *Case, ranker string, models []string) ([]table, error) {
	var tables []table
	for _, variant := range []string{"text", "full", "undated", "fresh", "unfixed"} {
		var cond Condition
		wanted := slices.DeleteFunc(slices.Clone(models), func(model string) bool {
			own, ok := conditions(c, model)[variant]
			if ok {
				cond = own
			}
			return !ok
		})
		if len(wanted) == 0 {
			continue
		}
		v, a := cond.apply(whole, c)
		_, err := v.Candidates(ctx, ranking.Request{Advisory: a, Ranker: ranker, Top: 1, Observe: func(model string, names []string, rows [][]float32, commits [][]int32) {
			if slices.Contains(wanted, model) {
				t := table{Case: c.ID, Repo: c.Repo, Variant: variant, Fixes: len(c.Fixes), model: model, names: names}
				t.fill(whole, c, rows, commits)
				tables = append(tables, t)
			}
		}})
		if err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (t *table) fill(v *tracer.View, c *Case, rows [][]float32, commits [][]int32) {
	fixes := map[int32]int{}
	for _, fix := range fixNumbers(v, c) {
		if t.model == "lead" { // which member was linked is the very question
			fixes[fix]++
			continue
		}
		for _, m := range v.History().Equivalents().Group(fix) {
			fixes[m.Commit]++
		}
	}
	for i, row := range rows {
		label := 0
		for _, commit := range commits[i] {
			label = max(label, fixes[commit])
		}
		hash := v.Log().Commits[commits[i][0]].Hash
		if label == 0 && !sampled(t.model, i, len(rows), int(binary.BigEndian.Uint16(hash[:]))+c.draw(t.Variant, 1<<16)) {
			continue
		}
		t.Labels = append(t.Labels, label)
		if len(rows) <= Depth {
			t.Commits, t.Sizes = append(t.Commits, hash.String()), append(t.Sizes, len(commits[i]))
		}
		for _, value := range row {
			t.values = binary.LittleEndian.AppendUint32(t.values, math.Float32bits(value))
		}
	}
}

// sampled thins out the wrong answers of the long tables.
func sampled(model string, row, rows, lot int) bool {
	switch model {
	case ranking.Paper: // as the paper does: the pre-rank's first 500, and 500 at random
		return row < 500 || lot%(rows-499) < 500
	case "pool":
		return lot%rows < 150
	}
	return true
}

// files writes to several files of a folder, and keeps the first error.
type files struct {
	dir  string
	open map[string]*os.File
	err  error
}

func (f *files) has(name string) bool { return f.open[name] != nil }

func (f *files) write(name string, data []byte) {
	if f.err == nil && f.open == nil {
		f.open, f.err = map[string]*os.File{}, os.MkdirAll(f.dir, 0o750)
	}
	if f.err == nil && !f.has(name) {
		f.open[name], f.err = os.Create(filepath.Join(f.dir, name))
	}
	if f.err == nil {
		_, f.err = f.open[name].Write(data)
	}
}

func (f *files) writeJSON(name string, value any) {
	var line bytes.Buffer
	f.err = errors.Join(f.err, json.NewEncoder(&line).Encode(value))
	f.write(name, line.Bytes())
}

func (f *files) close() error {
	for _, file := range f.open {
		if file != nil {
			f.err = errors.Join(f.err, file.Close())
		}
	}
	return f.err
}
