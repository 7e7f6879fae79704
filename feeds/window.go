package feeds

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

// windowSize is how much of a text is read at a time. Any record fits in it.
const windowSize = maxRecordSize + 1<<20

var errBarren = fmt.Errorf("goes on for more than the limit of %d MiB without a record", MaxFileSize>>20)

// text reads a text of any length through a window. What the window's end cuts
// in two is kept for the next.
func (s *sink) text(name string, r io.Reader) {
	source := textfile.NewReader(r)
	p := parser{name: name}
	var window []byte
	// barren counts the bytes that were read since the last record.
	barren := 0
	for found := false; !s.done(); {
		piece, err := source.Next(windowSize - len(window))
		p.more = err == nil
		if err != nil && !errors.Is(err, io.EOF) {
			// What was read before the fault is still good.
			defer s.fail(name, describeReadError(err))
			found = true
		}
		window = append(window, piece...)
		used, unreadable := p.readWindow(window)
		if unreadable != nil {
			if !found {
				s.fail(name, unreadable)
			}
			return
		}
		barren += used
		if len(p.records) > 0 {
			barren = 0
		}
		found = found || len(p.records)+len(p.problems) > 0
		s.put(p.records, p.problems)
		switch {
		case !p.more && !found:
			s.fail(name, errNoRecords)
			return
		case !p.more:
			return
		case barren > MaxFileSize:
			s.fail(name, errBarren)
			return
		}
		p.slide(used)
		window = window[:copy(window, window[used:])]
	}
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
