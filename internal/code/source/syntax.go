package source

import (
	"path"
	"strings"
)

// Language is a family of file types that write comments alike, and between
// which code may move, as from JavaScript to TypeScript.
type Language struct {
	name string
	// lineComments run to the end of the line.
	lineComments []string
	// blockOpen and blockClose enclose a comment.
	blockOpen, blockClose string
	// docstrings is true if a triple-quoted string may stand alone as a comment.
	docstrings bool
}

var (
	slashes = []string{"//"}
	hashes  = []string{"#"}

	languages = byExtension(map[string]Language{
		"c h cc cpp cxx hh hpp hxx inc inl m mm cu y l":  cLike("c"),
		"java kt kts scala groovy gradle":                cLike("jvm"),
		"js jsx mjs cjs ts tsx mts cts vue svelte astro": cLike("javascript"),
		"css scss sass less":                             cLike("css"),
		"go":                                             cLike("go"),
		"rs":                                             cLike("rust"),
		"cs fs swift dart zig d v sol proto thrift cairo": cLike("braces"),
		"php phtml ctp module":                            {name: "php", lineComments: []string{"//", "#"}, blockOpen: "/*", blockClose: "*/"},
		"py pyx pyi vy":                                   {name: "python", lineComments: hashes, docstrings: true},
		"rb rake gemspec":                                 {name: "ruby", lineComments: hashes, blockOpen: "=begin", blockClose: "\n=end"},
		"pl pm sh bash zsh ps1 r jl ex exs tcl nim cr":    {name: "script", lineComments: hashes},
		"coffee yaml yml toml cfg conf properties cmake":  {name: "settings", lineComments: hashes},
		"sql lua hs elm ada adb":                          {name: "dashes", lineComments: []string{"--"}},
		"erl hrl":                                         {name: "erlang", lineComments: []string{"%"}},
		"clj cljs el lisp scm ini":                        {name: "lisp", lineComments: []string{";"}},
		"ml mli":                                          {name: "ocaml", blockOpen: "(*", blockClose: "*)"},
		"html htm xhtml xml xsd jelly jsp jspx erb pt":    {name: "markup", blockOpen: "<!--", blockClose: "-->"},
		"twig j2 jinja jinja2":                            {name: "template", blockOpen: "{#", blockClose: "#}"},
	})
)

func cLike(name string) Language {
	return Language{name: name, lineComments: slashes, blockOpen: "/*", blockClose: "*/"}
}

func byExtension(lists map[string]Language) map[string]Language {
	table := map[string]Language{}
	for list, language := range lists {
		for extension := range strings.FieldsSeq(list) {
			table["."+extension] = language
		}
	}
	return table
}

// LanguageOf judges a file by its name. A type that it does not know is a
// language of its own, in which nothing is a comment.
func LanguageOf(file string) Language {
	name := strings.ToLower(path.Base(file))
	extension := path.Ext(strings.TrimSuffix(name, ".in"))
	if language, ok := languages[extension]; ok {
		return language
	}
	if extension == "" {
		return Language{name: "none", lineComments: hashes}
	}
	return Language{name: extension}
}

// Name tells languages apart.
func (l Language) Name() string { return l.name }
