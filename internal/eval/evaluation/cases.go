// Package evaluation measures the rankers on cases whose fixes are known, and
// exports what ranking/train fits on. Features are computed here, by the code
// that ranks, and nowhere else.
package evaluation

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

// Case is an advisory with its known fixes: one line of a case file.
type Case struct {
	ID string `json:"id"`
	// Repo is a URL, a path, or GitHub's "owner/name".
	Repo        string          `json:"repo"`
	Reserved    string          `json:"reserved"`
	Published   string          `json:"published"`
	Description string          `json:"description"`
	OSV         json.RawMessage `json:"osv"`
	Fixes       []string        `json:"fixes"`

	// text is what the paper's setting sees; full adds the OSV record.
	text, full advisory.Advisory
}

// Parser reads an advisory record of any format.
type Parser func(record []byte) (advisory.Advisory, error)

var fullHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// ReadCases reads JSON Lines. A bad line is reported, and the others are kept.
func ReadCases(name string, data []byte, parse Parser) (cases []Case, errs []error) {
	for i, line := range strings.Split(string(data), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var c Case
		err := json.Unmarshal([]byte(line), &c)
		if err == nil {
			err = c.prepare(parse)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: line %d: %w", name, i+1, err))
			continue
		}
		cases = append(cases, c)
	}
	return cases, errs
}

func (c *Case) prepare(parse Parser) (err error) {
	if c.ID == "" || c.Repo == "" || len(c.Fixes) == 0 {
		return errors.New("a case needs an id, a repo and fixes")
	}
	for i, fix := range c.Fixes {
		if c.Fixes[i] = strings.ToLower(fix); !fullHash.MatchString(c.Fixes[i]) {
			return fmt.Errorf("%s: the fix %q is not a full commit hash", c.ID, fix)
		}
	}
	slices.Sort(c.Fixes)
	c.Fixes = slices.Compact(c.Fixes)
	cve := advisory.Advisory{ID: c.ID, Record: c.ID, Sources: []string{advisory.MITRE}, Description: c.Description}
	if cve.Reserved, err = parseDate(c.Reserved); err != nil {
		return fmt.Errorf("%s: %w", c.ID, err)
	}
	if cve.Published, err = parseDate(c.Published); err != nil {
		return fmt.Errorf("%s: %w", c.ID, err)
	}
	c.text, c.full = advisory.Merge(cve), advisory.Merge(cve)
	if !c.hasRecord() {
		return nil
	}
	record, err := parse(c.OSV)
	if err != nil {
		return fmt.Errorf("%s: %w", c.ID, err)
	}
	// One record may name several CVEs, and each case is asked on its own.
	record.ID, record.Aliases = c.ID, slices.DeleteFunc(append(record.Aliases, record.ID), advisory.IsCVE)
	c.full = advisory.Merge(cve, record)
	return nil
}

func (c *Case) hasRecord() bool { return len(c.OSV) > 0 && string(c.OSV) != "null" }

func parseDate(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("the date %q is not like 2021-09-16T14:40:00Z", text)
}

// The settings: how much of a case the ranker sees.
const (
	Text = "text" // the description and the two dates
	Full = "full" // also the OSV record
)

func (c *Case) advisory(setting string) advisory.Advisory {
	if setting == Text {
		return c.text
	}
	return c.full
}
