package objects

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Bounds on the text of a Patch.
const (
	maxFilePatch = 128 << 10
	maxPatch     = 1 << 20
)

// maxCounted bounds the files whose lines a Patch counts.
const maxCounted = 3000

// Patch shows the commit whose hash starts with hexPrefix.
func (r *Reader) Patch(ctx context.Context, hexPrefix string) (commits.Patch, error) {
	c, err := r.Find(hexPrefix)
	if err != nil {
		return commits.Patch{}, err
	}
	all, count, err := r.allChanges(&c, maxChanges)
	if err != nil {
		return commits.Patch{}, err
	}
	shown := shortlist(all)
	counted := slices.Concat(shown, all[len(shown):min(len(all), maxCounted)])
	p := commits.Patch{
		Commit: c.Hash.String(), Author: c.Author, Message: c.Message,
		Date: time.Unix(c.CommitTime, 0).UTC(), Truncated: count > len(shown) || c.Shallow,
		Totals: commits.Totals{Files: count, AtLeast: count > len(counted)},
	}
	room := maxPatch
	for i := range counted {
		if err := ctx.Err(); err != nil {
			return commits.Patch{}, err
		}
		d, err := r.Diff(&counted[i])
		if err != nil {
			return commits.Patch{}, err
		}
		added, removed := d.tally()
		p.Totals.Added += added
		p.Totals.Removed += removed
		p.Totals.AtLeast = p.Totals.AtLeast || d.Unread
		if i >= len(shown) {
			continue
		}
		text, whole := d.unified(min(room, maxFilePatch))
		room -= len(text)
		p.Files = append(p.Files, commits.FilePatch{
			Path: counted[i].Path, Text: text, Binary: d.Binary,
			Added: added, Removed: removed, Truncated: d.Unread || !whole,
		})
	}
	return p, nil
}

// tally counts the lines that a diff adds and removes.
func (d *Diff) tally() (added, removed int) {
	for _, e := range d.Edits {
		added += CountLines(d.New[e.NewStart:e.NewEnd])
		removed += CountLines(d.Old[e.OldStart:e.OldEnd])
	}
	return added, removed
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
