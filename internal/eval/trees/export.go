package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// export returns a folder under work that holds a revision's files. It writes
// only those that differ from the last export there, and nothing to the clone.
func export(clone, revision, work string) (string, error) {
	tree := filepath.Join(work, "tree")
	if err := os.MkdirAll(tree, 0o700); err != nil {
		return "", err
	}
	git := func(args ...string) error {
		command := exec.Command("git", append([]string{"-C", clone, "--work-tree", tree}, args...)...)
		command.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(work, "index"), "GIT_NO_LAZY_FETCH=1")
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("export %s: %w: %s", revision, err, output)
		}
		return nil
	}
	err := git("read-tree", "--reset", "-u", revision+"^{tree}")
	if err != nil && strings.Contains(err.Error(), "unable to read sha1 file") {
		// The clone lacks some large files. The others are written, but the index must follow.
		err = git("read-tree", "--reset", revision+"^{tree}")
	}
	return tree, err
}

// vendor copies a tree's C and C++ sources, less tests, as a program might keep
// them: in one folder of third_party, and changed.
func vendor(tree, program, name string) (string, error) {
	if err := os.RemoveAll(program); err != nil {
		return "", err
	}
	copies := filepath.Join(program, "third_party", name)
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return "", err
	}
	files := os.DirFS(tree)
	return program, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		isC := slices.Contains([]string{".c", ".h", ".cc", ".cpp", ".hpp"}, filepath.Ext(path))
		if err != nil || !entry.Type().IsRegular() || !isC || commits.KindOf(path) == commits.Test {
			return err
		}
		content, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		return os.WriteFile(freeName(copies, entry.Name()), changeLocally(content), 0o600)
	})
}

// freeName renames a file whose name another has taken.
func freeName(dir, name string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return filepath.Join(dir, name)
		}
		name = "x_" + name
	}
}

// changeLocally adds a header, swaps the allocator, and changes indents and line ends.
func changeLocally(content []byte) []byte {
	content = append([]byte("/* A local copy. */\n#include \"program.h\"\n"), content...)
	for _, swap := range [][2]string{{"malloc(", "program_malloc("}, {"free(", "program_free("}, {"\t", "  "}, {"\n", "\r\n"}} {
		content = bytes.ReplaceAll(content, []byte(swap[0]), []byte(swap[1]))
	}
	return content
}
