package patch

import (
	"bytes"
	"compress/zlib"
	"os"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/patchtrace/patchtrace/internal/git/objects"
)

const contextLines = 3

func (f file) binary() bool {
	return bytes.IndexByte(f.before.content, 0) >= 0 || bytes.IndexByte(f.after.content, 0) >= 0
}

// diff is the change as git writes it. Whole hashes let git check a binary
// file, and merge three ways.
func (f file) diff() string {
	d := gitdiff.File{
		OldName:  f.before.path,
		NewName:  f.after.path,
		IsNew:    !f.before.exists(),
		IsDelete: !f.after.exists(),
		IsRename: f.before.exists() && f.after.exists() && f.before.path != f.after.path,
		OldMode:  os.FileMode(f.before.Mode),
	}
	if f.after.Mode != f.before.Mode {
		d.NewMode = os.FileMode(f.after.Mode)
	}
	if f.before.Hash == f.after.Hash {
		return d.String()
	}
	d.OldOIDPrefix = f.before.Hash.String()
	d.NewOIDPrefix = f.after.Hash.String()
	if f.binary() {
		d.IsBinary = true
		d.BinaryFragment = literal(f.after.content)
		d.ReverseBinaryFragment = literal(f.before.content)
	} else {
		d.TextFragments = f.hunks()
	}
	return d.String()
}

func (f file) hunks() []*gitdiff.TextFragment {
	d := objects.Diff{Old: f.before.content, New: f.after.content}
	d.Edits = objects.CompareLines(d.Old, d.New)
	operations := map[byte]gitdiff.LineOp{' ': gitdiff.OpContext, '-': gitdiff.OpDelete, '+': gitdiff.OpAdd}
	var hunks []*gitdiff.TextFragment
	for h := range d.Hunks(contextLines) {
		hunk := &gitdiff.TextFragment{Comment: string(h.Declaration())}
		hunk.OldPosition, hunk.OldLines = extent(d.Old, h.OldStart, h.OldEnd)
		hunk.NewPosition, hunk.NewLines = extent(d.New, h.NewStart, h.NewEnd)
		for mark, block := range h.Blocks() {
			for line := range bytes.Lines(block) {
				hunk.Lines = append(hunk.Lines, gitdiff.Line{Op: operations[mark], Line: string(line)})
			}
		}
		hunks = append(hunks, hunk)
	}
	return hunks
}

// extent numbers a run of lines as a hunk's header does: an empty run has the line before it.
func extent(text []byte, start, end int) (position, lines int64) {
	position = int64(objects.CountLines(text[:start]))
	lines = int64(objects.CountLines(text[start:end]))
	if lines > 0 {
		position++
	}
	return position, lines
}

func literal(content []byte) *gitdiff.BinaryFragment {
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(content) // a buffer takes everything
	_ = w.Close()
	return &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(content)), RawData: deflated.Bytes()}
}
