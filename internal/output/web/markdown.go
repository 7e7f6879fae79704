package web

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// maxNesting bounds lists and quotes within each other. What lies deeper is shown flat.
const maxNesting = 16

// element is a part of an advisory's text. The template knows a fixed set of
// kinds and escapes the rest, so no markup of the advisory reaches the browser.
type element struct {
	Kind     string
	URL      string
	Start    int
	Spans    []span
	Children []element
}

var (
	markdownParser = goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	// markdownSign is a heading, code or a link. CVE texts are plain by rule, but not all by habit.
	markdownSign = regexp.MustCompile("(?m)^#{1,6} |^```|`[^`\n]+`|\\]\\(https?://")
)

// document prepares an advisory's text, as Markdown if it is known to be or looks so.
func (m marker) document(source string, isMarkdown bool) []element {
	if !isMarkdown && !markdownSign.MatchString(source) {
		return []element{{Kind: "plain", Spans: m.prose(source)}}
	}
	source = strings.ReplaceAll(terse.Clip(source, maxProse), "\r\n", "\n")
	c := converter{marks: m, source: []byte(source)}
	return c.children(markdownParser.Parse(text.NewReader(c.source)), 0)
}

// converter turns goldmark's tree into elements.
type converter struct {
	marks  marker
	source []byte
}

func (c converter) children(parent ast.Node, depth int) []element {
	var list []element
	// The parser cuts text at every "_" and "[", which would also cut names and addresses.
	var run strings.Builder
	endRun := func() {
		if run.Len() > 0 {
			list = append(list, element{Spans: c.marks.prose(run.String())})
			run.Reset()
		}
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if words, ok := c.words(n); ok {
			run.WriteString(words)
			continue
		}
		endRun()
		list = append(list, c.element(n, depth+1))
	}
	endRun()
	return list
}

// words returns the text of a node that is shown as no more than that.
func (c converter) words(n ast.Node) (string, bool) {
	switch n := n.(type) {
	case *ast.Text:
		// Backslashes stay: in an advisory they are more often a path's than an escape.
		words := string(n.Value(c.source))
		if n.SoftLineBreak() || n.HardLineBreak() {
			words += "\n"
		}
		return words, true
	case *ast.RawHTML:
		return string(n.Segments.Value(c.source)), true
	case *ast.AutoLink:
		return string(n.Label(c.source)), true
	case *ast.Emphasis:
		// __proto__ is a name.
		inner, ok := n.FirstChild().(*ast.Text)
		if ok && n.ChildCount() == 1 && inner.Segment.Start > 0 && c.source[inner.Segment.Start-1] == '_' {
			name := string(inner.Value(c.source))
			mark := strings.Repeat("_", n.Level)
			return mark + name + mark, !strings.Contains(name, " ")
		}
	}
	return "", false
}

func (c converter) element(n ast.Node, depth int) element {
	if depth > maxNesting {
		return element{Spans: c.marks.prose(c.flat(n))}
	}
	e := element{Kind: kindOf(n)}
	switch n := n.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock, *ast.CodeSpan:
		e.Spans = c.marks.prose(c.flat(n))
		return e
	case *ast.Link:
		return c.link(n, n.Destination, "link")
	case *ast.Image:
		// Loading it would tell its host who reads the advisory.
		return c.link(n, n.Destination, "image")
	case *ast.List:
		e.Start = n.Start
	}
	e.Children = c.children(n, depth)
	return e
}

func (c converter) link(n ast.Node, destination []byte, fallback string) element {
	target := string(util.ResolveEntityNames(destination))
	words := c.flat(n)
	if words == "" {
		words = fallback
	}
	if webLink(target) == "" {
		return element{Spans: []span{{Text: visible(words + " (" + target + ")")}}}
	}
	return element{Kind: "link", URL: target, Spans: []span{{Text: visible(words)}}}
}

// flat returns all the text within a node.
func (c converter) flat(root ast.Node) string {
	var all strings.Builder
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		if words, ok := c.words(n); ok {
			all.WriteString(words)
			return ast.WalkSkipChildren, nil
		}
		if n.Type() == ast.TypeBlock && n.IsRaw() {
			all.Write(n.Lines().Value(c.source))
		}
		if block, ok := n.(*ast.HTMLBlock); ok && block.HasClosure() {
			all.Write(block.ClosureLine.Value(c.source))
		}
		return ast.WalkContinue, nil
	})
	return all.String()
}

func kindOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Paragraph:
		return "paragraph"
	case *ast.Heading:
		return "heading"
	case *ast.Blockquote:
		return "quote"
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		return "listing"
	case *ast.CodeSpan:
		return "code"
	case *ast.ThematicBreak:
		return "rule"
	case *ast.ListItem:
		return "item"
	case *ast.List:
		if n.IsOrdered() {
			return "steps"
		}
		return "list"
	case *ast.Emphasis:
		if n.Level > 1 {
			return "strong"
		}
		return "emphasis"
	case *extended.Table:
		return "table"
	case *extended.TableHeader, *extended.TableRow:
		return "row"
	case *extended.TableCell:
		return "cell"
	}
	return ""
}
