package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

const (
	decoder = `#include "codec.h"

int decode_frame(struct stream *in, struct frame *out)
{
	size_t length = read_length(in);
	%s = begin_frame(out);
%s	memcpy(out->payload, in->cursor, length);
	in->cursor += length;
	return finish_frame(out, length);
}
`
	boundsCheck = "\tif (length > sizeof out->payload)\n\t\treturn FRAME_TOO_LONG;\n"
	overflowID  = "CVE-2026-5001"
)

// codec is a made-up library. 0.9.0 has no decoder, 1.0.0 and 2.0.0 have an
// overflow, and 1.0.1 and 2.0.1 have its fix, each as its own branch needs it.
type codec struct {
	project
	fix, backport string
	record        feedtest.Record
}

func (w *world) codec() codec {
	c := codec{project: project{gittest.NewAt(w.t, filepath.Join(w.mirror, "example", "codec")), forge + "example/codec"}}
	write := func(message, variable, check string) string {
		return c.Commit(message, gittest.Files{"src/decode.c": fmt.Sprintf(decoder, variable, check)})
	}
	c.Commit("Start", gittest.Files{"src/encode.c": "int encode(void) { return 0; }\n"})
	c.release("0.9.0")
	write("Add a decoder", "out->start", "")
	c.release("1.0.0")
	write("Rename a field", "out->origin", "")
	c.release("2.0.0")
	c.fix = write("Bound a frame's length", "out->origin", boundsCheck)
	c.release("2.0.1")
	c.Branch("stable", "v1.0.0")
	c.backport = write("Bound a frame's length\n\n(cherry picked from commit "+c.fix+")", "out->start", boundsCheck)
	c.release("1.0.1")
	c.Checkout("main")
	c.record = feedtest.Record{
		ID: overflowID, Description: "A buffer overflow in decode_frame.", Published: c.Now,
		References: []string{c.url + "/commit/" + c.fix},
	}
	return c
}

func (w *world) ask(name string, record feedtest.Record, args ...string) outcome {
	w.t.Helper()
	return command(w.t, asJSON(w.t, record.CVE()), slices.Concat([]string{name, "-"}, w.flags(), args)...)
}

// finding reads the one line of `check --format json`, which must follow its schema.
func (o outcome) finding(t *testing.T) (f result.Finding) {
	t.Helper()
	var schema, value any
	for text, into := range map[string]*any{result.FindingSchema: &schema, o.stdout: &value} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatalf("%v in %+v", err, o)
		}
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("finding.json", schema); err != nil {
		t.Fatal(err)
	}
	if err := compiler.MustCompile("finding.json").Validate(value); err != nil {
		t.Error(err)
	}
	_ = json.Unmarshal([]byte(o.stdout), &f) // it was read above
	if (o.code == exitVulnerable) != (f.State == result.Vulnerable) {
		t.Errorf("exit %d for %s", o.code, f.State)
	}
	return f
}

