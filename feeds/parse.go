package feeds

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

// MaxFileSize is the most bytes that [Parse] takes, or a feed's reply may have.
const MaxFileSize = 256 << 20

// The largest real record has 690 KB, and none nests 20 deep.
const (
	maxRecordSize = 8 << 20
	maxDepth      = 100
)

// maxProblems bounds the errors of one text, or of one window on it.
const maxProblems = 10_000

var (
	errTooLarge     = fmt.Errorf("is larger than the limit of %d MiB: split it", MaxFileSize>>20)
	errRecordSize   = fmt.Errorf("is larger than the limit of %d MiB for one record", maxRecordSize>>20)
	errTooDeep      = fmt.Errorf("is nested deeper than the limit of %d levels", maxDepth)
	errNoRecords    = errors.New("holds no advisory records")
	errUnrecognised = errors.New("is not a CVE JSON 5, NVD 2.0, GitHub or OSV record")
)

// Read is [Parse] for a stream, of which it reads at most [MaxFileSize] bytes.
func Read(name string, r io.Reader) ([]advisory.Advisory, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, &RecordError{File: name, Err: terse.WithoutPath(err)}
	}
	return Parse(name, data)
}

// Parse reads CVE JSON 5, NVD 2.0, GitHub REST and OSV records, which it tells
// apart by content: one record, an array, an API page, JSON Lines or YAML
// documents, in any mix. The name is for messages.
//
// It returns every record that it could read, unmerged, even with an error.
// The error joins one [*RecordError] for each that it could not.
func Parse(name string, data []byte) ([]advisory.Advisory, error) {
	if len(data) > MaxFileSize {
		return nil, &RecordError{File: name, Err: errTooLarge}
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, &RecordError{File: name, Err: err}
	}
	p := parser{name: name}
	if _, err := p.readWindow(text); err != nil {
		return nil, &RecordError{File: name, Err: err}
	}
	if len(p.records)+len(p.problems) == 0 {
		return nil, &RecordError{File: name, Err: errNoRecords}
	}
	return p.records, errors.Join(p.problems...)
}

// readWindow reads the whole of a text, or the next window on it, and returns
// how much of that it has used. An error means that this is no file of records.
func (p *parser) readWindow(text []byte) (int, error) {
	p.text = text
	if p.read != nil {
		return p.read(p), nil
	}
	start := bytes.TrimSpace(text)
	switch {
	case len(start) == 0 && p.more:
		return len(text), nil
	case len(start) == 0:
		return 0, errors.New("is empty")
	case start[0] == '<':
		return 0, errors.New("is HTML or XML, not an advisory: save the record as JSON")
	case startsWithID(start):
		return 0, errors.New("holds ids, not records: give ids as arguments")
	case start[0] == '{' || start[0] == '[' || jsonLine.Match(text):
		p.read = (*parser).readJSON
	default:
		p.read = (*parser).readYAML
	}
	return p.read(p), nil
}

var jsonLine = regexp.MustCompile(`\n[{\[]`)

func startsWithID(text []byte) bool {
	line, _, _ := bytes.Cut(text[:min(len(text), 256)], []byte("\n"))
	_, ok := advisory.ParseID(string(line))
	return ok && !jsonLine.Match(text)
}

// parser gathers the records of one file or reply, and what is wrong with the rest.
type parser struct {
	name     string
	text     []byte // nil where lines mean nothing to the reader
	records  []advisory.Advisory
	problems []error

	seen           int // records, good or bad
	counted, lines int // text[:counted] has this many line ends

	// read is the reader for the text's syntax, once its start has shown that.
	read func(*parser) (used int)
	// more is true if text is a window, and not the last.
	more bool
	// entered is true from the start of a list that is larger than a window, and listOpen until its end.
	entered, listOpen bool
	// skipping is true within a record that is larger than a window.
	skipping bool
}

func (p *parser) line(offset int) int {
	if p.text == nil {
		return 0
	}
	if offset = min(offset, len(p.text)); offset >= p.counted {
		p.lines += bytes.Count(p.text[p.counted:offset], []byte("\n"))
	} else {
		p.lines -= bytes.Count(p.text[offset:p.counted], []byte("\n"))
	}
	p.counted = offset
	return p.lines + 1
}

func (p *parser) fail(offset int, record string, err error) {
	if len(p.problems) == maxProblems {
		record, err = "", errors.New("has more bad records here than are worth naming")
	} else if len(p.problems) > maxProblems {
		return
	}
	p.problems = append(p.problems, &RecordError{File: p.name, Line: p.line(offset), Record: record, Err: err})
}

