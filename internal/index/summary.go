package index

import (
	"bytes"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/catalog"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
)

// How many bytes of hunk text give terms, and how many are kept as excerpts.
// These are part of the stored format.
const (
	fileText      = 16 << 10
	commitText    = 128 << 10
	removedText   = 512
	commitExcerpt = 24 << 10
	excerptLine   = 200
	maxDeclared   = 32 // declarations per file
)

// worker is what one goroutine reuses from file to file.
type worker struct {
	trees, blobs *objects.Reader
	terms        *termCounter
	packer       catalog.Packer
	scratch      []byte
	excerpts     [][]byte
	// A merge, and often a backport, repeats the change of a commit near it.
	summaries recent[fileTask, fileSummary]
}

func newWorker(repo *objects.Repo, cacheSize int) *worker {
	return &worker{trees: repo.NewReader(cacheSize / 2), blobs: repo.NewSweeper(cacheSize), terms: newTermCounter()}
}

// fileTask is all that a fileSummary depends on.
type fileTask struct {
	objects.Change
	// How many bytes of the hunks give terms, and are kept.
	textRoom, excerptRoom int
}

// fileSummary is what is kept of one file's diff.
type fileSummary struct {
	added, deleted int32
	print          fingerprint
	ids            []string
	terms          []lexical.Count
	declarations   []byte
	excerpt        []byte
}

func (f *fileSummary) size() int { return 16*len(f.terms) + len(f.declarations) + len(f.excerpt) }

func worthReading(c *objects.Change) bool { return c.Kind != commits.Generated && c.HasDiff() }

func (w *worker) summarizeFile(changes []objects.Change, i int) (fileSummary, error) {
	if !worthReading(&changes[i]) {
		w.terms.addString(changes[i].Path)
		return fileSummary{terms: w.terms.take()}, nil
	}
	task := newFileTask(changes, i)
	if f, ok := w.summaries.get(task); ok {
		return f, nil
	}
	f, err := w.summarizeDiff(&task)
	if err == nil {
		w.summaries.put(task, f)
	}
	return f, err
}

// newFileTask gives a file its share of its commit's room.
func newFileTask(changes []objects.Change, i int) fileTask {
	sharers := 0
	for i := range changes {
		if worthReading(&changes[i]) {
			sharers++
		}
	}
	task := fileTask{
		Change:      changes[i],
		textRoom:    min(fileText, commitText/sharers),
		excerptRoom: min(commits.MaxExcerpt, commitExcerpt/sharers),
	}
	if task.Status == commits.Removed {
		task.textRoom = removedText
		task.excerptRoom = min(task.excerptRoom, removedText)
	}
	return task
}

func (w *worker) summarizeDiff(task *fileTask) (fileSummary, error) {
	var f fileSummary
	d, err := w.blobs.Diff(&task.Change)
	if err != nil {
		return f, err
	}
	for _, e := range d.Edits {
		added := d.New[e.NewStart:e.NewEnd]
		f.deleted += f.print.addLines('-', d.Old[e.OldStart:e.OldEnd], &w.scratch)
		f.added += f.print.addLines('+', added, &w.scratch)
		f.ids = appendIDs(f.ids, added)
	}
	if task.Status != commits.Modified && len(d.Edits) == 1 {
		d.Old = skipLicence(d.Old)
		d.New = skipLicence(d.New)
		d.Edits[0] = objects.Edit{OldEnd: len(d.Old), NewEnd: len(d.New)}
	}
	w.terms.addString(task.Path)
	f.declarations = w.countTerms(&d, task.textRoom)
	f.terms = w.terms.take()
	w.scratch = appendExcerpt(w.scratch[:0], &d, task.excerptRoom)
	f.excerpt = bytes.Clone(w.scratch)
	return f, nil
}

// countTerms reads the first room bytes of the hunks, and returns the
// declarations that enclose them, one a line.
func (w *worker) countTerms(d *objects.Diff, room int) (declarations []byte) {
	var previous []byte
	declared := 0
	for h := range d.Hunks(3) {
		if room <= 0 {
			break
		}
		if line := h.Declaration(); line != nil && !bytes.Equal(line, previous) {
			w.terms.add(line)
			previous, room = line, room-len(line)
			if declared++; declared <= maxDeclared {
				declarations = append(append(declarations, line...), '\n')
			}
		}
		for _, block := range h.Blocks() {
			// One long block must leave room for what replaced it.
			block = objects.Cut(block, max(room*3/4, min(room, removedText), 0))
			w.terms.add(block)
			room -= len(block)
		}
	}
	return declarations
}