func TestCheckARef(t *testing.T) {
	w := newWorld(t)
	c := w.codec()
	for ref, want := range map[string]result.State{
		"v0.9.0": result.NotAffected, "1.0.0": result.Vulnerable, "stable": result.Fixed,
		"v2.0.0": result.Vulnerable, c.fix[:8]: result.Fixed, "HEAD": result.Fixed,
	} {
		if f := w.ask("check", c.record, "--ref", ref, "--format", "JSON").finding(t); f.State != want {
			t.Errorf("%s: %+v", ref, f)
		}
	}
	missing := w.ask("check", c.record, "--ref", "v9", "--format", "json")
	if missing.code != exitFailed || missing.finding(t).State != result.Unknown || !strings.Contains(missing.stderr, "v9") {
		t.Errorf("a missing ref: %+v", missing)
	}
	for format, want := range map[string]string{"text": "src/decode.c:", "sarif": `"level": "error"`, "openvex": `"affected"`} {
		if got := w.ask("check", c.record, "--ref", "v2.0.0", "--format", format); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: %+v", format, got)
		}
	}
	for _, args := range [][]string{nil, {"--ref", "v1.0.0", "--tree", "."}} {
		if got := w.ask("check", c.record, args...); got.code != exitUsage {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestCheckAFolder(t *testing.T) {
	w := newWorld(t)
	c := w.codec()
	check := func(tree string) result.Finding {
		t.Helper()
		return w.ask("check", c.record, "--tree", tree, "--format", "json").finding(t)
	}
	vendored := func(check string) string {
		local := "// Our copy.\n" + strings.ReplaceAll(fmt.Sprintf(decoder, "out->origin", check), "\t", "  ")
		program := gittest.New(t)
		program.Commit("Import", gittest.Files{"third_party/codec/codec_decode.c": strings.ReplaceAll(local, "\n", "\r\n")})
		return program.Dir
	}
	flawed := vendored("")
	f := check(flawed)
	if f.State != result.Vulnerable || f.Evidence[0].Path != "third_party/codec/codec_decode.c" || f.Evidence[0].Line < 6 {
		t.Errorf("a flawed copy: %+v", f)
	}
	if f := check(vendored(boundsCheck)); f.State != result.Fixed {
		t.Errorf("a fixed copy: %+v", f)
	}
	for name, target := range map[string]string{"third_party": flawed, "decode.c": filepath.Join(flawed, f.Evidence[0].Path)} {
		linking := t.TempDir()
		if err := os.Symlink(target, filepath.Join(linking, name)); err != nil {
			t.Fatal(err)
		}
		if f := check(linking); f.State != result.Unknown || !strings.Contains(f.Reason, name) {
			t.Errorf("a link out of the folder: %+v", f)
		}
	}
	if got := w.ask("check", c.record, "--tree", filepath.Join(flawed, "absent")); got.code != exitFailed || got.stdout != "" {
		t.Errorf("a missing folder: %+v", got)
	}
}

func TestAGuessClearsNothing(t *testing.T) {
	w := newWorld(t)
	c := w.codec()
	vague := feedtest.Record{ID: overflowID, Description: "An unspecified flaw.", Repository: c.url}
	f := w.ask("check", vague, "--repo", c.Dir, "--ref", "main", "--format", "json").finding(t)
	if f.State != result.Unknown || !f.Guess || !strings.Contains(f.Reason, "guess") {
		t.Errorf("got %+v", f)
	}
	if got := w.ask("patch", vague, "--repo", c.Dir); !strings.Contains(got.stderr, "guess") {
		t.Errorf("patch: %+v", got)
	}
}

func TestPatchAnOldBranch(t *testing.T) {
	w := newWorld(t)
	c := w.codec()
	if got := w.ask("patch", c.record); got.code != exitDone || !strings.HasPrefix(got.stdout, "From "+c.fix) {
		t.Errorf("upstream: %+v", got)
	}
	if got := w.ask("patch", c.record, "--onto", "stable"); got.code != exitDone || got.stdout != "" {
		t.Errorf("onto a fixed branch: %+v", got)
	}
	got := w.ask("patch", c.record, "--onto", "v0.9.0")
	if got.code != exitFailed || got.stdout == "" || !strings.Contains(got.stderr, "conflict in src/decode.c") {
		t.Errorf("onto a release without the file: %+v", got)
	}

	old := w.ask("patch", c.record, "--onto", "v1.0.0")
	if old.code != exitDone || !strings.HasPrefix(old.stdout, "From "+c.backport) {
		t.Fatalf("onto the old release: %+v", old)
	}
	c.Branch("ours", "v1.0.0")
	c.Pipe(old.stdout, "am")
	if f := w.ask("check", c.record, "--tree", c.Dir, "--format", "json").finding(t); f.State != result.Fixed {
		t.Errorf("after the patch: %+v", f)
	}
}

func TestAFixThatBringsARefactoringAlongClearsNoBranchThatHasOnlyThat(t *testing.T) {
	w := newWorld(t)
	p := project{gittest.NewAt(t, filepath.Join(w.mirror, "example", "codec")), forge + "example/codec"}
	const refactoring = "\tif (stream_is_closed(in) || frame_is_busy(out))\n\t\treturn report_state(in, out, FRAME_NOT_READY);\n" +
		"\tcount_frame(in->statistics, out->kind, length);\n\tif (length == 0%s)\n\t\treturn FRAME_BAD_LENGTH;\n"
	write := func(message, lines string) string {
		return p.Commit(message, gittest.Files{"src/decode.c": fmt.Sprintf(decoder, "out->start", lines)})
	}
	write("Add a decoder", "")
	p.release("1.0.0")
	write("Check the stream's state", fmt.Sprintf(refactoring, ""))
	p.release("2.0.0")
	fix := write("Bound a frame's length", fmt.Sprintf(refactoring, " || length > MAX_PAYLOAD"))
	p.release("2.0.1")
	p.Branch("stable", "v1.0.0")
	stableFix := write("Mend the overflow", fmt.Sprintf(refactoring, " || length > MAX_PAYLOAD"))
	p.release("1.0.1")
	p.Checkout("main")
	record := feedtest.Record{ID: overflowID, References: []string{p.url + "/commit/" + stableFix, p.url + "/commit/" + fix}}

	for ref, want := range map[string]result.State{"v2.0.0": result.Vulnerable, "v2.0.1": result.Fixed, "v1.0.1": result.Fixed} {
		if f := w.ask("check", record, "--ref", ref, "--format", "json").finding(t); f.State != want {
			t.Errorf("%s: %+v", ref, f)
		}
	}
	for ref, want := range map[string]string{"v2.0.0": fix, "v1.0.0": stableFix} {
		if got := w.ask("patch", record, "--onto", ref); got.code != exitDone || !strings.HasPrefix(got.stdout, "From "+want) {
			t.Errorf("onto %s: %+v", ref, got)
		}
	}
}
