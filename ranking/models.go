package ranking

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/model/gbdt"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

//go:embed models/*.txt
var shipped embed.FS

// Models holds everything fitted that ranking uses. It is safe for concurrent use.
type Models struct {
	trees  map[string]*gbdt.Model
	static *embedding.Static
	reader *query.Reader
	words  vocabulary
}

// Load returns the shipped models. Those that refitted holds, as ranking/train
// writes them, take their place; it may be nil.
func Load(refitted fs.FS, static *embedding.Static) (*Models, error) {
	m := &Models{trees: map[string]*gbdt.Model{}, static: static, reader: query.NewReader(), words: newVocabulary()}
	for _, name := range []string{"pool", "best", "lead", "paper", "best-confidence", "paper-confidence", "prerank-confidence"} {
		text, err := shipped.ReadFile("models/" + name + ".txt")
		if refitted != nil {
			if own, ownErr := fs.ReadFile(refitted, name+".txt"); !errors.Is(ownErr, fs.ErrNotExist) {
				text, err = own, ownErr
			}
		}
		if err == nil {
			m.trees[name], err = gbdt.Parse(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("load model %s.txt: %w", name, err)
		}
	}
	return m, nil
}

// table holds rows of named features. Every row adds the same names in the same
// order; a name starts with its feature group.
type table struct {
	names   []string
	rows    [][]float32
	commits [][]int32
}

func (t *table) begin(commits []int32) {
	t.rows, t.commits = append(t.rows, make([]float32, 0, len(t.names))), append(t.commits, commits)
}

func (t *table) add(name string, value float64) {
	last := len(t.rows) - 1
	if last == 0 {
		t.names = append(t.names, name)
	}
	t.rows[last] = append(t.rows[last], float32(value))
}

func (t *table) flag(name string, set bool) { t.add(name, bit(set)) }

func bit(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// score applies a model to a table, matching columns by name.
func (s *search) score(name string, t *table) []float64 {
	scores := make([]float64, len(t.rows))
	if len(t.rows) == 0 {
		return scores
	}
	if s.req.Observe != nil {
		s.req.Observe(name, t.names, t.rows, t.commits)
	}
	model := s.models.trees[name]
	columns := make([]int, len(model.Features))
	for i, feature := range model.Features {
		if columns[i] = slices.Index(t.names, feature); columns[i] < 0 {
			s.err = fmt.Errorf("model %s needs the feature %s, which this patchtrace lacks: refit it", name, feature)
			return scores
		}
	}
	input := make([]float32, len(columns))
	for i, row := range t.rows {
		for j, column := range columns {
			input[j] = row[column]
		}
		scores[i] = model.Score(input)
	}
	return scores
}
