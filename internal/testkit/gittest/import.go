package gittest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Draft is a commit for Import.
type Draft struct {
	Message string
	Files   Files
	Remove  []string
	// Merge is the hash of a second parent.
	Merge string
}

// Import adds commits to a branch in one run of git, and returns their hashes. A
// branch that does not exist starts a new root. The work tree is left as it was.
func (r *Repo) Import(branch string, drafts ...Draft) []string {
	r.t.Helper()
	ref := "refs/heads/" + branch
	tip := r.Git("for-each-ref", "--format=%(objectname)", ref)
	var stream strings.Builder
	for i, d := range drafts {
		fmt.Fprintf(&stream, "commit %s\nmark :%d\ncommitter Test <test@example.com> %d +0000\ndata %d\n%s\n", ref, i+1, r.Now.Unix(), len(d.Message), d.Message)
		if i == 0 && tip != "" {
			fmt.Fprintln(&stream, "from", tip)
		}
		if d.Merge != "" {
			fmt.Fprintln(&stream, "merge", d.Merge)
		}
		for _, path := range d.Remove {
			fmt.Fprintln(&stream, "D", path)
		}
		for _, path := range slices.Sorted(maps.Keys(d.Files)) {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", path, len(d.Files[path]), d.Files[path])
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", i+1)
		r.Now = r.Now.Add(time.Hour)
	}
	return strings.Fields(r.Pipe(stream.String(), "fast-import", "--quiet"))
}