// appendExcerpt writes the start of a diff, as densely as can still be read.
func appendExcerpt(out []byte, d *objects.Diff, limit int) []byte {
	add := func(mark string, line []byte) bool {
		before := len(out)
		out = append(objects.AppendValid(append(out, mark...), objects.Cut(line, excerptLine)), '\n')
		if len(out) > limit {
			out = out[:before]
		}
		return len(out) > before
	}
	var previous []byte
	for h := range d.Hunks(1) {
		declaration := h.Declaration()
		if bytes.Equal(declaration, previous) {
			declaration = nil
		} else {
			previous = declaration
		}
		if !add("@@ ", objects.Cut(declaration, limit/4)) {
			return out
		}
		for mark, block := range h.Blocks() {
			end := limit
			if mark == '-' && h.NewEnd > h.NewStart {
				end = len(out) + (limit-len(out))/2 // leaves room for the new lines
			}
			for len(block) > 0 {
				var line []byte
				line, block = cutLine(block)
				line = bytes.TrimSpace(line)
				if len(line) == 0 || (len(d.Old) == 0 || len(d.New) == 0) && bytes.HasPrefix(line, []byte("import ")) {
					continue
				}
				if !add(string(mark), line) {
					return out
				}
				if len(out) > end {
					break
				}
			}
		}
	}
	return out
}

// cutLine splits off the first line with its break. Unlike bytes.Lines, it allocates nothing.
func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexByte(text, '\n') + 1
	if end == 0 {
		return text, nil
	}
	return text[:end], text[end:]
}

// skipLicence drops the notice at the top of a whole file, which says nothing of a change.
func skipLicence(text []byte) []byte {
	const longest = 4 << 10
	end, closer := 0, ""
	for line := range bytes.Lines(text[:min(len(text), longest)]) {
		trimmed := string(bytes.TrimSpace(line[:min(len(line), 8)]))
		switch {
		case closer != "":
		case len(trimmed) >= 2 && trimmed[:2] == "/*":
			closer = "*/"
		case len(trimmed) >= 4 && trimmed[:4] == "<!--":
			closer = "-->"
		case len(bytes.TrimSpace(line)) == 0, trimmed == "#", len(trimmed) >= 2 && slices.Contains([]string{"# ", "#!", "##", "//", "<?", "--"}, trimmed[:2]):
		default:
			if notice := text[:end]; bytes.Contains(notice, []byte("icense")) || bytes.Contains(notice, []byte("opyright")) {
				return text[end:]
			}
			return text
		}
		if closer != "" && bytes.Contains(line, []byte(closer)) {
			closer = ""
		}
		end += len(line)
	}
	return text
}

func (w *worker) summarizeCommit(j *job) analysis {
	c := j.commit
	a := analysis{entry: catalog.Entry{Parents: c.Parents, Commit: commits.Commit{
		Hash: c.Hash, AuthorTime: c.AuthorTime, CommitTime: c.CommitTime, Author: c.Author, Message: c.Message, FileCount: int32(j.count),
	}}}
	w.terms.addString(c.Message)
	a.doc.Message = w.terms.take()
	if len(j.files) == 0 {
		return a
	}
	stored := &a.entry.Commit
	stored.Files, a.entry.Paths, a.doc.Files = make([]commits.File, len(j.files)), make([]string, len(j.files)), make([][]lexical.Count, len(j.files))
	var code fingerprint
	w.excerpts = w.excerpts[:0]
	for i := range j.files {
		f, change := &j.files[i], &j.changes[i]
		stored.Files[i] = commits.File{Added: f.added, Deleted: f.deleted, Kind: change.Kind, Status: change.Status}
		a.entry.Paths[i], a.doc.Files[i], w.excerpts = change.Path, f.terms, append(w.excerpts, f.excerpt)
		stored.Patch += f.print.sum
		if change.Kind < commits.Changelog {
			code.merge(&f.print)
		}
		for _, id := range f.ids {
			stored.AddedIDs = appendID(stored.AddedIDs, id)
		}
		w.terms.add(f.declarations)
	}
	stored.Sketch = code.sketch()
	a.doc.Hunks = w.terms.take()
	for _, path := range a.entry.Paths {
		w.terms.addString(path)
	}
	a.doc.Paths = w.terms.take()
	a.entry.Excerpts = w.packer.Pack(c.Hash, w.excerpts)
	return a
}
