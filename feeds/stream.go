package feeds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// Stream yields the records of "-" for stdin, a file or a folder, as it reads
// them, and a [*RecordError] for each that it cannot read. Files may be of any
// length, and packed with gzip or zip. It holds a few megabytes of them at a time.
func Stream(ctx context.Context, name string, stdin io.Reader) iter.Seq2[advisory.Advisory, error] {
	return func(yield func(advisory.Advisory, error) bool) {
		out := &sink{ctx: ctx, yield: yield}
		if name == "-" {
			out.input("standard input", stdin)
			return
		}
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && strings.Contains(name, "://"):
			out.fail(name, errors.New("is not an advisory's page at NVD, cve.org, GitHub or osv.dev"))
		case errors.Is(err, fs.ErrNotExist):
			out.fail(name, fmt.Errorf("%w, and is not a CVE or GHSA id", fs.ErrNotExist))
		case err == nil && info.IsDir():
			out.collection(name, func() { out.folder(name) })
		default:
			out.file(name)
		}
	}
}

// sink is where a stream's records and problems go.
type sink struct {
	ctx   context.Context
	yield func(advisory.Advisory, error) bool
	// stopped is true once nothing more is wanted.
	stopped           bool
	records, problems int
	// lenient is how the member of a folder or archive that is being read is judged.
	lenient *member
}

// member is a file among others, which need not be meant for us: a README may lie there too.
type member struct {
	namedLikeRecords bool
	// recordsBefore is the sink's count when the member was opened.
	recordsBefore int
}

func (s *sink) emit(record advisory.Advisory, err error) {
	if s.stopped {
		return
	}
	if cause := s.ctx.Err(); cause != nil {
		s.stopped = true
		s.yield(advisory.Advisory{}, cause)
		return
	}
	s.stopped = !s.yield(record, err)
}

func (s *sink) done() bool {
	if s.ctx.Err() != nil {
		s.emit(advisory.Advisory{}, nil)
	}
	return s.stopped
}

func (s *sink) put(records []advisory.Advisory, problems []error) {
	s.records += len(records)
	for _, record := range records {
		s.emit(record, nil)
	}
	for _, problem := range problems {
		if m := s.lenient; m != nil && s.records == m.recordsBefore && (!m.namedLikeRecords || errors.Is(problem, errNoRecords)) {
			continue
		}
		s.problems++
		s.emit(advisory.Advisory{}, problem)
	}
}

func (s *sink) fail(name string, err error) {
	s.put(nil, []error{&RecordError{File: name, Err: terse.WithoutPath(err)}})
}

// collection runs read on a folder or an archive, and complains if nothing at all came of it.
func (s *sink) collection(name string, read func()) {
	before := s.records + s.problems
	read()
	if s.records+s.problems == before {
		s.fail(name, errNoRecords)
	}
}

// member runs read on one of a collection's files. It complains only of a file
// that holds a record or is named like one.
func (s *sink) member(name string, read func()) {
	extensions := []string{".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".gz", ".zip"}
	outer := s.lenient
	s.lenient = &member{namedLikeRecords: slices.Contains(extensions, strings.ToLower(filepath.Ext(name))), recordsBefore: s.records}
	read()
	s.lenient = outer
}

// folder reads every file below a folder but hidden ones.
func (s *sink) folder(folder string) {
	// With a final separator, the walk follows a link to the folder.
	root := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // its errors go to the sink
		if s.done() {
			return filepath.SkipAll
		}
		if err != nil {
			s.fail(name, err)
			return nil
		}
		hidden := name != root && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		if info, err := os.Stat(name); hidden || err == nil && !info.Mode().IsRegular() {
			return nil
		}
		s.member(name, func() { s.file(name) })
		return nil
	})
}

func (s *sink) file(name string) {
	file, err := os.Open(name)
	if err != nil {
		s.fail(name, err)
		return
	}
	defer func() { _ = file.Close() }()
	s.input(name, file)
}
