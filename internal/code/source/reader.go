package source

import "bytes"

// The classes of byte.
const (
	punctuation = iota
	space
	lineBreak
	letter
	separator
	quote
)

var classes = func() (table [256]uint8) {
	for i := range table {
		switch c := byte(i); {
		case c == '\n':
			table[i] = lineBreak
		case c <= ' ':
			table[i] = space
		case c == ';' || c == ',':
			table[i] = separator
		case c == '"' || c == '\'' || c == '`':
			table[i] = quote
		case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '_', c == '$', c >= 0x80:
			table[i] = letter
		}
	}
	return table
}()

// Projects go over from one of these words to another wholesale.
var (
	wordVar   = Word("var")
	wordLet   = Word("let")
	wordConst = Word("const")
)

// reader is the state of one [Read].
type reader struct {
	language Language
	content  []byte
	at       int
	// stringEnd is the end of the string that is being read, in which nothing is a comment.
	stringEnd int
	text      *Text
}

func (r *reader) run() {
	for r.at < len(r.content) {
		c := r.content[r.at]
		switch class := classes[c]; {
		case class == space:
			r.at++
		case class == letter:
			r.word()
		case class == lineBreak:
			r.skipTo(r.at + 1)
		case r.at >= r.stringEnd && r.skipComment():
		case class == quote:
			r.quote()
		case class == separator && r.at >= r.stringEnd:
			r.at++
		default:
			r.mark(c)
		}
	}
	r.endLine()
}

func (r *reader) endLine() {
	r.text.lineEnds = append(r.text.lineEnds, int32(len(r.text.Tokens)))
}

// skipTo moves on, and counts the lines that it passes.
func (r *reader) skipTo(end int) {
	for range bytes.Count(r.content[r.at:end], []byte("\n")) {
		r.endLine()
	}
	r.at = end
}

func (r *reader) mark(c byte) {
	r.text.Tokens = append(r.text.Tokens, Token(c)<<1)
	r.at++
}

func (r *reader) word() {
	token, end := readWord(r.content, r.at)
	if token == wordLet || token == wordConst {
		token = wordVar
	}
	r.text.Tokens = append(r.text.Tokens, token)
	r.at = end
}

// readWord hashes the word at start with FNV-1a.
func readWord(content []byte, start int) (token Token, end int) {
	const offset, prime = 2166136261, 16777619
	token = offset
	for end = start; end < len(content) && classes[content[end]] == letter; end++ {
		token = (token ^ Token(content[end])) * prime
	}
	return token<<1 | 1, end
}

// quote opens a string only if it closes on the same line, so that an
// apostrophe or a regular expression cannot swallow the rest of a file.
func (r *reader) quote() {
	c := r.content[r.at]
	if r.at < r.stringEnd-1 {
		r.mark(c)
		return
	}
	if r.at >= r.stringEnd {
		r.stringEnd = closingQuote(r.content, r.at)
	}
	r.mark('"')
}

// closingQuote returns the end of the one-line string that opens at start, or 0.
func closingQuote(content []byte, start int) int {
	const longest = 2000 // bounds the work on a minified file
	limit := min(len(content), start+longest)
	for i := start + 1; i < limit && content[i] != '\n'; i++ {
		switch content[i] {
		case '\\':
			i++
		case content[start]:
			return i + 1
		}
	}
	return 0
}

// skipComment passes the comment that starts here, if one does.
func (r *reader) skipComment() bool {
	if r.language.docstrings && (r.startsWith(`"""`) || r.startsWith(`'''`)) {
		return r.tripleQuoted()
	}
	if r.startsWith(r.language.blockOpen) && !r.follows('\\') {
		r.skipTo(r.after(r.language.blockOpen, r.language.blockClose))
		return true
	}
	for _, opener := range r.language.lineComments {
		// These are parts of a regular expression, a URL and a shell's $#.
		if r.startsWith(opener) && !r.follows('\\') && !r.follows(':') && !r.follows('$') {
			r.skipTo(r.after(opener, "\n"))
			return true
		}
	}
	return false
}

// tripleQuoted passes a docstring. Any other triple-quoted string is code.
func (r *reader) tripleQuoted() bool {
	quotes := string(r.content[r.at : r.at+3])
	end := r.after(quotes, quotes)
	indent := bytes.TrimRight(r.content[:r.at], " \t")
	alone := len(indent) == 0 || indent[len(indent)-1] == '\n'
	previous := bytes.TrimRight(indent, " \t\r\n")
	continued := len(previous) > 0 && bytes.IndexByte([]byte(`([{=,+%\`), previous[len(previous)-1]) >= 0
	if alone && !continued {
		r.skipTo(end)
		return true
	}
	r.stringEnd = end
	return false
}

func (r *reader) startsWith(s string) bool {
	rest := r.content[r.at:]
	return s != "" && rest[0] == s[0] && len(rest) >= len(s) && string(rest[:len(s)]) == s
}

func (r *reader) follows(c byte) bool { return r.at > 0 && r.content[r.at-1] == c }

// after returns where the text that opens here has closed, or the end of the file.
func (r *reader) after(opener, closer string) int {
	start := r.at + len(opener)
	i := bytes.Index(r.content[start:], []byte(closer))
	if i < 0 {
		return len(r.content)
	}
	return start + i + len(closer)
}
