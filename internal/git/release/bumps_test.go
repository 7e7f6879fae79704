package release

import (
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

func TestBumpIn(t *testing.T) {
	for _, c := range []struct{ path, diff, want string }{
		{"package.json", `-"version": "1.2.2",` + "\n" + `+"version": "1.2.3",`, "1.2.3"},
		{"Cargo.toml", `+version = "0.4.0-rc1"`, "0.4.0-rc1"},
		{"src/shop/__init__.py", `+__version__ = '2.1'`, "2.1"},
		{"lib/shop/version.rb", `+VERSION = "3.0.1".freeze`, "3.0.1"},
		{"VERSION", "+1.9.0", "1.9.0"},
		{"configure.ac", "+AC_INIT([shop], [5.2], [bugs@example.com])", "5.2"},
		{"pom.xml", "-<version>1.1-SNAPSHOT</version>\n+<version>1.1</version>", "1.1"},
		{"pom.xml", "-<version>4.12</version>\n+<version>4.13</version>", ""},
		{"package.json", `+"left-pad": "1.3.0",`, ""},
		{"setup.py", `+version="1.3.dev0",`, ""},
		{"examples/package.json", `+"version": "9.0.0",`, ""},
	} {
		got := ""
		if v, ok := bumpIn(commits.Change{Files: []commits.FileChange{{Path: c.path, Diff: c.diff + "\n"}}}); ok {
			got = v.text
		}
		if got != c.want {
			t.Errorf("%s with %q sets %q; want %q", c.path, c.diff, got, c.want)
		}
	}
}

func TestABumpIsAReleaseWithoutATag(t *testing.T) {
	h := play(t, "a = 1.0.0; b; one in VERSION; fix; two in VERSION; c")
	versions := map[int32]string{h.commit("one"): "1.0.1", h.commit("two"): "1.0.2"}
	var err error
	h.Index, err = WithBumps(h.log, func(c int32) (commits.Change, error) {
		return commits.Change{Files: []commits.FileChange{{Path: "VERSION", Diff: "+" + versions[c] + "\n"}}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	h.wantWindows(Fixed, "1.0.2", "1.0.2?: two, fix")
	h.wantWindows(LastAffected, "1.0.1", "1.0.2?: two, fix")
	if !h.Windows(Bound{Version: "1.0.2"})[0].Announced || h.Windows(Bound{Version: "1.0.3"})[0].Announced {
		t.Error("only a version that a commit sets is announced")
	}
}
