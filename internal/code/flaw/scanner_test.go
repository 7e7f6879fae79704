package flaw_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/code/flaw"
)

const (
	header = `#include "packet.h"

static int checksum(const struct packet *packet) {
	int sum = 0;
	for (size_t i = 0; i < packet->length; i++)
		sum += packet->bytes[i];
	return sum & 0xff;
}
`
	flawedCopy = `
int copy_name(struct packet *packet, char *name) {
	size_t size = read_size(packet, NAME_FIELD);
	log_field(packet->session, "name", size);
	memcpy(name, packet->bytes + packet->offset, size);
	packet->offset += size;
	return finish_field(packet, NAME_FIELD);
}
`
	copyLine  = "\tmemcpy(name,"
	sizeGuard = "\tif (size >= MAX_NAME)\n\t\treturn ERR_TOO_LONG;\n"
	endGuard  = "\tif (packet->offset + size > packet->length)\n\t\treturn ERR_TRUNCATED;\n"
	file      = "src/packet.c"
)

var (
	flawed = header + flawedCopy
	fixed  = guarded(sizeGuard)
)

func guarded(guards string) string { return strings.Replace(flawed, copyLine, guards+copyLine, 1) }

func change(path, before, after string) *flaw.Change {
	return flaw.NewChange("abc", []flaw.File{{Path: path, Before: []byte(before), After: []byte(after)}})
}

type tree map[string]string

func scan(files tree, parts ...[]*flaw.Change) flaw.Finding {
	scanner := flaw.NewScanner([]*flaw.Fix{flaw.NewFix(parts)})
	for path, content := range files {
		if scanner.Wants(path) {
			scanner.Add(path, []byte(content))
		}
	}
	return scanner.Findings()[0]
}

func reformatted(code string) string {
	return strings.NewReplacer("\n", " // ours\r\n", "\t", "    ", ", ", ",\r\n  ", ") {", ")\r\n{").Replace(code)
}

func TestAFixThatOnlyAddsLinesIsJudgedInAnyLayout(t *testing.T) {
	fix := []*flaw.Change{change(file, flawed, fixed)}
	for name, c := range map[string]struct {
		files tree
		want  flaw.State
	}{
		"before":             {tree{file: flawed}, flaw.Vulnerable},
		"after":              {tree{file: fixed}, flaw.Fixed},
		"reformatted":        {tree{"third_party/net/packet.c": reformatted(flawed)}, flaw.Vulnerable},
		"reformatted, fixed": {tree{"third_party/net/packet.c": reformatted(fixed)}, flaw.Fixed},
		"renamed":            {tree{"vendor/wire.cc": flawed}, flaw.Vulnerable},
		"function moved":     {tree{file: header, "src/names.c": flawedCopy}, flaw.Vulnerable},
		"fix commented out":  {tree{file: guarded("/*\n" + sizeGuard + "*/\n")}, flaw.Vulnerable},
		"one of two copies":  {tree{"a/" + file: fixed, "b/" + file: flawed}, flaw.Vulnerable},
		"quoted by a test":   {tree{file: fixed, "tests/old.c": flawed}, flaw.Fixed},
		"function not yet":   {tree{file: header}, flaw.NotAffected},
		"another project":    {tree{"packet.c": "int main(void) { return puts(\"hello\"); }\n"}, flaw.NotAffected},
		"mended otherwise":   {tree{file: guarded("\tsize = clamp(size, 0, NAME_LIMIT - 1);\n")}, flaw.Unknown},
		"unreadable":         {tree{file: "\x00" + flawed}, flaw.Unknown},
	} {
		if got := scan(c.files, fix); got.State != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got.State, got.Reason, c.want)
		}
	}
}

