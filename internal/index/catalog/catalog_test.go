package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Catalog {
	t.Helper()
	c, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// entry makes a commit that is named by a letter, as its parents are.
func entry(name byte, parents string, paths ...string) Entry {
	e := Entry{Paths: paths}
	e.Commit = commits.Commit{
		Hash:       commits.Hash{name},
		AuthorTime: -1, // git allows dates before 1970
		CommitTime: 1_700_000_000,
		Author:     "A <a@example.com>",
		Message:    "Commit " + string(name),
		FileCount:  int32(len(paths)),
		Patch:      uint64(name) << 40,
		Sketch:     [commits.SketchSize]uint16{1, commits.SketchSize - 1: 0xFFFF},
		AddedIDs:   []string{"CVE-2020-1234"},
	}
	for _, parent := range []byte(parents) {
		e.Parents = append(e.Parents, commits.Hash{parent})
	}
	var excerpts [][]byte
	for _, path := range paths {
		file := commits.File{Added: 300, Deleted: 2, Kind: commits.Generated, Status: commits.Removed}
		e.Commit.Files = append(e.Commit.Files, file)
		excerpts = append(excerpts, []byte(string(name)+" changed "+path))
	}
	e.Excerpts = new(Packer).Pack(e.Commit.Hash, excerpts)
	return e
}

// history has a merge, d, and a commit that no ref holds, e.
func history(t *testing.T) (*Catalog, Refs) {
	t.Helper()
	c := open(t, t.TempDir())
	must(t, c.Append([]Entry{entry('a', "", "x", "y"), entry('b', "a", "y", "z")}))
	must(t, c.Append([]Entry{entry('c', "a", "x"), entry('d', "bc"), entry('e', "a", "z"), entry('f', "a")}))
	refs := Refs{
		Branches: []commits.Ref{{Name: "main", Commit: 3}},
		Tags:     []commits.Ref{{Name: "v1", Commit: 5}},
		Head:     3,
		State:    1 << 63,
		Shallow:  9,
	}
	must(t, c.Publish(refs))
	return c, refs
}

func expectExcerpts(t *testing.T, c *Catalog, commit int32, want ...string) {
	t.Helper()
	got, err := c.Excerpts(commit)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("excerpts of %d: got %q, %v, want %q", commit, got, err, want)
	}
}

func TestCommitsAndPathsAreNumberedInOrder(t *testing.T) {
	c, _ := history(t)
	log := c.Log()
	if !slices.Equal(log.Paths, []string{"x", "y", "z"}) || log.Files != 6 {
		t.Errorf("paths %v, %d files", log.Paths, log.Files)
	}
	if b := log.Commits[1]; b.FirstFile != 2 || b.Files[0].Path != 1 || b.Files[1].Path != 2 {
		t.Errorf("b is %+v", b)
	}
	if merge := log.Commits[3]; !slices.Equal(merge.Parents, []int32{1, 2}) {
		t.Errorf("the merge's parents are %v", merge.Parents)
	}
	if !slices.Equal(log.Live, []bool{true, true, true, true, false, true}) {
		t.Errorf("live: %v", log.Live)
	}
	if n, ok := c.Number(commits.Hash{'e'}); !ok || n != 4 {
		t.Errorf("e has number %d, %v", n, ok)
	}
}

func TestEverythingSurvivesReopening(t *testing.T) {
	written, refs := history(t)
	read := open(t, written.dir)
	if !reflect.DeepEqual(read.Log(), written.Log()) {
		t.Errorf("got %+v\nwant %+v", read.Log(), written.Log())
	}
	if !reflect.DeepEqual(read.Refs(), refs) {
		t.Errorf("got refs %+v", read.Refs())
	}
	expectExcerpts(t, read, 0, "a changed x", "a changed y")
	expectExcerpts(t, read, 3)
	expectExcerpts(t, read, 4, "e changed z")
}

func TestALogNeverChanges(t *testing.T) {
	c, _ := history(t)
	before := c.Log()
	must(t, c.Append([]Entry{entry('g', "e", "new")}))
	if len(c.Log().Commits) != 6 || len(c.Appended().Commits) != 7 {
		t.Error("a commit must be seen by the writer alone until it is published")
	}
	must(t, c.Publish(Refs{Head: 6}))
	if want := []bool{true, false, false, false, true, false, true}; !slices.Equal(c.Log().Live, want) {
		t.Errorf("live after a forced push: %v", c.Log().Live)
	}
	if len(before.Commits) != 6 || len(before.Paths) != 3 || before.Live[4] {
		t.Errorf("the earlier log became %+v", before)
	}
}

