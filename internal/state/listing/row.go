package listing

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/result"
)

// Waiting is the status of a row whose advisory has no result yet. Its Revision is 0.
const Waiting result.Status = "waiting"

// Row is a result in brief. Commit, Subject and Confidence are the first candidate's.
type Row struct {
	ID         string        `json:"id"`
	Revision   int           `json:"revision"`
	Status     result.Status `json:"status"`
	Updated    time.Time     `json:"updated,omitzero"`
	Published  time.Time     `json:"published,omitzero"`
	Summary    string        `json:"summary,omitempty"`
	Severity   string        `json:"severity,omitempty"`
	Repository string        `json:"repository,omitempty"`
	Reason     string        `json:"reason,omitempty"`
	Commit     string        `json:"commit,omitempty"`
	Subject    string        `json:"subject,omitempty"`
	Confidence float64       `json:"confidence,omitempty"`
	Warnings   int           `json:"warnings,omitempty"`
	Verdicts   int           `json:"verdicts,omitempty"`
	// Conclusion is a curator's standing verdict on the advisory as a whole.
	Conclusion string `json:"conclusion,omitempty"`
	// Standing is that of the version that the query asked about: affected or unknown.
	Standing versions.Standing `json:"standing,omitempty"`
	// Cursor selects the rows after this one, in the order of the query that gave it.
	Cursor string `json:"-"`
}

// Brief is all that the file keeps of a result: its row, and what [Query.About] reads.
type Brief struct {
	Row
	Packages []result.Package `json:"packages,omitempty"`
	Ranges   []result.Range   `json:"ranges,omitempty"`
}

func briefOf(r result.Result) Brief {
	row := Row{
		ID: r.ID, Revision: r.Revision, Status: r.Status, Updated: r.Updated, Published: r.Published,
		Summary: r.Summary, Severity: r.Severity, Repository: r.Repository, Reason: r.Reason,
		Warnings: len(r.Warnings), Verdicts: len(r.Verdicts), Conclusion: r.Concluded(),
	}
	if len(r.Candidates) > 0 {
		first := r.Candidates[0]
		row.Commit = first.Commit
		row.Subject = first.Subject
		row.Confidence = first.Confidence
	}
	brief := Brief{Row: row, Packages: r.Packages}
	if r.Stated != nil {
		brief.Ranges = r.Stated.Ranges
	}
	return brief
}

// wordsOf returns what a search reads, each word once. A CVE id and the hashes
// are searched where the entry has them: as words they would double the index.
func wordsOf(r result.Result) []string {
	texts := slices.Concat([]string{r.Summary, r.Severity, r.Repository}, r.Aliases, r.CWEs)
	if !advisory.IsCVE(r.ID) {
		texts = append(texts, r.ID)
	}
	if len(r.Candidates) > 0 {
		texts = append(texts, r.Candidates[0].Subject)
	}
	for _, p := range r.Packages {
		texts = append(texts, p.Name)
	}
	words := splitWords(strings.Join(texts, " "))
	slices.Sort(words)
	return slices.Compact(words)
}

func splitWords(text string) []string { return strings.Fields(strings.ToLower(text)) }

const (
	// Of each hash the first hashDigits are kept, and a search needs minHashDigits.
	hashDigits    = 16
	minHashDigits = 7
	hashSize      = hashDigits / 2
)

// hashesOf packs the beginnings of the commits that a result names.
func hashesOf(r result.Result) string {
	var packed []byte
	add := func(hash string) {
		if prefix, ok := parseHashPrefix(hash); ok {
			packed = binary.BigEndian.AppendUint64(packed, prefix.bits)
		}
	}
	for _, c := range r.Candidates {
		add(c.Commit)
		for _, e := range c.Equivalents {
			add(e.Commit)
		}
		for _, p := range c.Parts {
			add(p.Commit)
		}
	}
	for _, v := range r.Verdicts {
		add(v.Commit)
	}
	return string(packed)
}

// hashPrefix is the start of a hash, in the bits that its mask has set.
type hashPrefix struct{ bits, mask uint64 }

func parseHashPrefix(text string) (hashPrefix, bool) {
	text = text[:min(len(text), hashDigits)]
	bits, err := strconv.ParseUint(text, 16, 64)
	if err != nil || len(text) < minHashDigits {
		return hashPrefix{}, false
	}
	missing := 4 * (hashDigits - len(text))
	return hashPrefix{bits: bits << missing, mask: ^uint64(0) << missing}, true
}

func (p hashPrefix) beginsAny(packed string) bool {
	for ; len(packed) >= hashSize; packed = packed[hashSize:] {
		if binary.BigEndian.Uint64([]byte(packed[:hashSize]))&p.mask == p.bits {
			return true
		}
	}
	return false
}
