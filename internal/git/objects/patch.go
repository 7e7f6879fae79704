package objects

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Bounds on the text of a Patch.
const (
	maxFilePatch = 128 << 10
	maxPatch     = 1 << 20
)

// Patch shows the commit whose hash starts with hexPrefix.
func (r *Reader) Patch(ctx context.Context, hexPrefix string) (commits.Patch, error) {
	c, err := r.Find(hexPrefix)
	if err != nil {
		return commits.Patch{}, err
	}
	changes, count, err := r.changes(&c, maxChanges)
	if err != nil {
		return commits.Patch{}, err
	}
	p := commits.Patch{
		Commit: c.Hash.String(), Author: c.Author, Message: c.Message,
		Date: time.Unix(c.CommitTime, 0).UTC(), Truncated: count > len(changes) || c.Shallow,
	}
	room := maxPatch
	for i := range changes {
		if err := ctx.Err(); err != nil {
			return commits.Patch{}, err
		}
		d, err := r.Diff(&changes[i])
		if err != nil {
			return commits.Patch{}, err
		}
		text, whole := d.unified(min(room, maxFilePatch))
		room -= len(text)
		p.Files = append(p.Files, commits.FilePatch{Path: changes[i].Path, Text: text, Binary: d.Binary, Truncated: d.Unread || !whole})
	}
	return p, nil
}

// unified writes the hunks as git does, up to the last line that fits in limit bytes.
func (d *Diff) unified(limit int) (text string, whole bool) {
	var out []byte
	for h := range d.Hunks(3) {
		fits := len(out)
		out = fmt.Appendf(out, "@@ -%s +%s @@", lineRange(d.Old, h.OldStart, h.OldEnd), lineRange(d.New, h.NewStart, h.NewEnd))
		if declaration := h.Declaration(); declaration != nil {
			out = AppendValid(append(out, ' '), declaration)
		}
		out = append(out, '\n')
		for mark, block := range h.Blocks() {
			for line := range bytes.Lines(block) {
				out = AppendValid(append(out, mark), line)
				if line[len(line)-1] != '\n' {
					out = append(out, "\n\\ No newline at end of file\n"...)
				}
				if len(out) > limit {
					return string(out[:fits]), false
				}
				fits = len(out)
			}
		}
	}
	return string(out), true
}

func lineRange(text []byte, start, end int) string {
	first := CountLines(text[:start]) + 1
	switch n := CountLines(text[start:end]); n {
	case 0:
		return fmt.Sprintf("%d,0", first-1)
	case 1:
		return strconv.Itoa(first)
	default:
		return fmt.Sprintf("%d,%d", first, n)
	}
}

// CountLines counts a last line that has no line break too.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if !atLineStart(text, len(text)) {
		n++
	}
	return n
}
