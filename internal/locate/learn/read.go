package learn

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
)

// Corpus is the records to learn from.
type Corpus struct {
	// Before, unless zero, leaves out the records that were not published before it.
	Before  time.Time
	Records []advisory.Advisory
	// Skipped counts the values that are no record.
	Skipped int
}

// Read adds the records in a file of JSON values, or in all such files below a folder.
func (c *Corpus) Read(ctx context.Context, root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case entry.IsDir(), path != root && !slices.Contains([]string{".json", ".jsonl"}, filepath.Ext(path)):
			return ctx.Err()
		}
		return c.readFile(ctx, path)
	})
}

func (c *Corpus) readFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	values := json.NewDecoder(bufio.NewReader(file))
	for ctx.Err() == nil {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		c.add(path, value)
	}
	return ctx.Err()
}

func (c *Corpus) add(path string, value []byte) {
	records, ok := parseUbuntu(value)
	if !ok {
		records, _ = feeds.Parse(path, value) // a bad record is one of very many, and is counted
	}
	if len(records) == 0 {
		c.Skipped++
	}
	for _, record := range records {
		published := ownDate(record)
		if record.Rejected || record.Withdrawn || published.IsZero() {
			continue
		}
		if c.Before.IsZero() || published.Before(c.Before) {
			record.OSV = nil
			c.Records = append(c.Records, record)
		}
	}
}

// ownDate is when a record was published. A database may take up a CVE years late, and gives both dates.
func ownDate(record advisory.Advisory) time.Time {
	var osv struct{ Published time.Time }
	if json.Unmarshal(record.OSV, &osv) == nil && !osv.Published.IsZero() {
		return osv.Published
	}
	return record.Published
}

// ubuntu is the source of the records of the Ubuntu CVE Tracker.
const ubuntu = "ubuntu"

// ubuntuRecord is an entry of the Ubuntu CVE Tracker, as vuls-data-update writes it in JSON.
type ubuntuRecord struct {
	Candidate   string   `json:"candidate"`
	Description string   `json:"description"`
	PublicDate  string   `json:"public_date"`
	References  []string `json:"references"`
	Bugs        []string `json:"bugs"`
	// Packages are keyed by release, and then by name.
	Packages map[string]map[string]struct {
		Patches []struct{ Source, Text string } `json:"patches"`
	} `json:"packages"`
}

func parseUbuntu(value []byte) ([]advisory.Advisory, bool) {
	var r ubuntuRecord
	if !bytes.Contains(value, []byte(`"candidate"`)) || json.Unmarshal(value, &r) != nil || !advisory.IsCVE(r.Candidate) {
		return nil, false
	}
	a := advisory.Advisory{ID: r.Candidate, Record: r.Candidate, Sources: []string{ubuntu}, Description: r.Description}
	day, _, _ := strings.Cut(r.PublicDate, " ")
	a.Published, _ = time.Parse(time.DateOnly, day) // one with no date is left out

	names := map[string]bool{}
	links := slices.Concat(r.References, r.Bugs)
	for _, release := range r.Packages {
		for name, pkg := range release {
			names[name] = true
			for _, patch := range pkg.Patches {
				if patch.Source == "upstream" {
					link, _, _ := strings.Cut(patch.Text, " ")
					links = append(links, link)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		a.Packages = append(a.Packages, advisory.Package{Ecosystem: "Ubuntu", Name: name})
	}
	for _, link := range slices.Compact(slices.Sorted(slices.Values(links))) {
		a.References = append(a.References, advisory.Reference{URL: link})
	}
	return []advisory.Advisory{a}, true
}
