package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

// fileName returns where below --out a result's text goes.
func (f outputFlags) fileName(id, text string) (string, error) {
	// Ids come from records, and not every system allows ":" in a name.
	name := strings.ReplaceAll(result.SubjectToken(id), ":", "_")
	switch {
	case f.Format == "osv" && f.OSVGitHub:
		return osv.GitHubPath([]byte(text))
	case f.Format == "text":
		return name + ".txt", nil
	}
	return name + ".json", nil
}

// save writes a result's file, in place of an earlier one of the same advisory.
func (p *printer) save(id, text string) error {
	name, err := p.flags.fileName(id, text)
	if err != nil {
		p.skip(id, err)
		return nil
	}
	if owner, taken := p.owners[name]; taken && owner != id {
		p.skip(id, fmt.Errorf("its file %s was already written for %s", name, owner))
		return nil
	}
	path := filepath.Join(p.flags.Out, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := storage.Replace(path, []byte(text)); err != nil {
		return err
	}
	if p.owners == nil {
		p.owners = map[string]string{}
	}
	p.owners[name] = id
	return p.console.print(path + "\n")
}
