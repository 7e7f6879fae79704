package feeds_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// zipped takes names and contents in turn.
func zipped(entries ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(entries); i += 2 {
		entry, _ := w.Create(entries[i])
		_, _ = io.WriteString(entry, entries[i+1])
	}
	_ = w.Close()
	return packed.String()
}

// bulky is an NVD record with padding that no parser keeps.
func bulky(n, size int) string {
	text, _ := json.Marshal(feedtest.Record{ID: fmt.Sprint("CVE-2031-", 1000+n), Description: "Größe"}.NVD())
	return `{"padding": "` + strings.Repeat("é", size/2) + `", ` + string(text[1:])
}

// streamed reads content from standard input, and returns the count of records and the problems.
func streamed(t *testing.T, name, content string) (records int, problems string) {
	t.Helper()
	for record, err := range feeds.Stream(t.Context(), name, strings.NewReader(content)) {
		switch {
		case err != nil:
			problems += err.Error() + "\n"
		case record.Description != "Größe":
			t.Errorf("%s has the description %.40q", record.ID, record.Description)
		default:
			records++
		}
	}
	return records, problems
}

func TestPackedFiles(t *testing.T) {
	one, two := bulky(1, 0), bulky(2, 0)
	list := zipped("cves/deltaLog.json", `[{"fetchTime": "2031-01-01", "numberOfChanges": 0}]`, "README.md", "# The list",
		"cves/2031/1xxx/CVE-2031-1001.json", one, "__MACOSX/._CVE.json", "\x00\x05\x16\x07\x00", "cves/2031/1xxx/CVE-2031-1002.json", two)
	page := gzipped(`{"totalResults": 2, "vulnerabilities": [` + one + "," + two + "]}")
	for name, c := range map[string]struct {
		content string
		records int
		problem string
	}{
		"zip":             {list, 2, ""},
		"zip in a zip":    {zipped("cves.zip", list), 2, ""},
		"gzip":            {page, 2, ""},
		"bad entry":       {zipped("a.json", one, "b.json", "{"), 1, "/b.json:1: is cut short"},
		"cut zip":         {list[:len(list)/2], 0, "incomplete zip"},
		"cut gzip":        {page[:len(page)-4], 2, "is cut short"},
		"nothing of use":  {zipped("README.md", "# The list"), 0, "holds no advisory records"},
		"too many layers": {gzipped(gzipped(gzipped(page))), 0, "packed deeper"},
	} {
		file := filepath.Join(t.TempDir(), "input")
		if err := os.WriteFile(file, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{"-", file} {
			records, problems := streamed(t, source, c.content)
			if records != c.records || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
				t.Errorf("%s from %s: %d records, and %q", name, source, records, problems)
			}
		}
	}
}

func TestExpansionIsBounded(t *testing.T) {
	// Members of a gzip file may follow one another, which makes a bomb cheap to build.
	blanks := strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 5000)
	if _, problems := streamed(t, "-", gzipped(blanks)); !strings.Contains(problems, "more than the limit") {
		t.Errorf("five gigabytes of blanks give %q", problems)
	}
}

func TestTextsLongerThanAWindow(t *testing.T) {
	const size = 12
	var items, documents []string
	for n := range size {
		items = append(items, bulky(n, 900_001))
		documents = append(documents, fmt.Sprintf("---\nid: OSV-%d\ndetails: Größe\n# %s\n", n, strings.Repeat("x", 900_000)))
	}
	lines := strings.Join(items, "\r\n")
	array := "[\n  " + strings.Join(items, ",\n  ") + "\n]"
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + lines)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, c := range map[string]struct {
		content string
		records int
		problem string
	}{
		"lines":         {lines, size, ""},
		"UTF-16":        {string(wide), size, ""},
		"YAML":          {strings.Join(documents, ""), size, ""},
		"page":          {`{"format": "NVD_CVE", "vulnerabilities": ` + array + `, "totalResults": 12}`, size, ""},
		"late damage":   {lines + "\n" + items[0][:50] + "\n" + items[0], size + 1, "standard input:13: is cut short"},
		"cut array":     {strings.TrimSuffix(array, "]"), size, "is cut short"},
		"a huge record": {bulky(99, 10<<20) + "\n" + items[0], 1, "8 MiB"},
	} {
		if records, problems := streamed(t, "-", c.content); records != c.records || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
			t.Errorf("%s: %d records, and %.300q", name, records, problems)
		}
	}
}