func TestEvidenceNamesTheFileLineAndFunction(t *testing.T) {
	bounded := strings.Replace(flawed, "offset, size);", "offset, MIN(size, MAX_NAME));", 1)
	got := scan(tree{"lib/packet.c": "\n\n" + flawed}, []*flaw.Change{change(file, flawed, bounded)}).Evidence
	want := []flaw.Evidence{{
		Kind: flaw.FlawedCode, Path: "lib/packet.c", Line: 15, EndLine: 15, Function: "copy_name",
		Text: "memcpy(name, packet->bytes + packet->offset, size);", Commit: "abc",
	}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEveryPartOfAFixIsNeeded(t *testing.T) {
	whole := guarded(sizeGuard + endGuard)
	parts := [][]*flaw.Change{{change(file, flawed, fixed)}, {change(file, fixed, whole)}}
	for content, want := range map[string]flaw.State{flawed: flaw.Vulnerable, fixed: flaw.Vulnerable, whole: flaw.Fixed} {
		if got := scan(tree{file: content}, parts...); got.State != want {
			t.Errorf("%s (%s), want %s, for\n%s", got.State, got.Reason, want, content)
		}
	}
}

func TestALaterPartMayRewriteAnEarlierOne(t *testing.T) {
	whole := guarded(endGuard)
	got := scan(tree{file: whole}, []*flaw.Change{change(file, flawed, fixed)}, []*flaw.Change{change(file, fixed, whole)})
	if got.State != flaw.Fixed {
		t.Errorf("%s: %s", got.State, got.Reason)
	}
}

func TestAnyVariantOfAFixWillDo(t *testing.T) {
	adapted := guarded(endGuard)
	got := scan(tree{file: adapted}, []*flaw.Change{change(file, flawed, fixed), change(file, flawed, adapted)})
	if got.State != flaw.Fixed {
		t.Errorf("%s: %s", got.State, got.Reason)
	}
}

func TestATwinOfTheFlawedCodeIsNotMistakenForIt(t *testing.T) {
	twin := strings.Replace(flawedCopy, "copy_name", "copy_trusted", 1)
	fix := []*flaw.Change{change(file, flawed+twin, fixed+twin)}
	for content, want := range map[string]flaw.State{flawed + twin: flaw.Vulnerable, fixed + twin: flaw.Fixed} {
		if got := scan(tree{file: content}, fix); got.State != want {
			t.Errorf("%s (%s), want %s", got.State, got.Reason, want)
		}
	}
}

func TestWhatIsNoCode(t *testing.T) {
	for name, c := range map[string]*flaw.Change{
		"layout":    change(file, flawed, reformatted(flawed)),
		"test":      change("tests/packet.c", flawed, fixed),
		"changelog": change("CHANGES.md", "one\n", "one\ntwo and three\n"),
		"docstring": change("a.py", "def f(a):\n    \"\"\"Old.\"\"\"\n    return a\n", "def f(a):\n    '''New\n    words.'''\n    return a\n"),
	} {
		if len(c.Probes) > 0 {
			t.Errorf("a change of %s counts as code", name)
		}
	}
	manifest := "{\n\"name\": \"notes\",\n\"version\": \"1.2.3\",\n\"dependencies\": {\n\"zip\": \"4.5.6\"\n}}\n"
	if !change("package.json", manifest, strings.Replace(manifest, "1.2.3", "1.2.4", 1)).VersionOnly {
		t.Error("the project's own version counts as code")
	}
	if c := change("package.json", manifest, strings.Replace(manifest, "4.5.6", "4.5.7", 1)); c.VersionOnly || len(c.Probes) == 0 {
		t.Error("a dependency's version does not count")
	}
}

func TestALooseMatchIsUnknownButAPartOfTheFilesIsEnough(t *testing.T) {
	const reply = `
int send_reply(struct session *session, struct reply *reply) {
	char line[LINE_SIZE];
	note_reply(session->journal, reply->code);
	sprintf(line, reply->format, reply->argument);
	queue_line(session->output, line, reply->priority);
	return flush_output(session);
}
`
	bounded := strings.Replace(reply, "sprintf(line,", "snprintf(line, sizeof line,", 1)
	oneFile := []*flaw.Change{change(file, flawed+reply, fixed+bounded)}
	if got := scan(tree{file: flawed}, oneFile); got.State != flaw.Unknown || len(got.Evidence) == 0 {
		t.Errorf("a file with half of the code: %+v", got)
	}
	twoFiles := []*flaw.Change{flaw.NewChange("abc", []flaw.File{
		{Path: file, Before: []byte(flawed), After: []byte(fixed)},
		{Path: "src/reply.c", Before: []byte(reply), After: []byte(bounded)},
	})}
	if got := scan(tree{"third_party/packet.c": flawed}, twoFiles); got.State != flaw.Vulnerable {
		t.Errorf("one of two files: %+v", got)
	}
}
