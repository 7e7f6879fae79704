// Package revisions hands a git repository's commits and trees to package flaw.
package revisions

import (
	"bytes"
	"context"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

const (
	// MaxBlob is the size above which a file of a commit's change is not read.
	MaxBlob = 2 << 20
	// maxChangeBytes bounds the content that is read of one commit.
	maxChangeBytes = 8 << 20
)

// Change reads what a commit does to code. A merge is compared with its first
// parent. Files that are too large, or absent from a partial clone, are left out.
func Change(r *objects.Reader, hash objects.Hash) (*flaw.Change, error) {
	commit, err := r.Commit(hash)
	if err != nil {
		return nil, err
	}
	changes, _, err := r.Changes(&commit)
	if err != nil {
		return nil, err
	}
	var files []flaw.File
	size := 0
	for _, c := range changes {
		generatedBesideCode := c.Kind == commits.Generated && changes[0].Kind == commits.Code
		if !c.HasDiff() || !flaw.CanHoldFix(c.Kind) || generatedBesideCode || size > maxChangeBytes {
			continue
		}
		file, err := readFile(r, c)
		if objects.Unreadable(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("commit %s: %w", hash, err)
		}
		files = append(files, file)
		size += len(file.Before) + len(file.After)
	}
	return flaw.NewChange(hash.String(), files), nil
}

func readFile(r *objects.Reader, c objects.Change) (file flaw.File, err error) {
	file = flaw.File{Path: c.Path, OldPath: c.OldPath}
	file.Before, err = content(r, c.Old)
	if err != nil {
		return file, err
	}
	file.After, err = content(r, c.New)
	return file, err
}

func content(r *objects.Reader, blob objects.Hash) ([]byte, error) {
	if blob == (objects.Hash{}) {
		return nil, nil
	}
	data, err := r.Blob(blob, MaxBlob)
	return bytes.Clone(data), err
}

// Scan shows a scanner the files of one commit.
func Scan(ctx context.Context, r *objects.Reader, hash objects.Hash, scanner *flaw.Scanner) error {
	commit, err := r.Commit(hash)
	if err != nil {
		return err
	}
	files, err := r.Files(commit.Tree)
	if err != nil {
		return fmt.Errorf("commit %s: %w", hash, err)
	}
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !scanner.Wants(f.Name) {
			continue
		}
		data, err := r.Blob(f.Hash, flaw.MaxFile)
		switch {
		case objects.Unreadable(err):
			scanner.Skip(f.Name)
		case err != nil:
			return fmt.Errorf("commit %s: %w", hash, err)
		default:
			scanner.Add(f.Name, data)
		}
	}
	return nil
}
