package release

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/testkit/commitstest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// history is a real repository whose commits are known by their messages.
type history struct {
	*Index
	t      *testing.T
	hashes map[string]string
}

// play builds a history from steps that are parted by ";" or a new line:
//
//	MESSAGE [in PATH] [= TAG...]    commit, then tag
//	branch NAME REVISION, checkout NAME, merge NAME, orphan NAME, wait DAYS
func play(t *testing.T, script string) history {
	t.Helper()
	t.Parallel()
	r, hashes := gittest.New(t), map[string]string{}
	for step := range strings.FieldsFuncSeq(script, func(r rune) bool { return r == ';' || r == '\n' }) {
		step, tags, _ := strings.Cut(strings.TrimSpace(step), " = ")
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "":
		case "branch":
			name, at, _ := strings.Cut(rest, " ")
			r.Branch(name, at)
		case "checkout":
			r.Checkout(rest)
		case "orphan":
			r.Git("switch", "--quiet", "--orphan", rest)
		case "merge":
			r.Git("merge", "--quiet", "--no-ff", "--allow-unrelated-histories", "--message", step, rest)
		case "wait":
			var days int
			if _, err := fmt.Sscan(rest, &days); err != nil {
				t.Fatal(err)
			}
			r.Now = r.Now.AddDate(0, 0, days)
		default:
			message, path, ok := strings.Cut(step, " in ")
			if !ok {
				path = fmt.Sprintf("file%d.c", len(hashes))
			}
			hashes[message] = r.Commit(message, gittest.Files{path: message})
			r.Now = r.Now.AddDate(0, 0, 20)
		}
		for tag := range strings.FieldsSeq(tags) {
			r.Tag(tag)
		}
	}
	return history{New(commitstest.Read(t, r)), t, hashes}
}

func (h history) commit(message string) int32 {
	return commitstest.Number(h.t, h.log, h.hashes[message])
}

// describe shows windows as "RELEASE: COMMITS", with "?" after a guess.
func describe(log *commits.Log, windows []Window) string {
	var parts []string
	for _, w := range windows {
		parts = append(parts, w.Release+strings.Repeat("?", one(!w.Exact))+": "+commitstest.Subjects(log, w.Commits))
	}
	return strings.Join(parts, " | ")
}

func (h history) wantWindows(kind Kind, version, want string) {
	h.t.Helper()
	b := Bound{Kind: kind, Version: version}
	if pkg, number, ok := strings.Cut(version, " "); ok {
		b.Package, b.Version = pkg, number
	}
	if got := describe(h.log, h.Windows(b)); got != want {
		h.t.Errorf("Windows(%+v) = %q; want %q", b, got, want)
	}
}

func (h history) wantReleases(message, want string) {
	h.t.Helper()
	if got := strings.Join(h.Releases(h.commit(message)), " "); got != want {
		h.t.Errorf("Releases(%s) = %q; want %q", message, got, want)
	}
}

func TestAReleaseCoversItsCandidates(t *testing.T) {
	h := play(t, "a = 1.3.0; fix; b = 1.4.0-RC0; c = 1.4.0; d")
	h.wantWindows(Fixed, "1.4.0", "1.4.0: c, b, fix")
	h.wantWindows(Fixed, "1.4.0rc0", "1.4.0-RC0: b, fix")
	h.wantWindows(LastAffected, "1.3", "1.4.0: c, b, fix")
	h.wantWindows(LastAffected, "1.4.0", ": d")
	h.wantReleases("fix", "1.4.0")
	h.wantReleases("d", "")
}

func TestTagSpellings(t *testing.T) {
	for version, tags := range map[string][2]string{
		"0.38.0":  {"openj9-0.37.0", "openj9-0.38.0"},
		"7.50.2":  {"curl-7_50_1", "curl-7_50_2"},
		"0.0.245": {"v0.0.244", "v0.0.245"},
		"1.2":     {"rel/1.1", "rel/1.2"},
		"1.2.3":   {"pkg@1.2.2", "pkg@1.2.3"},
		"5.3.0":   {"5.2.9.RELEASE", "5.3.0.RELEASE"},
		"1.0.2k":  {"OpenSSL_1_0_2j", "OpenSSL_1_0_2k"},
		"6.1.7.1": {"v6.1.7", "v6.1.7.1"},
		"4.4.1":   {"n4.4", "n4.4.1"},
		"1.73":    {"r1rv72", "r1rv73"},
		"1.60":    {"r1v59", "r1v60"},
		"1.78.1":  {"r1rv78", "r1rv78v1"},
		"245":     {"v244", "v245"},
	} {
		t.Run(tags[1], func(t *testing.T) {
			h := play(t, "a = "+tags[0]+"; fix; b = "+tags[1]+"; c")
			h.wantWindows(Fixed, version, version+": b, fix")
			h.wantReleases("fix", version)
		})
	}
}

func TestATagWithNoDigitsMatchesNothing(t *testing.T) {
	h := play(t, "a = stable; b = latest")
	for _, version := range []string{"stable", "0", "1.0", ""} {
		h.wantWindows(Fixed, version, "")
	}
	h.wantReleases("a", "")
	if h.Tagged(h.commit("a")) {
		t.Error("stable counts as a release")
	}
}

func TestAnotherProjectsTagsAreNoReleases(t *testing.T) {
	h := play(t, `a = curl-7_10_8; b = cares-1_1_0; fix = curl-7_11_0; c = curl-7_11_1; d = cares-1_2_0
		e = curl-7_12_0; f = curl-7_12_1; wait 1000; g = cares-1_3_0`)
	h.wantWindows(Fixed, "1.2.0", "1.2.0: d, c, fix")
	h.wantWindows(LastAffected, "1.2.0", "1.3.0: g, f, e")
	h.wantWindows(Fixed, "7.11.0", "")
	h.wantReleases("a", "1.1.0")
	h.wantReleases("fix", "1.2.0")
}

