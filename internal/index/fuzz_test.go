package index_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// FuzzFiles overwrites part of one index file. It may mend the file's checksum
// too, so that the decoders behind it are reached.
func FuzzFiles(f *testing.F) {
	r, template := gittest.New(f), f.TempDir()
	r.Commit("Add a parser", gittest.Files{"parser.c": "void parse() {}\n", "README": "A parser.\n"})
	r.Commit("Limit the parser", gittest.Files{"parser.c": "void parse() { limit(); }\n"})
	r.Tag("v1")
	x, err := index.Open(f.Context(), index.Options{Dir: template, Git: r.Dir})
	if err == nil {
		_, err = x.Update(f.Context())
	}
	if err != nil || x.Close() != nil {
		f.Fatal(err)
	}
	names, _ := filepath.Glob(filepath.Join(template, "*", "*"))
	for i := range names {
		f.Add(uint(i), uint(9), []byte{0xff}, true)
		f.Add(uint(i), uint(30), []byte{1, 2}, false)
	}
	f.Fuzz(func(t *testing.T, which, at uint, patch []byte, seal bool) {
		dir := t.TempDir()
		name := names[which%uint(len(names))]
		data, err := os.ReadFile(name)
		if copy(data[at%uint(len(data)):], patch); seal {
			data = storage.Seal(data[:len(data)-4])
		}
		if err := errors.Join(err, os.CopyFS(dir, os.DirFS(template)), os.WriteFile(filepath.Join(dir, name[len(template):]), data, 0o600)); err != nil {
			t.Fatal(err)
		}
		x, err := index.Open(t.Context(), index.Options{Dir: dir, Git: r.Dir})
		if errors.Is(err, storage.ErrNewer) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = x.Close() }()
		read := func() error {
			_, err := x.Update(t.Context())
			for field := lexical.Message; field <= lexical.File && err == nil; field++ {
				_, err = x.Search(t.Context(), x.Log(), field, token.Terms("parser limit parse"))
			}
			for c := 0; c < len(x.Log().Commits) && err == nil; c++ {
				_, err = x.Change(x.Log(), int32(c))
			}
			return err
		}
		// Damage that a reader finds is mended by the next update. A forged checksum need only not crash.
		if read() != nil {
			if err := read(); err != nil && !seal {
				t.Error(err)
			}
		}
	})
}
