package evaluation

import (
	"path"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const otherLanguage = "other"

var extensions = map[string][]string{
	"C, C++":     {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"},
	"Go":         {".go"},
	"Java":       {".java", ".kt", ".scala", ".groovy"},
	"JavaScript": {".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue"},
	"PHP":        {".php"},
	"Python":     {".py"},
	"Ruby":       {".rb"},
	"Rust":       {".rs"},
}

// languageOf returns the language of the files of code that a history changes most often.
func languageOf(log *commits.Log) string {
	changes := make([]int, len(log.Paths))
	for i := range log.Commits {
		for _, f := range log.Commits[i].Files {
			if f.Kind == commits.Code {
				changes[f.Path]++
			}
		}
	}
	totals := map[string]int{}
	most := otherLanguage
	for i, file := range log.Paths {
		language := languageOfFile(file)
		totals[language] += changes[i]
		if totals[language] > totals[most] {
			most = language
		}
	}
	return most
}

func languageOfFile(file string) string {
	extension := strings.ToLower(path.Ext(file))
	for language, list := range extensions {
		if slices.Contains(list, extension) {
			return language
		}
	}
	return otherLanguage
}
