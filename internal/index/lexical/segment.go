package lexical

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"sort"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// segmentFormat's version also covers the tokenizer, and which text is indexed.
var segmentFormat = storage.Format{Magic: "PTLX", Version: 1}

const fieldCount = int(File) + 1

// span is a run of consecutive commits, and their files.
type span struct {
	first, commits   int
	firstFile, files int
	// fingerprint sums commitPrint, and so tells whether a log is the one that was indexed.
	fingerprint uint64
}

func commitPrint(number int, c *commits.Commit) uint64 {
	return binary.LittleEndian.Uint64(c.Hash[:])*uint64(2*number+1) + uint64(c.FirstFile)<<8 + uint64(len(c.Files))
}

func (s *span) end() int { return s.first + s.commits }

// documents returns the number of a field's first document, and how many there are.
func (s *span) documents(f Field) (first, count int) {
	if f == File {
		return s.firstFile, s.files
	}
	return s.first, s.commits
}

// matches reports whether log holds the same commits under the same numbers.
func (s *span) matches(log *commits.Log) bool {
	if s.end() > len(log.Commits) {
		return false
	}
	sum := uint64(0)
	for i := s.first; i < s.end(); i++ {
		sum += commitPrint(i, &log.Commits[i])
	}
	return sum == s.fingerprint
}

// segment is an immutable file that indexes a span, and numbers documents from
// zero. Its body is the span, each file's commit, and then each field.
type segment struct {
	span
	path   string
	mapped []byte
	owners words
	fields [fieldCount]segmentField
}

// segmentField is one field of a segment. Diff has no terms of its own: its
// postings are those of File, summed by commit.
type segmentField struct {
	filled, total int   // documents that are not empty, and the sum of their lengths
	lengths       words // by document
	terms         []byte
	ends          words // by term, in postings
	// postings holds, for each term, how many documents and how many commits
	// have it, and then what appendPosting wrote.
	postings []byte
}

// words is an array of little-endian 32-bit numbers.
type words []byte

func (w words) at(i int) uint32 { return binary.LittleEndian.Uint32(w[4*i:]) }

// parse checks the file's checksum and frame. Readers check the postings' bounds.
func (s *segment) parse(file []byte) error {
	body, err := segmentFormat.Body(file)
	if err != nil {
		return err
	}
	const limit = math.MaxInt32
	d := storage.NewDecoder(body)
	s.span = span{d.Int(limit), d.Int(limit), d.Int(limit), d.Int(limit), d.Uint()}
	s.owners = d.Bytes(4 * s.files)
	for i := range s.fields {
		f := &s.fields[i]
		_, count := s.documents(Field(i))
		f.filled, f.total, f.lengths = d.Int(count), d.Int(math.MaxInt), d.Bytes(4*count)
		terms := d.Int(d.Len())
		f.terms, f.ends = d.Bytes(8*terms), d.Bytes(4*terms)
		f.postings = d.Bytes(d.Int(d.Len()))
	}
	ok := d.Done() && s.commits > 0
	for i := 0; ok && i < s.files; i++ {
		ok = s.owners.at(i) < uint32(s.commits)
	}
	if !ok {
		return fmt.Errorf("%w: not a segment", storage.ErrDamaged)
	}
	return nil
}

func (s *segment) present() bool {
	info, err := os.Stat(s.path)
	return err == nil && info.Size() == int64(len(s.mapped))
}

func (f *segmentField) termCount() int { return len(f.terms) / 8 }

func (f *segmentField) term(i int) token.Term {
	return token.Term(binary.LittleEndian.Uint64(f.terms[8*i:]))
}

// postingList reads one term's postings in one segment.
type postingList struct {
	documents, commits int
	data               []byte
	doc, limit         uint64
}

// list returns the postings of the field's i-th term.
func (f *segmentField) list(i int) postingList {
	start, end := uint32(0), f.ends.at(i)
	if i > 0 {
		start = f.ends.at(i - 1)
	}
	if start > end || int(end) > len(f.postings) {
		return postingList{}
	}
	d, limit := storage.NewDecoder(f.postings[start:end]), len(f.lengths)/4
	return postingList{documents: d.Int(limit), commits: d.Int(limit), data: d.Bytes(d.Len()), limit: uint64(limit)}
}

// lookup returns a term's postings, and how many of the field's documents have it.
func (s *segment) lookup(field Field, t token.Term) (list postingList, frequency int) {
	f := &s.fields[field]
	if field == Diff {
		f = &s.fields[File]
	}
	if i := sort.Search(f.termCount(), func(i int) bool { return f.term(i) >= t }); i < f.termCount() && f.term(i) == t {
		list = f.list(i)
	}
	if field == Diff {
		return list, list.commits
	}
	return list, list.documents
}

// appendPosting takes one byte for a near document and a small count, as most are.
func appendPosting(b []byte, gap, count uint32) []byte {
	b = binary.AppendUvarint(b, uint64(gap)<<2|uint64(min(count, 4)-1))
	if count >= 4 {
		b = binary.AppendUvarint(b, uint64(count-4))
	}
	return b
}

// next returns a document and the term's count in it, which is zero at the end.
func (l *postingList) next() (doc int, count uint32) {
	v, n := binary.Uvarint(l.data)
	if l.doc += v >> 2; n <= 0 || l.doc >= l.limit {
		return 0, 0
	}
	l.data, count = l.data[n:], uint32(v&3)+1
	if count == 4 {
		if v, n = binary.Uvarint(l.data); n <= 0 {
			return 0, 0
		}
		l.data, count = l.data[n:], count+uint32(v)
	}
	return int(l.doc), count
}

// score adds one term's BM25 scores. A document's length norm is base + slope*length.
func (s *segment) score(scores []float32, field Field, list postingList, idf, base, slope float32) {
	lengths := s.fields[field].lengths
	add := func(doc int, count uint32) {
		tf := float32(count)
		scores[doc] += idf * tf / (tf + base + slope*float32(lengths.at(doc)))
	}
	if field != Diff {
		for doc, count := list.next(); count > 0; doc, count = list.next() {
			add(doc, count)
		}
		return
	}
	for file, count := list.next(); count > 0; {
		commit, sum := s.owners.at(file), uint32(0)
		for ; count > 0 && s.owners.at(file) == commit; file, count = list.next() {
			sum += count
		}
		add(int(commit), sum)
	}
}
