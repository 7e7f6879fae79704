package objects

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

const (
	maxParents = 256
	maxAuthor  = 256
)

// Commit is a commit object. Its text is valid UTF-8, and cut to commits.MaxMessage.
type Commit struct {
	Hash, Tree             Hash
	Parents                []Hash
	AuthorTime, CommitTime int64
	Author, Message        string
	// Shallow marks the edge of a shallow clone, where parents and changes are unknown.
	Shallow bool

	// parentTree is the first parent's tree, if a walk has read that commit too.
	parentTree *Hash
}

// Commit reads a commit.
func (r *Reader) Commit(h Hash) (Commit, error) {
	data, err := r.commitObject(&h)
	c := Commit{Hash: h}
	if err != nil {
		return c, err
	}
	parseHash(&c.Tree, data, "tree ")
	header, message, _ := bytes.Cut(data, []byte("\n\n"))
	var author, charset []byte
	for line := range bytes.SplitSeq(header, []byte("\n")) {
		key, value, _ := bytes.Cut(line, []byte(" "))
		switch string(key) {
		case "parent":
			var parent Hash
			if author == nil && len(c.Parents) < maxParents && parseHash(&parent, value, "") && !slices.Contains(c.Parents, parent) {
				c.Parents = append(c.Parents, parent)
			}
		case "author":
			author, c.AuthorTime = parseSignature(value)
		case "committer":
			_, c.CommitTime = parseSignature(value)
		case "encoding":
			charset = value
		}
	}
	c.Author = decodeText(author, charset, maxAuthor)
	c.Message = decodeText(bytes.TrimSpace(message), charset, commits.MaxMessage)
	if len(c.Parents) > 0 && r.repo.shallow[h] {
		c.Parents, c.Shallow = nil, true
	}
	return c, nil
}

// commitObject returns a commit's bytes, which start with a valid tree line.
func (r *Reader) commitObject(h *Hash) ([]byte, error) {
	r.cache.release()
	kind, data, err := r.read(h, maxObject)
	switch {
	case err != nil:
	case kind != plumbing.CommitObject:
		err = fmt.Errorf("%w: it is a %s", ErrMissing, kind)
	case !parseHash(new(Hash), data, "tree "):
		err = corrupt("it names no tree")
	default:
		return data, nil
	}
	return nil, fmt.Errorf("commit %s: %w", h, err)
}

// Find returns the one commit whose hash starts with hexPrefix, on a branch or not.
func (r *Reader) Find(hexPrefix string) (Commit, error) {
	var found []Commit
	if prefix, ok := commits.ParsePrefix(hexPrefix); ok {
		for h := range r.repo.expand(prefix) {
			c, err := r.Commit(h)
			if err == nil {
				found = append(found, c)
			} else if errors.Is(err, ErrCorrupt) {
				return Commit{}, err
			}
		}
	}
	if len(found) != 1 {
		return Commit{}, fmt.Errorf("%w: %d commits start with %q", ErrMissing, len(found), hexPrefix)
	}
	return found[0], nil
}

func parseHash(h *Hash, data []byte, prefix string) bool {
	if len(data) < len(prefix)+2*hashSize || string(data[:len(prefix)]) != prefix {
		return false
	}
	_, err := hex.Decode(h[:], data[len(prefix):][:2*hashSize])
	return err == nil
}

// parseSignature reads "name <email> seconds zone". A date that makes no sense is zero.
func parseSignature(line []byte) (who []byte, seconds int64) {
	const year10000 = 253402300800 // JSON cannot carry later dates
	end := bytes.LastIndexByte(line, '>') + 1
	digits, _, _ := bytes.Cut(bytes.TrimSpace(line[end:]), []byte(" "))
	seconds, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil || seconds < 0 || seconds >= year10000 {
		seconds = 0
	}
	return line[:end], seconds
}

// decodeText converts text from the charset that its commit declares, and cuts it to limit.
func decodeText(text, charset []byte, limit int) string {
	text = Cut(text, limit)
	if len(charset) > 0 {
		if encoding, err := htmlindex.Get(string(charset)); err == nil {
			if decoded, err := encoding.NewDecoder().Bytes(text); err == nil {
				text = decoded
			}
		}
	}
	return Cut(validText(text), limit)
}

func validText(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	return string(AppendValid(nil, text))
}

// AppendValid appends text as valid UTF-8. Stray bytes are read as Latin-1,
// which most of them are.
func AppendValid(dst, text []byte) []byte {
	if utf8.Valid(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 && text[0] >= 0xA0 {
			r = rune(text[0])
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}

// Cut shortens text to at most limit bytes, without splitting a character.
func Cut[T string | []byte](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > 0 && end > limit-utf8.UTFMax+1 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
