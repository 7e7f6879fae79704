package lexical

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// segmentBuilder gathers a segment in memory, already compressed.
type segmentBuilder struct {
	span
	owners   words
	fields   [fieldCount]fieldBuilder
	postings int
	numbers  []int // of one document's terms
}

type fieldBuilder struct {
	filled, total int
	lengths       words
	numbers       token.Table
	lists         []listBuilder
	spare         []byte // for firstRoom
}

type listBuilder struct {
	term                token.Term
	data                []byte
	lastDoc, lastCommit uint32
	documents, commits  uint32
}

func (sb *segmentBuilder) addCommit(c *commits.Commit, doc *Doc) {
	commit := uint32(sb.commits)
	sb.addDocument(Message, commit, doc.Message)
	sb.addDocument(Paths, commit, doc.Paths)
	sb.addDocument(Hunks, commit, doc.Hunks)
	length := uint32(0)
	for _, counts := range doc.Files {
		length += sb.addDocument(File, commit, counts)
		sb.owners = binary.LittleEndian.AppendUint32(sb.owners, commit)
	}
	sb.fields[Diff].addLength(length)
	sb.fingerprint += commitPrint(sb.end(), c)
	sb.commits++
	sb.files += len(doc.Files)
}

func (sb *segmentBuilder) addDocument(field Field, commit uint32, counts []Count) (length uint32) {
	f := &sb.fields[field]
	doc := uint32(len(f.lengths) / 4)
	// Both loops miss the processor's cache at most steps. Apart, their misses overlap.
	sb.numbers = sb.numbers[:0]
	for _, c := range counts {
		sb.numbers = append(sb.numbers, f.number(c.Term))
	}
	for i, c := range counts {
		if c.N > 0 {
			f.lists[sb.numbers[i]].add(doc, commit, c.N)
			length += c.N
		}
	}
	f.addLength(length)
	sb.postings += len(counts)
	return length
}

// addSegment appends the segment that follows what sb holds.
func (sb *segmentBuilder) addSegment(s *segment) {
	for i := range s.files {
		sb.owners = binary.LittleEndian.AppendUint32(sb.owners, uint32(sb.commits)+s.owners.at(i))
	}
	for field := range s.fields {
		from, to := &s.fields[field], &sb.fields[field]
		firstDoc := len(to.lengths) / 4
		for i := range from.termCount() {
			postings := from.list(i)
			number := to.number(from.term(i))
			for doc, count := postings.next(); count > 0; doc, count = postings.next() {
				doc += firstDoc
				commit := uint32(doc)
				if Field(field) == File {
					commit = sb.owners.at(doc)
				}
				to.lists[number].add(uint32(doc), commit, count)
			}
		}
		to.filled, to.total, to.lengths = to.filled+from.filled, to.total+from.total, append(to.lengths, from.lengths...)
	}
	sb.commits, sb.files, sb.fingerprint = sb.commits+s.commits, sb.files+s.files, sb.fingerprint+s.fingerprint
}

// number returns the position of a term's list, which it starts if need be.
func (f *fieldBuilder) number(t token.Term) int {
	i := f.numbers.Number(t)
	if i == len(f.lists) {
		f.lists = append(f.lists, listBuilder{term: t, data: f.firstRoom()})
	}
	return i
}

// firstRoom is all that most lists ever need, and saves each of them an allocation or two.
func (f *fieldBuilder) firstRoom() []byte {
	const each, together = 16, 256
	if len(f.spare) == 0 {
		f.spare = make([]byte, each*together)
	}
	room := f.spare[:0:each]
	f.spare = f.spare[each:]
	return room
}

// addLength rounds a length as Lucene does, so that Elasticsearch gives the same scores.
func (f *fieldBuilder) addLength(length uint32) {
	const exact = 24
	if length > 0 {
		f.filled, f.total = f.filled+1, f.total+int(length)
	}
	if length > exact {
		shift := max(bits.Len32(length-exact)-4, 0)
		length = (length-exact)>>shift<<shift + exact
	}
	f.lengths = binary.LittleEndian.AppendUint32(f.lengths, length)
}

func (l *listBuilder) add(doc, commit, count uint32) {
	if l.documents == 0 || commit != l.lastCommit {
		l.commits++
	}
	l.data = appendPosting(l.data, doc-l.lastDoc, count)
	l.lastDoc, l.lastCommit = doc, commit
	l.documents++
}

// encode returns the file that segment.parse reads.
func (sb *segmentBuilder) encode() []byte {
	out := segmentFormat.Header()
	for _, n := range []int{sb.first, sb.commits, sb.firstFile, sb.files} {
		out = storage.AppendInt(out, n)
	}
	out = append(binary.AppendUvarint(out, sb.fingerprint), sb.owners...)
	for i := range sb.fields {
		out = sb.fields[i].appendTo(out)
	}
	return storage.Seal(out)
}

func (f *fieldBuilder) appendTo(out []byte) []byte {
	type key struct {
		term token.Term
		list int
	}
	order, size := make([]key, len(f.lists)), 0
	for i := range f.lists {
		order[i], size = key{f.lists[i].term, i}, size+len(f.lists[i].data)+4
	}
	slices.SortFunc(order, func(x, y key) int { return cmp.Compare(x.term, y.term) })

	out = slices.Grow(out, len(f.lengths)+12*len(order)+size)
	out = append(storage.AppendInt(storage.AppendInt(out, f.filled), f.total), f.lengths...)
	out = storage.AppendInt(out, len(order))
	for _, k := range order {
		out = binary.LittleEndian.AppendUint64(out, uint64(k.term))
	}
	postings := make([]byte, 0, size)
	for _, k := range order {
		l := &f.lists[k.list]
		postings = append(storage.AppendInt(storage.AppendInt(postings, int(l.documents)), int(l.commits)), l.data...)
		out = binary.LittleEndian.AppendUint32(out, uint32(len(postings)))
	}
	return append(storage.AppendInt(out, len(postings)), postings...)
}
