package objects

import "bytes"

// CompareLines returns the edits that turn one text into another.
func CompareLines(before, after []byte) []Edit {
	return new(differ).diff(before, after)
}

// Enclosing returns the line that opens the function or type around the line
// that starts at offset, or nil. A line that itself opens one is returned.
func Enclosing(text []byte, offset int) []byte {
	if line := text[offset:lineEnd(text, offset)]; Declares(line) {
		return line
	}
	d := Diff{New: text}
	return d.findDeclaration(Edit{NewStart: offset, NewEnd: offset})
}

// Declares tells whether a line opens a function or type.
func Declares(line []byte) bool {
	depth, rest := indentation(line)
	rest = bytes.TrimSpace(rest)
	return len(rest) > 0 && isWordByte(rest[0]) && isDeclaration(Cut(rest, 2*maxDeclaration), depth)
}
