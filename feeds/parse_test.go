package feeds_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
)

const osvYAML = `id: EXAMPLE-1
modified: 2026-02-03T04:05:06Z
aliases: [cve-2026-1234]
details: A flaw.
affected:
  - package: {ecosystem: PyPI, name: example}
    ranges:
      - {type: ECOSYSTEM, events: [{fixed: "1.10"}, {introduced: "0"}]}
references:
  - {type: PACKAGE, url: "https://github.com/o/r"}
`

// formats returns one flaw as MITRE, NVD and GitHub write it.
func formats(t testing.TB) (lines []string) {
	t.Helper()
	at := time.Date(2026, 2, 3, 4, 5, 6, 0, time.UTC)
	r := feedtest.Record{ID: "CVE-2026-1234", Description: "A flaw.", Repository: "https://github.com/o/r", Fixed: "1.10", Published: at, Modified: at}
	for _, record := range []any{r.CVE(), r.NVD(), r.GitHub()} {
		line, err := json.Marshal(record)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line))
	}
	return lines
}

func TestEveryFormatGivesOneAdvisory(t *testing.T) {
	for _, text := range append(formats(t), osvYAML) {
		records, err := feeds.Parse("f", []byte(text))
		a := advisory.Merge(records...)
		url, _, _ := a.Repository()
		fixed := slices.ContainsFunc(a.Ranges, func(r advisory.Range) bool { return r.Fixed == "1.10" })
		if err != nil || a.ID != "CVE-2026-1234" || a.Description != "A flaw." || url != "https://github.com/o/r" || a.Modified.Day() != 3 || !fixed && a.Sources[0] != advisory.NVD {
			t.Errorf("%s\ngives %+v, %v", text, a, err)
		}
	}
}

func TestRecordsInAnyMixAndAroundDamage(t *testing.T) {
	f := formats(t)
	for text, want := range map[string][2]int{ // records and problems
		strings.Join(f, "\n"):                                   {3, 0},
		"[" + strings.Join(f, ",") + "]":                        {3, 0},
		`{"vulnerabilities": [` + f[1] + "]}\n[" + f[2] + "]":   {2, 0},
		f[0] + "\n" + f[1][:40] + "\n" + f[2]:                   {2, 1},
		"[" + f[0] + `, {"what": 1}, ` + f[2] + "]":             {2, 1},
		osvYAML + "---\n" + strings.ToLower(osvYAML[:3]) + " [": {1, 1},
	} {
		records, err := feeds.Parse("f", []byte(text))
		if got := [2]int{len(records), len(feeds.Problems(err))}; got != want {
			t.Errorf("%s\ngives %v, want %v: %v", text, got, want, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	f := formats(t)
	bomb := "id: X-1\nmodified: 2026-01-01\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := '1'; i <= '9'; i++ {
		bomb += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"": "empty", "<html>": "HTML", "\x1f\x8b\x08": "compressed", "CVE-2026-1234\n": "ids",
		`{"message": "API rate limit exceeded"}`: "error reply", `{"CVE_data_meta": {}}`: "CVE JSON 4",
		strings.Repeat("[", 1e6): "nested", bomb: "limit",
		strings.Replace(f[0], "A flaw.", strings.Repeat("x", 9<<20), 1): "8 MiB",
		strings.Replace(f[1], "2026-02-03T", "02/03/2026 ", 1):          "ambiguous",
	} {
		_, err := feeds.Parse("saved.json", []byte(text))
		if !errors.As(err, new(*feeds.RecordError)) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "saved.json") {
			t.Errorf("%.40q: want %q, got %.200v", text, want, err)
		}
	}
}

func TestLimitsSitAboveRealRecords(t *testing.T) {
	f := formats(t)
	page := `{"vulnerabilities": [` + strings.Repeat(f[1]+",", 1999) + strings.Replace(f[1], "A flaw.", strings.Repeat("x", 700<<10), 1) + "]}"
	if records, err := feeds.Parse("f", []byte(page)); err != nil || len(records) != 2000 {
		t.Errorf("%d records: %v", len(records), err)
	}
}

func TestRejectionIsReadFromTheState(t *testing.T) {
	for _, r := range []feedtest.Record{{Rejected: true}, {Description: "** REJECT ** or not"}} {
		r.ID = "CVE-2026-1234"
		for _, record := range []any{r.CVE(), r.NVD()} {
			text, _ := json.Marshal(record)
			if got, err := feeds.Parse("f", text); err != nil || got[0].Rejected != r.Rejected {
				t.Errorf("%s gives %+v, %v", text, got, err)
			}
		}
	}
}

func TestSamplesOfRealRecords(t *testing.T) {
	names, _ := filepath.Glob("../../shared/samples/*/*")
	if len(names) == 0 {
		t.Skip("there are no samples beside the work tree")
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := feeds.Parse(name, data); err != nil && !strings.Contains(name, "delta") {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range append(formats(f), osvYAML) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records, err := feeds.Parse("f", data)
		if len(records) == 0 && err == nil {
			t.Error("nothing was read, in silence")
		}
		for _, a := range advisory.Group(records) {
			a.Repository()
			if _, err := json.Marshal(a); err != nil || a.ID == "" {
				t.Errorf("%+v cannot be published: %v", a, err)
			}
		}
	})
}
