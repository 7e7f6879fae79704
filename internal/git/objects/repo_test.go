package objects

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func hashOf(hex string) Hash { return Hash(plumbing.NewHash(hex)) }

func openReader(t *testing.T, path string, cacheSize int) *Reader {
	t.Helper()
	repo := must(Open(path))
	t.Cleanup(func() { _ = repo.Close() })
	return repo.NewReader(cacheSize)
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	_ = os.Chmod(path, 0o644)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// growing has a file whose versions make chains of deltas.
func growing(t *testing.T) *gittest.Repo {
	r := gittest.New(t)
	var drafts []gittest.Draft
	text := ""
	for i := range 30 {
		text += fmt.Sprintf("line %d of a file that grows and grows\n", i*i)
		drafts = append(drafts, gittest.Draft{Message: fmt.Sprint("Step ", i), Files: gittest.Files{"src/a.c": text, fmt.Sprint("doc/", i%4): text[len(text)/2:]}})
	}
	r.Import("main", drafts...)
	return r
}

// readAll reads every object, and checks its content against its name.
func readAll(reader *Reader, names []string) error {
	for _, name := range names {
		h := hashOf(name)
		reader.cache.release()
		kind, data, err := reader.read(&h, maxObject)
		if err != nil {
			return err
		}
		if Hash(plumbing.ComputeHash(kind, data)) != h {
			return fmt.Errorf("object %s has the wrong content", name)
		}
	}
	return nil
}

func objectNames(r *gittest.Repo) []string {
	return strings.Fields(r.Git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
}

func packPath(r *gittest.Repo) string {
	return must(filepath.Glob(filepath.Join(r.Dir, ".git/objects/pack/*.pack")))[0]
}

func TestEveryWayOfStoringObjects(t *testing.T) {
	r := growing(t)
	r.Commit("Loose", gittest.Files{"b.c": "loose\n"})
	r.Tag("v1")
	names := objectNames(r)
	check := func(layout, path string) {
		for _, cacheSize := range []int{1, 4 << 10, 1 << 20} {
			if err := readAll(openReader(t, path, cacheSize), names); err != nil {
				t.Errorf("%s, cache of %d: %v", layout, cacheSize, err)
			}
		}
	}
	check("loose and packed", r.Dir)
	r.Git("repack", "-adf")
	check("deltas by offset", r.Dir)
	r.Git("-c", "repack.useDeltaBaseOffset=false", "repack", "-adf")
	check("deltas by hash", r.Dir)

	other := t.TempDir()
	r.Git("index-pack", "--index-version=2,64", "-o", filepath.Join(other, "idx"), packPath(r))
	overwrite(t, strings.TrimSuffix(packPath(r), "pack")+"idx", must(os.ReadFile(filepath.Join(other, "idx"))))
	check("64-bit offsets", r.Dir)
	r.Git("clone", "--quiet", "--shared", "--bare", ".", filepath.Join(other, "shared"))
	_ = os.Remove(filepath.Join(other, "shared", "config"))
	check("alternates, bare, without config", filepath.Join(other, "shared"))
	r.Git("worktree", "add", "--quiet", filepath.Join(other, "linked"))
	check("linked work tree", filepath.Join(other, "linked"))
}

func TestDamagedPackIsCorrupt(t *testing.T) {
	r := growing(t)
	r.Git("repack", "-adf")
	names, path := objectNames(r), packPath(r)
	sound := must(os.ReadFile(path))
	detected := 0
	for at := packHeader; at < len(sound)-hashSize; at += 97 {
		damaged := slices.Clone(sound)
		clear(damaged[at:][:8])
		overwrite(t, path, damaged)
		switch err := readAll(openReader(t, r.Dir, 1<<20), names); {
		case errors.Is(err, ErrCorrupt):
			detected++
		case err != nil:
			t.Fatalf("damage at %d: %v", at, err)
		}
	}
	if detected < len(sound)/100 {
		t.Errorf("only %d damaged packs were detected", detected)
	}

	overwrite(t, path, sound)
	reader := openReader(t, r.Dir, 1<<20)
	overwrite(t, path, sound[:100])
	if err := readAll(reader, names); !errors.Is(err, ErrCorrupt) {
		t.Errorf("a pack cut while in use: %v", err)
	}
	if _, err := Open(r.Dir); !errors.Is(err, ErrCorrupt) {
		t.Errorf("a cut pack: %v", err)
	}
}

func TestDamagedLooseObjectIsCorrupt(t *testing.T) {
	r := gittest.New(t)
	first, second := r.Commit("One", nil), r.Commit("Two", nil)
	path := func(h string) string { return filepath.Join(r.Dir, ".git/objects", h[:2], h[2:]) }
	for name, content := range map[string][]byte{"empty": nil, "another's": must(os.ReadFile(path(first)))} {
		overwrite(t, path(second), content)
		if _, err := openReader(t, r.Dir, 1).Commit(hashOf(second)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOpenSaysWhatItCannotRead(t *testing.T) {
	sha256 := t.TempDir()
	gittest.New(t).Git("init", "--quiet", "--object-format=sha256", sha256)
	for path, want := range map[string]string{t.TempDir(): "HEAD", sha256: "sha256"} {
		if _, err := Open(path); !errors.Is(err, ErrNotRepository) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word of %s", err, want)
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add(append([]byte{0x35}, deflate(f, []byte("hello"), 6)...), uint8(0))
	base := append([]byte{0x35}, deflate(f, []byte("hello"), 0)...)
	f.Add(slices.Concat(base, []byte{0x66, byte(len(base))}, deflate(f, []byte("\x05\x04\x90\x03\x01p"), 0)), uint8(len(base)))
	f.Fuzz(func(t *testing.T, objects []byte, offset uint8) {
		p := &pack{data: slices.Concat(make([]byte, packHeader), objects, make([]byte, hashSize)), idx: make([]byte, idxHashes)}
		o, err := new(Repo).NewReader(1<<20).unpack(p, packHeader+int(offset), MaxBlob)
		if err == nil && len(o.data) > MaxBlob || err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("got %v, %v", o, err)
		}
	})
}

func refNames(refs []Ref) (names []string) {
	for _, ref := range refs {
		names = append(names, ref.Name)
	}
	return names
}

func TestRefs(t *testing.T) {
	r := gittest.New(t)
	tip := r.Commit("One", gittest.Files{"a": "a"})
	r.Tag("v1")
	r.Git("tag", "--annotate", "--message=nested", "nested", "v1")
	r.Git("tag", "tree", "HEAD^{tree}")
	for _, name := range []string{"heads/fix/é", "remotes/origin/old", "pull/1/head", "notes/commits"} {
		r.Git("update-ref", "refs/"+name, tip)
	}
	before := must(ReadRefs(r.Dir))
	if got := refNames(before.Branches); !slices.Equal(got, []string{"fix/é", "main", "origin/old"}) || before.Head != hashOf(tip) {
		t.Errorf("branches %q, head %s", got, before.Head)
	}
	if got := must(openReader(t, r.Dir, 1).Peel(before.Tags)); !slices.Equal(got, []Ref{{"nested", hashOf(tip)}, {"v1", hashOf(tip)}}) {
		t.Errorf("tags %v", got)
	}

	mirror := filepath.Join(t.TempDir(), "mirror")
	r.Git("clone", "--quiet", "--mirror", ".", mirror)
	overwrite(t, filepath.Join(mirror, "HEAD"), []byte("ref: refs/heads/gone\n"))
	if refs := must(ReadRefs(mirror)); !slices.Equal(refNames(refs.Branches), []string{"fix/é", "main"}) || refs.Head != hashOf(tip) {
		t.Errorf("the mirror's refs are %v", refs)
	}

	r.Git("pack-refs", "--all")
	for name, content := range map[string]string{".DS_Store": "\x00\x00Bud1", "main.lock": "", "notes.txt": "not a hash\n"} {
		overwrite(t, filepath.Join(r.Dir, ".git/refs/heads", name), []byte(content))
	}
	if after := must(ReadRefs(r.Dir)); after.State != before.State {
		t.Errorf("packing and stray files changed the refs to %v", after)
	}
	r.Git("tag", "v2")
	if must(ReadRefs(r.Dir)).State == before.State {
		t.Error("a new tag left the state as it was")
	}
}
