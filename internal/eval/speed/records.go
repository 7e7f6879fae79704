//go:build linux

package main

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// cveRecord is a real record in CVE JSON 5.
type cveRecord struct {
	id   string
	text []byte
}

// readRecords takes up to limit records from a git repository of them, evenly over its files.
func readRecords(repository string, limit int) []cveRecord {
	isRecord := func(name string) bool { return strings.HasPrefix(path.Base(name), "CVE-") && path.Ext(name) == ".json" }
	total := 0
	for name := range strings.FieldsSeq(git(repository, "ls-tree", "-r", "--name-only", "HEAD")) {
		if isRecord(name) {
			total++
		}
	}
	archive := gitCommand(repository, "archive", "HEAD")
	files := tar.NewReader(bufio.NewReader(must(archive.StdoutPipe())))
	check(archive.Start())
	var records []cveRecord
	for seen := 0; ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			check(archive.Wait())
			return records
		}
		check(err)
		if !isRecord(header.Name) {
			continue
		}
		seen++
		var text bytes.Buffer
		if len(records) < seen*limit/total && json.Compact(&text, must(io.ReadAll(files))) == nil {
			records = append(records, cveRecord{strings.TrimSuffix(path.Base(header.Name), ".json"), text.Bytes()})
		}
	}
}

// writeZip writes that many records, a file each as in the CVE list's own zip.
// They are repeated as needed, under new ids that count from first.
func (b *bench) writeZip(records []cveRecord, first, count int) string {
	name := filepath.Join(b.folder(), "cves.zip")
	file := must(os.Create(name))
	archive := zip.NewWriter(file)
	packer := must(flate.NewWriter(nil, flate.BestSpeed))
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		packer.Reset(w)
		return packer, nil
	})
	for i := range count {
		r := records[i%len(records)]
		id := fmt.Sprint(r.id[:len("CVE-2000-")], 1_000_000+first+i)
		entry := must(archive.Create("cves/" + id[4:8] + "/" + id[9:13] + "xxx/" + id + ".json"))
		must(entry.Write(bytes.ReplaceAll(r.text, []byte(r.id), []byte(id))))
	}
	check(errors.Join(archive.Close(), file.Close()))
	return name
}

// splitByRepository asks `trace`, which can reach no repository, for which records it finds one.
func (b *bench) splitByRepository(records []cveRecord, offline []string) (without, with []cveRecord) {
	trace := b.patchtrace(b.folder(), append([]string{"trace", "--format", "json", b.writeZip(records, 0, len(records))}, offline...)...)
	output, _ := trace.Output() // it fails for each repository
	results := json.NewDecoder(bytes.NewReader(output))
	for _, record := range records {
		var r result.Result
		check(results.Decode(&r))
		if r.Status == result.NoRepository {
			without = append(without, record)
		} else {
			with = append(with, record)
		}
	}
	return without, with
}