func TestThePreviousTagIsFoundByAncestry(t *testing.T) {
	h := play(t, `a = 9.0.1; b; c = 10.0.0; fix; d = 10.0.1
		branch 9.0.x 9.0.1; backport = 9.0.2; e = 9.0.121; pending; checkout main`)
	h.wantWindows(Fixed, "10.0.0", "10.0.0: c, b")
	h.wantWindows(LastAffected, "10.0.0", "10.0.1: d, fix")
	h.wantWindows(Fixed, "9.0.2", "9.0.2: backport")
	h.wantWindows(LastAffected, "9.0.121", ": pending")
	h.wantReleases("fix", "10.0.1")
	h.wantReleases("backport", "9.0.2")
	for version, want := range map[string][2]bool{"10.0.1": {true, true}, "9.0.121": {false, true}, "10.0.0": {false, true}, "11.0": {}} {
		if holds, known := h.Holds(Bound{Version: version}, h.commit("fix")); [2]bool{holds, known} != want {
			t.Errorf("Holds(%s) = %v, %v; want %v", version, holds, known, want)
		}
	}
}

func TestTheTagsOwnCommitIsMarked(t *testing.T) {
	h := play(t, "a = v1.0; fix; bump = v1.1")
	if !h.Tagged(h.commit("bump")) || h.Tagged(h.commit("fix")) {
		t.Error("want the bump, and not the fix, to be marked")
	}
}

func TestAFixMergedForwardIsNewOnEveryLine(t *testing.T) {
	h := play(t, `a = v1.0.0; b = v2.0.0; branch 1.0 v1.0.0; fix = v1.0.1; checkout main; merge 1.0; wait 1; c = v2.0.1`)
	h.wantWindows(Fixed, "1.0.1", "1.0.1: fix")
	h.wantWindows(Fixed, "2.0.1", "2.0.1: c, merge 1.0, fix")
}

func TestNeighbours(t *testing.T) {
	h := play(t, "a = v1; b = v2; c = v3; d = v4; e")
	w := h.Windows(Bound{Version: "3"})[0]
	var got []string
	for _, side := range [][][]int32{w.Before, w.After} {
		for _, list := range side {
			got = append(got, commitstest.Subjects(h.log, list))
		}
	}
	if strings.Join(got, " ") != "b a d e" {
		t.Errorf("before and after = %q", got)
	}
}

func TestVersionsWithoutATag(t *testing.T) {
	h := play(t, "a = v1.0.0; b = v1.0.2; fix; Release 1.1.0; c = v1.2.0; Bump serde to 1.2.1; d")
	h.wantWindows(Fixed, "1.0.1", "1.0.2?: b")
	h.wantWindows(Fixed, "1.1.0", "1.1.0?: Release 1.1.0, fix")
	h.wantWindows(Fixed, "1.2.1", "?: d, Bump serde to 1.2.1")
	h.wantWindows(LastAffected, "1.0.x", "1.2.0?: c, Release 1.1.0, fix")
	h.wantWindows(Fixed, "17.3", "")
	h.wantWindows(Introduced, "0", "")
}

func TestARenamedPrefixContinuesTheFamily(t *testing.T) {
	h := play(t, "a = hudson-1_1; b = hudson-1_2; fix; c = jenkins-1.3; d = jenkins-1.4; e = jenkins-1.5")
	h.wantWindows(Fixed, "1.3", "1.3: c, fix")
	h.wantReleases("b", "1.2")
}

func TestMonorepo(t *testing.T) {
	h := play(t, `a in packages/core/a.js = @kit/core@1.0.0; b in packages/cli/a.js = @kit/cli@1.0.0
		core fix in packages/core/a.js = @kit/core@1.0.1; cli fix in packages/cli/a.js; c = @kit/core@1.0.2; d = @kit/cli@1.0.1`)
	h.wantWindows(Fixed, "@kit/core 1.0.1", "1.0.1: core fix, b")
	h.wantWindows(Fixed, "cli 1.0.1", "1.0.1: d, c, cli fix, core fix")
	h.wantReleases("core fix", "1.0.1")
	h.wantReleases("cli fix", "1.0.1")
}

func TestAProjectThatGoesOverToATagPerPackage(t *testing.T) {
	h := play(t, `a in packages/core/a.js = v1.5.0; fix in packages/core/a.js = v1.6.0
		b in packages/core/a.js = @kit/core@1.7.0; c in packages/core/a.js = @kit/core@1.7.1`)
	h.wantReleases("fix", "1.6.0")
	h.wantReleases("c", "1.7.1")
}

func TestCratesAndGoModulesBesideTheProject(t *testing.T) {
	h := play(t, `a in util/a.rs = v1.0.0 kit-util-0.1.0; b in sdk/a.go = sdk/v0.1.0; c = v1.1.0
		fix in util/a.rs = kit-util-0.1.1; d in sdk/a.go = sdk/v0.1.1; e = v1.2.0`)
	h.wantWindows(Fixed, "kit_util 0.1.1", "0.1.1: fix, c, b")
	h.wantWindows(Fixed, "example.com/kit/sdk 0.1.1", "0.1.1: d, fix, c")
	h.wantWindows(Fixed, "kit 1.2.0", "1.2.0: e, d, fix")
	h.wantReleases("d", "0.1.1")
}
