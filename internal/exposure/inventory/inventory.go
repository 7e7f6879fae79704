// Package inventory knows the packages that the operator uses, from SBOMs and
// package URLs, and says which of them an advisory concerns.
//
// It opens no connection, so no name in it leaves the process.
package inventory

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

const maxSBOMSize = 256 << 20

// Options say what is in use.
type Options struct {
	// SBOMs are the paths of CycloneDX or SPDX files in JSON.
	SBOMs []string
	// Watch holds package URLs, with or without a version, and patterns of repositories.
	Watch []string
	// Locate returns a package's repository, or "". It must not use the network.
	Locate func(advisory.Package) string
	Logger *slog.Logger
}

// NamesPackages reports whether there is anything to make an inventory of.
func (o Options) NamesPackages() bool {
	return len(o.SBOMs) > 0 || slices.ContainsFunc(o.Watch, versions.IsPURL)
}

// Inventory is safe for concurrent use.
type Inventory struct {
	options  Options
	named    []versions.PURL
	patterns []string

	mu      sync.Mutex
	files   []*sbomFile
	current *Snapshot
}

// sbomFile holds the packages of a file as it was last read with success.
type sbomFile struct {
	path     string
	packages []versions.PURL
	// seen is the file at the last attempt, or nil if it was absent then.
	seen os.FileInfo
}

// Open fails if a file or a package URL cannot be read.
func Open(o Options) (*Inventory, error) {
	v := &Inventory{options: o}
	for _, text := range o.Watch {
		if !versions.IsPURL(text) {
			v.patterns = append(v.patterns, text)
			continue
		}
		purl, err := versions.ParsePURL(text)
		if err != nil {
			return nil, err
		}
		v.named = append(v.named, purl)
	}
	for _, path := range o.SBOMs {
		file := &sbomFile{path: path}
		if err := file.read(o.Logger); err != nil {
			return nil, fmt.Errorf("SBOM %s: %w", path, err)
		}
		v.files = append(v.files, file)
	}
	v.rebuild()
	return v, nil
}

// Now returns what is in use. It first reads each file that has changed; one
// that is absent or broken keeps the packages that it last had.
func (v *Inventory) Now() *Snapshot {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, file := range v.files {
		if !file.changed() {
			continue
		}
		if err := file.read(v.options.Logger); err != nil {
			v.options.Logger.Warn("could not read an SBOM again; its last packages stand", "file", file.path, "error", err)
			continue
		}
		v.rebuild()
	}
	return v.current
}

func (v *Inventory) rebuild() {
	packages := slices.Clone(v.named)
	for _, file := range v.files {
		packages = append(packages, file.packages...)
	}
	v.current = newSnapshot(packages, v.patterns, v.options.Locate)
}

func (f *sbomFile) changed() bool {
	now, err := os.Stat(f.path)
	if err != nil || f.seen == nil {
		return (err == nil) != (f.seen != nil)
	}
	return !os.SameFile(now, f.seen) || now.Size() != f.seen.Size() || !now.ModTime().Equal(f.seen.ModTime())
}

func (f *sbomFile) read(log *slog.Logger) (err error) {
	f.seen, err = os.Stat(f.path)
	switch {
	case err != nil:
		return terse.WithoutPath(err)
	case !f.seen.Mode().IsRegular():
		return errors.New("is not a plain file")
	case f.seen.Size() > maxSBOMSize:
		return fmt.Errorf("is larger than %d MiB", maxSBOMSize>>20)
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return terse.WithoutPath(err)
	}
	packages, err := parseSBOM(data)
	if err != nil {
		return err
	}
	f.packages = packages
	if len(packages) == 0 {
		log.Warn("an SBOM lists no package, so it matches no advisory", "file", f.path)
	} else {
		log.Info("read an SBOM", "file", f.path, "packages", len(packages))
	}
	return nil
}
