package ranking_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/ranking"
)

var (
	declaration = regexp.MustCompile(`^(\w+\.\w+) +\w+ +(?:rising|falling|free) +(?:best|any) +(?:-|all|window|all,window) +\S`)
	rivalry     = regexp.MustCompile(`_lead(_in_window)?$`)
)

func readDeclarations(t *testing.T) []string {
	text, err := os.ReadFile("features.txt")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for line := range strings.Lines(string(text)) {
		if line == "\n" || strings.HasPrefix(line, "#") {
			continue
		}
		m := declaration.FindStringSubmatch(line)
		if m == nil || slices.Contains(names, m[1]) {
			t.Fatalf("malformed or repeated: %s", line)
		}
		names = append(names, m[1])
	}
	return names
}

func TestFeaturesAreDeclared(t *testing.T) {
	declared := readDeclarations(t)
	computed := map[string]bool{}
	shop := newShop(t)
	shop.view(t, func(v *tracer.View) {
		for _, s := range observeShop(t, shop, v) {
			for _, name := range s.features {
				computed[rivalry.ReplaceAllString(name, "")] = true
			}
		}
	})
	for _, name := range declared {
		if !computed[name] {
			t.Errorf("%s is declared, and never computed", name)
		}
		delete(computed, name)
	}
	for name := range computed {
		t.Errorf("%s is not declared in features.txt", name)
	}
}

func TestARemovedFeatureStopsRankingButNotTheExport(t *testing.T) {
	model, err := os.ReadFile("models/pool.txt")
	if err != nil {
		t.Fatal(err)
	}
	outdated := strings.Replace(string(model), "text.hunks", "text.removed", 1)
	models := loadModels(t, fstest.MapFS{"pool.txt": {Data: []byte(outdated)}})
	p := newProject(t)
	p.commit("only", "Escape the term", map[string]string{"search.js": "escape(term)"})
	p.view(t, func(v *tracer.View) {
		req := ranking.Request{Advisory: shopFlaws()[0].advisory, Ranker: ranking.Best, Top: 1}
		if _, err := models.Rank(t.Context(), v.History(), v, req); err == nil || !strings.Contains(err.Error(), "text.removed") {
			t.Errorf("ranking: %v; want an error that names the feature", err)
		}
		var observed []string
		req.Observe = func(model string, _ []string, _ [][]float32, _ [][]int32) { observed = append(observed, model) }
		if _, err := models.Rank(t.Context(), v.History(), v, req); err != nil || !slices.Contains(observed, "best") {
			t.Errorf("export: %v, after the tables %v", err, observed)
		}
	})
}
