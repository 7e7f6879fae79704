//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

type object = map[string]any

type testCase struct {
	ID, Repo, Description string
	Reserved, Published   *string
	OSV                   object
}

func readCases(name string) (cases []testCase) {
	for line := range strings.Lines(string(must(os.ReadFile(name)))) {
		var c testCase
		check(json.Unmarshal([]byte(line), &c))
		cases = append(cases, c)
	}
	return cases
}

// write saves cases as advisories: a CVE record that states the repository, and the OSV record.
func (b *bench) write(cases []testCase) string {
	var lines []byte
	for _, c := range cases {
		records := []object{{
			"cveMetadata": object{"cveId": c.ID, "state": "PUBLISHED", "dateReserved": c.Reserved, "datePublished": c.Published},
			"containers": object{"cna": object{
				"descriptions": []object{{"lang": "en", "value": c.Description}},
				"affected":     []object{{"repo": "https://github.com/" + c.Repo}},
			}},
		}}
		if c.OSV != nil {
			// An id of its own keeps two cases with one record apart.
			c.OSV["id"], c.OSV["aliases"] = "CASE-"+c.ID, []string{c.ID}
			records = append(records, c.OSV)
		}
		lines = append(append(lines, must(json.Marshal(records))...), '\n')
	}
	name := filepath.Join(b.folder(), "advisories.jsonl")
	check(os.WriteFile(name, lines, 0o600))
	return name
}
