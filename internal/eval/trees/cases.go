package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"os"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
)

// The labels of a tag.
const (
	affected = "affected"
	safe     = "safe"
)

// testCase is a flaw with its fixes, and the tags that have it and do not.
type testCase struct {
	ID, Repo, Description string
	Fixes, Affected, Safe []string
}

// advisory links the fixes, and gives no versions.
func (c testCase) advisory() advisory.Advisory {
	a := advisory.Advisory{ID: c.ID, Description: c.Description}
	for _, fix := range c.Fixes {
		a.References = append(a.References, advisory.Reference{URL: "https://github.com/" + c.Repo + "/commit/" + fix})
	}
	return a
}

func readCases(file string) (byRepo map[string][]testCase, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	byRepo = map[string][]testCase{}
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var c testCase
		if err := decoder.Decode(&c); err != nil {
			return nil, err
		}
		byRepo[c.Repo] = append(byRepo[c.Repo], c)
	}
	return byRepo, nil
}

// question is one case, asked of one tag.
type question struct {
	testCase
	tag, label string
}

// draw picks up to n tags of each label for each case. A repository's tags are
// shuffled once, so its cases often draw the same, and share an export.
func draw(cases []testCase, n int, seed string) (byTag map[string][]question) {
	shuffle := func(a, b string) int {
		first := sha256.Sum256([]byte(seed + a))
		second := sha256.Sum256([]byte(seed + b))
		return bytes.Compare(first[:], second[:])
	}
	byTag = map[string][]question{}
	for _, c := range cases {
		for label, tags := range map[string][]string{affected: c.Affected, safe: c.Safe} {
			shuffled := slices.SortedFunc(slices.Values(tags), shuffle)
			for _, tag := range shuffled[:min(n, len(shuffled))] {
				byTag[tag] = append(byTag[tag], question{c, tag, label})
			}
		}
	}
	return byTag
}
