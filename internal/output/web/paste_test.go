package web

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPasteGivesItsRecordsAndIDsWhateverSurroundsThem(t *testing.T) {
	const (
		record = `{"id": "OSV-1", "modified": "2026-01-01T00:00:00Z", "details": "A flaw."}`
		spread = "{\n\"id\": \"OSV-1\",\n\"aliases\": [\n\"GHSA-2222-3333-4444\",\n  \"GHSA-5555-6666-7777\"\n]\n}"
		yaml   = "id: OSV-1\naliases:\n- GHSA-2222-3333-4444\ndetails: |\n  CVE-2026-9999\n"
	)
	for _, c := range []struct {
		text    string
		records int
		ids     string
		// problems lists where each is.
		problems string
	}{
		{`flaw."}` + "\n" + record + "\n" + record, 2, "", "in:1"},
		{"CVE-2026-1000\n" + record + "\ncve-2026-1001, CVE-2026-1002", 1, "CVE-2026-1000 CVE-2026-1001 CVE-2026-1002", ""},
		{"Here is the record you asked for.\n\n" + record, 1, "", "in:1"},
		{"See this one: " + record, 1, "", "in:1"},
		{"Two of them\n  " + record + "\n  " + record, 2, "", "in:1"},
		{"```json\n" + spread + "\n```", 1, "", ""},
		{"```yaml\n" + yaml + "```", 1, "", ""},
		{record + "\n{\"id\": \"OSV-2\", \"modi\n" + record + "\n{}", 2, "", "in:2 in:4"},
		{"Please see CVE-2026-1000 (and CVE-2026-1001).\nThanks\n- CVE-2026-1002", 0, "CVE-2026-1000 CVE-2026-1001 CVE-2026-1002", "in:2"},
		{`{"ids": ["CVE-2026-1000", "nothing"]}`, 0, "CVE-2026-1000", "in:2"},
		{`["CVE-2026-1000"`, 0, "", "in:1"},
		{" \n", 0, "", ""},
	} {
		p := readPaste("in", []byte(c.text))
		var places []string
		for _, problem := range p.problems {
			place, _, _ := strings.Cut(problem.Error(), ": ")
			places = append(places, place)
		}
		got := fmt.Sprint(len(p.records), p.ids, places)
		if want := fmt.Sprintf("%d [%s] [%s]", c.records, c.ids, c.problems); got != want {
			t.Errorf("%q gives %s, want %s: %v", c.text, got, want, p.problems)
		}
	}
}
