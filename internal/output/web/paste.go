package web

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

// paste is what one text or file holds: ids to look up and records, in any mix.
type paste struct {
	name     string
	ids      []string
	records  []advisory.Advisory
	problems []error
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// readPaste takes all that is good in a text, and names the rest by its line.
func readPaste(name string, data []byte) paste {
	p := paste{name: name}
	data, err := textfile.Decode(data)
	if err != nil {
		p.fail(0, err)
		return p
	}
	var list struct {
		IDs []string `json:"ids"`
	}
	if decodeStrictly(data, &list) == nil && len(list.IDs) > 0 {
		data = []byte(strings.Join(list.IDs, "\n"))
	}
	// What is taken out leaves its line empty, so that the others keep their numbers.
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "```") || p.takeBareIDs(line) {
			lines[i] = ""
		}
	}
	p.readRecords(strings.Join(lines, "\n"))
	return p
}

func (p *paste) fail(line int, err error) {
	p.problems = append(p.problems, &feeds.RecordError{File: p.name, Line: line, Err: err})
}

// takeBareIDs takes a line that holds only ids. One that is indented or quoted may be part of a record.
func (p *paste) takeBareIDs(line string) bool {
	if strings.TrimLeft(line, " \t\"'") != line {
		return false
	}
	ids, others := idsIn(line)
	if len(ids) == 0 || others > 0 {
		return false
	}
	p.ids = append(p.ids, ids...)
	return true
}

// idsIn returns a line's ids, and counts its other words.
func idsIn(line string) (ids []string, others int) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return isSeparator(r) || r == ';' }) {
		if id, ok := advisory.ParseID(strings.Trim(word, "\"'`().")); ok {
			ids = append(ids, id)
		} else {
			others++
		}
	}
	return ids, others
}

func (p *paste) readRecords(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	records, err := feeds.Parse(p.name, []byte(text))
	prose, rest, hasJSON := strings.Cut(text, "{")
	switch {
	case len(records) > 0 || meansRecords(text):
	case hasJSON:
		// Words before a record, on its line or above an indented one, hide it from the parser.
		p.readProse(prose)
		records, err = feeds.Parse(p.name, []byte(strings.Repeat("\n", strings.Count(prose, "\n"))+"{"+rest))
	default:
		p.readProse(text)
		return
	}
	p.records = records
	p.problems = append(p.problems, feeds.Problems(err)...)
}

// meansRecords reports whether a text starts as JSON, XML or YAML does.
func meansRecords(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	yamlStarts := []string{"---", "%", "id:", "schema_version:", "- id:"}
	return strings.ContainsAny(first[:1], "{[<") ||
		slices.ContainsFunc(yamlStarts, func(start string) bool { return strings.HasPrefix(first, start) })
}

// readProse takes the ids out of text that holds no record.
func (p *paste) readProse(text string) {
	for i, line := range strings.Split(text, "\n") {
		ids, others := idsIn(line)
		p.ids = append(p.ids, ids...)
		if others > 0 && len(ids) == 0 {
			p.fail(i+1, fmt.Errorf("%.80q is neither a record nor a CVE or GHSA id", strings.TrimSpace(line)))
		}
	}
}
