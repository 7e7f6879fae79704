package tracer

import (
	"encoding/json"
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

const (
	// maxResult is the size of a result with DefaultTop. It leaves room for what the daemon adds.
	maxResult = 60 << 10
	// filesWhenShort is how many of a candidate's files a result lists when room is short.
	filesWhenShort = 2
)

// resultRoom is the size allowed to a result with that many candidates.
func resultRoom(top int) int {
	return maxResult * max(top, DefaultTop) / DefaultTop
}

// Shrink drops detail, the least useful first, until the result's JSON takes at
// most room bytes. The first candidate always stays.
func Shrink(r result.Result, room int) result.Result {
	size := encodedSize(r)
	if size <= room {
		return r
	}
	r.Candidates = slices.Clone(r.Candidates)
	for _, shorten := range []func(*result.Candidate){dropEquivalentsFiles, dropLaterFiles} {
		for i := range r.Candidates {
			shorten(&r.Candidates[i])
		}
		size = encodedSize(r)
		if size <= room {
			return r
		}
	}
	for len(r.Candidates) > 1 && size > room {
		last := len(r.Candidates) - 1
		size -= encodedSize(r.Candidates[last]) + len(",")
		r.Candidates = r.Candidates[:last]
	}
	return r
}

func dropEquivalentsFiles(c *result.Candidate) {
	c.Equivalents = slices.Clone(c.Equivalents)
	for i := range c.Equivalents {
		c.Equivalents[i].Files = nil
	}
}

func dropLaterFiles(c *result.Candidate) {
	c.Files = firstOf(c.Files, filesWhenShort)
}

// encodedSize is 0 for a value that has no JSON form, which whoever writes it reports.
func encodedSize(value any) int {
	data, _ := json.Marshal(value)
	return len(data)
}

// firstOf returns at most the first n items.
func firstOf[T any](items []T, n int) []T {
	return items[:min(len(items), n)]
}
