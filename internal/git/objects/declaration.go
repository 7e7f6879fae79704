package objects

import "bytes"

const (
	maxDeclaration = 120
	// maxLookBack is how many bytes above a hunk its declaration may be.
	maxLookBack = 24 << 10
)

// Declaration returns the line that opens the function or type around the
// hunk's first edit, or nil. Unlike git's default, it finds indented methods.
func (h Hunk) Declaration() []byte {
	d := h.diff
	if d.declarations == nil {
		d.declarations = make([]declaration, len(d.Edits))
	}
	known := &d.declarations[h.first]
	if !known.sought {
		*known = declaration{d.findDeclaration(h.edits[0]), true}
	}
	return known.line
}

// declaration is remembered by edit, since hunks of any context start at the same edits.
type declaration struct {
	line   []byte
	sought bool
}

func (d *Diff) findDeclaration(e Edit) []byte {
	text := d.New
	limit := 1 // a declaration is indented by less than this
	for _, changed := range [...][]byte{d.Old[e.OldStart:e.OldEnd], text[e.NewStart:e.NewEnd], text[e.NewEnd:]} {
		if depth, line := indentation(changed[len(changed)-len(bytes.TrimLeft(changed, "\r\n")):]); len(line) > 0 {
			limit = max(depth, 1)
			break
		}
	}
	for end := e.NewStart; end > 0 && e.NewStart-end < maxLookBack; {
		start := lineBefore(text, end)
		line := text[start:end]
		if end = start; limit <= 8 && len(line) >= 8 && string(line[:8]) == "        " { // most lines
			continue
		}
		depth, line := indentation(line)
		if depth >= limit {
			continue
		}
		line = bytes.TrimSpace(line)
		switch {
		case len(line) == 0:
		case line[0] == '}' && depth == 0:
			return nil
		case !isWordByte(line[0]) && line[0] != '}': // comments, annotations, the end of a signature
		case isDeclaration(Cut(line, 2*maxDeclaration), depth):
			return bytes.TrimRight(Cut(line, maxDeclaration), " \t{")
		case depth > 0: // at the margin it may be a label
			limit = depth
		}
	}
	return nil
}

func indentation(line []byte) (depth int, rest []byte) {
	for i, c := range line {
		switch c {
		case ' ':
			depth++
		case '\t':
			depth += 4
		default:
			return depth, line[i:]
		}
	}
	return depth, nil
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$'
}

func isDeclaration(line []byte, depth int) bool {
	last := line[len(line)-1]
	if last == ';' || line[0] == '}' {
		return false
	}
	head, _, call := bytes.Cut(line, []byte("("))
	for i, words := 0, 0; i < len(head) && words < 5; i++ {
		start := i
		for i < len(head) && isWordByte(head[i]) {
			i++
		}
		if i == start {
			continue
		}
		switch string(head[start:i]) {
		case "if", "else", "elif", "elsif", "elseif", "unless", "for", "foreach", "while", "do", "switch", "case", "when", "match",
			"try", "catch", "except", "finally", "with", "using", "return", "throw", "raise", "new", "await", "go", "defer", "import", "from":
			if words == 0 {
				return false
			}
		case "synchronized":
			if len(bytes.TrimSpace(head)) == i {
				return false
			}
		case "func", "function", "fn", "fun", "def", "defp", "sub", "class", "struct", "interface", "enum", "trait", "impl", "module":
			if (start == 0 || head[start-1] == ' ') && (i == len(head) && call || i < len(head) && (head[i] == ' ' || head[i] == '<')) &&
				(words == 0 || call || last == '{' || bytes.HasPrefix(head, []byte("p"))) { // not in prose; "p" for public and its like
				return true
			}
		}
		words++
	}
	switch {
	case depth == 0 && last == '{', bytes.HasSuffix(line, []byte("=> {")) && bytes.ContainsAny(head, "=:"):
		return true
	case !call || bytes.ContainsAny(head, "=.\"'"):
		return false
	}
	spaces := bytes.Count(bytes.TrimSpace(head), []byte(" "))
	return last == '{' || spaces < 7 && (spaces > 0 || depth == 0) && (last == ')' || last == ',' || last == '(')
}
