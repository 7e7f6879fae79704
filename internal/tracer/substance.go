package tracer

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"regexp"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

var speaksOfSecurity = regexp.MustCompile(`(?i)cve-|ghsa-|secur|vulnerab`)

// Substance is like [View.State], but commits that only edit documentation, and
// say nothing of security, do not change it.
func (v *View) Substance() string {
	// Commits are numbered differently on each machine, so their order must not count.
	var commitSet commits.Hash
	for i := range v.log.Commits {
		if c := &v.log.Commits[i]; v.log.Live[i] && !onlyDocuments(c) {
			subtle.XORBytes(commitSet[:], commitSet[:], c.Hash[:])
		}
	}
	digest := sha256.New()
	digest.Write(commitSet[:])
	if v.index.Partial() {
		digest.Write([]byte(partialKind))
	}
	for _, tag := range v.log.Tags {
		digest.Write([]byte(tag.Name))
		digest.Write(v.log.Commits[tag.Commit].Hash[:])
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:12])
}

func onlyDocuments(c *commits.Commit) bool {
	if len(c.Files) == 0 || len(c.Files) < int(c.FileCount) || len(c.AddedIDs) > 0 {
		return false
	}
	if slices.ContainsFunc(c.Files, func(f commits.File) bool { return f.Kind != commits.Doc }) {
		return false
	}
	return !speaksOfSecurity.MatchString(c.Message)
}
