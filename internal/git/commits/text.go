package commits

import "time"

// Change is the text of a commit, as the index keeps it for embedding and ranking.
type Change struct {
	Message string
	Files   []FileChange
}

// FileChange is the start of one file's diff.
type FileChange struct {
	Path, Diff string
}

// Patch is a commit as a person reads it. A merge is shown against its first parent.
type Patch struct {
	Commit  string
	Author  string
	Message string
	Date    time.Time
	Files   []FilePatch
	// Totals cover the whole commit, whatever Files leaves out.
	Totals Totals
	// Truncated tells that files were left out.
	Truncated bool
}

// Totals give the size of a commit.
type Totals struct {
	Files, Added, Removed int
	// AtLeast tells that some lines could not be counted.
	AtLeast bool
}

// FilePatch is one file of a Patch.
type FilePatch struct {
	Path string
	// Text holds the hunks of a unified diff, from the first "@@" line on, as valid UTF-8.
	Text   string
	Binary bool
	// Added and Removed count the file's lines, whatever Text leaves out.
	Added, Removed int
	// Truncated tells that Text is cut short, or that the file is too large or absent.
	Truncated bool
}
