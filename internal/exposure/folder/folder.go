// Package folder shows the files of a folder to package flaw. It never writes,
// and follows no link out of the folder.
package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"sync"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// backlog is how far the walk may run ahead of the readers, in files.
const backlog = 256

// Folder is an open folder.
type Folder struct {
	root *os.Root
}

// Open fails unless dir is a folder. The caller must close it.
func Open(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the folder %s: %w", dir, terse.WithoutPath(err))
	}
	return &Folder{root}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return f.root.Close() }

// Scan adds each wanted file to a scanner. It returns the paths that may hold
// more code, but that it could not enter.
func (f *Folder) Scan(ctx context.Context, scanner *flaw.Scanner) (closed []string, err error) {
	files := make(chan string, backlog)
	var readers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			var content bytes.Buffer
			for name := range files {
				if f.read(name, &content) == nil {
					scanner.Add(name, content.Bytes())
				} else {
					scanner.Skip(name)
				}
			}
		})
	}
	w := walk{root: f.root, scanner: scanner, files: files}
	err = w.enter(ctx, ".")
	close(files)
	readers.Wait()
	return w.closed, err
}

// read stops after one byte more than the scanner takes, by which it knows a file as too large.
func (f *Folder) read(name string, content *bytes.Buffer) error {
	file, err := f.root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	content.Reset()
	_, err = content.ReadFrom(io.LimitReader(file, flaw.MaxFile+1))
	return err
}

// walk lists the wanted files. It does not go through [fs.FS], which refuses names that are not UTF-8.
type walk struct {
	root    *os.Root
	scanner *flaw.Scanner
	files   chan<- string
	closed  []string
}

func (w *walk) enter(ctx context.Context, dir string) error {
	entries, err := w.list(dir)
	if err != nil {
		w.closed = append(w.closed, dir)
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := path.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git":
		case entry.IsDir():
			if err := w.enter(ctx, name); err != nil {
				return err
			}
		case entry.Type()&fs.ModeSymlink != 0:
			w.followInside(name)
		case entry.Type().IsRegular() && w.scanner.Wants(name):
			w.files <- name
		}
	}
	return nil
}

func (w *walk) list(dir string) ([]fs.DirEntry, error) {
	file, err := w.root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return file.ReadDir(-1)
}

// followInside reads a link to a file of the folder. A subfolder is met under its own name.
func (w *walk) followInside(link string) {
	target, err := w.root.Stat(link)
	switch {
	case err == nil:
		if target.Mode().IsRegular() && w.scanner.Wants(link) {
			w.files <- link
		}
	case errors.Is(err, fs.ErrNotExist):
	case w.scanner.Wants(link):
		w.scanner.Skip(link)
	case flaw.CanHoldFix(commits.KindOf(link)):
		w.closed = append(w.closed, link)
	}
}
