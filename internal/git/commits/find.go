package commits

import (
	"bytes"
	"encoding/hex"
)

// Prefix is an abbreviated or whole hash.
type Prefix struct {
	// Floor is the lowest hash with the prefix.
	Floor  Hash
	digits int
}

// ParsePrefix reads 4 to 40 hexadecimal digits of either case.
func ParsePrefix(s string) (Prefix, bool) {
	p := Prefix{digits: len(s)}
	if len(s) < 4 || len(s) > 2*len(p.Floor) {
		return p, false
	}
	if len(s)%2 == 1 {
		s += "0"
	}
	_, err := hex.Decode(p.Floor[:], []byte(s))
	return p, err == nil
}

// Matches reports whether h starts with the prefix.
func (p *Prefix) Matches(h *Hash) bool {
	n := p.digits / 2
	return h[0] == p.Floor[0] && bytes.Equal(h[:n], p.Floor[:n]) && (p.digits%2 == 0 || h[n]&0xf0 == p.Floor[n])
}

// Find returns the number of the one commit whose hash starts with hexPrefix,
// live or not. It scans the log, so callers with many hashes should build a map.
func (l *Log) Find(hexPrefix string) (int32, bool) {
	p, ok := ParsePrefix(hexPrefix)
	if !ok {
		return -1, false
	}
	found := int32(-1)
	for i := range l.Commits {
		if p.Matches(&l.Commits[i].Hash) {
			if found >= 0 {
				return -1, false
			}
			found = int32(i)
		}
	}
	return found, found >= 0
}