func TestAFailedBatchStoresNothing(t *testing.T) {
	for name, bad := range map[string]Entry{"stored already": entry('a', ""), "before its parent": entry('h', "?")} {
		t.Run(name, func(t *testing.T) {
			c, refs := history(t)
			if err := c.Append([]Entry{entry('g', "d", "lost"), bad}); err == nil {
				t.Fatal("the batch was taken")
			}
			must(t, c.Append([]Entry{entry('g', "d", "kept")}))
			must(t, c.Publish(refs))
			read := open(t, c.dir)
			if !slices.Equal(read.Log().Paths, []string{"x", "y", "z", "kept"}) {
				t.Errorf("paths: %v", read.Log().Paths)
			}
			expectExcerpts(t, read, 6, "g changed kept")
		})
	}
}

func TestACrashLosesOnlyTheLastBatch(t *testing.T) {
	c, refs := history(t)
	path := filepath.Join(c.dir, "checkpoint")
	checkpoint, err := os.ReadFile(path)
	must(t, err)
	must(t, c.Append([]Entry{entry('g', "d", "a long path that is lost")}))
	must(t, os.WriteFile(path, checkpoint, 0o600))

	restarted := open(t, c.dir)
	if !reflect.DeepEqual(restarted.Log(), c.Log()) {
		t.Errorf("got %+v", restarted.Log())
	}
	must(t, restarted.Append([]Entry{entry('h', "d", "w")}))
	must(t, restarted.Publish(refs))
	expectExcerpts(t, open(t, c.dir), 6, "h changed w")
}

func flipFirstByte(data []byte) []byte { return append([]byte{^data[0]}, data[1:]...) }
func dropLastByte(data []byte) []byte  { return data[:len(data)-1] }

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

func TestDamageIsNoticedAndCanBeDiscarded(t *testing.T) {
	for _, damage := range []struct {
		file   string
		change func([]byte) []byte
	}{
		{"checkpoint", flipFirstByte},
		{"checkpoint", dropLastByte},
		{"commits", flipFirstByte},
		{"commits", dropLastByte},
		{"excerpts", dropLastByte},
	} {
		c, _ := history(t)
		rewrite(t, filepath.Join(c.dir, damage.file), damage.change)
		if _, err := Open(c.dir); !errors.Is(err, storage.ErrDamaged) {
			t.Fatalf("%s: got %v", damage.file, err)
		}
		must(t, Discard(c.dir))
		if log := open(t, c.dir).Log(); len(log.Commits) != 0 || log.Head != -1 {
			t.Errorf("%s: left %+v", damage.file, log)
		}
	}
}

func TestADamagedExcerptSparesTheOthers(t *testing.T) {
	c, _ := history(t)
	rewrite(t, filepath.Join(c.dir, "excerpts"), flipFirstByte)
	if _, err := c.Excerpts(0); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	expectExcerpts(t, c, 1, "b changed y", "b changed z")
}

func TestOneCommitsExcerptsAreNotTakenForAnothers(t *testing.T) {
	c := open(t, t.TempDir())
	mixed := entry('a', "", "x")
	mixed.Excerpts = entry('b', "", "x").Excerpts
	must(t, c.Append([]Entry{mixed}))
	must(t, c.Publish(Refs{}))
	if _, err := c.Excerpts(0); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestANewerCatalogIsLeftAlone(t *testing.T) {
	c, _ := history(t)
	newer := storage.Format{Magic: format.Magic, Version: format.Version + 1}
	must(t, storage.Replace(filepath.Join(c.dir, "checkpoint"), storage.Seal(newer.Header())))
	if _, err := Open(c.dir); !errors.Is(err, storage.ErrNewer) {
		t.Errorf("got %v", err)
	}
	info, err := os.Stat(filepath.Join(c.dir, "commits"))
	must(t, err)
	if info.Size() != int64(c.Size()) {
		t.Errorf("the commits went from %d to %d bytes", c.Size(), info.Size())
	}
}
