package source

import (
	"slices"
	"testing"
)

func TestWhatReadsAlike(t *testing.T) {
	for _, c := range []struct {
		file, a, b string
		alike      bool
	}{
		{"a.js", "const a = f('x', 1); // one", "let a = f(\r\n  \"x\",\r\n  1,\r\n) /* two */", true},
		{"a.py", "x = 1 # one", "\"\"\"About\nx.\"\"\"\nx=1", true},
		{"a.html", "<p><!-- one --></p>", "<p></p>", true},
		{"a.js", "get('http://a/one')", "get('http://a/two')", false},
		{"a.js", `s.split(/\/*/); one(); /* c */`, `s.split(/\/*/); two(); /* c */`, false},
		{"a.py", "compile('a{1,5}')", "compile('a{15}')", false},
		{"a.py", "compile(\n'''\n#one\n''')", "compile(\n'''\n#two\n''')", false},
		{"a.c", "#define A 1", "#define A 2", false},
		{"a.rs", "fn f<'a>(x: &str) {}\n// one's", "fn f<'a>(x: &str) {}", true},
	} {
		if got := slices.Equal(Read(c.file, []byte(c.a)).Tokens, Read(c.file, []byte(c.b)).Tokens); got != c.alike {
			t.Errorf("%q and %q: alike is %v", c.a, c.b, got)
		}
	}
}

func TestLinesCountComments(t *testing.T) {
	text := Read("a.c", []byte("a /* one\ntwo */ b\n// three\n\nc"))
	got := []int{text.Line(0), text.Line(1), text.Line(2)}
	if want := []int{1, 2, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDeclaredName(t *testing.T) {
	for _, line := range []string{
		"static struct packet *parse(struct reader *r)", "func (p *Parser) parse(x int) error", "def self.parse(text)",
		"public <T> List<T> parse(String s)", "export const parse = async (text) =>", "parse: function (text)",
		"Parser.prototype.parse = function(text)", "pub fn parse<'a>(s: &'a str)", "class parse(Base):", "type parse struct",
	} {
		if got := DeclaredName([]byte(line)); got != "parse" {
			t.Errorf("%q declares %q", line, got)
		}
	}
}
