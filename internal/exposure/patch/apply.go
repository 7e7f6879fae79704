package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/result"
)

// workTree is a commit's files with some patches applied, in memory. It judges
// as `git am` does with no flags: hunks may move, but their context must be exact.
type workTree struct {
	reader  *objects.Reader
	root    objects.Hash
	patched map[string]version
}

// trial is what came of applying one commit.
type trial struct {
	commit *commit
	// tree has all that did apply.
	tree      workTree
	conflicts []result.Conflict
	// drift counts the files that are not as the commit's author had them.
	drift int
}

// cost says how ill a patch suits a tree. Each term outweighs those after it.
type cost struct{ codeConflicts, conflicts, omitted, drift int }

func costOf(trials ...trial) cost {
	var total cost
	for _, t := range trials {
		for _, conflict := range t.conflicts {
			if isCode(conflict.Path) {
				total.codeConflicts++
			}
		}
		total.conflicts += len(t.conflicts)
		total.omitted += len(t.commit.omitted)
		total.drift += t.drift
	}
	return total
}

func (a cost) compare(b cost) int {
	return cmp.Or(a.codeConflicts-b.codeConflicts, a.conflicts-b.conflicts, a.omitted-b.omitted, a.drift-b.drift)
}

// codeApplies reports whether at most the tests and documents around a change conflict.
func (t trial) codeApplies() bool {
	changesCode := slices.ContainsFunc(t.commit.files, func(f file) bool { return isCode(f.path()) })
	return len(t.conflicts) == 0 || changesCode && costOf(t).codeConflicts == 0
}

func isCode(path string) bool { return commits.KindOf(path) == commits.Code }

// try applies files, which are c's or their reverse, to a copy of the tree.
func (w workTree) try(c *commit, files []file) (trial, error) {
	t := trial{commit: c, tree: w}
	t.tree.patched = map[string]version{}
	maps.Copy(t.tree.patched, w.patched)
	for _, f := range files {
		if err := t.apply(f); err != nil {
			return trial{}, err
		}
	}
	return t, nil
}

func (t *trial) apply(f file) error {
	target, err := t.tree.read(f.before.path)
	if err != nil {
		return err
	}
	occupant := version{}
	if f.after.path != f.before.path {
		if occupant, err = t.tree.read(f.after.path); err != nil {
			return err
		}
	}
	same := bytes.Equal(target.content, f.before.content)
	if !same {
		t.drift++
	}
	switch {
	case typeOf(target.Node) != typeOf(f.before.Node):
		t.conflict(f.before.path, 0, "the file is not there")
	case occupant.exists():
		t.conflict(f.after.path, 0, "the file to create is there already")
	case same:
		t.tree.write(f, f.after.content)
	case !f.after.exists():
		t.conflict(f.path(), 0, "the file to remove has other content")
	case f.binary():
		t.conflict(f.path(), 0, "the binary file has other content")
	default:
		t.tree.write(f, t.applyHunks(f, target.content))
	}
	return nil
}

func (t *trial) conflict(path string, hunk int, reason string) {
	t.conflicts = append(t.conflicts, result.Conflict{Commit: t.commit.Hash.String(), Path: path, Hunk: hunk, Reason: reason})
}

func (t *trial) applyHunks(f file, content []byte) []byte {
	text := patchedText{lines: slices.Collect(strings.Lines(string(content)))}
	text.touched = make([]bool, len(text.lines))
	for i, hunk := range f.hunks() {
		if !text.apply(hunk) {
			header := fmt.Sprintf("@@ -%d,%d +%d,%d @@", hunk.OldPosition, hunk.OldLines, hunk.NewPosition, hunk.NewLines)
			t.conflict(f.path(), i+1, fmt.Sprintf("hunk %d (%s) does not apply", i+1, header))
		}
	}
	return []byte(strings.Join(text.lines, ""))
}

// patchedText is a file under a patch. No hunk may match what an earlier one wrote.
type patchedText struct {
	lines   []string
	touched []bool
}

func (p *patchedText) apply(hunk *gitdiff.TextFragment) bool {
	var before, after []string
	for _, line := range hunk.Lines {
		if line.Old() {
			before = append(before, line.Line)
		}
		if line.New() {
			after = append(after, line.Line)
		}
	}
	at, ok := p.find(hunk, before)
	if ok {
		end := at + len(before)
		p.lines = slices.Replace(p.lines, at, end, after...)
		p.touched = slices.Replace(p.touched, at, end, slices.Repeat([]bool{true}, len(after))...)
	}
	return ok
}

// find returns the place of the wanted lines that is nearest to the hunk's own.
func (p *patchedText) find(hunk *gitdiff.TextFragment, wanted []string) (int, bool) {
	opensFile := hunk.OldPosition <= 1
	endsFile := hunk.Lines[len(hunk.Lines)-1].Op != gitdiff.OpContext
	last := len(p.lines) - len(wanted)
	fits := func(at int) bool {
		if at < 0 || at > last || opensFile && at != 0 || endsFile && at != last {
			return false
		}
		end := at + len(wanted)
		return slices.Equal(p.lines[at:end], wanted) && !slices.Contains(p.touched[at:end], true)
	}
	expected := min(max(int(hunk.NewPosition)-1, 0), len(p.lines))
	for distance := range len(p.lines) + 1 {
		for _, at := range []int{expected + distance, expected - distance} {
			if fits(at) {
				return at, true
			}
		}
	}
	return 0, false
}

// read returns the zero version for a path that holds nothing.
func (w workTree) read(path string) (version, error) {
	if v, ok := w.patched[path]; ok || path == "" {
		return v, nil
	}
	node := folder(w.root)
	for name := range strings.SplitSeq(path, "/") {
		nodes, err := children(w.reader, node)
		if err != nil {
			return version{}, err
		}
		node = nodes[name]
	}
	if node == folder(node.Hash) {
		return version{}, nil
	}
	v := versionAt(path, node)
	// A file that cannot be read has no content, and so conflicts.
	if err := v.load(w.reader, maxBytes); err != nil && !objects.Unreadable(err) {
		return version{}, err
	}
	return v, nil
}

func (w workTree) write(f file, content []byte) {
	w.patched[f.before.path] = version{}
	if f.after.exists() {
		w.patched[f.after.path] = version{Node: f.after.Node, path: f.after.path, content: content}
	}
}
