package feeds

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

// windowSize is how much of a text is read at a time. Any record fits in it.
const windowSize = maxRecordSize + 1<<20

var errBarren = fmt.Errorf("goes on for more than the limit of %d MiB without a record", MaxFileSize>>20)

// text reads a text of any length through a window. What the window's end cuts
// in two is kept for the next.
func (s *sink) text(name string, r io.Reader) {
	source := textfile.NewReader(r)
	w := window{parser: parser{name: name}}
	for !s.done() {
		piece, readErr := source.Next(windowSize - len(w.held))
		records, problems, err := w.advance(piece, readErr == nil)
		s.put(records, problems)
		// What was read before a fault is still good, but the fault explains the rest.
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			err = describeReadError(readErr)
		}
		if err != nil {
			s.fail(name, err)
		}
		if err != nil || readErr != nil {
			return
		}
	}
}

// window is a parser that is given its text piece by piece.
type window struct {
	parser
	// held is the text that the parser has not used yet.
	held []byte
	// barren counts the bytes that were used since the last record.
	barren int
	// found is true once there was a record or a problem.
	found bool
}

// advance reads on with another piece. An error ends the text.
func (w *window) advance(piece []byte, more bool) (records []advisory.Advisory, problems []error, err error) {
	w.more = more
	w.held = append(w.held, piece...)
	used, err := w.readWindow(w.held)
	if err != nil {
		return nil, nil, err
	}
	records = w.records
	problems = w.problems
	w.slide(used)
	w.held = w.held[:copy(w.held, w.held[used:])]

	w.found = w.found || len(records)+len(problems) > 0
	w.barren += used
	if len(records) > 0 {
		w.barren = 0
	}
	switch {
	case w.barren > MaxFileSize:
		err = errBarren
	case !more && !w.found:
		err = errNoRecords
	}
	return records, problems, err
}

func describeReadError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("is cut short: its packed data does not end")
	}
	return err
}

// slide makes the parser ready for the window that starts at an offset of this one.
func (p *parser) slide(offset int) {
	p.lines = p.line(offset) - 1
	p.counted = 0
	p.records = nil
	p.problems = nil
}

var pageStart = regexp.MustCompile(`^\{[^\[]*"(?:vulnerabilities|vulns)"\s*:\s*\[`)

// enterList steps into the array or page that starts the window and is larger
// than it. It returns where the items start, or false if this is no list.
func (p *parser) enterList() (int, bool) {
	items := 1
	if p.text[0] != '[' {
		head := pageStart.Find(p.text[:min(len(p.text), 4096)])
		if head == nil || bytes.Contains(head, []byte(`"ghsa_id"`)) {
			return 0, false
		}
		items = len(head)
	}
	p.entered = true
	p.listOpen = true
	return items, true
}
