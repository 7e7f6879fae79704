package release

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// stage orders the suffixes of one version number.
type stage int8

const (
	variant stage = iota - 7 // an unknown word, as in 3.0.0-npm
	development
	alpha
	beta
	milestone
	preview
	candidate
	final
	patched
)

var stages = map[string]stage{
	"dev": development, "devel": development, "snapshot": development, "nightly": development, "canary": development,
	"a": alpha, "alpha": alpha, "b": beta, "beta": beta, "m": milestone, "milestone": milestone,
	"pre": preview, "preview": preview, "pr": preview, "ea": preview, "next": preview,
	"rc": candidate, "cr": candidate, "c": candidate,
	"final": final, "release": final, "released": final, "ga": final, "stable": final, "lts": final,
	"incubating": final, "incubator": final, "official": final,
	"post": patched, "p": patched, "pl": patched, "patch": patched, "sp": patched, "sr": patched, "r": patched,
	"rev": patched, "u": patched, "update": patched, "hf": patched, "hotfix": patched, "fix": patched,
	"sec": patched, "security": patched, "build": patched,
}

// qualifier is one step of a suffix, such as "rc2".
type qualifier struct {
	stage  stage
	word   string // set only where the stage does not say it all
	number int64
}

type version struct {
	text    string // as shown to people
	numbers []int64
	suffix  []qualifier
	// Projects use "1.2.3-1" and "1.2.3b" both before and after 1.2.3. They are
	// read as after, and early holds the other reading.
	early *version
	// hashed marks "1190.v65867a_a_47126", whose one number is a full version.
	hashed bool
	// wildcard marks "1.2.x".
	wildcard bool
}

const maxVersionLength = 100

var (
	pseudoVersion = regexp.MustCompile(`[-.]\d{14}-[0-9a-f]{12}`)
	buildStamp    = regexp.MustCompile(`^\.v[0-9a-f_]{2,}$`)
)

// Compare orders two versions, whatever their spelling: 1.2 equals v1.2.0.Final,
// and follows 1.2-rc1. It reports false if either is not a version.
func Compare(a, b string) (order int, ok bool) {
	va, okA := parseBound(a)
	vb, okB := parseBound(b)
	if !okA || !okB {
		return 0, false
	}
	return va.compare(vb), true
}

// parseBound reads a version from an advisory, which may be spelled as a tag.
func parseBound(s string) (version, bool) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, ":!"); i > 0 && digitsEnd(s, 0) == i {
		s = s[i+1:] // an epoch, which tags do not carry
	}
	_, v, ok := parseTag(s)
	return v, ok
}

// parseVersion reads a string that starts with its first number.
func parseVersion(s string) (version, bool) {
	if len(s) > maxVersionLength || len(s) > 27 && pseudoVersion.MatchString(s) {
		return version{}, false
	}
	s, _, _ = strings.Cut(s, "+")
	var v version
	var separator byte
	end := 0
	for start := 0; ; start = end + 1 {
		end = digitsEnd(s, start)
		n, err := strconv.ParseInt(s[start:end], 10, 64)
		if err != nil {
			return version{}, false
		}
		if start > 0 && s[start-1] == '-' && separator != '-' && end == len(s) {
			v.early = &version{text: s, numbers: slices.Clone(v.numbers), suffix: []qualifier{{stage: preview, number: n}}}
		}
		v.numbers = append(v.numbers, n)
		if !continues(s, end) {
			break
		}
		if separator == 0 {
			separator = s[end]
		}
	}
	v.text = strings.ReplaceAll(s[:end], "_", ".")
	if separator == '-' && !isYear(v.numbers[0]) {
		v.text = strings.ReplaceAll(v.text, "-", ".")
	}
	if n := v.numbers[0]; end >= 8 && digitsEnd(s, 0) == 8 && isYear(n/10000) {
		v.numbers = append([]int64{n / 10000, n / 100 % 100, n % 100}, v.numbers[1:]...)
		v.early = nil
	}
	if end < len(s) {
		v.readSuffix(s[end:])
	}
	return v, true
}

func (v *version) readSuffix(s string) {
	lower := strings.ToLower(s)
	switch {
	case buildStamp.MatchString(lower):
		v.text += s
		v.hashed = true
		return
	case len(lower) > 1 && isSeparator(lower[0]) && strings.Trim(lower, "._-x*") == "" && strings.ContainsAny(lower, "x*"):
		v.text += ".x"
		v.wildcard = true
		return
	case len(lower) == 1 && isLetter(lower[0]), len(lower) == 2 && lower[0] == 'z' && isLetter(lower[1]):
		v.text += s
		if st := stages[lower]; st == alpha || st == beta {
			v.early = &version{text: v.text, numbers: v.numbers, suffix: []qualifier{{stage: st}}}
		}
		v.suffix = []qualifier{{stage: patched, word: lower}}
		return
	}
	numbered := true
	for i := 0; i < len(lower); {
		start := i
		switch {
		case isDigit(lower[i]):
			i = digitsEnd(lower, i)
			n, _ := strconv.ParseInt(lower[start:i], 10, 64) // saturates
			if numbered {
				v.suffix = append(v.suffix, qualifier{stage: patched})
			}
			v.suffix[len(v.suffix)-1].number, numbered = n, true
		case isLetter(lower[i]):
			for i < len(lower) && isLetter(lower[i]) {
				i++
			}
			st, known := stages[lower[start:i]]
			if !known {
				v.suffix, numbered = append(v.suffix, qualifier{stage: variant, word: lower[start:i]}), false
			} else if st != final {
				v.suffix, numbered = append(v.suffix, qualifier{stage: st}), false
			}
		default:
			i++
		}
	}
	if len(v.suffix) > 0 {
		v.text += strings.NewReplacer("_", "-", " ", "-").Replace(s)
	}
}

func (v version) compare(w version) int {
	if c := v.compareNumbers(w); c != 0 {
		return c
	}
	for i := range max(len(v.suffix), len(w.suffix)) {
		a, b := at(v.suffix, i), at(w.suffix, i)
		if c := cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.word, b.word), cmp.Compare(a.number, b.number)); c != 0 {
			return c
		}
	}
	return 0
}

func (v version) compareNumbers(w version) int {
	for i := range max(len(v.numbers), len(w.numbers)) {
		if c := cmp.Compare(at(v.numbers, i), at(w.numbers, i)); c != 0 {
			return c
		}
	}
	return 0
}

// shared counts the leading numbers, up to limit, that two versions agree on.
func (v version) shared(w version, limit int) int {
	n := 0
	for n < limit && at(v.numbers, n) == at(w.numbers, n) {
		n++
	}
	return n
}

func (v version) sameLine(w version) bool { return v.shared(w, 2) == 2 }

// stage is the least finished step of the suffix.
func (v version) stage() stage {
	st := final
	for _, q := range v.suffix {
		st = min(st, q.stage)
	}
	return st
}

// at pads a slice with zero values, so that 1.2 equals 1.2.0.
func at[T any](s []T, i int) (item T) {
	if i < len(s) {
		item = s[i]
	}
	return item
}

// continues tells whether a separator and another number stand at s[i].
func continues(s string, i int) bool {
	return i+1 < len(s) && isSeparator(s[i]) && isDigit(s[i+1])
}

func digitsEnd(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func isYear(n int64) bool     { return n >= 1990 && n < 2100 }
func isDigit(c byte) bool     { return c >= '0' && c <= '9' }
func isLetter(c byte) bool    { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isSeparator(c byte) bool { return c == '.' || c == '_' || c == '-' }
