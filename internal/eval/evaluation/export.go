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
	Case     string `json:"case"`
	Repo     string `json:"repo"`
	Language string `json:"language"`
	Variant  string `json:"variant"`
	Setting  string `json:"setting"`
	Fixes    int    `json:"fixes"`
	// Labels counts, for each row, the labelled fixes among its commits and their equivalents.
	Labels []int `json:"labels"`
	// Commits gives each row's original commit, and Sizes its number of commits; for short tables only.
	Commits []string `json:"commits,omitempty"`
	Sizes   []int    `json:"sizes,omitempty"`

	model  string
	names  []string
	values []byte
}

// variant is a named condition that models are fitted on.
type variant struct {
	name string
	Condition
}

// variants returns the conditions under which a case is exported. Each of the
// rarer ones takes a share of the cases, since a ranking costs as much in any.
func variants(c *Case, ranker string) []variant {
	oneIn := func(n int, name string) bool { return c.draw(name, n) == 0 }
	pick := func(purpose string, choices ...string) string { return choices[c.draw(purpose, len(choices))] }
	setting := func(name string) string { return pick(name+"-setting", Text, Full, Full) }

	list := []variant{{Text, Condition{Setting: Text}}}
	// The paper's features barely differ in full, and its tables are long.
	if c.hasRecord() && ranker != ranking.Paper {
		list = append(list, variant{Full, Condition{Setting: Full}})
	}
	if oneIn(6, "undated") {
		list = append(list, variant{"undated", Condition{Setting: setting("undated"), Dates: "none"}})
	}
	if oneIn(10, "late") && len(c.full.Ranges) > 0 {
		list = append(list, variant{"late", Condition{Setting: Full, Late: true}})
	}
	for _, history := range []string{Fresh, Unfixed, Skipped} {
		if oneIn(map[string]int{Fresh: 4, Unfixed: 4, Skipped: 3}[history], history) {
			dates := pick(history+"-dates", "both", "both", "both", "both", "published", "none")
			list = append(list, variant{history, Condition{Setting: setting(history), History: history, Dates: dates}})
		}
	}
	return list
}

// Export writes the feature tables that some models of one ranker are fitted
// on: MODEL.names, MODEL.jsonl, and MODEL.f32 with little-endian rows. Each case
// is ranked without its siblings. One whose fixes are on no branch is left out.
func (s *Suite) Export(ctx context.Context, dir, ranker string, models []string) (err error) {
	out := files{dir: dir}
	defer func() { err = errors.Join(err, out.close()) }()
	return s.eachRepository(ctx, func(src tracer.Source, cases []*Case) error {
		var tables [][]table
		var language string
		err := s.Tracer.With(ctx, src, func(v *tracer.View) (err error) {
			language = languageOf(v.Log())
			tables, err = eachCase(cases, func(c *Case) ([]table, error) { return observe(ctx, v, c, ranker, models) })
			return err
		})
		if err != nil {
			return err
		}
		for _, t := range slices.Concat(tables...) {
			t.Language = language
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
	if len(fixNumbers(whole, c)) == 0 {
		return nil, nil
	}
	var tables []table
	for _, variant := range variants(c, ranker) {
		keep := func(model string, names []string, rows [][]float32, commits [][]int32) {
			if slices.Contains(models, model) {
				t := table{Case: c.ID, Repo: c.Repo, Variant: variant.name, Setting: variant.Setting, Fixes: len(c.Fixes), model: model, names: names}
				t.fill(whole, c, rows, commits)
				tables = append(tables, t)
			}
		}
		q := variant.apply(whole, c)
		req := ranking.Request{Advisory: q.advisory, Ranker: ranker, Excluded: q.skipped, Observe: keep}
		if _, err := q.view.Candidates(ctx, req); err != nil {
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
			original := v.History().Equivalents().Group(commits[i][0])[0].Commit
			t.Commits = append(t.Commits, v.Log().Commits[original].Hash.String())
			t.Sizes = append(t.Sizes, len(commits[i]))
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
		return lot%rows < 60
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
		f.open = map[string]*os.File{}
		f.err = os.MkdirAll(f.dir, 0o750)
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
