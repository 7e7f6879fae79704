package main

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

func utf16(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestUntidyFilesGiveTheSameResult(t *testing.T) {
	const id = "CVE-2026-1100"
	w := newWorld(t)
	p, fix := w.fixed("unpack", id, 20)
	flaw := p.flaw(id)
	clean := asJSON(t, flaw.CVE())
	want := w.trace(clean, "-").only(t)
	if !leads(fix)(want) || want.RepositoryReason == "" {
		t.Fatalf("got %+v", want)
	}
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(clean), "", "\t"); err != nil {
		t.Fatal(err)
	}
	crlf := strings.ReplaceAll(pretty.String(), "\n", "\r\n")
	if got := w.trace(strings.ReplaceAll(clean, "before 1", "before\u00a01"), "-").only(t); !reflect.DeepEqual(got, want) {
		t.Errorf("with a no-break space: got %+v", got)
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "UTF-16": utf16(t, crlf), "CRLF": crlf, "blank lines": "\n\n" + clean + "\n\n\n",
		"array": "[" + clean + "]", "repeated": clean + "\n" + clean, "lower case": strings.ReplaceAll(clean, id, strings.ToLower(id)),
		"date": strings.ReplaceAll(clean, flaw.Published.Format("2006-01-02T15:04:05Z"), flaw.Published.Format("2 Jan 2006 15:04:05 UTC")),
	} {
		if got := w.trace("", writeFile(t, "advisory.json", text)).only(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestBadInputIsNamedAndTheRestGoesOn(t *testing.T) {
	w := newWorld(t)
	p, _ := w.fixed("unpack", "CVE-2026-1101", 5)
	good := asJSON(t, p.flaw("CVE-2026-1101").CVE())
	bad := strings.NewReplacer("1101", "1102", `"datePublished":"`, `"datePublished":"03/04/2026","x":"`).Replace(good)
	got := w.trace("", writeFile(t, "mixed.jsonl", bad+"\n"+good+"\n"), "absent.json")
	if got.code != exitFailed || len(got.results(t)) != 1 {
		t.Errorf("got %+v", got)
	}
	for _, want := range []string{"mixed.jsonl:1", "CVE-2026-1102", "ambiguous", "absent.json"} {
		if !strings.Contains(got.stderr, want) {
			t.Errorf("no %q in %s", want, got.stderr)
		}
	}
}

func TestTheTableShowsNoControlCharacter(t *testing.T) {
	const id = "CVE-2026-1103"
	w := newWorld(t)
	p := w.project("unpack", 5)
	fix := p.Commit("Stop \x1b[2J path traversal \u202e in extractEntry, "+id, gittest.Files{"archive/\x07extract.go": "check(name)\n"})
	flaw := p.flaw(id)
	flaw.Description = "\x1b]0;title\x07" + flaw.Description
	got := w.trace(asJSON(t, flaw.CVE()), "-", "--format", "text")
	if strings.ContainsAny(got.stdout+got.stderr, "\x1b\x07\u202e") || !strings.Contains(got.stdout, p.url+"/commit/"+fix) {
		t.Errorf("got %q", got.stdout)
	}
}

func TestIndexCountsNewCommits(t *testing.T) {
	w := newWorld(t)
	p := w.project("unpack", 4)
	for _, want := range []string{"5 new commits, 5 in all\n", "1 new commit, 6 in all\n"} {
		if got := command(t, "", "index", "--data", w.data, p.Dir); got.stdout != want {
			t.Errorf("got %+v, want %q", got, want)
		}
		p.Commit("More", nil)
	}
}

func TestAFlagBeatsAVariableBeatsTheFile(t *testing.T) {
	w := newWorld(t)
	p := w.project("unpack", 10)
	record := asJSON(t, p.flaw("CVE-2026-1104").CVE())
	config := writeFile(t, "config.yaml", utf16(t, "# Settings\r\ntop: 2\r\n\r\nlisten: 127.0.0.1:1\r\nRanker: prerank\r\n"))
	candidates := func(flags ...string) int {
		r := w.trace(record, append(flags, "--config", config, "-")...).only(t)
		if r.Ranker != "prerank" || r.Status == result.Failed {
			t.Errorf("got %+v", r)
		}
		return len(r.Candidates)
	}
	fromFile := candidates()
	t.Setenv("PATCHTRACE_TOP", "3")
	if got := [3]int{fromFile, candidates(), candidates("--top", "4")}; got != [3]int{2, 3, 4} {
		t.Errorf("got %v candidates", got)
	}
}

func TestWrongUsage(t *testing.T) {
	w := newWorld(t)
	for want, args := range map[string][]string{
		"--nonsense":           {"trace", "x", "--nonsense"},
		"--top":                {"trace", "x", "--top", "0"},
		"--ranker":             {"trace", "x", "--ranker", "worst"},
		"--mirror":             {"trace", "x", "--mirror", "alone"},
		"--feeds":              {"trace", "x", "--feeds", "rss"},
		`did you mean "top"`:   {"trace", "x", "--config", writeFile(t, "c.yaml", "topp: 3")},
		"schedule":             {"serve", "--schedule", "often"},
		"role":                 {"serve", "--role", "chef"},
		"KIND=URL":             {"serve", "--chat", "irc=https://example.org/s3cret-hook"},
		"a token or a passwor": {"serve", "--nats-listen", "0.0.0.0:0"},
	} {
		got := command(t, "", append(args, w.flags()...)...)
		if got.code != exitUsage || !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, "s3cret") || got.stdout != "" {
			t.Errorf("%v: %+v", args, got)
		}
	}
}