// value reads a well-formed JSON value that stands at offset: a record, or a list or page of them.
func (p *parser) value(raw []byte, offset, depth int) {
	var items []json.RawMessage
	var fields object
	if raw[0] == '[' {
		_ = json.Unmarshal(raw, &items) // well-formed, so it cannot fail
	} else if json.Unmarshal(raw, &fields) == nil && fields.isChangeLog() {
		return
	} else if page := fields.page(); page == nil || json.Unmarshal(page, &items) != nil {
		p.record(raw, fields, offset)
		return
	}
	if depth == 3 { // an array of pages is as deep as any tool saves them
		p.fail(offset, "", errors.New("has lists within lists where records should be"))
		return
	}
	at := 0
	for _, item := range items {
		if i := bytes.Index(raw[at:], item); i >= 0 && offset < len(p.text) && bytes.HasPrefix(p.text[offset:], raw[:1]) {
			at += i
			p.value(item, offset+at, depth+1)
			at += len(item)
		} else { // converted from YAML, so only the document has a place
			p.value(item, offset, depth+1)
		}
	}
}

func (p *parser) record(raw []byte, fields object, offset int) {
	p.seen++
	record, err := parseRecord(raw, fields)
	if err != nil {
		name := findID(raw)
		if name == "" {
			name = "#" + strconv.Itoa(p.seen)
		}
		p.fail(offset, name, err)
		return
	}
	p.records = append(p.records, record)
}

func parseRecord(raw []byte, fields object) (advisory.Advisory, error) {
	if len(raw) > maxRecordSize {
		return advisory.Advisory{}, errRecordSize
	}
	if nesting(raw) > maxDepth {
		return advisory.Advisory{}, errTooDeep
	}
	parse := fields.format()
	if parse == nil {
		return advisory.Advisory{}, fields.unsupported()
	}
	record, err := parse(raw)
	if err != nil {
		return advisory.Advisory{}, err
	}
	tidy(&record)
	return record, nil
}

// object is the top level of a JSON object, which is enough to tell its format.
type object map[string]json.RawMessage

func (o object) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o[key] != nil })
}

func (o object) format() func([]byte) (advisory.Advisory, error) {
	switch {
	case o.has("cveMetadata", "containers"):
		return parseCVE
	case o.has("ghsa_id"):
		return parseGitHub
	case bytes.HasPrefix(o["cve"], []byte("{")) && !o.has("impact", "publishedDate"):
		return func([]byte) (advisory.Advisory, error) { return parseNVD(o["cve"]) }
	case o.has("vulnStatus", "sourceIdentifier"), o.has("id") && o.has("descriptions", "lastModified"):
		return parseNVD
	case o.has("schema_version"), o.has("id") && o.has("modified", "affected", "details", "aliases"):
		return parseOSV
	}
	return nil
}

// page returns the list of records in a reply of NVD's or osv.dev's.
func (o object) page() json.RawMessage {
	switch {
	case o.has("ghsa_id"): // its "vulnerabilities" are packages
		return nil
	case o.has("vulns"):
		return o["vulns"]
	}
	return o["vulnerabilities"]
}

func (o object) isChangeLog() bool { return o.has("fetchTime") && o.has("numberOfChanges") }

func (o object) unsupported() error {
	var message string
	switch {
	case o.has("CVE_Items", "publishedDate"):
		return errors.New("is in NVD's retired 1.1 format: use NVD 2.0")
	case o.has("CVE_data_meta"):
		return errors.New("is in the retired CVE JSON 4 format: use CVE JSON 5")
	case json.Unmarshal(o["message"], &message) == nil:
		return fmt.Errorf("is a service's error reply, not a record: %s", quote(message))
	case o.has("modified", "affected", "details", "aliases") && !o.has("id"):
		return errors.New("looks like OSV, but has no id")
	}
	return errUnrecognised
}

// nesting returns how deep the brackets of well-formed JSON go.
func nesting(raw []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

var idField = regexp.MustCompile(`(?m)(?:"(?:cveId|ghsa_id|id)"\s*:\s*"|^(?:- )?id: *["']?)([A-Za-z]+-[\w:.-]{1,60})`)

// findID names a record that could not be read, if its text gives an id away.
func findID(raw []byte) string {
	if m := idField.FindSubmatch(raw[:min(len(raw), 1<<20)]); m != nil {
		return string(m[1])
	}
	return ""
}
