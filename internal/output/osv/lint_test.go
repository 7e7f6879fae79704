package osv_test

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

func TestExportsAreMendedForTheLinter(t *testing.T) {
	npm := advisory.Package{Ecosystem: "npm", Name: "notes"}
	for name, c := range map[string]struct {
		advisory.Advisory
		want string
	}{
		"no package": {advisory.Advisory{}, `"affected":[{"database_specific":{"versions_unknown":true,"repository":"` + repository + `"}}]`},
		"an empty span": {
			advisory.Advisory{Ranges: []advisory.Range{{Package: npm, Introduced: "1.2", Fixed: "1.2"}}},
			`"events":[{"introduced":"0"},{"fixed":"1.2"}]`,
		},
		"a bad address": {
			advisory.Advisory{OSV: []byte(`{"id": "CVE-2026-1000", "references": [{"type": "WEB", "url": "example.com/50%"}]}`)},
			`"https://example.com/50%25"`,
		},
		"repeated names": {
			advisory.Advisory{OSV: []byte(`{"id": "CVE-2026-1000", "aliases": ["A-1", "A-1", "CVE-2026-1000"], "upstream": ["A-1", "B-1"]}`)},
			`"aliases":["A-1"],"upstream":["B-1"]`,
		},
	} {
		c.ID = "CVE-2026-1000"
		data, err := osv.Export(c.Advisory, answer(result.Uncertain), osv.Options{})
		if err != nil || !strings.Contains(string(data), c.want) {
			t.Errorf("%s: %s (%v)", name, data, err)
		}
	}
}

func TestARangeThatEndsAtADoubtedLinkIsNotPassedOn(t *testing.T) {
	a := advisory.Advisory{ID: "CVE-2026-1000", OSV: []byte(`{"id": "CVE-2026-1000", "affected": [{"ranges": [
		{"type": "GIT", "repo": "` + repository + `", "events": [{"introduced": "0"}, {"fixed": "` + hash("d") + `"}]}]}]}`)}
	for status, wantRange := range map[result.Status]bool{result.Uncertain: false, result.Confirmed: true} {
		r := answer(status)
		r.Candidates[1].Doubt = &result.Note{Kind: result.DoubtNoCode}
		data, err := osv.Export(a, r, osv.Options{})
		if text := string(data); err != nil || strings.Contains(text, hash("d")) || strings.Contains(text, `"GIT"`) != wantRange {
			t.Errorf("%s: %s (%v)", status, text, err)
		}
	}
}
