package feeds

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// readJSON reads values one after another, however they are spread over lines.
//
// After damage it tries each later "{" in turn, and keeps what is a whole
// record. That saves the rest of a JSON Lines file, an array or a cut page alike.
// It stops before a value that the end of a window cuts.
func (p *parser) readJSON() (used int) {
	var damage *RecordError // the last reported
	damagedAt := -1
	salvaging, reported := false, false
	// Each try may read to the end of the file, so the tries share a budget.
	budget := 8*len(p.text) + 1<<20

	for at := 0; ; {
		at = p.nextValue(at, salvaging)
		if at == len(p.text) {
			if p.listOpen && !p.more && !reported {
				p.fail(at, "", errCut)
			}
			return at
		}
		if at > damagedAt && (at == 0 || p.text[at-1] == '\n') {
			salvaging, reported = false, false
		}

		raw, end, err := p.decodeAt(at)
		if err == nil {
			var fields object
			if !salvaging || json.Unmarshal(raw, &fields) == nil && fields.format() != nil {
				p.value(raw, at, 0)
				if reported = false; at < damagedAt {
					damage.Record = "" // it lies in a later record of the same list
				}
			}
			at = end
			continue
		}

		if p.more && errors.Is(err, errCut) {
			if at > 0 {
				return at
			}
			if items, ok := p.enterList(); ok {
				at = items
				continue
			}
			err = errRecordSize
			p.skipping = !p.entered
		}

		line, _, _ := bytes.Cut(p.text[at:], []byte("\n"))
		next, _, _ := bytes.Cut(p.text[min(at+len(line)+1, len(p.text)):], []byte("\n"))
		if len(line) > 1 && line[0] == '{' && len(next) > 1 && next[0] == '{' && !bytes.HasSuffix(line, []byte("[")) && end >= at+len(line) {
			end, err = at+len(line), errCut // a line of JSON Lines, whatever the decoder made of the next
		}
		switch {
		case end == damagedAt && damage.Record == "":
			damage.Record = findID(p.text[at:end])
		case end != damagedAt && !reported:
			damage, damagedAt = &RecordError{File: p.name, Line: p.line(end), Record: findID(p.text[at:max(end, at+len(line))]), Err: err}, end
			p.problems = append(p.problems, damage)
		}
		if budget -= max(end-at, len(line)+len(next)); budget < 0 || errors.Is(err, errTooDeep) && len(line) <= 1 {
			p.fail(at, "", errors.New("is too damaged to read on from here"))
			return len(p.text)
		}
		salvaging, reported = true, true
		if at++; errors.Is(err, errTooDeep) {
			at += len(line) - 1
		}
	}
}

// nextValue returns where the next value may start.
func (p *parser) nextValue(at int, salvaging bool) int {
	if p.skipping {
		start := jsonLine.FindIndex(p.text[at:])
		p.skipping = start == nil && !bytes.HasSuffix(p.text, []byte("\n"))
		if start == nil {
			return len(p.text)
		}
		return at + start[0] + 1
	}
	if !salvaging && !p.entered {
		return p.skipFiller(at)
	}
	next := p.nextObject(at)
	if bytes.IndexByte(p.text[at:next], ']') >= 0 {
		p.listOpen = false
	}
	return next
}

var errCut = errors.New("is cut short: the JSON does not end")

// decodeAt returns the value at an offset and where it ends, or where it goes wrong.
func (p *parser) decodeAt(offset int) (raw json.RawMessage, end int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(p.text[offset:]))
	err = decoder.Decode(&raw)
	var syntax *json.SyntaxError
	switch {
	case err == nil:
		return raw, offset + int(decoder.InputOffset()), nil
	case !errors.As(err, &syntax):
		return nil, offset + len(bytes.TrimRight(p.text[offset:], " \t\n")), errCut
	case strings.Contains(err.Error(), "max depth"):
		err = errTooDeep
	default:
		err = fmt.Errorf("is not valid JSON: %w", err)
	}
	return nil, offset + max(int(syntax.Offset)-1, 0), err
}

// skipFiller passes what people and tools leave between values: blank lines,
// commas, comments, Markdown fences, and the marks of files that were joined.
func (p *parser) skipFiller(at int) int {
	for {
		rest := bytes.TrimLeft(p.text[at:], " \t\n,\ufeff\u00a0\x1a\x1e")
		at = len(p.text) - len(rest)
		if !bytes.HasPrefix(rest, []byte("#")) && !bytes.HasPrefix(rest, []byte("//")) && !bytes.HasPrefix(rest, []byte("```")) {
			return at
		}
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		at += len(line)
	}
}

// nextObject finds the next "{", or "[" that starts a line.
func (p *parser) nextObject(at int) int {
	for ; at < len(p.text); at++ {
		if c := p.text[at]; c == '{' || c == '[' && at > 0 && p.text[at-1] == '\n' {
			break
		}
	}
	return at
}
