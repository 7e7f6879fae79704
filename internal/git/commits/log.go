// Package commits describes an indexed history as plain data. It does no I/O.
package commits

import "encoding/hex"

// Limits on what is kept of one commit.
const (
	MaxFiles   = 100      // files that are diffed and listed
	MaxMessage = 16 << 10 // bytes of the message
	MaxExcerpt = 2 << 10  // bytes of one file's excerpt
	SketchSize = 16       // slots of a [Commit.Sketch]
)

// Hash is a commit's SHA-1.
type Hash [20]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Log is an immutable snapshot of one repository's history. A commit's number
// is its position in Commits, and parents come before their children. Numbers
// differ from one data folder to the next; hashes do not.
type Log struct {
	Commits []Commit
	// Live tells, by commit number, whether a branch or tag still holds it.
	Live []bool
	// Paths lists every path once; [File.Path] is a position in it.
	Paths []string
	// Files counts the entries of all commits' Files.
	Files int32
	// Tags and Branches have short names, and are sorted by name.
	Tags, Branches []Ref
	// Head is the default branch's tip, or -1.
	Head int32
}

// Ref is a named commit.
type Ref struct {
	Name   string
	Commit int32
}

// Commit is what ranking knows of a commit without reading its diff. A merge is
// diffed against its first parent if that is small, and otherwise has no Files.
type Commit struct {
	Hash    Hash
	Parents []int32
	// AuthorTime and CommitTime are Unix seconds.
	AuthorTime, CommitTime int64
	// Author is "name <email>".
	Author  string
	Message string
	// Files holds up to MaxFiles changed files, in order of Kind and then path.
	Files []File
	// FirstFile is the number of Files[0] among all the log's files.
	FirstFile int32
	// FileCount counts every changed file, listed or not.
	FileCount int32
	// Patch hashes the added and removed lines, less white space. Zero if there are none.
	Patch uint64
	// Sketch is a MinHash of the same lines outside documentation: the share of
	// equal slots estimates two commits' overlap. Zero if there are none.
	Sketch [SketchSize]uint16
	// AddedIDs lists the first CVE and GHSA ids in added lines, in upper case.
	AddedIDs []string
}

// File is one changed file of a commit.
type File struct {
	Path           int32
	Added, Deleted int32
	Kind           Kind
	Status         Status
}

// Status says what a commit did to a file.
type Status uint8

// The statuses.
const (
	Modified Status = iota
	Created
	Removed
)

// Kind is a file's role, judged by its path. The order is that of [Commit.Files].
type Kind uint8

// The kinds.
const (
	Code       Kind = iota
	Config          // settings, CI and build scripts
	Dependency      // manifests such as pom.xml and go.mod
	Test
	Changelog
	Doc       // prose and translations
	Generated // lock files, minified, vendored and binary files
)
