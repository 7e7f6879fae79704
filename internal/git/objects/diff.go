package objects

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/go-git/go-git/v5/plumbing"
)

// MaxBlob is the size above which a file is not compared.
const MaxBlob = 1 << 20

// Diff compares two versions of a file. It is valid until its Reader's next call.
type Diff struct {
	Old, New []byte
	Edits    []Edit
	// Binary and Unread, which means too large or absent, say why there are no edits.
	Binary, Unread bool

	declarations []declaration
}

// Edit replaces whole lines. Its fields are byte offsets.
type Edit struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Diff compares a change's two sides.
func (r *Reader) Diff(c *Change) (Diff, error) {
	const sniff = 8000 // as in git
	if !c.HasDiff() {
		return Diff{}, nil
	}
	r.cache.release()
	var texts [2][]byte
	for i, h := range [...]*Hash{&c.New, &c.Old} {
		if *h == (Hash{}) {
			continue
		}
		kind, data, err := r.read(h, MaxBlob)
		switch {
		case errors.Is(err, ErrMissing), errors.Is(err, ErrTooLarge), err == nil && kind != plumbing.BlobObject:
			return Diff{Unread: true}, nil
		case err != nil:
			return Diff{}, fmt.Errorf("blob %s: %w", h, err)
		case bytes.IndexByte(data[:min(len(data), sniff)], 0) >= 0:
			return Diff{Binary: true}, nil
		}
		texts[i] = data
	}
	return Diff{Old: texts[1], New: texts[0], Edits: r.differ.diff(texts[1], texts[0])}, nil
}

// Hunk is a run of edits, with the context around them.
type Hunk struct {
	Edit  // the whole extent
	diff  *Diff
	edits []Edit
	first int // the position of edits[0] in the diff
}

// Hunks groups the edits whose context lines touch.
func (d *Diff) Hunks(context int) iter.Seq[Hunk] {
	return func(yield func(Hunk) bool) {
		after := func(offset, lines int) int {
			for range lines {
				offset = lineEnd(d.New, offset)
			}
			return offset
		}
		for edits := d.Edits; len(edits) > 0; {
			n := 1
			for n < len(edits) && after(edits[n-1].NewEnd, 2*context) >= edits[n].NewStart {
				n++
			}
			first, last := edits[0], edits[n-1]
			start, end := first.NewStart, after(last.NewEnd, context)
			for i := 0; i < context && start > 0; i++ {
				start = lineBefore(d.New, start)
			}
			extent := Edit{first.OldStart - (first.NewStart - start), last.OldEnd + (end - last.NewEnd), start, end}
			if !yield(Hunk{extent, d, edits[:n], len(d.Edits) - len(edits)}) {
				return
			}
			edits = edits[n:]
		}
	}
}

// Blocks yields runs of whole lines, each with its mark: ' ', '-' or '+'.
func (h Hunk) Blocks() iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		emit := func(mark byte, text []byte) bool { return len(text) == 0 || yield(mark, text) }
		at := h.NewStart
		for _, e := range h.edits {
			if !emit(' ', h.diff.New[at:e.NewStart]) || !emit('-', h.diff.Old[e.OldStart:e.OldEnd]) || !emit('+', h.diff.New[e.NewStart:e.NewEnd]) {
				return
			}
			at = e.NewEnd
		}
		emit(' ', h.diff.New[at:h.NewEnd])
	}
}
