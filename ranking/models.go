package ranking

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/model/gbdt"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

//go:embed models/*.txt models/flaws.bin
var shipped embed.FS

// Models holds everything fitted that ranking uses. It is safe for concurrent use.
type Models struct {
	trees    map[string]*gbdt.Model
	features map[string]feature
	static   *embedding.Static
	flaws    *flawModel
	reader   *query.Reader
	words    vocabulary
	plain    query.Set
}

// Load returns the shipped models. Those that refitted holds, as ranking/train
// writes them, take their place; it may be nil.
func Load(refitted fs.FS, static *embedding.Static) (*Models, error) {
	m := &Models{
		trees:    map[string]*gbdt.Model{},
		features: declaredFeatures(),
		static:   static,
		reader:   query.NewReader(),
		words:    newVocabulary(),
		plain:    query.NewSet(plainWords),
	}
	for _, name := range []string{"pool", "best", "lead", "also", "paper", "best-confidence", "paper-confidence", "prerank-confidence"} {
		text, err := readModel(refitted, name+".txt")
		if err == nil {
			m.trees[name], err = gbdt.Parse(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("load model %s.txt: %w", name, err)
		}
	}
	data, err := readModel(refitted, "flaws.bin")
	if err == nil {
		m.flaws, err = parseFlawModel(data, m.reader.KindCount())
	}
	if err != nil {
		return nil, fmt.Errorf("load model flaws.bin: %w", err)
	}
	return m, nil
}

// readModel returns a refitted model's file if there is one, else the shipped one.
func readModel(refitted fs.FS, file string) ([]byte, error) {
	if refitted != nil {
		text, err := fs.ReadFile(refitted, file)
		if !errors.Is(err, fs.ErrNotExist) {
			return text, err
		}
	}
	return shipped.ReadFile("models/" + file)
}
