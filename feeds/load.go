package feeds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

// Load reads what a user named: "-" for stdin, a file, a folder, or a CVE or
// GHSA id or the URL of its page. Only an id is looked up in the sources. Like
// [Parse], it returns the records that it could read even with an error.
func Load(ctx context.Context, name string, stdin io.Reader, sources ...Feed) ([]advisory.Advisory, error) {
	if name == "-" {
		return Read("standard input", stdin)
	}
	info, err := os.Stat(name)
	id, isID := advisory.ParseID(name)
	switch {
	// A folder named after a CVE is more often notes or an exploit than its records.
	case isID && (err != nil || info.IsDir()):
		return Lookup(ctx, id, sources...)
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(name, "://"):
		return nil, &RecordError{File: name, Err: errors.New("is not an advisory's page at NVD, cve.org, GitHub or osv.dev")}
	case errors.Is(err, fs.ErrNotExist):
		return nil, &RecordError{File: name, Err: fmt.Errorf("%w, and is not a CVE or GHSA id", fs.ErrNotExist)}
	case err == nil && info.IsDir():
		return readFolder(ctx, name)
	}
	return readFile(name)
}

func readFile(name string) ([]advisory.Advisory, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, &RecordError{File: name, Err: terse.WithoutPath(err)}
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileSize {
		return nil, &RecordError{File: name, Err: errTooLarge}
	}
	return Read(name, file)
}

// readFolder reads every file below a folder but hidden ones. It complains
// only of files that hold a record or are named like one: a README may lie there too.
func readFolder(ctx context.Context, folder string) ([]advisory.Advisory, error) {
	var records []advisory.Advisory
	var problems []error
	// With a final separator, the walk follows a link to the folder.
	root := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			problems = append(problems, &RecordError{File: name, Err: terse.WithoutPath(err)})
			return nil
		}
		hidden := name != root && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		if info, err := os.Stat(name); hidden || err == nil && !info.Mode().IsRegular() {
			return nil
		}
		found, err := readFile(name)
		records = append(records, found...)
		expected := slices.Contains([]string{".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".gz", ".zip"}, strings.ToLower(filepath.Ext(name)))
		if len(found) > 0 || expected && !errors.Is(err, errNoRecords) {
			problems = append(problems, err)
		}
		return ctx.Err()
	})
	if err = errors.Join(append(problems, err)...); err == nil && len(records) == 0 {
		err = &RecordError{File: folder, Err: errNoRecords}
	}
	return records, err
}

// Lookup asks every source for an id, and for a GHSA id also for its CVE. It
// returns [ErrNotFound] only if all of them answered and none has it. If some
// failed, it returns their errors along with what the others had.
func Lookup(ctx context.Context, id string, sources ...Feed) ([]advisory.Advisory, error) {
	parsed, ok := advisory.ParseID(id)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s is not a CVE or GHSA id: %w", quote(id), ErrNotFound)
	case len(sources) == 0:
		return nil, fmt.Errorf("look up %s: no feed is enabled", parsed)
	}
	records, err := ask(ctx, parsed, sources)
	var cves []string
	for _, r := range records {
		cves = append(cves, slices.DeleteFunc(r.IDs(), func(id string) bool { return !advisory.IsCVE(id) })...)
	}
	if advisory.IsCVE(parsed) {
		cves = []string{parsed}
	} else {
		for _, cve := range slices.Compact(slices.Sorted(slices.Values(cves))) {
			more, failed := ask(ctx, cve, sources)
			records, err = append(records, more...), errors.Join(err, failed)
		}
	}
	if len(records) == 0 && err == nil {
		return nil, fmt.Errorf("look up %s: %w in the feeds", parsed, ErrNotFound)
	}

	// A record of several CVEs must not bring in those that were not asked for.
	var kept []advisory.Advisory
	for _, record := range records {
		for _, r := range record.PerCVE() {
			repeated := slices.ContainsFunc(kept, func(k advisory.Advisory) bool { return k.ID == r.ID && k.Origin() == r.Origin() })
			if !repeated && (!advisory.IsCVE(r.ID) || slices.Contains(cves, r.ID)) {
				kept = append(kept, r)
			}
		}
	}
	return kept, err
}

func ask(ctx context.Context, id string, sources []Feed) ([]advisory.Advisory, error) {
	found, errs := make([][]advisory.Advisory, len(sources)), make([]error, len(sources))
	var group sync.WaitGroup
	for i, source := range sources {
		group.Go(func() {
			var err error
			if found[i], err = source.Lookup(ctx, id); err != nil && !errors.Is(err, ErrNotFound) {
				errs[i] = fmt.Errorf("look up %s: %w", id, err)
			}
		})
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}
