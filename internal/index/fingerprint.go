package index

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// fingerprint sums up changed lines, less white space. Their order does not
// count, so it is the same however a diff aligns repeated lines.
type fingerprint struct {
	sum uint64
	// highest is a MinHash that keeps maxima, so that the zero value is empty.
	highest [commits.SketchSize]uint32
}

// addLines returns how many lines text has.
func (f *fingerprint) addLines(mark byte, text []byte, scratch *[]byte) (lines int32) {
	*scratch = slices.Grow((*scratch)[:0], len(text)+2)
	dense := (*scratch)[:len(text)+2]
	dense[0] = mark
	for len(text) > 0 {
		var line []byte
		line, text = cutLine(text)
		lines++
		n := 1
		for _, c := range line {
			dense[n] = c
			if c > ' ' {
				n++
			}
		}
		if n > 1 {
			f.addLine(xxhash.Sum64(dense[:n]))
		}
	}
	return lines
}

func (f *fingerprint) addLine(hash uint64) {
	f.sum += hash
	for i, multiplier := range &multipliers {
		f.highest[i] = max(f.highest[i], uint32(hash*multiplier>>32))
	}
}

var multipliers = func() (m [commits.SketchSize]uint64) {
	for i := range m {
		m[i] = xxhash.Sum64([]byte{byte(i)}) | 1
	}
	return m
}()

func (f *fingerprint) merge(other *fingerprint) {
	for i, h := range other.highest {
		f.highest[i] = max(f.highest[i], h)
	}
}

// sketch keeps the low bits, since the high bits of a maximum are nearly all ones.
func (f *fingerprint) sketch() (s [commits.SketchSize]uint16) {
	for i, h := range f.highest {
		s[i] = uint16(h)
	}
	return s
}

const maxIDs = 8

// advisoryID also takes the spellings in names of tests, such as CVE_2021_41079.
var advisoryID = regexp.MustCompile(`^(?i:CVE[-_]?((?:19|20)\d\d)[-_](\d{4,19})|GHSA((?:-[0-9a-z]{4}){3}))`)

// appendIDs adds the advisory ids in text.
func appendIDs(ids []string, text []byte) []string {
	const longest = 32
	for _, start := range [...]string{"CVE", "cve", "GHSA", "ghsa"} {
		for rest := text; len(ids) < maxIDs; rest = rest[1:] {
			i := bytes.Index(rest, []byte(start))
			if i < 0 {
				break
			}
			rest = rest[i:]
			switch m := advisoryID.FindSubmatch(rest[:min(len(rest), longest)]); {
			case m == nil:
			case m[1] != nil:
				ids = appendID(ids, "CVE-"+string(m[1])+"-"+string(m[2]))
			default:
				ids = appendID(ids, "GHSA"+strings.ToUpper(string(m[3])))
			}
		}
	}
	return ids
}

func appendID(ids []string, id string) []string {
	if len(ids) == maxIDs || slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}
